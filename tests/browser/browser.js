// Writes pages with marsim, and opens them in a real browser. MARSIM names the program. CHROMIUM and FIREFOX name the
// browsers, if they are not `chromium` and `firefox-esr` on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const here = fileURLToPath(new URL(".", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "marsim-pages-"));
const onPath = name => execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();

const launchers = {
  chromium: () => puppeteer.launch({
    executablePath: onPath(process.env.CHROMIUM ?? "chromium"),
    args: ["--disable-gpu", "--disable-quic", "--disable-component-update",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
  }),
  firefox: () => puppeteer.launch({ browser: "firefox", executablePath: onPath(process.env.FIREFOX ?? "firefox-esr") }),
};
const browsers = new Map();
const pages = new Map();

after(async () => {
  for (const browser of browsers.values()) await browser.close();
  rmSync(folder, { recursive: true });
});

// Runs marsim in this folder, and returns what it prints. The line is split at spaces.
export function marsim(line, ...more) {
  return execFileSync(process.env.MARSIM, [...line.split(" "), ...more],
    { cwd: here, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

// Returns the path of the page that the command writes, and its text report.
export function writePage(line) {
  if (!pages.has(line)) {
    const path = join(folder, `${pages.size}.html`);
    pages.set(line, { path, text: marsim(line, "--html", path) });
  }
  return pages.get(line);
}

// Opens the page of a command and calls `use` with it. Any script error or request of the page fails the test.
export async function withPage(line, use, { browser = "chromium", width = 1280, hasTouch = false } = {}) {
  const url = pathToFileURL(writePage(line).path).href;
  if (!browsers.has(browser)) browsers.set(browser, await launchers[browser]());
  const page = await browsers.get(browser).newPage();
  const faults = [];
  page.on("pageerror", error => faults.push(error.message));
  page.on("console", message => message.type() === "error" && faults.push(message.text()));
  page.on("request", request => request.url() === url || faults.push(`asked for ${request.url()}`));
  try {
    await page.setViewport({ width, height: 900, ...(hasTouch ? { hasTouch } : {}) });
    await page.goto(url);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
    const drawn = await page.$$eval("svg", drawings => drawings.map(drawing => drawing.outerHTML).join());
    assert.doesNotMatch(await textOf(page, "body") + drawn, /NaN|undefined|Infinity|\[object/);
  } finally {
    await page.close();
  }
}

export const textOf = (page, selector) => page.$eval(selector, node => node.innerText ?? node.textContent);
export const countOf = (page, selector) => page.$$eval(selector, nodes => nodes.length);

// The tooltip's text, or null while it is hidden.
export const tooltipOf = page => page.$eval("#tooltip", node => (node.hidden ? null : node.textContent));

// The texts of the cells of a table's body, row by row.
export const rowsOf = (page, selector) =>
  page.$$eval(`${selector} tbody tr`, rows => rows.map(row => [...row.cells].map(cell => cell.textContent)));
