/** An integer that a double cannot hold. It prints exactly, and rounds only when used in arithmetic. */
export class ExactInteger {
  constructor(readonly digits: string) {}

  valueOf(): number {
    return Number(this.digits);
  }

  toString(): string {
    return this.digits;
  }
}

export type Num = number | ExactInteger;

const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;
/** The daemon refuses NUL in text, so no user's string starts with it. */
const MARK = "\u0000";

function markIfInexact(token: string): string {
  return LONG_INTEGER.test(token) && !Number.isSafeInteger(Number(token)) ? JSON.stringify(MARK + token) : token;
}

/** JSON.parse, but with exact integers, also in browsers whose reviver cannot see the source text. */
export function parseJson(text: string): unknown {
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return JSON.parse(text);
  return JSON.parse(text.replace(STRING_OR_NUMBER, markIfInexact), (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? new ExactInteger(value.slice(1)) : value,
  );
}

export function isNum(value: unknown): value is Num {
  return typeof value === "number" || value instanceof ExactInteger;
}

/** Looks up a name that a user chose, which may well be "constructor". */
export function own<T>(record: Record<string, T> | undefined, name: string): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}
