// For scripts/bench: prints the milliseconds between frames, at rest and while a long table scrolls, as lines of JSON.
import { test } from "node:test";
import type { Page } from "playwright-core";
import { rows, settled, startSite } from "./harness";

const COUNT = 10_000;
const FRAMES = 300;
const PIXELS_A_FRAME = 100;

const site = await startSite();
const numbers = Array.from({ length: COUNT }, (_, index) => index);

function frames(page: Page, table: string, step: number): Promise<{ times: number[]; moved: number }> {
  return page.locator(`.table[aria-label="${table}"]`).evaluate(
    async (box, { count, pixels }) => {
      const nextFrame = () => new Promise<number>((done) => requestAnimationFrame(() => done(performance.now())));
      const times: number[] = [];
      for (let last = await nextFrame(); times.length < count;) {
        box.scrollTop += pixels;
        const now = await nextFrame();
        times.push(now - last);
        last = now;
      }
      return { times, moved: box.scrollTop };
    },
    { count: FRAMES, pixels: step },
  );
}

async function measure(page: Page, table: string, work: string): Promise<void> {
  await rows(page, table).first().scrollIntoViewIfNeeded();
  const idle = await frames(page, table, 0);
  const scrolling = await frames(page, table, PIXELS_A_FRAME);
  const share = scrolling.moved / (FRAMES * PIXELS_A_FRAME);
  console.log(JSON.stringify({ work, idle: idle.times, scrolling: scrolling.times, share }));
}

test("scrolling", async () => {
  const metrics = (step: number) => ({ runtime: 1 + step, power_sys: 100 + (step % 90) });
  await site.upload(
    ...numbers.map((step) => ({ app: "many", machine: "m", params: { step }, metrics: metrics(step) })),
  );
  await site.visit("runs?app=many", async (page) => {
    await settled(page);
    await measure(page, "Runs", "the list of 10,000 runs");
  });

  const regions = numbers.map((index) => ({
    path: ["main", `part${Math.floor(index / 100)}`, `loop${index}`],
    metrics: { time: 2 * COUNT - index },
  }));
  const [id = 0] = await site.upload({ app: "deep", machine: "m", regions });
  await site.visit(`run/${id}`, async (page) => {
    await page.getByRole("button", { name: "Expand all" }).click();
    await measure(page, "Regions", "a tree of 10,000 regions");
  });
});
