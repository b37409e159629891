import type { ComponentChildren, JSX } from "preact";
import { useId } from "preact/hooks";
import { useAction } from "../api/use-api";
import { saveAnswer } from "../lib/download";
import { shorten } from "../lib/format";
import { useDraft } from "../lib/hooks";
import { amend, relink, update } from "../lib/router";
import { Icon } from "./icon";
import { InlineError } from "./states";

const MAX_OPTION_LENGTH = 90;

/** A value, or a value and its label. */
export type Choice = string | [string, string];

const pairOf = (choice: Choice): [string, string] => (typeof choice === "string" ? [choice, choice] : choice);

export function Labelled({
  label,
  children,
}: {
  label: string;
  children: (id: string) => ComponentChildren;
}): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children(id)}
    </div>
  );
}

interface SelectProps {
  label: string;
  value: string | undefined;
  choices: Choice[];
  onChange: (value: string) => void;
}

/** A value that is not among the choices, as a link may bring, is shown all the same. */
export function Select({ label, value = "", choices, onChange }: SelectProps): JSX.Element {
  const pairs = choices.map(pairOf);
  if (!pairs.some(([each]) => each === value)) pairs.unshift([value, value]);
  return (
    <Labelled label={label}>
      {(id) => (
        <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
          {pairs.map(([each, text]) => (
            <option key={each} value={each}>
              {shorten(text, MAX_OPTION_LENGTH)}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

/** A select whose choice is the URL's parameter `name`. */
export function ParamSelect({ name, ...rest }: Omit<SelectProps, "onChange"> & { name: string }): JSX.Element {
  return <Select {...rest} onChange={(value) => update({ [name]: value })} />;
}

interface ParamInputProps {
  label: string;
  name: string;
  value: string | undefined;
  placeholder: string;
  size?: number;
}

/** Text that becomes the URL's parameter `name` on Enter, or on leaving the field. */
export function ParamInput({ label, name, value = "", placeholder, size = 10 }: ParamInputProps): JSX.Element {
  const [draft, setDraft] = useDraft(value);
  return (
    <Labelled label={label}>
      {(id) => (
        <input
          id={id}
          value={draft}
          size={size}
          placeholder={placeholder}
          spellcheck={false}
          autocomplete="off"
          onInput={(event) => setDraft(event.currentTarget.value)}
          onChange={(event) => update({ [name]: event.currentTarget.value.trim() })}
        />
      )}
    </Labelled>
  );
}

/** Narrows a list with each keystroke. */
export function ParamSearch({ label, name, value = "" }: { label: string; name: string; value?: string }): JSX.Element {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => amend({ [name]: event.currentTarget.value })}
    />
  );
}

export function ParamCheck({ label, name, value }: { label: string; name: string; value?: string }): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={!!value} onChange={() => update({ [name]: value ? null : 1 })} />
      {label}
    </label>
  );
}

interface TabsProps {
  label: string;
  name: string;
  value: string | undefined;
  choices: Choice[];
}

export function Tabs({ label, name, value = "", choices }: TabsProps): JSX.Element {
  return (
    <div class="tabs" role="group" aria-label={label}>
      {choices.map(pairOf).map(([each, text]) => (
        <a key={each} href={relink({ [name]: each })} aria-current={each === value}>
          {text}
        </a>
      ))}
    </div>
  );
}

export function DownloadButton({ label, path, name }: { label: string; path: string; name: string }): JSX.Element {
  const { busy, error, run } = useAction();
  return (
    <>
      <button disabled={busy} onClick={() => run(() => saveAnswer(path, name))}>
        <Icon name="download" />
        {label}
      </button>
      <InlineError error={error} />
    </>
  );
}

/** Forms are handled here and never sent by the browser. */
export function submitting(handle: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    handle();
  };
}
