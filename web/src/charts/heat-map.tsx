import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Located } from "../api/types";
import { extent } from "../lib/collections";
import { formatQuantity } from "../lib/figures";
import { plural, shorten } from "../lib/format";
import { useWidth } from "../lib/hooks";
import { type Reading, blocksOf, hostName, isWorking, locationLabel, readingsOf } from "../lib/locations";
import { type Cell, type HeatLayout, LABEL_WIDTH, layOutHeat } from "./heat-layout";

const SHADES = 64;
const EXTREMES_LISTED = 3;
const NOT_MEASURED = "#8885";

/** Viridis runs from dark to light, so it reads without colour vision too. */
function palette(): string[] {
  const scale = Plot.scale({ color: { type: "linear", scheme: "viridis", domain: [0, SHADES - 1] } });
  return Array.from({ length: SHADES }, (_, shade) => String(scale.apply(shade)));
}

function paint(
  canvas: HTMLCanvasElement,
  { size, height, cells }: HeatLayout,
  width: number,
  colourOf: (value: number) => string,
): void {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  const side = size >= 5 ? size - 1 : size;
  for (const { reading, x, y, startsRank } of cells) {
    const indent = startsRank && size >= 9 ? 3 : 0;
    context.fillStyle = isWorking(reading) ? colourOf(reading.value) : NOT_MEASURED;
    context.fillRect(x + indent, y, side - indent, side);
  }
}

/** The cell that an arrow key leads to. */
function neighbour(cells: Cell[], from: number, key: string): number | undefined {
  const here = cells[from];
  if (!here) return key.startsWith("Arrow") ? 0 : undefined;
  if (key === "ArrowLeft") return Math.max(from - 1, 0);
  if (key === "ArrowRight") return Math.min(from + 1, cells.length - 1);
  if (key !== "ArrowUp" && key !== "ArrowDown") return undefined;
  const step = key === "ArrowDown" ? 1 : -1;
  for (let index = from + step; cells[index]; index += step) if (cells[index]?.x === here.x) return index;
  return from;
}

export function HeatMap({ located }: { located: Located }): JSX.Element {
  const [holder, width] = useWidth();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [cursor, setCursor] = useState(-1);
  const shades = useMemo(palette, []);
  const readings = useMemo(() => readingsOf(located), [located]);
  const ranked = useMemo(() => readings.filter(isWorking).sort((a, b) => b.value - a.value), [readings]);
  const layout = useMemo(() => layOutHeat(blocksOf(readings), Math.max(width, 2 * LABEL_WIDTH)), [readings, width]);
  const [low, high] = useMemo(() => extent(ranked.map(({ value }) => value)), [ranked]);

  useLayoutEffect(() => {
    const colourOf = (value: number) =>
      shades[Math.round((high > low ? (value - low) / (high - low) : 0.5) * (SHADES - 1))] ?? NOT_MEASURED;
    if (canvas.current && width) paint(canvas.current, layout, width, colourOf);
  }, [layout, width, low, high, shades]);

  const { size, height, cells, labels } = layout;
  const current = cells[cursor];
  const listed = Math.min(EXTREMES_LISTED, Math.floor(ranked.length / 2));
  const valueOf = ({ index }: Reading) =>
    located.values[index] == null ? "not measured" : formatQuantity(located.values[index], located.unit);
  const point = ({ offsetX, offsetY }: PointerEvent) => {
    const found = cells.findIndex(
      ({ x, y }) => offsetX >= x && offsetX < x + size && offsetY >= y && offsetY < y + size,
    );
    if (found >= 0) setCursor(found);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const next = neighbour(cells, cursor, event.key);
    if (next === undefined) return;
    event.preventDefault();
    setCursor(next);
  };
  const extremes = (title: string, some: Reading[]) => (
    <div>
      <h3>{title}</h3>
      {some.map((reading) => (
        <button
          key={reading.index}
          class="line"
          onClick={() => setCursor(cells.findIndex((cell) => cell.reading === reading))}
        >
          <span class="clip">{locationLabel(reading)}</span> <span class="quantity">{valueOf(reading)}</span>
        </button>
      ))}
    </div>
  );

  return (
    <div class="stack heat">
      <div ref={holder} class="heat-map" style={{ height: `${height}px` }}>
        <canvas
          ref={canvas}
          tabIndex={0}
          role="img"
          aria-label={`Heat map of ${located.metric} over ${plural(readings.length, "location")}. Arrow keys move between them.`}
          onPointerMove={point}
          onPointerDown={point}
          onKeyDown={onKeyDown}
        />
        {labels.map(({ text, x, y }) => (
          <span key={text} class="heat-label" title={text} style={{ right: `${width - x}px`, top: `${y}px` }}>
            {shorten(hostName(text), 14)}
          </span>
        ))}
        {current && (
          <span
            class="heat-cursor"
            style={{ left: `${current.x}px`, top: `${current.y}px`, width: `${size}px`, height: `${size}px` }}
          />
        )}
      </div>
      <div class="heading">
        <p role="status">
          {current ? (
            <>
              {locationLabel(current.reading)}: <strong>{valueOf(current.reading)}</strong>
            </>
          ) : (
            <span class="muted">Point at a square, or use the arrow keys, to read it.</span>
          )}
        </p>
        {ranked.length > 0 && (
          <p class="ramp muted">
            {formatQuantity(low, located.unit)}
            <span style={{ background: `linear-gradient(to right, ${shades.join()})` }} />
            {formatQuantity(high, located.unit)}
            {ranked.length < readings.length && " · grey: helper or not measured"}
          </p>
        )}
      </div>
      {high > low && (
        <div class="columns">
          {extremes("Highest", ranked.slice(0, listed))}
          {extremes("Lowest", ranked.slice(-listed).reverse())}
        </div>
      )}
    </div>
  );
}
