import type { Interval } from "../api/analysis-types";
import { ExactInteger, type Num } from "../api/json";
import type { Basis, FieldValue, Fields, Group } from "../api/types";

export const ABSENT = "–";

export const GROUP_TITLES: Record<Group, string> = {
  time: "Time",
  energy: "Power and energy",
  counters: "Counters",
  rates: "E-AMOM rates",
  other: "Other metrics",
};

export const GROUPS = Object.keys(GROUP_TITLES) as Group[];

const SMALL_TIMES: [number, string][] = [
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];
const SIZES = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const SI_PREFIXES = ["n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];

function grouped(digits: string): string {
  return digits.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** Integers in full; other numbers with the digits that a person reads. */
export function formatNumber(value: Num | null | undefined): string {
  if (value == null) return ABSENT;
  if (value instanceof ExactInteger || Number.isSafeInteger(value)) return grouped(String(value));
  const size = Math.abs(value);
  if (size >= 1e15 || size < 1e-4) return value.toExponential(2).replace("e+", "e");
  if (size < 1) return value.toPrecision(3);
  return grouped(value.toFixed(size >= 1e7 ? 0 : size >= 1000 ? 1 : size >= 10 ? 2 : 3));
}

/** The number and unit to show: short times in ms, µs or ns, and sizes in KiB and up. */
export function quantityParts(value: Num | null | undefined, unit?: string | null): [string, string] {
  if (value == null) return [ABSENT, ""];
  if (typeof value === "number" && value !== 0) {
    const size = Math.abs(value);
    const small =
      unit === "s" && size < 0.1 && SMALL_TIMES.find(([scale]) => size >= scale / (scale === 1e-9 ? 100 : 1));
    if (small) return [formatNumber(Number((value / small[0]).toPrecision(12))), small[1]];
    const power = unit === "B" ? Math.min(Math.floor(Math.log2(size) / 10), SIZES.length - 1) : 0;
    if (power > 0) return [formatNumber(value / 1024 ** power), SIZES[power] ?? ""];
  }
  return [formatNumber(value), unit ?? ""];
}

export function formatQuantity(value: Num | null | undefined, unit?: string | null): string {
  return quantityParts(value, unit).join(" ").trim();
}

/** For an axis: 1.5k, 20M, 0.25, 40µ. */
export function formatTick(value: number): string {
  const size = Math.abs(value);
  if (size === 0 || (size >= 0.01 && size < 1e4)) return grouped(String(Number(value.toPrecision(7))));
  const power = Math.floor(Math.log10(size) / 3 + 1e-12);
  const prefix = SI_PREFIXES[power + 3];
  if (prefix === undefined) return Number(value.toPrecision(4)).toExponential();
  return `${Number((value / 1000 ** power).toPrecision(6))}${prefix}`;
}

export function formatRatio(ratio: Num | null | undefined): string {
  if (ratio == null) return ABSENT;
  const value = Number(ratio);
  return Number.isInteger(value) && value < 1000 ? value.toFixed(value < 10 ? 3 : 2) : formatNumber(value);
}

export function formatPercent(fraction: number | null | undefined): string {
  if (fraction == null) return ABSENT;
  const percent = fraction * 100;
  const size = Math.abs(percent);
  const digits = size >= 100 || size < 0.005 ? 0 : size >= 0.1 ? 1 : 2;
  return `${grouped((size < 0.005 ? 0 : percent).toFixed(digits)).replace("-", "−")}%`;
}

/** A ratio as people say it: +5.2%, −40.0%, or 15.54× and 0.0331× where a percentage would be hard to read. */
export function formatChange(ratio: number | null | undefined): string {
  if (ratio == null) return ABSENT;
  if (ratio >= 2 || ratio <= 0.1) return `${formatRatio(ratio)}×`;
  const percent = formatPercent(ratio - 1);
  return ratio > 1 && percent !== "0%" ? `+${percent}` : percent;
}

export function formatInterval(interval: Interval | null, format: (end: number) => string = formatRatio): string {
  if (!interval) return ABSENT;
  const [low, high] = interval;
  return `${low === null ? "−∞" : format(low)} to ${high === null ? "∞" : format(high)}`;
}

export function formatP(p: number | null): string {
  return p === null ? ABSENT : p < 0.001 ? "<0.001" : p.toFixed(3);
}

/** Dates stay in UTC, as in the terminal and in filters. */
export function formatDate(iso: string): string {
  return iso.slice(0, 16).replace("T", " ");
}

export function formatDay(iso: string): string {
  return iso.slice(0, 10);
}

/** Params and env are labels, so they are neither rounded nor grouped. */
export function formatField(value: FieldValue | null | undefined): string {
  return value == null ? ABSENT : String(value);
}

export function formatParams(params: Fields | undefined): string {
  return Object.entries(params ?? {})
    .map(([name, value]) => `${name}=${formatField(value)}`)
    .join(", ");
}

export function formatBasis(basis: Basis | null | undefined): string {
  return basis && basis !== "total" ? basis.replace("_", " ") : "";
}

export function formatPath(path: string[]): string {
  return path.join(" › ");
}

export function withUnit(name: string, unit: string | null | undefined): string {
  return unit && !name.includes(unit.length > 1 ? unit : `[${unit}]`) ? `${name} (${unit})` : name;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : nouns}`;
}

/** Drops the middle, since long names often differ only at their end. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.ceil((length - 1) / 2);
  return `${text.slice(0, head)}…${text.slice(text.length - (length - 1 - head))}`;
}

export function sentence(text: string): string {
  const capitalised = /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(capitalised) ? capitalised : `${capitalised}.`;
}

export const compareText = new Intl.Collator("en", { numeric: true }).compare;
