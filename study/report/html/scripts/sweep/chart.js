// A chart's section of the page. The chart is drawn for the width that it has, and again when that changes.
import { element, note } from "../elements.js";
import { drawCurves } from "./curves.js";
import { drawFront } from "./front.js";
import { drawHeatMap } from "./heat_map.js";
import { Picker } from "./picker.js";
import { addOutline, createDrawing, legendEntry } from "./symbols.js";

// Each returns the `rows` of spots that can be chosen, and the `entries` of its legend.
const drawers = { curves: drawCurves, "heat map": drawHeatMap, front: drawFront };

export function showChart(parent, chart, choice, glossary) {
  const svg = createDrawing({
    tabindex: 0,
    role: "application",
    "aria-label": `${chart.heading}: ${chart.valueLabel} against ${chart.xLabel}. The arrow keys choose a point.`,
  });
  const [entryList, readout] = [element("div", "legend"), element("output", "")];
  parent.append(element("section", "chart", element("h2", "", glossary.term(chart.heading)), entryList, svg, readout,
    ...(chart.leftOut ? [note(chart.leftOut)] : [])));
  const picker = new Picker(svg, readout, choice);
  let drawnWidth = null;
  const draw = () => {
    if (svg.clientWidth === drawnWidth) return;
    drawnWidth = svg.clientWidth;
    svg.replaceChildren();
    const { rows, entries } = drawers[chart.kind](svg, chart, choice, glossary);
    if (rows.flat().some(spot => !spot.cell && choice.mappingOf(spot.number) !== null)) {
      entries.push(legendEntry("Same mapping as the chosen point", (sample, at) => addOutline(sample, "alike", at, 7)));
    }
    entryList.replaceChildren(...entries);
    picker.setRows(rows);
  };
  draw();
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(svg);
}
