// Places a square for each location. Blocks flow like words in a paragraph, and squares shrink until all fit.
import type { Reading } from "../lib/locations";

const TARGET_HEIGHT = 460;
/** Blocks one under another are the easiest to compare, so a few stay that way. */
const ONE_COLUMN_HEIGHT = 300;
const CELL_SIZES = [30, 24, 20, 16, 13, 11, 9, 7, 6, 5, 4, 3, 2, 1];
/** Lower blocks have no room for a name beside them. */
const MIN_LABEL_HEIGHT = 11;
export const LABEL_WIDTH = 92;

export interface Cell {
  reading: Reading;
  x: number;
  y: number;
  /** The first thread of a rank that follows another in its block. */
  startsRank: boolean;
}

export interface HeatLayout {
  size: number;
  height: number;
  /** In the order of the readings. */
  cells: Cell[];
  labels: { text: string; x: number; y: number }[];
}

interface Grid {
  size: number;
  columns: number;
  labelWidth: number;
  blockWidth: number;
  blockHeight: number;
  blocksAcross: number;
  height: number;
}

function gridFor(blocks: number, longest: number, width: number, size: number, named: boolean): Grid {
  const labelWidth = named ? LABEL_WIDTH : 0;
  const fitting = Math.max(1, Math.floor((width - labelWidth) / size));
  const rows = Math.ceil(longest / fitting);
  const columns = Math.ceil(longest / rows);
  const gap = Math.ceil(size / 6);
  const [blockWidth, blockHeight] = [labelWidth + columns * size + 3 * gap, rows * size + gap];
  if (named && blockHeight < MIN_LABEL_HEIGHT) return gridFor(blocks, longest, width, size, false);
  const fitAcross = Math.max(1, Math.floor((width + 3 * gap) / blockWidth));
  const blocksAcross = blocks * blockHeight <= ONE_COLUMN_HEIGHT ? 1 : fitAcross;
  return {
    size,
    columns,
    labelWidth,
    blockWidth,
    blockHeight,
    blocksAcross,
    height: Math.ceil(blocks / blocksAcross) * blockHeight,
  };
}

export function layOutHeat(blocks: Map<string, Reading[]>, width: number): HeatLayout {
  const longest = [...blocks.values()].reduce((most, { length }) => Math.max(most, length), 1);
  const named = [...blocks.keys()].some(Boolean);
  const gridOf = (size: number) => gridFor(blocks.size, longest, width, size, named);
  const grid = CELL_SIZES.map(gridOf).find(({ height }) => height <= TARGET_HEIGHT) ?? gridOf(1);
  const { size, columns, labelWidth, blockWidth, blockHeight, blocksAcross, height } = grid;
  const blocksDown = Math.ceil(blocks.size / blocksAcross);
  const layout: HeatLayout = { size, height, cells: [], labels: [] };

  [...blocks].forEach(([text, readings], block) => {
    const left = Math.floor(block / blocksDown) * blockWidth + labelWidth;
    const top = (block % blocksDown) * blockHeight;
    if (labelWidth) layout.labels.push({ text, x: left - 6, y: top + Math.max(size, MIN_LABEL_HEIGHT) / 2 });
    readings.forEach((reading, index) => {
      const rankAt = (offset: number) => readings[index + offset]?.location.rank;
      const startsRank = index % columns > 0 && rankAt(-1) !== rankAt(0) && rankAt(1) === rankAt(0);
      layout.cells.push({
        reading,
        startsRank,
        x: left + (index % columns) * size,
        y: top + Math.floor(index / columns) * size,
      });
    });
  });
  return layout;
}
