import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { change } from "../../api/client";
import { useRights } from "../../api/session";
import type { Run } from "../../api/types";
import { useAction } from "../../api/use-api";
import { Labelled, submitting } from "../../components/controls";
import { Icon } from "../../components/icon";
import { InlineError } from "../../components/states";
import { toggled, unique } from "../../lib/collections";
import { link } from "../../lib/router";
import { literal } from "../../lib/where";

function Editor({ run, onClose }: { run: Run; onClose: () => void }): JSX.Element {
  const [kept, setKept] = useState(run.tags ?? []);
  const [added, setAdded] = useState("");
  const [note, setNote] = useState(run.note ?? "");
  const action = useAction();
  const save = async () => {
    const tags = unique([...kept, ...added.split(",").map((tag) => tag.trim())].filter(Boolean));
    await change(`runs/${run.id}`, { method: "PATCH", json: { tags, note } });
    onClose();
  };
  const remove = () => change(`runs/${run.id}`, { method: "DELETE" }).then(onClose);
  return (
    <form class="card" aria-label="Tags and note" onSubmit={submitting(() => action.run(save))}>
      <div class="row">
        <Labelled label="Add tags">
          {(id) => (
            <input
              id={id}
              autofocus
              size={30}
              placeholder="baseline, paper"
              value={added}
              onInput={(event) => setAdded(event.currentTarget.value)}
            />
          )}
        </Labelled>
        {kept.map((tag) => (
          <button
            key={tag}
            type="button"
            aria-label={`Remove the tag ${tag}`}
            onClick={() => setKept(toggled(kept, tag))}
          >
            <span class="clip">{tag}</span> <Icon name="close" />
          </button>
        ))}
      </div>
      <Labelled label="Note">
        {(id) => <textarea id={id} rows={3} value={note} onInput={(event) => setNote(event.currentTarget.value)} />}
      </Labelled>
      <InlineError error={action.error} />
      <div class="heading">
        <div class="row">
          <button class="primary" disabled={action.busy}>
            Save
          </button>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
        </div>
        <button
          type="button"
          class="quiet"
          title="It can be restored until the archive is purged"
          onClick={() => action.run(remove)}
        >
          Delete this run
        </button>
      </div>
    </form>
  );
}

export function TagsAndNote({ run }: { run: Run }): JSX.Element | null {
  const [editing, setEditing] = useState(false);
  const { canWrite } = useRights();
  if (editing) return <Editor run={run} onClose={() => setEditing(false)} />;
  if (!canWrite && !run.tags?.length && !run.note) return null;
  return (
    <div class="labels">
      {run.tags?.map((tag) => (
        <a key={tag} class="tag" href={link("runs", { where: `tag = ${literal(tag)}` })}>
          {tag}
        </a>
      ))}
      {run.note && <p class="note">{run.note}</p>}
      {canWrite && (
        <button class="quiet" onClick={() => setEditing(true)}>
          <Icon name="edit" />
          Edit tags and note
        </button>
      )}
    </div>
  );
}

export function RestoreButton({ id }: { id: string | number }): JSX.Element | null {
  const action = useAction();
  if (!useRights().canWrite) return null;
  return (
    <>
      <button onClick={() => action.run(() => change(`runs/${id}/restore`, { method: "POST" }))}>Restore it</button>
      <InlineError error={action.error} />
    </>
  );
}
