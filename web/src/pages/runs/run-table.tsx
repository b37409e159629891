import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { isNum, own } from "../../api/json";
import type { Configuration, ListedRun } from "../../api/types";
import { type Column, Table, ifAny } from "../../components/table";
import { Params as ParamList, Quantity, RunLink, Started } from "../../components/values";
import { byFrequency, groupBy, unique } from "../../lib/collections";
import { formatBasis, formatField } from "../../lib/format";
import { type Params, link, relink } from "../../lib/router";
import { splitNames } from "../../lib/where";
import { PickBox, pickedSides } from "./picking";

const MAX_DEFAULT_METRICS = 3;
const HEADLINE_ORDER = ["runtime", "energy_sys", "ipc", "power_sys"];
const SORT_FIELDS = ["id", "app", "machine", "started"];
const DEFAULT_SORT = "-started";

/** The columns chosen, else the commonest metrics of these runs; always with the one sorted by. */
export function shownColumns(runs: ListedRun[], params: Params): string[] {
  const present = byFrequency(runs.flatMap((run) => Object.keys(run.metrics ?? {})));
  const defaults = unique([...HEADLINE_ORDER.filter((name) => present.includes(name)), ...present]).slice(
    0,
    MAX_DEFAULT_METRICS,
  );
  const sorted = params.sort?.replace(/^-/, "");
  const names = params.columns ? splitNames(params.columns) : defaults;
  return unique([...names, ...(sorted && !SORT_FIELDS.includes(sorted) ? [sorted] : [])]);
}

/** For each application, the params that tell its runs apart: where a cell is cut short, they must show. */
export function varyingParams(runs: Configuration[]): Map<string, Set<string>> {
  const varying = (group: Configuration[]) =>
    group.flatMap(({ params }) =>
      Object.keys(params ?? {}).filter(
        (name) => formatField(own(params, name)) !== formatField(own(group[0]?.params, name)),
      ),
    );
  return new Map([...groupBy(runs, ({ app }) => app)].map(([app, group]) => [app, new Set(varying(group))]));
}

function sorter(name: string, sort: string): Column<ListedRun>["sort"] {
  const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : undefined;
  const next = order === "ascending" || (!order && name === "started") ? `-${name}` : name;
  return { order, href: relink({ sort: next === DEFAULT_SORT ? null : next }) };
}

function valueCell(run: ListedRun, name: string): JSX.Element {
  const field = name.startsWith("env.") ? own(run.env, name.slice("env.".length)) : own(run.params, name);
  if (field !== undefined) {
    return (
      <span class={isNum(field) ? undefined : "clip"} title={formatField(field)}>
        {formatField(field)}
      </span>
    );
  }
  const metric = own(run.metrics, name);
  const basis = metric?.unit === "W" && metric.basis === "per_node" ? "" : formatBasis(metric?.basis);
  return (
    <>
      <Quantity value={metric?.value} unit={metric?.unit} /> {basis && <span class="detail">{basis}</span>}
    </>
  );
}

function Labels({ run }: { run: ListedRun }): JSX.Element {
  return (
    <span class="clip" title={run.tags?.join(", ")}>
      {run.status === "failed" && <span class="badge worse">failed</span>}
      {run.tags?.map((tag) => (
        <span key={tag} class="tag">
          {tag}
        </span>
      ))}
    </span>
  );
}

interface RunTableProps {
  runs: ListedRun[];
  params: Params;
  sortable?: boolean;
  onNearEnd?: () => void;
}

export function RunTable({ runs, params, sortable, onNearEnd }: RunTableProps): JSX.Element {
  const picked = pickedSides(params);
  const varying = useMemo(() => varyingParams(runs), [runs]);
  const sortBy = (name: string) => (sortable ? sorter(name, params.sort ?? DEFAULT_SORT) : undefined);
  const columns: Column<ListedRun>[] = [
    {
      label: "Pick",
      hint: "Tick two runs to compare them",
      cell: ({ id }) => <PickBox side={String(id)} label={`run ${id}`} picked={picked} />,
    },
    { label: "Run", sort: sortBy("id"), cell: ({ id }) => <RunLink id={id} /> },
    {
      label: "Application",
      sort: sortBy("app"),
      cell: ({ id, app }) => (
        <a class="clip plain" href={link(`run/${id}`)} title={app} tabIndex={-1}>
          {app}
        </a>
      ),
    },
    {
      label: "Machine",
      sort: sortBy("machine"),
      cell: ({ machine }) => (
        <span class="clip" title={machine}>
          {machine}
        </span>
      ),
    },
    { label: "Started (UTC)", sort: sortBy("started"), cell: (run) => <Started run={run} /> },
    {
      label: "Parameters",
      kind: "name",
      cell: (run) => <ParamList params={run.params} first={varying.get(run.app)} />,
    },
    ...shownColumns(runs, params).map((name): Column<ListedRun> => ({
      label: name,
      kind: "number",
      sort: name.startsWith("env.") ? undefined : sortBy(name),
      cell: (run) => valueCell(run, name),
    })),
    ...ifAny(runs, (run) => run.status === "failed" || run.tags?.length, {
      label: "Tags",
      cell: (run) => <Labels run={run} />,
    }),
  ];
  return (
    <Table
      label="Runs"
      dense
      columns={columns}
      rows={runs}
      keyOf={({ id }) => id}
      marked={({ id }) => picked.includes(String(id))}
      onNearEnd={onNearEnd}
    />
  );
}
