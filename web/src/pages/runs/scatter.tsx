import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useCallback, useMemo } from "preact/hooks";
import { isNum, own } from "../../api/json";
import type { ListedRun, Names, RunPage } from "../../api/types";
import { useApi } from "../../api/use-api";
import { Chart, MUTED, type Look, logScale, lookOf, tip, xAxis, yAxis } from "../../charts/chart";
import { ParamCheck, ParamSelect } from "../../components/controls";
import { metricChoices, useArchiveMetrics } from "../../components/metric-controls";
import { Empty, Loaded } from "../../components/states";
import { byFrequency, unique } from "../../lib/collections";
import { formatQuantity } from "../../lib/figures";
import { formatField, formatParams, plural, shorten, withUnit } from "../../lib/format";
import { type Params, filterOf, link, withQuery } from "../../lib/router";
import { joinNames } from "../../lib/where";

const MAX_RUNS = 3000;
const MAX_CLASSES = 6;
const OTHERS: Look = { colour: MUTED, dash: "none", symbol: "wye" };

interface Axes {
  x: string;
  y: string;
  colour: string;
  log: boolean;
}

function reading(run: ListedRun, name: string): { value: number; unit?: string } {
  const param = own(run.params, name);
  const metric = own(run.metrics, name);
  return isNum(param) ? { value: Number(param) } : { value: Number(metric?.value), unit: metric?.unit };
}

/** Runs that lack a value, or have it in another unit than most, are left out. */
function plottable(runs: ListedRun[], { x, y, colour, log }: Axes) {
  const usable = (value: number) => Number.isFinite(value) && (!log || value > 0);
  const pairs = runs
    .map((run) => ({ run, x: reading(run, x), y: reading(run, y) }))
    .filter((pair) => usable(pair.x.value) && usable(pair.y.value));
  const [xUnit] = byFrequency(pairs.map((pair) => pair.x.unit));
  const [yUnit] = byFrequency(pairs.map((pair) => pair.y.unit));
  const points = pairs
    .filter((pair) => pair.x.unit === xUnit && pair.y.unit === yUnit)
    .map(({ run, ...pair }) => ({
      run,
      x: pair.x.value,
      y: pair.y.value,
      kind: colour === "app" || colour === "machine" ? run[colour] : formatField(own(run.params, colour)),
      href: link(`run/${run.id}`),
    }));
  const kinds = byFrequency(points.map(({ kind }) => kind));
  return {
    points,
    xUnit,
    yUnit,
    kinds,
    looks: new Map(kinds.slice(0, MAX_CLASSES).map((kind, index) => [kind, lookOf(index)])),
  };
}

function Scatter({ page, x, y, colour, log }: Axes & { page: RunPage }): JSX.Element {
  const { points, xUnit, yUnit, kinds, looks } = useMemo(
    () => plottable(page.runs, { x, y, colour, log }),
    [page, x, y, colour, log],
  );
  const draw = useCallback(
    (width: number): Plot.PlotOptions => {
      const look = ({ kind }: { kind: string }) => looks.get(kind) ?? OTHERS;
      const scale = (along: "x" | "y") => (log ? logScale(points.map((point) => point[along])) : {});
      return {
        height: Math.min(480, width),
        x: xAxis(withUnit(x, xUnit), { grid: true, inset: 12, ...scale("x") }),
        y: yAxis(withUnit(y, yUnit), { inset: 12, ...scale("y") }),
        marks: [
          Plot.dot(points, {
            x: "x",
            y: "y",
            r: points.length > 500 ? 2.5 : 4,
            fillOpacity: 0.75,
            fill: (point: { kind: string }) => look(point).colour,
            symbol: (point: { kind: string }) => look(point).symbol,
          }),
          tip(points, {
            x: "x",
            y: "y",
            title: ({ run, ...point }) =>
              `Run ${run.id}: ${run.app} on ${run.machine}\n${shorten(formatParams(run.params), 120)}\n${x} ${formatQuantity(point.x, xUnit)}\n${y} ${formatQuantity(point.y, yUnit)}`,
          }),
        ],
      };
    },
    [points, looks, x, y, xUnit, yUnit, log],
  );
  if (!points.length) {
    return (
      <Empty title="Nothing to plot">
        <p>None of these runs has a number for both. Choose other axes.</p>
      </Empty>
    );
  }
  const legend = [...looks, ...(kinds.length > MAX_CLASSES ? [["others", OTHERS] as const] : [])];
  const leftOut = page.runs.length - points.length;
  return (
    <>
      <Chart
        label={`${y} against ${x} for ${plural(points.length, "run")}`}
        draw={draw}
        legend={legend.map(([label, look]) => ({ label, colour: look.colour, symbol: look.symbol }))}
      />
      <p class="muted">
        {plural(points.length, "run")}
        {page.next && `, out of the newest ${plural(MAX_RUNS, "match", "matches")}`}. Click one to open it.{" "}
        {leftOut > 0 &&
          `Left out: ${plural(leftOut, "run")} without both values${log ? " above zero" : ""}, or with another unit.`}
      </p>
    </>
  );
}

export function ScatterView({ params, headline }: { params: Params; headline: string[] }): JSX.Element {
  const paramNames = useApi<Names>("names").data?.params ?? [];
  const choices = unique([...headline, ...metricChoices(undefined, useArchiveMetrics()), ...paramNames]);
  const { x = headline[0] ?? "", y = headline[1] ?? x, colour = params.app ? "machine" : "app" } = params;
  const answer = useApi<RunPage>(
    withQuery("runs", { ...filterOf(params), columns: joinNames(unique([x, y])), limit: MAX_RUNS }),
  );
  return (
    <>
      <div class="row">
        <ParamSelect label="Across" name="x" value={x} choices={choices} />
        <ParamSelect label="Up" name="y" value={y} choices={choices} />
        <ParamSelect
          label="Mark by"
          name="colour"
          value={colour}
          choices={[["app", "application"], "machine", ...paramNames]}
        />
        <ParamCheck label="Logarithmic" name="log" value={params.log} />
      </div>
      <Loaded answer={answer} what="runs">
        {(page) => <Scatter page={page} x={x} y={y} colour={colour} log={!!params.log} />}
      </Loaded>
    </>
  );
}
