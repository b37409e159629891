import type { Located, Location } from "../api/types";
import { groupBy } from "./collections";
import { compareText, formatField } from "./format";

export interface Reading {
  location: Location;
  /** NaN where nothing was measured. */
  value: number;
  /** The position in the run's locations. */
  index: number;
}

/** A node without its domain, which all of a cluster's nodes share. */
export function hostName(node: string): string {
  return node.replace(/(\.[a-z][\w-]*){2,}$/i, "");
}

export function locationLabel({ location, index }: Reading): string {
  const parts = Object.entries(location)
    .filter(([name]) => name !== "helper")
    .map(([name, value]) => (name === "node" ? hostName(formatField(value)) : `${name} ${formatField(value)}`));
  return `${parts.join(", ") || `location ${index}`}${location.helper ? " (helper)" : ""}`;
}

/** By node, rank and thread. */
export function readingsOf({ locations, values }: Located): Reading[] {
  const gap = (a: Location, b: Location, part: "rank" | "thread") => Number(a[part] ?? 0) - Number(b[part] ?? 0);
  return locations
    .map((location, index) => ({ location, index, value: Number(values[index] ?? NaN) }))
    .sort(({ location: a }, { location: b }) => {
      const byNode = a.node === b.node ? 0 : compareText(a.node ?? "", b.node ?? "");
      return byNode || gap(a, b, "rank") || gap(a, b, "thread");
    });
}

export function isWorking({ location, value }: Reading): boolean {
  return !location.helper && !Number.isNaN(value);
}

/** A block for each node; on one node, for each rank that has threads. */
export function blocksOf(readings: Reading[]): Map<string, Reading[]> {
  const nodes = groupBy(readings, ({ location }) => location.node ?? "");
  if (nodes.size > 1) return nodes;
  const ranks = groupBy(readings, ({ location }) => `rank ${formatField(location.rank)}`);
  return ranks.size > 1 && ranks.size < readings.length ? ranks : nodes;
}
