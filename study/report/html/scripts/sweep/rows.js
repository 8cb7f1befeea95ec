// Shows a table of the report whose rows name points. A row chooses its point, even one that no chart can place.
import { button } from "../elements.js";
import { cellContent, tableOf } from "../table.js";
import { stepByArrows } from "../tooltip.js";

export function pointTable(table, choice, glossary) {
  const numberOf = row => row.data.point ?? row.data.to_point;
  const node = tableOf(table, glossary);
  const rows = table.rows.filter(row => choice.points.has(numberOf(row)));
  stepByArrows(rows.map(row => {
    const chooser = button("plain link", () => choice.choose(numberOf(row)), cellContent(row.cells[0]));
    row.node.cells[0].replaceChildren(chooser);
    row.node.addEventListener("click", event => event.target === chooser || chooser.click());
    return chooser;
  }));
  choice.follow(point => {
    for (const row of rows) row.node.classList.toggle("chosen", numberOf(row) === point.number);
  });
  return node;
}
