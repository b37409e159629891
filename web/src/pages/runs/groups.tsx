import type { JSX } from "preact";
import type { Groups, RunGroup } from "../../api/types";
import { useApi } from "../../api/use-api";
import { DownloadButton, ParamSelect } from "../../components/controls";
import { metricChoices, useArchiveMetrics } from "../../components/metric-controls";
import { Loaded } from "../../components/states";
import { type Column, Table } from "../../components/table";
import { Params as ParamList, Quantity } from "../../components/values";
import { formatNumber, formatPercent } from "../../lib/figures";
import { formatDay, formatParams, plural } from "../../lib/format";
import { type Params, filterOf, link, relink, withQuery } from "../../lib/router";
import { configurationFilter } from "../../lib/where";
import { PickBox, pickedSides } from "./picking";
import { varyingParams } from "./run-table";

function columnsFor({ metric, unit, groups }: Groups, picked: string[]): Column<RunGroup>[] {
  const varying = varyingParams(groups);
  const figure = (label: string, key: "median" | "min" | "max"): Column<RunGroup> => ({
    label,
    kind: "number",
    cell: (group) => <Quantity value={group[key]} unit={unit} />,
  });
  return [
    {
      label: "Pick",
      hint: "Tick two configurations to compare their runs",
      cell: ({ ids, app, machine, params }) => (
        <PickBox side={ids.join()} label={`${app} on ${machine} ${formatParams(params)}`} picked={picked} />
      ),
    },
    { label: "Application", cell: ({ app }) => <span class="clip">{app}</span> },
    { label: "Machine", cell: ({ machine }) => <span class="clip">{machine}</span> },
    {
      label: "Parameters",
      kind: "name",
      cell: ({ app, params }) => <ParamList params={params} first={varying.get(app)} />,
    },
    {
      label: "Runs",
      kind: "number",
      cell: (group) => <a href={relink({ ...configurationFilter(group), view: null })}>{formatNumber(group.runs)}</a>,
    },
    { label: "n", kind: "number", hint: `Runs that have ${metric} and did not fail`, cell: ({ n }) => formatNumber(n) },
    figure("Median", "median"),
    figure("Min", "min"),
    figure("Max", "max"),
    {
      label: "Spread",
      kind: "number",
      hint: "Standard deviation over the mean",
      cell: ({ spread }) => formatPercent(spread),
    },
    {
      label: "Latest",
      cell: (group) => (
        <a href={link("history", { ...configurationFilter(group), metric })} title="History of this configuration">
          {formatDay(group.latest)}
        </a>
      ),
    },
  ];
}

/** Repetitions, a row for each configuration. */
export function GroupsView({
  params,
  fallbackMetric,
}: {
  params: Params;
  fallbackMetric: string | undefined;
}): JSX.Element {
  const query = { ...filterOf(params), metric: params.metric ?? fallbackMetric };
  const answer = useApi<Groups>(withQuery("groups", query));
  const picked = pickedSides(params);
  return (
    <>
      <div class="row">
        <ParamSelect
          label="Metric"
          name="metric"
          value={query.metric}
          choices={metricChoices(undefined, useArchiveMetrics())}
        />
        <DownloadButton label="CSV" path={withQuery("groups", { ...query, format: "csv" })} name="configurations.csv" />
      </div>
      <Loaded answer={answer} what="configurations">
        {(groups) => (
          <>
            <Table
              label="Configurations"
              dense
              columns={columnsFor(groups, picked)}
              rows={groups.groups}
              marked={({ ids }) => picked.includes(ids.join())}
            />
            <p class="muted">
              {groups.truncated
                ? `The latest ${plural(groups.groups.length, "configuration")}; narrow the filter to see others.`
                : `${plural(groups.groups.length, "configuration")}.`}{" "}
              Tick two to compare their runs as repetitions.
            </p>
          </>
        )}
      </Loaded>
    </>
  );
}
