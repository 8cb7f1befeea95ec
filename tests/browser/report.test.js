// What the page of a replay says: its heading, figures and tables.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { countOf, marsim, rowsOf, textOf, tooltipOf, withPage, writePage } from "./browser.js";
import { FIRST_ROW_Y, NAMES, PIPELINE, RESNET, TWO_JOBS, WAIT, pixelsOf, plotPoint } from "./replays.js";

const BLUE = "47,116,181", GREEN = "31,158,120", PALE_BLUE = "156,203,240";

test("every figure of the text report is on the page", async () => {
  for (const line of [RESNET, TWO_JOBS, PIPELINE, WAIT]) {
    const figures = writePage(line).text.match(/\d[\d.,]*(%|x|\/s| [a-zA-Z]?[sBJ]\b)/g);
    assert.ok(figures.length > 20);
    await withPage(line, async page => {
      const shown = await page.$eval("body", body => body.innerText);
      assert.deepEqual(figures.filter(figure => !shown.includes(figure)), []);
    });
  }
});

test("each job has its colour, its slowdown, and who slowed it where", () => withPage(TWO_JOBS, async page => {
  const { jobs } = JSON.parse(marsim(`${TWO_JOBS} --json`));
  const slowdowns = jobs.map(job => `${(job.latency_s / job.alone_s).toFixed(2)}x`);
  const rows = await rowsOf(page, "#jobs");
  assert.deepEqual(rows.slice(0, 2).map(row => row.at(-1)), slowdowns);
  assert.match(await textOf(page, "#figures"), new RegExp(`Slowdown\\s+${slowdowns[0]}\\s+of job resnet34`));
  const link = jobs[1].slowed_by.find(cause => cause.from);
  assert.ok(rows.some(row => row.slice(0, 3).join() === `alexnet,resnet34,${link.from} -> ${link.to}`));
  assert.deepEqual(await page.$$eval("#heading .swatch", all => all.map(one => one.style.background)),
    ["rgb(47, 116, 181)", "rgb(31, 158, 120)"]);
  assert.ok(await pixelsOf(page, BLUE) > 5000 && await pixelsOf(page, GREEN) > 5000);
  assert.match(await textOf(page, "#heading"), /resnet34, batch 1, fp16/);
}));

test("layers come by their time, sort, and show in the timeline", () => withPage(RESNET, async page => {
  const column = async i => (await rowsOf(page, "#layers")).map(row => parseFloat(row[i]));
  const descending = values => [...values].sort((a, b) => b - a);
  const shares = await column(2);
  assert.deepEqual(shares, descending(shares));
  const down = (await rowsOf(page, "#layers")).find(row => row[0] === "layer4.0.down");
  assert.ok(parseFloat(down[2]) > 5 * parseFloat(down[6]), "its share of the time is far above that of the MACs");
  await page.click("#layers th:nth-child(7) button");
  assert.deepEqual(await column(6), descending(await column(6)));
  assert.notDeepEqual(await column(2), shares);

  await page.click("#layers ::-p-text(layer4.0.down)");
  assert.doesNotMatch(await textOf(page, "#range"), /^0 to/);
  await page.mouse.move(...await plotPoint(page, 0.5, 30));
  assert.match(await tooltipOf(page), /layer4\.0\.down/);
  await page.click("#unmark");
  assert.match(await textOf(page, "#range"), /^0 to/);
}));

test("a pipeline shows its plan, stages, links, recomputation and memory", () => withPage(PIPELINE, async page => {
  const heading = await textOf(page, "#heading");
  assert.match(heading, /bf16, batch 16.*training/);
  assert.match(heading, /Plan: data 2 x tensor 8 x pipeline 4/);
  assert.match(heading, /--set gpu.count=64/);
  assert.match(await textOf(page, "#figures"), /Throughput[^]*Bubble/);
  const stages = await rowsOf(page, "#stages");
  assert.deepEqual(stages.map(row => row[1]), ["gpu[0-15]", "gpu[16-31]", "gpu[32-47]", "gpu[48-63]"]);
  assert.match(stages[1].at(-1), /\(network\)/);
  assert.ok(await pixelsOf(page, PALE_BLUE) > 1000);

  await page.focus("#canvas");
  for (let row = 0; row < 40 && !/To stage 1/.test(await tooltipOf(page)); row++) {
    await page.keyboard.press("ArrowDown");
  }
  assert.match(await tooltipOf(page), /To stage 1: gpu0 → core/);

  const [first] = JSON.parse(marsim(`${PIPELINE} --json --brief`)).accelerators;
  const filled = await page.$eval("#accelerators td:last-child .stack", bar =>
    [...bar.children].reduce((sum, piece) => sum + parseFloat(piece.style.width), 0));
  assert.ok(Math.abs(filled - 100 * first.peak_memory_bytes / first.memory_bytes) < 0.01);
}));

test("deadlines, energy, tiles and the designs chosen are shown", async () => {
  await withPage("simulate -p f1 -s slowed.cfg --set alexnet.deadline=1ms", async page => {
    assert.match(await textOf(page, "#figures"), /Missed\s+1\s+deadlines/);
    assert.equal(await textOf(page, "#jobs .late"), "1");
  });
  await withPage("search -p set-4x4 -w alexnet --budget 20", async page => {
    assert.match(await textOf(page, "#figures"), /Energy\s+[\d.]+ mJ/);
    assert.match(await textOf(page, "#layers"), /tiles/);
  });
  await withPage("search -p ../../results/budget/package.cfg -w alexnet --limit cost=120 --budget 20", async page => {
    assert.match(await textOf(page, "#details"), /Machine\s+Built/);
    assert.ok(await countOf(page, "#graph .unbuilt") > 0);
  });
});

test("a term is explained where it stands, and in the glossary", () => withPage(RESNET, async page => {
  await page.hover("#figures ::-p-text(Contention)");
  assert.match(await tooltipOf(page), /if every flow had its links to itself/);
  assert.match(await textOf(page, "#terms"), /Contention\s*The share/);
}));

test("names stay text", () => withPage(NAMES, async page => {
  assert.ok((await textOf(page, "#heading")).includes("</script><script>document.title='ran'"));
  assert.ok((await textOf(page, "#accelerators")).includes("`é'\"&lt;图"));
  assert.ok((await textOf(page, "#graph")).includes("<script>"));
  await page.mouse.move(...await plotPoint(page, 0.5, FIRST_ROW_Y));
  assert.ok((await tooltipOf(page)).includes("</script><img src=x>"));
  assert.deepEqual([await countOf(page, "img"), await countOf(page, "script"), await page.title()], [0, 2, "names"]);
}));

test("a replay that takes no time has a page", () => withPage("replay -p pcie empty.json", async page => {
  assert.match(await textOf(page, "#figures"), /Latency\s+0 s/);
}));

test("512 accelerators fit in 5 MB", async () => {
  const line = "simulate -p dgx-a100 --set gpu.count=512 -w llama-3-70b --batch 1024 -m large.cfg";
  assert.ok(statSync(writePage(line).path).size < 5e6);
  await withPage(line, async page => {
    assert.equal(await countOf(page, "#accelerators tbody tr"), 512);
    assert.equal(await countOf(page, "#graph .accelerator"), 64);
    assert.match(await textOf(page, "#figures"), /Critical path\s+\d/);
  });
});
