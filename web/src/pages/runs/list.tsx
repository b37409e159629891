import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Names, RunPage } from "../../api/types";
import { useApi } from "../../api/use-api";
import { Icon } from "../../components/icon";
import { metricChoices, useArchiveMetrics } from "../../components/metric-controls";
import { InlineError } from "../../components/states";
import { includesText, toggled, unique } from "../../lib/collections";
import { plural } from "../../lib/format";
import { type Params, type Query, amend, filterOf, pick } from "../../lib/router";
import { joinNames } from "../../lib/where";
import { RunTable } from "./run-table";
import { useRunPages } from "./use-run-pages";

const MAX_COLUMN_CHOICES = 200;

export function listQuery(params: Params): Query {
  return { ...filterOf(params), ...pick(params, "sort", "columns") };
}

function ColumnChoices({ shown }: { shown: string[] }): JSX.Element {
  const [search, setSearch] = useState("");
  const [shownAtFirst] = useState(shown);
  const names = useApi<Names>("names").data;
  const metrics = metricChoices(undefined, useArchiveMetrics());
  const all = unique([
    ...shownAtFirst,
    ...metrics,
    ...(names?.params ?? []),
    ...(names?.env ?? []).map((name) => `env.${name}`),
  ]);
  const matches = all.filter((name) => includesText(name, search));
  return (
    <div class="popup column-choices">
      <input
        type="search"
        aria-label="Find a column"
        placeholder="Find a column"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <div>
        {matches.slice(0, MAX_COLUMN_CHOICES).map((name) => (
          <label key={name} class="check" title={name}>
            <input
              type="checkbox"
              checked={shown.includes(name)}
              onChange={() => amend({ columns: joinNames(toggled(shown, name)) })}
            />
            <span class="clip">{name}</span>
          </label>
        ))}
        {matches.length > MAX_COLUMN_CHOICES && <p class="muted">Type to find the others.</p>}
      </div>
      <button onClick={() => amend({ columns: null })}>Use the default columns</button>
    </div>
  );
}

export function ColumnPicker({ shown }: { shown: string[] }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <div
      class="menu"
      onKeyDown={({ key, currentTarget }) => {
        if (key !== "Escape") return;
        setOpen(false);
        currentTarget.querySelector("button")?.focus();
      }}
    >
      <button aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="columns" />
        Columns
      </button>
      {open && <div class="backdrop" onClick={() => setOpen(false)} />}
      {open && <ColumnChoices shown={shown} />}
    </div>
  );
}

interface RunListProps {
  first: RunPage;
  params: Params;
  /** `first` answers an earlier query, so its cursor must not be followed. */
  stale: boolean;
}

export function RunList({ first, params, stale }: RunListProps): JSX.Element {
  const { runs, loadMore, error } = useRunPages(first, listQuery(params));
  return (
    <>
      <RunTable
        key={first.runs[0]?.id}
        runs={runs}
        params={params}
        sortable
        onNearEnd={stale || error ? undefined : loadMore}
      />
      <div class="row muted">
        {loadMore ? `${plural(runs.length, "run")} so far; scroll for more.` : `${plural(runs.length, "run")}.`} Tick
        two to compare them.
        <InlineError error={error} />
        {error && <button onClick={loadMore}>Try again</button>}
      </div>
    </>
  );
}
