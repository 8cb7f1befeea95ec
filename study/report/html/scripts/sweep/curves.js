// Draws curves, with their bounds, their knees, the target, and a stroke wherever the mapping changes.
import { addAxes } from "./axes.js";
import { Scale, numberText } from "./scale.js";
import { addChange, addDot, addLine, addMarks, addOutline, legendEntry, sampleLine } from "./symbols.js";

const colourCount = 8;
const sharedBoundColour = "#666666";

function valueScaleOf(chart) {
  const values = [...chart.series, ...chart.bounds].flatMap(curve => curve.values);
  const zero = chart.isValueLogarithmic ? [] : [0];
  return new Scale([...values, ...chart.marks.map(mark => mark.value), ...zero], chart.isValueLogarithmic, 0.06);
}

function addChanges(svg, spots, choice) {
  const changes = spots.slice(1).map((spot, i) => [spots[i], spot])
    .filter(([from, to]) => choice.mappingsDiffer(from.number, to.number));
  for (const [from, to] of changes) addChange(svg, { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 });
  return changes.length;
}

export function drawCurves(svg, chart, choice, glossary) {
  const box = addAxes(svg, chart, new Scale(chart.xs, chart.isXLogarithmic), valueScaleOf(chart));
  const order = chart.xs.map((_, i) => i).sort((a, b) => chart.xs[a] - chart.xs[b]);
  const placeOf = ({ values }, i) => (values[i] === null ? null : { x: box.x(chart.xs[i]), y: box.y(values[i]) });
  const entries = [];
  for (const bound of chart.bounds) {
    addLine(svg, "bound", chart.series[bound.series]?.colour ?? sharedBoundColour, order.map(i => placeOf(bound, i)));
  }
  const rows = chart.series.map((series, index) => {
    const addMarker = (parent, place, radius) => addDot(parent, place, series.colour, radius, index >= colourCount);
    addLine(svg, "curve", series.colour, order.map(i => placeOf(series, i)));
    const spots = order.filter(i => series.values[i] !== null).map(i => ({
      ...placeOf(series, i),
      number: series.points[i],
      text: [series.name, `${chart.xLabel}: ${numberText(chart.xs[i])}`,
        `${chart.valueLabel}: ${numberText(series.values[i])}`],
    }));
    for (const spot of spots) addMarker(svg, spot, box.width / order.length < 10 ? 1.5 : 3.5);
    if (series.name) {
      entries.push(legendEntry(series.name, (sample, middle) => {
        addLine(sample, "curve", series.colour, sampleLine);
        addMarker(sample, middle);
      }));
    }
    return spots;
  });
  if (chart.bounds.length > 0) {
    const drawSample = sample => addLine(sample, "bound", sharedBoundColour, sampleLine);
    entries.push(legendEntry(glossary.term(chart.boundsName), drawSample));
  }
  entries.push(...addMarks(svg, box, chart.marks, glossary));
  for (const knee of chart.knees) addOutline(svg, "knee", placeOf(chart.series[knee.series], knee.position), 7);
  if (chart.knees.length > 0) {
    entries.push(legendEntry(glossary.term(chart.kneesName), (sample, at) => addOutline(sample, "knee", at, 6)));
  }
  if (rows.map(spots => addChanges(svg, spots, choice)).some(count => count > 0)) {
    entries.push(legendEntry(glossary.term("Mapping changes"), addChange));
  }
  return { rows, entries };
}
