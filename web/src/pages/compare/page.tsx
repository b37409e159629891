import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Comparison, Side, Verdict } from "../../api/analysis-types";
import { send } from "../../api/client";
import type { Run } from "../../api/types";
import { useAction, useApi } from "../../api/use-api";
import { ParamInput } from "../../components/controls";
import { Icon } from "../../components/icon";
import { Finding, PageHeading } from "../../components/layout";
import { ThresholdSelect } from "../../components/metric-controls";
import { Empty, InlineError, Loaded, Warnings } from "../../components/states";
import { Params as ParamList, RunLink, VERDICT_SIGNS, VerdictBadge } from "../../components/values";
import { formatVerdict } from "../../lib/figures";
import { formatDate } from "../../lib/format";
import { type Params, link, pick, relink, withQuery } from "../../lib/router";
import { SideMark } from "../runs/picking";
import { Ratios } from "./ratios";
import { RegionChanges } from "./regions";
import { Balance, Distributions, RegionRepetitions, Traces } from "./side-by-side";
import { Explanation, MetricTables, SetUp } from "./tables";

const MAX_LINKED_RUNS = 5;

const queryOf = (params: Params) => pick(params, "a", "b", "threshold", "region_metric");

/** Browsers lend the clipboard only to https and localhost; elsewhere the text is shown, to copy by hand. */
function CopyMarkdown({ path }: { path: string }): JSX.Element {
  const action = useAction();
  const [outcome, setOutcome] = useState<{ text: string; copied: boolean }>();
  const copy = async () => {
    const text = await (await send(path)).text();
    try {
      await navigator.clipboard.writeText(text);
      setOutcome({ text, copied: true });
    } catch {
      setOutcome({ text, copied: false });
    }
  };
  return (
    <>
      <button onClick={() => action.run(copy)} aria-live="polite">
        <Icon name={outcome?.copied ? "check" : "copy"} />
        {outcome?.copied ? "Copied" : "Copy as Markdown"}
      </button>
      <InlineError error={action.error} />
      {outcome && !outcome.copied && (
        <div class="toast card">
          <textarea
            aria-label="Markdown to copy"
            readOnly
            rows={10}
            cols={60}
            value={outcome.text}
            ref={(area) => area?.select()}
          />
          <button class="quiet" aria-label="Dismiss" onClick={() => setOutcome(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </>
  );
}

function SideCard({
  name,
  side: { ids, app, machine, started, params },
}: {
  name: "A" | "B";
  side: Side;
}): JSX.Element {
  return (
    <div class="side" role="group" aria-label={`Side ${name}`}>
      <SideMark side={name} />
      <div>
        <p>
          <strong>{app}</strong> on {machine}{" "}
          {ids.slice(0, MAX_LINKED_RUNS).map((id) => [<RunLink key={id} id={id} />, " "])}
          {ids.length > MAX_LINKED_RUNS && (
            <a href={link("runs", { where: `id in (${ids.join(", ")})` })}>and {ids.length - MAX_LINKED_RUNS} more</a>
          )}
        </p>
        <p class="clip">
          <span class="muted">{started ? formatDate(started) : "no date"}</span> <ParamList params={params} />
        </p>
      </div>
    </div>
  );
}

function Summary({ comparison: { summary, counts, a, b } }: { comparison: Comparison }): JSX.Element {
  const verdicts = (Object.keys(VERDICT_SIGNS) as Verdict[]).filter((verdict) => counts[verdict] > 0);
  return (
    <Finding text={summary}>
      {verdicts.some((verdict) => verdict !== "unknown") && (
        <p class="labels">
          <span class="muted">Metrics:</span>
          {verdicts.map((verdict) => (
            <VerdictBadge key={verdict} verdict={verdict} text={`${counts[verdict]} ${formatVerdict(verdict)}`} />
          ))}
        </p>
      )}
      <div class="sides">
        <SideCard name="A" side={a} />
        <a class="button" href={relink({ a: b.ids.join(), b: a.ids.join(), region: null })}>
          <Icon name="swap" />
          Swap
        </a>
        <SideCard name="B" side={b} />
      </div>
    </Finding>
  );
}

/** Traces and locations are not part of a comparison: they come from each side's first run. */
function SideBySide({ comparison, params }: { comparison: Comparison; params: Params }): JSX.Element {
  const a = useApi<Run>(`runs/${comparison.a.ids[0] ?? 0}?arrays=false`);
  const b = useApi<Run>(`runs/${comparison.b.ids[0] ?? 0}?arrays=false`);
  const [first, second] = [a, b].map(({ data, stale }) => (stale ? undefined : data));
  const runs = useMemo(() => first && second && { A: first, B: second }, [first, second]);
  return (
    <>
      {runs && <RegionRepetitions comparison={comparison} runs={runs} params={params} />}
      <Distributions comparison={comparison} wanted={params.samples} />
      <InlineError error={a.error ?? b.error} />
      {runs && <Traces runs={runs} wanted={params.series} />}
      {runs && <Balance comparison={comparison} runs={runs} params={params} />}
    </>
  );
}

function ComparisonView({ comparison, params }: { comparison: Comparison; params: Params }): JSX.Element {
  return (
    <>
      <Summary comparison={comparison} />
      <Warnings warnings={comparison.warnings} />
      <Ratios comparison={comparison} showAll={params.ratios} />
      <div class="columns">
        <SetUp comparison={comparison} />
        <Explanation comparison={comparison} />
      </div>
      {comparison.regions.length > 0 && <RegionChanges comparison={comparison} params={params} />}
      <SideBySide comparison={comparison} params={params} />
      <MetricTables comparison={comparison} />
    </>
  );
}

export function ComparePage({ params }: { params: Params }): JSX.Element {
  const { a, b } = params;
  const answer = useApi<Comparison>(a && b ? withQuery("compare", queryOf(params)) : null);
  const markdownPath = withQuery("compare", { ...queryOf(params), format: "markdown" });
  const pickRuns = (
    <a class="button primary" href={link("runs", { a: a === "previous" ? b : (a ?? b) })}>
      Pick from the list
    </a>
  );
  const tools = (
    <>
      <ParamInput label="Runs of A" name="a" value={a} placeholder="12 or 12,13" />
      <ParamInput label="Runs of B" name="b" value={b} placeholder="14" />
      <ThresholdSelect value={params.threshold} />
      {b && a !== "previous" && (
        <a
          class="button"
          href={relink({ a: "previous", region: null })}
          title="Compare B with the previous run of its configuration"
        >
          Against B's previous run
        </a>
      )}
      {answer.data && <CopyMarkdown key={markdownPath} path={markdownPath} />}
    </>
  );
  return (
    <>
      <PageHeading title="Compare" tools={tools} />
      {a && b ? (
        <Loaded answer={answer} what="the comparison" advice={pickRuns}>
          {(comparison) => <ComparisonView comparison={comparison} params={params} />}
        </Loaded>
      ) : (
        <Empty title="Choose two runs">
          <p>
            Tick them in the run list, or type their ids above. A side may be several runs, which then count as
            repetitions.
          </p>
          {pickRuns}
        </Empty>
      )}
    </>
  );
}
