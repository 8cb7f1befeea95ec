// A table that sorts by any column. It takes a table of the report: { title, headings, rows, leftOut }.
// A row has `cells`, each a text or [content, value to sort by]. The content is a text or a node.
import { button, element, note } from "./elements.js";
import { withTooltip } from "./tooltip.js";
import { counted } from "./units.js";

const FEW_ROWS = 8; // a longer table may scroll, so it says how long it is

export const cellContent = cell => (Array.isArray(cell) ? cell[0] : cell);
const cellValue = cell => (Array.isArray(cell) ? cell[1] : cell);
const isFigure = cell => Array.isArray(cell) && typeof cell[1] !== "string";
const naturalOrder = new Intl.Collator("en", { numeric: true });

// Unknown figures come last either way.
function compareCells(a, b, sign) {
  const [x, y] = [cellValue(a), cellValue(b)];
  if (x === null || y === null) return (x === null) - (y === null);
  return sign * (isFigure(a) && isFigure(b) ? x - y : naturalOrder.compare(x, y));
}

// The first click puts the largest figure first, or the first name.
function sortBy(heading, column, rows, body) {
  const before = heading.getAttribute("aria-sort");
  const descends = before ? before === "ascending" : isFigure(rows[0].cells[column]);
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  const sorted = [...rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], descends ? -1 : 1));
  body.append(...sorted.map(row => row.node));
}

// Each row is given its `node`.
export function tableOf({ title, headings, rows, leftOut }, glossary) {
  const classOf = cell => (isFigure(cell) ? "figure" : "");
  for (const row of rows) {
    row.node = element("tr", "", ...row.cells.map(cell => element("td", classOf(cell), cellContent(cell))));
  }
  const body = element("tbody", "", ...rows.map(row => row.node));
  const head = element("tr", "", ...headings.map((name, column) => {
    const heading = element("th", classOf(rows[0]?.cells[column]));
    if (!name) return heading;
    const meaning = glossary.meaningOf(name);
    const sorter = button(meaning ? "plain term" : "plain", () => sortBy(heading, column, rows, body), name);
    heading.append(meaning ? withTooltip(sorter, meaning) : sorter);
    return heading;
  }));
  const scroller = element("div", "scroll", element("table", "", element("thead", "", head), body));
  scroller.tabIndex = 0;
  const count = (leftOut > 0 ? `The first ${rows.length.toLocaleString("en")} of ` : "") +
    counted(rows.length + leftOut, "row");
  return element("div", "table", ...(title ? [element("h3", "", title)] : []), scroller,
    ...(rows.length > FEW_ROWS ? [note(count)] : []));
}
