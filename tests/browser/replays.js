// The commands whose pages the tests open, and ways to point at a timeline.

export const NAMES = "replay -p names.cfg names.json";
export const WAIT = "replay -p star.cfg wait.json";
export const RESNET = "simulate -p f1 -w resnet34 -m ../../results/two-jobs/mappings/resnet34.whole.cfg";
export const TWO_JOBS = "simulate -p f1 -s ../../results/two-jobs/shared.cfg";
export const PIPELINE = "simulate -p dgx-a100 --set gpu.count=64 -w llama-3-8b --batch 16 -m pipeline.cfg";

// The middles of the critical path's row and of the first accelerator's, from the top of the canvas.
export const PATH_Y = 30, FIRST_ROW_Y = 55;

// The point of the window at a share of the plot's width. This scrolls the timeline into view.
export async function plotPoint(page, share, y) {
  const point = await page.$eval("#canvas", (canvas, at, down) => {
    canvas.scrollIntoView({ block: "nearest" });
    const { left, top, width } = canvas.getBoundingClientRect();
    const labels = width < 600 ? 50 : 190;
    return [left + labels + at * (width - labels), top + down];
  }, share, y);
  await page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
  return point;
}

// How many pixels of the canvas have this colour, given as "red,green,blue".
export const pixelsOf = (page, colour) => page.$eval("#canvas", (canvas, wanted) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const parts = wanted.split(",").map(Number);
  let count = 0;
  for (let i = 0; i < data.length; i += 4) {
    count += data[i + 3] > 128 && parts.every((part, k) => Math.abs(data[i + k] - part) < 4);
  }
  return count;
}, colour);
