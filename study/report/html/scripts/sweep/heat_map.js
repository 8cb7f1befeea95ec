// Draws a heat map from the bottom row up, with a frame on each knee and a gap wherever the mapping changes.
import { addShape } from "../elements.js";
import { clamp } from "../units.js";
import { addFrame, addText, addXTics, characterWidth, clipped } from "./axes.js";
import { colourAt, heatPalette, rampEntry } from "./colours.js";
import { Scale, numberText } from "./scale.js";
import { addOutline, legendEntry } from "./symbols.js";

// Returns a function that gives the place of a cell.
function addMapAxes(svg, chart) {
  const longest = Math.max(...chart.series.map(row => row.name.length));
  const left = Math.min(12 + characterWidth * longest, 0.4 * svg.clientWidth);
  const height = clamp(400 / chart.series.length, 8, 44);
  const yLabel = chart.seriesLabel ?? "";
  const box = addFrame(svg, { left, height: height * chart.series.length, xLabel: chart.xLabel, yLabel });
  const cell = { width: box.width / chart.categories.length, height };
  const placeOf = (row, i) => ({ x: left + (i + 0.5) * cell.width, y: box.bottom - (row + 0.5) * height, cell });
  addXTics(svg, box, chart.categories.map((name, i) => [placeOf(0, i).x, clipped(name, Math.max(cell.width - 8, 70))]));
  chart.series.forEach(({ name }, row) => {
    if (row % Math.ceil(14 / height) === 0) addText(svg, clipped(name, left - 6), left - 6, placeOf(row, 0).y, "end");
  });
  return placeOf;
}

function addCell(svg, { x, y, cell: { width, height } }, colour, text) {
  const corner = { x: x - width / 2, y: y - height / 2 };
  addShape(svg, "rect", { class: "cell", ...corner, width, height, fill: colour, "shape-rendering": "crispEdges" });
  if (width > characterWidth * 6.5 && height >= 16) addText(svg, text, x, y, "middle");
}

// Each cell looks to its left and below. Returns whether the mapping changes anywhere.
function addEdges(svg, chart, placeOf, choice) {
  const edges = chart.series.flatMap(({ points }, row) => points.map((number, i) => {
    const { x, y, cell: { width, height } } = placeOf(row, i);
    const corner = `M${x - width / 2} ${y + height / 2}`;
    return (choice.mappingsDiffer(number, points[i - 1]) ? `${corner}v${-height}` : "") +
      (choice.mappingsDiffer(number, chart.series[row - 1]?.points[i]) ? `${corner}h${width}` : "");
  })).join("");
  if (edges) addShape(svg, "path", { class: "edge", d: edges });
  return edges !== "";
}

function addEdgeSample(sample) {
  addShape(sample, "rect", { x: 2, y: 2, width: 20, height: 12, fill: colourAt(heatPalette, 0.5) });
  addShape(sample, "path", { class: "edge", d: "M12 2v12" });
}

export function drawHeatMap(svg, chart, choice, glossary) {
  const placeOf = addMapAxes(svg, chart);
  const scale = new Scale(chart.series.flatMap(row => row.values), chart.isValueLogarithmic);
  const rows = chart.series.map(({ name, values, points }, row) => values.map((value, i) => {
    const [place, shown] = [placeOf(row, i), value === null ? "none" : numberText(value)];
    addCell(svg, place, value === null ? "#eef0f3" : colourAt(heatPalette, scale.share(value)), shown);
    const text = [chart.seriesLabel ? `${chart.seriesLabel}: ${name}` : name, `${chart.xLabel}: ${chart.categories[i]}`,
      `${chart.valueLabel}: ${shown}`];
    return { ...place, number: points[i], text };
  }));
  const entries = [rampEntry(chart.valueLabel, heatPalette, scale)];
  if (addEdges(svg, chart, placeOf, choice)) entries.push(legendEntry(glossary.term("Mapping changes"), addEdgeSample));
  for (const knee of chart.knees) addOutline(svg, "knee", placeOf(knee.series, knee.position));
  if (chart.knees.length > 0) {
    const drawSample = (sample, middle) => addOutline(sample, "knee", { ...middle, cell: { width: 24, height: 16 } });
    entries.push(legendEntry(glossary.term(chart.kneesName), drawSample));
  }
  return { rows: rows.reverse(), entries };
}
