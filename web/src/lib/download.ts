import { send } from "../api/client";
import type { Num } from "../api/json";

/** Long enough for the browser to start reading the blob. */
const REVOKE_AFTER_MS = 60_000;

export function saveBlob(blob: Blob, name: string): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(blob);
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), REVOKE_AFTER_MS);
}

/** A plain link would not carry the session's token. */
export async function saveAnswer(path: string, name: string): Promise<void> {
  saveBlob(await (await send(path)).blob(), name);
}

type Cell = string | Num | null | undefined;

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return cell == null ? "" : String(cell);
  const safe = /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

export function csvText(rows: Cell[][]): string {
  return rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("");
}
