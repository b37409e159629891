import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { asApiError, change } from "../api/client";
import { useRights } from "../api/session";
import type { Uploaded } from "../api/types";
import { plural, sentence } from "../lib/format";
import { Icon } from "./icon";
import { RunLink } from "./values";

const MAX_LINKS = 5;
const GZIP_MAGIC = 0x1f8b;

interface Outcome {
  file: string;
  message: string;
  failed: boolean;
  ids: number[];
}

async function readText(file: File): Promise<string> {
  const head = new DataView(await file.slice(0, 2).arrayBuffer());
  if (head.byteLength < 2 || head.getUint16(0) !== GZIP_MAGIC) return file.text();
  return new Response(file.stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/** The text goes as it is: parsing and printing it here would round its large integers. */
function asBody(text: string): Blob {
  if (!text.trimStart().startsWith("{"))
    throw new Error("This is not a run document. Send other formats with perfvault upload.");
  const oneALine = /^\s*\{[^\n]*\}[ \t\r]*\n\s*\{/.test(text);
  return new Blob([text], { type: oneALine ? "application/x-ndjson" : "application/json" });
}

function describe({ runs }: Uploaded): string {
  const created = runs.filter((run) => run.created).length;
  const differing = runs.filter((run) => run.differs).length;
  const known = runs.length - created - differing;
  return [
    created && `${plural(created, "run")} stored.`,
    known && `${plural(known, "run")} already in the archive.`,
    differing &&
      `${plural(differing, "run")} not stored: the uid is known with other content. Use perfvault upload --replace.`,
  ]
    .filter(Boolean)
    .join(" ");
}

async function uploadFile(file: File): Promise<Outcome> {
  try {
    const answer = await change<Uploaded>("runs", { method: "POST", body: asBody(await readText(file)) });
    const ids = answer.runs.map(({ id }) => id);
    return { file: file.name, message: describe(answer), failed: answer.runs.some((run) => run.differs), ids };
  } catch (error) {
    return { file: file.name, message: sentence(asApiError(error).message), failed: true, ids: [] };
  }
}

/** Whether files are being dragged over the window; `onDrop` gets them. */
function useFileDrop(onDrop: (files: File[]) => void): boolean {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    };
    const types = ["dragover", "dragleave", "drop"] as const;
    types.forEach((type) => addEventListener(type, handle));
    return () => types.forEach((type) => removeEventListener(type, handle));
  }, [onDrop]);
  return over;
}

/** A button to choose run documents, which also makes the whole window take dropped ones. */
export function Upload(): JSX.Element {
  const { canWrite } = useRights();
  const chooser = useRef<HTMLInputElement>(null);
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [current, setCurrent] = useState<string>();

  const upload = async (files: File[]) => {
    setOutcomes([]);
    for (const file of files) {
      setCurrent(file.name);
      const refusal = { file: file.name, message: "Sign in with a write token to upload.", failed: true, ids: [] };
      const outcome = canWrite ? await uploadFile(file) : refusal;
      setOutcomes((earlier) => [...earlier, outcome]);
    }
    setCurrent(undefined);
  };
  const over = useFileDrop((files) => void upload(files));

  return (
    <>
      {canWrite && (
        <button onClick={() => chooser.current?.click()} title="Or drop run documents anywhere on this page">
          <Icon name="upload" />
          Upload
        </button>
      )}
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          void upload([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
      {over && <div class="drop-zone">Drop run documents to upload them</div>}
      {(outcomes.length > 0 || current) && (
        <div class="toast card" role="status" aria-label="Uploads">
          <div>
            {outcomes.map(({ file, message, failed, ids }, index) => (
              <p key={index} class={failed ? "inline-error" : undefined}>
                <strong>{file}</strong>: {message}{" "}
                {ids.slice(0, MAX_LINKS).map((id) => [<RunLink key={id} id={id} />, " "])}
              </p>
            ))}
            {current && <p>Uploading {current}…</p>}
          </div>
          <button class="quiet" aria-label="Dismiss" onClick={() => setOutcomes([])}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </>
  );
}
