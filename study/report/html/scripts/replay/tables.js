// The report's tables of jobs, layers and accelerators, with the colours, bars and buttons that a page can add.
import { button, byId, element, legend, note, swatch } from "../elements.js";
import { tableOf } from "../table.js";
import { stepByArrows } from "../tooltip.js";
import { percent, ratio, sizeText, timeText } from "../units.js";
import { COLOURS, jobColour, plainStack, stack } from "./colours.js";

const TIME_PARTS = [["compute", "compute_s"], ["waiting", "waiting_s"], ["idle", "idle_s"]];
const MEMORY_PARTS = [
  ["weights", "weight_bytes"], ["activations", "activation_bytes"], ["buffers", "buffer_bytes"],
  ["gradients", "gradient_bytes"], ["optimizer", "optimizer_bytes"],
];

export function addToSection(id, ...children) {
  byId(id).hidden = false;
  (byId(id).querySelector(".beside") ?? byId(id)).append(...children);
}

// `cellOf` makes a row's new cell.
function insertColumn(table, position, heading, cellOf) {
  table.headings.splice(position, 0, heading);
  for (const row of table.rows) row.cells.splice(position, 0, cellOf(row.data));
}

function changeColumn(table, heading, change) {
  const column = table.headings.indexOf(heading);
  for (const row of column < 0 ? [] : table.rows) row.cells[column] = change(row.cells[column], row);
}

export function showJobs(table, jobs, glossary) {
  const withColour = name => {
    const job = jobs.findIndex(one => one.name === name);
    return job < 0 ? name : [element("span", "", swatch(jobColour(jobs, job)), name), name];
  };
  changeColumn(table, "Job", withColour);
  changeColumn(table, "Slowed by", withColour);
  changeColumn(table, "Missed", ([text, count]) => [count > 0 ? element("span", "late", text) : text, count]);
  addToSection("jobs", tableOf(table, glossary));
}

// `showLayer` takes a layer's name and data.
export function showLayers(table, showLayer, glossary) {
  const longest_s = Math.max(...table.rows.map(({ data }) => data.compute_s + data.traffic_s));
  insertColumn(table, 3, "", data =>
    plainStack([["compute", data.compute_s], ["transfer", data.traffic_s]], longest_s));
  changeColumn(table, "Layer", (name, row) => [button("plain link", () => {
    for (const other of table.rows) other.node.classList.toggle("chosen", other === row);
    showLayer(name, row.data);
  }, name), name]);
  addToSection("layers", tableOf(table, glossary), note("Choose a layer to see it in the timeline. A row includes " +
    "the layers that follow its cut, such as its activation, and the traffic that brings it its data."));
}

function addMemory(table) {
  insertColumn(table, table.headings.length, "Of capacity", data => {
    const share = ratio(data.peak_memory_bytes, data.memory_bytes);
    return [`${percent(share)} of ${sizeText(data.memory_bytes)}`, share];
  });
  insertColumn(table, table.headings.length, "", data => {
    const parts = MEMORY_PARTS.map(([name, key]) => [name, data[key]]);
    const other = parts.reduce((rest, [, bytes]) => rest - bytes, data.peak_memory_bytes);
    return stack([...parts, ["other", other]], data.memory_bytes, sizeText);
  });
}

// The text draws shares of time in characters, which its headings name. A page has bars.
export function showAccelerators(table, latency_s, glossary) {
  const { rows } = table;
  table.headings = ["Accelerator", ...table.headings.slice(1).map(heading => heading.replace(/ [#~.]$/, ""))];
  changeColumn(table, "Shares of the time", (_, { data }) =>
    [stack(TIME_PARTS.map(([name, key]) => [name, data[key]]), latency_s, timeText), data.compute_s]);
  if (rows.some(row => row.data.design)) insertColumn(table, 1, "Design", data => data.design ?? "");
  if ("peak_memory_bytes" in rows[0].data) addMemory(table);
  const parts = [...TIME_PARTS, ...MEMORY_PARTS.filter(([, key]) => rows.some(row => row.data[key] > 0))];
  addToSection("accelerators", tableOf(table, glossary), legend(parts.map(([name]) => [name, COLOURS[name]])));
  stepByArrows([...byId("accelerators").querySelectorAll(".stack")]);
}
