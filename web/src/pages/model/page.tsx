import type { JSX } from "preact";
import type { Model, ModelForm, WhatIf } from "../../api/analysis-types";
import { useApi } from "../../api/use-api";
import { ParamInput, ParamSelect } from "../../components/controls";
import { ChooseApp, FilterBar } from "../../components/filter-bar";
import { Card, Finding, PageHeading } from "../../components/layout";
import { useNewestRun } from "../../components/metric-controls";
import { Loaded, Warnings } from "../../components/states";
import { type Column, Table } from "../../components/table";
import { Quantity, RunLink, ShareBar } from "../../components/values";
import { unique } from "../../lib/collections";
import { ABSENT, formatChange, formatNumber, formatPercent } from "../../lib/figures";
import { plural } from "../../lib/format";
import { type Params, filterOf, hasFilter, pick, relink, withQuery } from "../../lib/router";
import { useGlossary } from "../run/metrics";
import { FitChart, FrequencyChart } from "./charts";

const OPTIONS = ["target", "form", "holdout", "predict", "run", "counter", "cut", "frequency"];
const RESETS = Object.fromEntries(OPTIONS.map((name) => [name, null]));
const TARGETS = ["runtime", "power_sys", "power_cpu", "power_mem", "power_gpu"];
const FORMS: Partial<Record<string, string>> = {
  eamom: "Counters per cycle and a frequency term, as E-AMOM was published",
  activity: "Events per second times powers of the frequency",
};

function Controls({ params, model }: { params: Params; model: Model | undefined }): JSX.Element {
  const paramNames = Object.keys(useNewestRun(params)?.params ?? {});
  return (
    <>
      <ParamSelect
        label="Target"
        name="target"
        value={params.target ?? model?.target}
        choices={model?.targets ?? TARGETS}
      />
      <ParamSelect label="Form" name="form" value={params.form} choices={[["", "Both"], ...Object.keys(FORMS)]} />
      <ParamSelect
        label="Hold out by"
        name="holdout"
        value={params.holdout}
        choices={[["", "configuration"], ...unique([...paramNames, "app", "machine"])]}
      />
      <ParamInput
        label="Predict the runs where"
        name="predict"
        value={params.predict}
        placeholder="frequency_ghz > 2"
        size={26}
      />
    </>
  );
}

function FormCard({ model, form }: { model: Model; form: ModelForm }): JSX.Element {
  const columns: Column<ModelForm["terms"][number]>[] = [
    { label: "Term", kind: "name", cell: ({ name }) => name },
    { label: "Coefficient", kind: "number", cell: ({ coefficient }) => <Quantity value={coefficient} /> },
    { label: "Share", kind: "number", cell: ({ share }) => formatPercent(share) },
  ];
  const best = model.forms.length > 1 && form.form === model.best;
  return (
    <Card title={`Form ${form.form}`} about={FORMS[form.form]} tools={best && <span class="badge better">✓ best</span>}>
      <p>
        <strong class="figure">{formatPercent(form.cv_error)}</strong> mean error on runs that it never saw{" "}
        <span class="muted">(at worst {formatPercent(form.cv_error_max)})</span>
      </p>
      <FitChart model={model} form={form} />
      <details>
        <summary>The formula, with {plural(form.terms.length, "term")}</summary>
        <pre>{form.formula}</pre>
        <Table label={`Terms of ${form.form}`} columns={columns} rows={form.terms} />
      </details>
    </Card>
  );
}

function Ranking({ form, cutCounter }: { form: ModelForm; cutCounter: string | undefined }): JSX.Element {
  const glossary = useGlossary();
  const columns: Column<ModelForm["ranking"][number]>[] = [
    {
      label: "Counter",
      kind: "name",
      cell: ({ counter }) => (
        <>
          <a href={relink({ counter })}>{counter}</a> <span class="detail">{glossary.get(counter)?.description}</span>
        </>
      ),
    },
    { label: "Share", kind: "number", cell: ({ share }) => <ShareBar share={share} /> },
    {
      label: "Correlation",
      kind: "number",
      hint: "Spearman's, with the target",
      cell: ({ correlation }) => correlation?.toFixed(2) ?? ABSENT,
    },
  ];
  return (
    <Card
      title="Counter ranking"
      about={`Each counter's share of the ${form.form} model, from 1% up. Click one to cut it.`}
    >
      <Table
        label="Counter ranking"
        columns={columns}
        rows={form.ranking}
        marked={({ counter }) => counter === cutCounter}
      />
    </Card>
  );
}

const EFFECT_COLUMNS: Column<WhatIf["effects"][number]>[] = [
  { label: "Metric", kind: "name", cell: ({ metric }) => metric },
  { label: "Before", kind: "number", cell: ({ before, unit }) => <Quantity value={before} unit={unit} /> },
  { label: "After", kind: "number", cell: ({ after, unit }) => <Quantity value={after} unit={unit} /> },
  { label: "Change", kind: "number", cell: ({ ratio }) => <strong>{formatChange(ratio)}</strong> },
];

function WhatIfCard({ whatIf, counters, params }: { whatIf: WhatIf; counters: string[]; params: Params }): JSX.Element {
  const { counter, cut, cuts, effects, extrapolated, caveat } = whatIf;
  const along = cuts.filter((each) => each.counter !== counter);
  const columns: Column<WhatIf["cuts"][number]>[] = [
    { label: "Counter", kind: "name", cell: (each) => each.counter },
    { label: "Correlation", kind: "number", cell: ({ correlation }) => correlation.toFixed(2) },
    { label: "Cut", kind: "number", cell: (each) => formatPercent(each.cut) },
  ];
  return (
    <Card title="What if">
      <div class="row">
        <ParamSelect label="Counter" name="counter" value={counter} choices={counters} />
        <ParamSelect
          label="Cut by"
          name="cut"
          value={`${Number((cut * 100).toFixed(2))}%`}
          choices={["5%", "10%", "20%", "30%", "50%", "75%"]}
        />
        <ParamInput label="Starting from run" name="run" value={params.run} placeholder="the mean" />
      </div>
      <Table label="Effects" columns={EFFECT_COLUMNS} rows={effects} />
      <Warnings
        warnings={[
          caveat,
          ...(extrapolated ? ["This cut leaves the range of the runs that the model was fitted to."] : []),
        ]}
      />
      {along.length > 0 && (
        <details>
          <summary>{plural(along.length, "correlated counter")} cut along with it</summary>
          <Table label="Correlated counters" columns={columns} rows={along} />
        </details>
      )}
    </Card>
  );
}

function Frequencies({ model, params }: { model: Model; params: Params }): JSX.Element {
  const { frequencies, least_energy_ghz, energy_metric } = model;
  const figures = (["runtime", "power", "energy"] as const).filter((figure) =>
    frequencies.some((each) => each[figure] !== null),
  );
  const least =
    least_energy_ghz === null
      ? ""
      : `${energy_metric ?? "Energy"} is least at ${least_energy_ghz} GHz (the dashed line). `;
  const columns: Column<Model["frequencies"][number]>[] = [
    {
      label: "Frequency",
      kind: "name",
      cell: (each) => `${each.frequency_ghz} GHz${each.extrapolated ? " (extrapolated)" : ""}`,
    },
    { label: "Runtime", kind: "number", cell: ({ runtime }) => <Quantity value={runtime} unit="s" /> },
    { label: "Power", kind: "number", cell: ({ power }) => <Quantity value={power} unit="W" /> },
    { label: "Energy", kind: "number", cell: ({ energy }) => <Quantity value={energy} unit="J" /> },
  ];
  return (
    <Card
      title="At another frequency"
      about={`${least}${frequencies.some(({ extrapolated }) => extrapolated) ? "Hollow dots are extrapolated." : ""}`}
      tools={<ParamInput label="Also predict at (GHz)" name="frequency" value={params.frequency} placeholder="2.4" />}
    >
      <div class="columns small">
        {figures.map((figure) => (
          <FrequencyChart key={figure} model={model} figure={figure} />
        ))}
      </div>
      <details open={!!params.frequency}>
        <summary>The figures</summary>
        <Table
          label="Predictions by frequency"
          columns={columns}
          rows={frequencies}
          marked={({ frequency_ghz }) => frequency_ghz === least_energy_ghz}
        />
      </details>
    </Card>
  );
}

function Predictions({ model: { predictions, unit, best } }: { model: Model }): JSX.Element {
  const columns: Column<Model["predictions"][number]>[] = [
    {
      label: "Run",
      kind: "name",
      cell: ({ id, extrapolated }) => [<RunLink key={id} id={id} />, extrapolated && " extrapolated"],
    },
    { label: "Predicted", kind: "number", cell: ({ predicted }) => <Quantity value={predicted} unit={unit} /> },
    { label: "Measured", kind: "number", cell: ({ actual }) => <Quantity value={actual} unit={unit} /> },
    {
      label: "Error",
      kind: "number",
      cell: ({ predicted, actual }) => formatChange(predicted !== null && actual ? predicted / actual : null),
    },
  ];
  return (
    <Card
      title="Predictions"
      about={`By the ${best} form, for ${plural(predictions.length, "run")} kept out of the fit`}
    >
      <Table label="Predictions" columns={columns} rows={predictions} />
    </Card>
  );
}

function ModelView({ model, params }: { model: Model; params: Params }): JSX.Element {
  const best = model.forms.find(({ form }) => form === model.best);
  return (
    <>
      <Finding text={model.summary}>
        <p class="muted">
          {plural(model.runs, "run")} with {plural(model.counters.length, "counter")}, in {formatNumber(model.folds)}{" "}
          folds by {model.holdout ?? "configuration"}
        </p>
      </Finding>
      <Warnings warnings={model.warnings} />
      <div class="columns">
        {model.forms.map((form) => (
          <FormCard key={form.form} model={model} form={form} />
        ))}
      </div>
      {model.predictions.length > 0 && <Predictions model={model} />}
      <div class="columns">
        {best && best.ranking.length > 0 && <Ranking form={best} cutCounter={model.what_if?.counter} />}
        {model.what_if && <WhatIfCard whatIf={model.what_if} counters={model.counters} params={params} />}
      </div>
      {model.frequencies.length > 0 && <Frequencies model={model} params={params} />}
    </>
  );
}

export function ModelPage({ params }: { params: Params }): JSX.Element {
  const chosen = hasFilter(params);
  const answer = useApi<Model>(
    chosen ? withQuery("model", { ...filterOf(params), ...pick(params, ...OPTIONS) }) : null,
  );
  const advice = OPTIONS.some((name) => params[name]) ? (
    <a class="button" href={relink(RESETS)}>
      Use the default settings
    </a>
  ) : (
    <p>Choose other runs above.</p>
  );
  return (
    <>
      <PageHeading title="Models" about="Runtime and power predicted from hardware counters" />
      <FilterBar params={params} error={params.predict ? undefined : answer.error} resets={RESETS}>
        {chosen && <Controls params={params} model={answer.data} />}
      </FilterBar>
      {chosen ? (
        <Loaded answer={answer} what="the model" advice={advice}>
          {(model) => <ModelView model={model} params={params} />}
        </Loaded>
      ) : (
        <ChooseApp needs="A model needs many runs with hardware counters, and with the runtime or power to predict. A machine alone will do too." />
      )}
    </>
  );
}
