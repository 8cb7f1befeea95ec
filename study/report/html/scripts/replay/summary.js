// The top of the page: what was simulated, and its main figures.
import { byId, element, legend, note, swatch } from "../elements.js";
import { cellContent } from "../table.js";
import { percent, ratio, timeText } from "../units.js";
import { COLOURS, jobColour, stack } from "./colours.js";

const workText = ({ workload, batch, dtype, mode }) => `${workload}, batch ${batch}, ${dtype}, ${mode}`;

// `lines` are those that open the report.
export function showHeading({ title, work, jobs, overrides }, lines) {
  document.title = byId("title").textContent = title ?? "marsim";
  const heading = byId("heading");
  heading.append(element("p", "work", lines[0], work ? `; ${work.mode}` : ""));
  if (overrides.length > 0) heading.append(element("p", "work", `With --set ${overrides.join(", ")}`));
  if (jobs.length > 0) {
    heading.append(element("div", "legend", ...jobs.map((job, i) => element("span", "", swatch(jobColour(jobs, i)),
      job.name, job.work ? ` (${workText(job.work)})` : job.isBackground ? " (background)" : ""))));
  }
  heading.append(...lines.slice(1).map(note));
}

function addFigure(name, value, remark, glossary) {
  const figure = element("div", "", element("h3", "", glossary.term(name)), element("strong", "", value), note(remark));
  return byId("figures").appendChild(figure);
}

export function showFigures(summary, glossary) {
  for (const { cells } of summary.rows) addFigure(...cells.map(cellContent), glossary);
}

// The links come most loaded first.
export function showBottleneck(links, glossary) {
  const [{ cells, data }] = links.rows;
  const slowed = data.mean_speed ? `, slowed to ${percent(data.mean_speed)}` : "";
  addFigure("Bottleneck", percent(data.utilisation), `load on ${cells[0]}, of class ${data.class}${slowed}`, glossary);
}

// A scenario's latency is that of its last job, which says little of how much the jobs suffer.
export function showWorstSlowdown(jobs, glossary) {
  const slowdown = job => ratio(job.latency_s, job.alone_s);
  const worst = jobs.reduce((most, job) => (slowdown(job) > slowdown(most) ? job : most));
  const timed = jobs.filter(job => job.deadline_s > 0);
  const total = key => timed.reduce((sum, job) => sum + job[key], 0);
  const figures = [["Slowdown", `${slowdown(worst).toFixed(2)}x`, `of job ${worst.name}, the most slowed`]];
  if (timed.length > 0) figures.push(["Missed", `${total("missed")}`, `deadlines; ${total("runs")} such runs ended`]);
  byId("figures").firstChild.after(...figures.map(figure => addFigure(...figure, glossary)));
}

export function showPath({ path, latency_s }) {
  const parts = ["compute", "transfer", "contention", "delay"].map(name => [name, path[`${name}_s`]]);
  const labels = parts.filter(([name, value]) => value > 0 || name !== "delay")
    .map(([name, value]) => [`${name} ${percent(ratio(value, latency_s))}`, COLOURS[name]]);
  const key = legend(labels);
  key.prepend(element("b", "", "Critical path"));
  byId("path").append(stack(parts, latency_s, timeText), key);
}
