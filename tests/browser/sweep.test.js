// The page of a sweep.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { countOf, marsim, rowsOf, textOf, tooltipOf, withPage, writePage } from "./browser.js";

const folder = mkdtempSync(join(tmpdir(), "marsim-sweep-"));
after(() => rmSync(folder, { recursive: true }));

function fileOf(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const small = "sweep -p f1 -w alexnet --until conv3 -j 1";
const grid = `${small} --budget 10 --vary batch=1,4 --vary link.bandwidth=0.125GB/s..8GB/s:7log --target 1ms`;
const baseline = `${small} --method baseline`;
const front = `${baseline} --vary link.bandwidth=1Gbps,4Gbps,16Gbps --vary link.latency=1us,9us ` +
  "--set link.cost_per_gbps=10 --front cost,latency";
const dataOf = line => JSON.parse(marsim(line, "--json"));

const chart = index => `.chart:nth-child(${index + 1})`;
const focusOn = (page, index) => page.$eval(`${chart(index)} > svg`, node => node.focus());
const chosenOf = async page => Number((await textOf(page, "#point-name")).match(/\d+/)[0]);
const textsOf = (page, selector) => page.$$eval(selector, nodes => nodes.map(node => node.textContent));

// Where a shape is in the window, once it has been scrolled to. The event of that scroll hides any tooltip.
const middleOf = (page, selector, index) => page.$$eval(selector, async (nodes, i) => {
  nodes[i].scrollIntoView({ block: "center" });
  await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
  const { x, y, width, height } = nodes[i].getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}, index);

for (const browser of ["chromium", "firefox"]) {
  test(`curves have their axes in words, their knees, bounds and target in ${browser}`, () =>
    withPage(grid, async page => {
      assert.deepEqual(await textsOf(page, ".chart h2"), ["By link bandwidth", "By batch size", "Heat map"]);
      assert.deepEqual(await textsOf(page, `${chart(0)} .label`), ["Latency (ms)", "Link bandwidth (GB/s)"]);
      const knees = dataOf(grid).saturations.filter(line => line.point !== null).length;
      for (const [shape, count] of Object.entries({ curve: 2, dot: 14, bound: 2, target: 1, knee: knees })) {
        assert.equal(await countOf(page, `${chart(0)} > svg .${shape}`), count, shape);
      }
      assert.equal(await countOf(page, `${chart(2)} > svg .cell`), 14);
      await page.mouse.click(...await middleOf(page, `${chart(0)} > svg .dot`, 9));
      assert.equal(await chosenOf(page), 9);
    }, { browser }));
}

test("the keyboard reaches every point, and each shows its figures and its mapping", () =>
  withPage(grid, async page => {
    const { points, mappings } = dataOf(grid);
    const rows = await rowsOf(page, "#report .table:first-child");
    await focusOn(page, 0);
    await page.keyboard.press("ArrowUp");
    for (const { point, mapping } of points) {
      if (point === 7) await page.keyboard.press("ArrowDown");
      await page.keyboard.press(point % 7 === 0 ? "Home" : "ArrowRight");
      assert.equal(await chosenOf(page), point);
      assert.equal(await textOf(page, "#point dd"), rows[point][2]);
      assert.deepEqual(await textsOf(page, "#point pre"), [mappings[mapping]]);
    }
  }));

test("a stroke stands wherever the mapping changes, and the lines that differ are marked", () =>
  withPage(grid, async page => {
    const changes = dataOf(grid).mapping_changes.filter(change => change.key === "link.bandwidth");
    assert.equal(await countOf(page, `${chart(0)} > svg .change`), changes.length);
    for (const point of [changes[0].from_point, changes[0].to_point]) {
      await page.mouse.click(...await middleOf(page, `${chart(0)} > svg .dot`, point));
    }
    const marked = await textsOf(page, "#point mark");
    assert.ok(marked.length > 0 && !marked.includes("format = 1;"));
  }));

test("a pointer gets a tooltip, and a row of a table chooses its point", () =>
  withPage(grid, async page => {
    await page.mouse.move(...await middleOf(page, `${chart(2)} > svg .cell`, 8));
    assert.match(await tooltipOf(page), /^Batch size: 4\nLink bandwidth \(GB\/s\): 0.25\n/);
    await page.focus("#report tbody button");
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    assert.equal(await chosenOf(page), 2);
    assert.equal(await countOf(page, ".cursor"), 3);
  }));

test("in 400 pixels nothing is cut off, and a tap near a point brings its figures into view", () =>
  withPage(grid, async page => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    const outside = await page.$$eval(".chart > svg text", nodes =>
      nodes.map(node => node.getBoundingClientRect()).filter(box => box.left < 0 || box.right > 400).length);
    assert.equal(outside, 0);
    const [x, y] = await middleOf(page, `${chart(0)} > svg .dot`, 10);
    await page.touchscreen.tap(x + 9, y - 9);
    assert.equal(await chosenOf(page), 10);
    assert.ok(await page.$eval("#point dd", node => node.getBoundingClientRect().bottom < innerHeight));
  }, { width: 400, hasTouch: true }));

test("charts follow the window's width", () =>
  withPage(grid, async page => {
    await page.setViewport({ width: 400, height: 900 });
    await page.waitForFunction(() => document.querySelector(".chart > svg").getBBox().width <= 400);
    assert.equal(await countOf(page, ".cursor"), 3);
  }));

test("a front comes first, and the keyboard goes from it to the other points", () =>
  withPage(front, async page => {
    // At each cost the link of less latency wins, so the front is the points 0, 2 and 4.
    assert.deepEqual(await textsOf(page, `${chart(0)} .label`), ["Latency (ms)", "Cost"]);
    await focusOn(page, 0);
    await page.keyboard.press("End");
    assert.equal(await chosenOf(page), 4);
    assert.match(await textOf(page, "#point"), /On the front/);
    await page.keyboard.press("ArrowDown");
    assert.equal(await chosenOf(page), 5);
  }));

test("a point with no answer says why", () =>
  withPage(`${baseline} --vary accelerators.memory=1kB,1GB`, async page => {
    await page.click("#report tbody button");
    assert.match(await textOf(page, "#point .error"), /^No answer: /);
  }));

for (const rest of ["", " --vary link.kind=ring,full", " --vary accelerators.memory=1kB,2kB",
  " --vary batch=1..4 --shard 2/2", " --vary link.kind=ring,full --vary batch=1..3 --shard 1/4"]) {
  const output = rest.includes("--shard") ? ` -o ${join(folder, `${rest.at(-1)}.jsonl`)}` : "";
  test(`a sweep with little to draw has a page:${rest}`, () =>
    withPage(baseline + rest + output, async page => assert.match(await textOf(page, "#point-name"), /^Point \d/)));
}

test("names stay text", () => {
  const name = "</script><img src=x>";
  const jobs = [name, "b"].map(job => `{ name = "${job}"; workload = "alexnet"; until = "conv1"; ` +
    `${job === "b" ? "" : 'mapping = "<i>.cfg";'} }`);
  marsim("search -p f1 -w alexnet --until conv1 --method baseline -o", join(folder, "<i>.cfg"));
  const scenario = fileOf("<script>.cfg", `format = 1; jobs = (${jobs});`);
  return withPage(`sweep -p f1 -s ${scenario} --budget 5 -j 1 --vary b.offset=0ms,1ms`, async page => {
    assert.match(await textOf(page, "h1"), /^<script> on f1/);
    for (const part of [".legend", "#point", "#report"]) assert.ok((await textOf(page, part)).includes(name), part);
    assert.equal(await countOf(page, "img"), 0);
    assert.equal(await countOf(page, "script"), 2);
  });
});

test("a large sweep says what it left out", () => {
  const mapping = join(folder, "held.cfg");
  marsim("search -p f1 -w alexnet --until conv1 --method baseline -o", mapping);
  const line = `sweep -p f1 -w alexnet --until conv1 -m ${mapping} --vary batch=1..20 --vary link.latency=1us..60us:60`;
  assert.ok(statSync(writePage(line).path).size < 5e6);
  return withPage(line, async page => {
    assert.equal(await textOf(page, `${chart(0)} .note`), "This shows 16 of 20 curves; --csv gives all.");
    assert.match(await textOf(page, "#report"), /and 688 more/);
    assert.match(await textOf(page, "#point-mapping"), /^The given mapping\s+format = 1;/);
  });
});
