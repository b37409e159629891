import type { JSX } from "preact";
import type { Facets, RunPage } from "../../api/types";
import { useApi } from "../../api/use-api";
import { DownloadButton, Tabs } from "../../components/controls";
import { FilterBar } from "../../components/filter-bar";
import { PageHeading } from "../../components/layout";
import { Empty, Loaded, NoRunsYet } from "../../components/states";
import { Upload } from "../../components/upload";
import { plural } from "../../lib/format";
import { type Params, filterOf, hasFilter, link, pick, withQuery } from "../../lib/router";
import { FacetPanel } from "./facets";
import { GroupsView } from "./groups";
import { ColumnPicker, RunList, listQuery } from "./list";
import { CompareBar } from "./picking";
import { shownColumns } from "./run-table";
import { ScatterView } from "./scatter";
import { PAGE_SIZE } from "./use-run-pages";

const VIEWS: [string, string][] = [
  ["", "List"],
  ["groups", "By configuration"],
  ["scatter", "Scatter plot"],
];

function Results({ first, params, stale }: { first: RunPage; params: Params; stale: boolean }): JSX.Element {
  const headline = shownColumns(first.runs, {});
  const list = params.view !== "groups" && params.view !== "scatter";
  return (
    <section class="card" aria-label="Results">
      <div class="heading">
        <Tabs label="View" name="view" value={list ? "" : params.view} choices={VIEWS} />
        {list && (
          <div class="row">
            <ColumnPicker shown={shownColumns(first.runs, params)} />
            <DownloadButton
              label="CSV"
              path={withQuery("runs", { ...listQuery(params), format: "csv" })}
              name="runs.csv"
            />
          </div>
        )}
      </div>
      {list && <RunList first={first} params={params} stale={stale} />}
      {params.view === "groups" && <GroupsView params={params} fallbackMetric={headline[0]} />}
      {params.view === "scatter" && <ScatterView params={params} headline={headline} />}
    </section>
  );
}

export function RunsPage({ params }: { params: Params }): JSX.Element {
  const answer = useApi<RunPage>(withQuery("runs", { ...listQuery(params), limit: PAGE_SIZE }));
  const facets = useApi<Facets>(withQuery("facets", filterOf(params))).data;
  const showAll = (
    <a class="button" href={link("runs", pick(params, "a", "b"))}>
      Show all runs
    </a>
  );
  const bound = facets?.truncated && facets.total === undefined ? "More than " : "";
  const count = facets && `${bound}${plural(facets.total ?? facets.runs, "run")}${hasFilter(params) ? " found" : ""}`;
  return (
    <>
      <PageHeading title="Runs" about={count ?? "\u00a0"} tools={<Upload />} />
      <FilterBar params={params} error={answer.error} />
      <Loaded answer={answer} what="runs" advice={showAll}>
        {(first) =>
          first.runs.length ? (
            <div class="with-facets">
              <FacetPanel facets={facets} params={params} />
              <Results first={first} params={params} stale={answer.stale} />
            </div>
          ) : hasFilter(params) ? (
            <Empty title="No run matches">
              <p>Loosen the filter. A comparison with a value that a run does not have is false.</p>
              {showAll}
            </Empty>
          ) : (
            <NoRunsYet />
          )
        }
      </Loaded>
      <CompareBar params={params} />
    </>
  );
}
