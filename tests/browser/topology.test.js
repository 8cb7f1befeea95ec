// The drawing of the platform.
import assert from "node:assert/strict";
import { test } from "node:test";
import { countOf, marsim, rowsOf, textOf, tooltipOf, withPage } from "./browser.js";
import { PIPELINE, RESNET, WAIT } from "./replays.js";

const baselineOn = platform => `search -p ${platform} -w alexnet --method baseline`;

// The middle of each node, by name.
const placesOf = page => page.$$eval("#graph .node", nodes => Object.fromEntries(nodes.map(node => {
  const { x, y, width, height } = node.getBBox();
  return [node.getAttribute("aria-description").split(/\s/)[0], [x + width / 2, y + height / 2].map(Math.round)];
})));

// The colour of each link, by the first line of its tooltip.
const coloursOf = page => page.$$eval("#graph .link", links => Object.fromEntries(links.map(link =>
  [link.getAttribute("aria-description").split("\n")[0], link.lastChild.getAttribute("stroke").match(/\d+/g)])));

const clippedLabels = page => page.$eval("#graph", svg => [...svg.querySelectorAll("text")].filter(label => {
  const { x, y, width, height } = label.getBBox(), view = svg.viewBox.baseVal;
  return x < 0 || y < 0 || x + width > view.width || y + height > view.height || label.textContent.includes("…");
}).map(label => label.textContent));

test("the bottleneck is named, with its load and what faster links gain", () => withPage(RESNET, async page => {
  const busiest = JSON.parse(marsim(`${RESNET} --json`)).links.sort((a, b) => b.utilisation - a.utilisation)[0];
  const load = `${(100 * busiest.utilisation).toFixed(1)}%`;
  const figures = await textOf(page, "#figures");
  assert.match(figures, new RegExp(`Bottleneck\\s+${load}\\s+load on ${busiest.from} -> ${busiest.to}`));
  assert.match(figures, /Faster links\s+\d/);
  assert.equal(await textOf(page, "#graph .flag"), `busiest: ${load}`);
}));

test("loads of two to three differ clearly in colour, and a link is easy to hit", () => withPage(WAIT, async page => {
  const { "b → a": high, "d → a": low } = await coloursOf(page);
  assert.ok(Math.hypot(...high.map((part, i) => part - low[i])) > 100);
  const [x, y] = await page.$eval("#graph .link:last-of-type .line", line => {
    line.scrollIntoView({ block: "center" });
    const point = line.getPointAtLength(0.3 * line.getTotalLength()).matrixTransform(line.getScreenCTM());
    return [point.x, point.y];
  });
  await page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
  await page.mouse.move(x + 3, y + 3);
  assert.match(await tooltipOf(page), /^b → a/);
}));

test("a slowed link is marked, and hot", () => withPage("simulate -p f1 -s slowed.cfg", async page => {
  assert.equal(await countOf(page, "#graph .link.slowed"), 1);
  assert.match(await textOf(page, "#graph .flag"), /busiest: .*, slowed to 10.0%/);
  assert.deepEqual((await coloursOf(page))["host → fpga0"], ["140", "10", "50"]);
  const [first] = await rowsOf(page, "#links");
  assert.deepEqual([first[0], first.at(-1)], ["host -> fpga0", "10.0%"]);
}));

test("a mesh is a grid, with memories at its edges", () => withPage("replay -p chiplets empty.json", async page => {
  const places = await placesOf(page);
  const [left, top] = places.chiplet0, pitch = places.chiplet1[0] - left;
  for (let i = 0; i < 16; i++) {
    assert.deepEqual(places[`chiplet${i}`], [left + i % 4 * pitch, top + Math.floor(i / 4) * pitch]);
  }
  assert.deepEqual([places.dram0, places.dram1], [[left - pitch, top + pitch], [left + 4 * pitch, top + 2 * pitch]]);
  assert.deepEqual(await clippedLabels(page), []);
}));

test("a torus of three dimensions is planes side by side", () => withPage(baselineOn("tpu-torus"), async page => {
  const places = Object.values(await placesOf(page));
  assert.deepEqual([0, 1].map(axis => new Set(places.map(place => place[axis])).size), [16, 4]);
  const longest = await page.$$eval("#graph .line", lines => Math.max(...lines.map(line => line.getTotalLength())));
  assert.ok(longest < 1.1 * (places[1][0] - places[0][0]), "no link crosses the grid");
  assert.deepEqual(await clippedLabels(page), []);
}));

test("a tree has its root on top, and bridges above their GPUs", () => withPage(baselineOn("pcie"), async page => {
  const { root, bridge1, gpu4, gpu7 } = await placesOf(page);
  assert.ok(root[1] < bridge1[1] && bridge1[1] < gpu4[1] && gpu4[1] === gpu7[1]);
  assert.ok(gpu4[0] < bridge1[0] && bridge1[0] < gpu7[0]);
  assert.deepEqual(await clippedLabels(page), []);
}));

test("a server is a box round its GPUs and their switch", () => withPage(PIPELINE, async page => {
  const places = await placesOf(page);
  const boxes = await page.$$eval("#graph .server", all =>
    all.map(box => box.getBBox()).map(({ x, width }) => [x, x + width]));
  const boxOf = name => boxes.findIndex(([left, right]) => left < places[name][0] && places[name][0] < right);
  assert.deepEqual(["gpu0", "gpu7", "nvswitch0", "gpu8", "nvswitch7", "gpu63"].map(boxOf), [0, 0, 0, 1, 7, 7]);
  assert.deepEqual(await clippedLabels(page), []);
}));

test("every shipped platform is drawn, with no node on another", async () => {
  for (const { name } of JSON.parse(marsim("list platforms --json")).platforms) {
    await withPage(`replay -p ${name} empty.json`, async page => {
      const places = Object.values(await placesOf(page)).map(String);
      assert.equal(new Set(places).size, places.length, name);
    });
  }
});
