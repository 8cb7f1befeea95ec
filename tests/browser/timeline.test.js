// The timeline, by mouse, keyboard and touch. In wait.json, three transfers reach `a` at 2, 3 and 4 ms, and it then
// computes for 1 ms.
import assert from "node:assert/strict";
import { test } from "node:test";
import { countOf, rowsOf, textOf, tooltipOf, withPage } from "./browser.js";
import { FIRST_ROW_Y, PATH_Y, PIPELINE, TWO_JOBS, WAIT, pixelsOf, plotPoint } from "./replays.js";

const WAIT_TEXT = ["a waits 4 ms, from 0", "3 transfers, the last to arrive first:",
  "4 ms: small, 1 MB from c", "3 ms: large, 3 MB from b", "2 ms: early, 2 MB from d"].join("\n");

async function pointAndPan(page) {
  await page.mouse.move(...await plotPoint(page, 0.1, FIRST_ROW_Y));
  assert.equal(await tooltipOf(page), WAIT_TEXT);
  await page.click("#zoom-in");
  assert.equal(await textOf(page, "#range"), "1.25 ms to 3.75 ms");
  await page.mouse.move(...await plotPoint(page, 0.9, PATH_Y));
  assert.match(await tooltipOf(page), /^small/);
  await page.mouse.down();
  await page.mouse.move(...await plotPoint(page, 0.1, PATH_Y), { steps: 3 });
  await page.mouse.up();
  assert.equal(await textOf(page, "#range"), "2.5 ms to 5 ms");
  assert.equal(await tooltipOf(page), null);
}

test("a wait lists its transfers, and a tooltip does not outlast a pan", () => withPage(WAIT, pointAndPan));

test("the keyboard reaches bars, waits, links and memory", () => withPage(WAIT, async page => {
  const tabTo = async selector => {
    for (let stop = 0; stop < 60 && await countOf(page, `${selector}:focus`) === 0; stop++) {
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("#canvas");
  await page.keyboard.press("ArrowDown");
  assert.match(await tooltipOf(page), /^late start/);
  await page.keyboard.press("ArrowDown");
  assert.equal(await tooltipOf(page), WAIT_TEXT);
  await page.keyboard.press("ArrowRight");
  assert.match(await tooltipOf(page), /^use\n[^]*1 ms, from 4 ms\non the critical path/);
  await page.keyboard.press("Escape");
  await page.keyboard.press("+");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await textOf(page, "#range"), "750 us to 3.25 ms");
  assert.equal(await tooltipOf(page), null);
  await tabTo(".link");
  assert.match(await tooltipOf(page), /^b → a\n.*load 60.0%/);
  await page.keyboard.press("ArrowRight");
  assert.match(await tooltipOf(page), /^d → a\n.*load 40.0%/);
  await tabTo("#accelerators .stack");
  assert.match(await tooltipOf(page), /waiting: 4 ms \(80.0%\)/);
}));

test("a tap shows figures, in a window of 400 pixels", () => withPage(WAIT, async page => {
  await page.touchscreen.tap(...await plotPoint(page, 0.1, FIRST_ROW_Y));
  assert.equal(await tooltipOf(page), WAIT_TEXT);
  const box = await page.$eval("#tooltip", node => node.getBoundingClientRect().toJSON());
  assert.ok(box.left >= 0 && box.right <= 400);
  await page.tap("#figures .term");
  await page.waitForSelector("#tooltip:not([hidden]) ::-p-text(simulated time)");
  await page.tap("h1");
  assert.equal(await tooltipOf(page), null);
}, { width: 400, hasTouch: true }));

test("nothing spills out of a window of 400 pixels, and the plot takes most of it", async () => {
  for (const line of [TWO_JOBS, PIPELINE]) {
    await withPage(line, async page => {
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth) <= 400);
      const painted = await page.$eval("#canvas", (canvas, y) => canvas.getContext("2d")
        .getImageData(0, y, canvas.width, 1).data.filter((value, i) => i % 4 === 3 && value > 0).length, PATH_Y + 6);
      assert.ok(painted >= 320, `${painted} pixels`);
    }, { width: 400 });
  }
});

test("Firefox draws the page, and answers the mouse", async () => {
  await withPage(WAIT, pointAndPan, { browser: "firefox" });
  await withPage(PIPELINE, async page => {
    assert.equal((await rowsOf(page, "#stages")).length, 4);
    assert.equal(await countOf(page, "#graph .server"), 8);
    assert.ok(await pixelsOf(page, "31,158,120") > 1000);
  }, { browser: "firefox" });
});
