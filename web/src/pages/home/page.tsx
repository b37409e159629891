import type { JSX } from "preact";
import type { RecentChange } from "../../api/analysis-types";
import type { Overview, RunPage } from "../../api/types";
import { useApi } from "../../api/use-api";
import { ChangeItem } from "../../components/change-list";
import { Card, PageHeading } from "../../components/layout";
import { Loaded, NoRunsYet } from "../../components/states";
import { Upload } from "../../components/upload";
import { Params as ParamList } from "../../components/values";
import { unique } from "../../lib/collections";
import { plural } from "../../lib/format";
import { type Params, link } from "../../lib/router";
import { configurationFilter } from "../../lib/where";
import { CompareBar } from "../runs/picking";
import { RunTable } from "../runs/run-table";
import { Matrix } from "./matrix";

const CHANGES_SHOWN = 5;
const RUNS_SHOWN = 8;

function RecentChanges(): JSX.Element {
  const answer = useApi<{ changes: RecentChange[] }>(`changes?limit=${CHANGES_SHOWN}`);
  const heading = (change: RecentChange) => (
    <p>
      <a href={link("history", { ...configurationFilter(change), metric: change.metric })}>
        <strong>{change.app}</strong> on {change.machine}
      </a>{" "}
      <ParamList params={change.params} />
    </p>
  );
  return (
    <Card title="Recent changes" about="Lasting steps in a configuration's history">
      <Loaded answer={answer} what="changes">
        {({ changes }) =>
          changes.length ? (
            <ul class="changes">
              {changes.map((change) => (
                <ChangeItem
                  key={`${change.id} ${change.metric}`}
                  change={change}
                  metric={change.metric}
                  unit={change.unit}
                  heading={heading(change)}
                />
              ))}
            </ul>
          ) : (
            <p class="muted">
              None found. Upload a configuration's runs as time goes by, and steps in its runtime will show here.
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}

function LatestRuns({ params }: { params: Params }): JSX.Element {
  const answer = useApi<RunPage>(`runs?limit=${RUNS_SHOWN}`);
  const all = (
    <a class="button" href={link("runs")}>
      All runs
    </a>
  );
  return (
    <Card title="Latest runs" about="Tick two to compare them" tools={all}>
      <Loaded answer={answer} what="runs">
        {({ runs }) => <RunTable runs={runs} params={params} />}
      </Loaded>
    </Card>
  );
}

function totals({ runs, cells }: Overview): string {
  const count = (axis: "app" | "machine") => unique(cells.map((cell) => cell[axis])).length;
  return `${plural(runs, "run")} of ${plural(count("app"), "application")} on ${plural(count("machine"), "machine")}`;
}

export function HomePage({ params }: { params: Params }): JSX.Element {
  const answer = useApi<Overview>("overview");
  return (
    <>
      <PageHeading title="Overview" about={answer.data?.runs ? totals(answer.data) : "\u00a0"} tools={<Upload />} />
      <Loaded answer={answer} what="the archive">
        {({ cells }) =>
          cells.length ? (
            <>
              <div class="columns">
                <Matrix cells={cells} />
                <RecentChanges />
              </div>
              <LatestRuns params={params} />
            </>
          ) : (
            <NoRunsYet />
          )
        }
      </Loaded>
      <CompareBar params={params} />
    </>
  );
}
