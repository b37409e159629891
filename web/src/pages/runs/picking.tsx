// Choosing the two sides of a comparison. They stay in the URL as `a` and `b`, so a change of filter keeps them.
import type { JSX } from "preact";
import { toggled } from "../../lib/collections";
import { plural } from "../../lib/format";
import { type Params, amend, link } from "../../lib/router";

export function pickedSides({ a, b }: Params): string[] {
  return [a, b].filter((side): side is string => !!side);
}

/** A third tick takes the place of B. */
export function PickBox({ side, label, picked }: { side: string; label: string; picked: string[] }): JSX.Element {
  const position = picked.indexOf(side);
  const toggle = () => {
    const [a, ...rest] = toggled(picked, side);
    amend({ a, b: rest.at(-1) });
  };
  return (
    <label class="check pick">
      <input
        type="checkbox"
        aria-label={`Compare ${label}`}
        checked={position >= 0}
        disabled={!side}
        onChange={toggle}
      />
      {position >= 0 && <SideMark side={position === 0 ? "A" : "B"} />}
    </label>
  );
}

export function SideMark({ side }: { side: "A" | "B" }): JSX.Element {
  return <span class={`side-mark side-${side.toLowerCase()}`}>{side}</span>;
}

const describe = (side: string) => (side.includes(",") ? plural(side.split(",").length, "run") : `run ${side}`);

export function CompareBar({ params }: { params: Params }): JSX.Element | null {
  const [a, b] = pickedSides(params);
  if (!a) return null;
  return (
    <div class="compare-bar card row" role="region" aria-label="Runs to compare">
      <span>
        <SideMark side="A" /> {describe(a)}
      </span>
      <span role="status">
        <SideMark side="B" /> {b ? describe(b) : <span class="muted">tick a second run</span>}
      </span>
      {b && (
        <a class="button primary" href={link("compare", { a, b })}>
          Compare
        </a>
      )}
      <button class="quiet" onClick={() => amend({ a: null, b: null })}>
        Cancel
      </button>
    </div>
  );
}
