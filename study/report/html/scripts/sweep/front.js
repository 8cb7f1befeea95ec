// Draws a front among the other points. A line joins it, unless a third figure gives its points their colours.
import { addAxes, addText, characterWidth } from "./axes.js";
import { colourAt, frontPalette, rampEntry } from "./colours.js";
import { Scale, numberText } from "./scale.js";
import { addDot, addLine, addMarks, legendEntry } from "./symbols.js";

const otherColour = "#a8afb8";

// A name that would touch another, or stand by another point of the front, is left out.
// Choosing the point still gives it.
function addNames(svg, box, spots) {
  const taken = [];
  for (const { x, y, name } of spots.filter(spot => spot.name)) {
    const width = name.length * (characterWidth - 1);
    const isFree = place => place.left >= box.left && place.left + width <= box.right + 16 && taken.every(other =>
      Math.abs(other.y - place.y) > 12 || place.left > other.left + other.width || other.left > place.left + width);
    const isOwn = place => spots.every(other => (other.x === x && other.y === y) ||
      Math.abs(other.y - place.y) > 18 || other.x < place.left || other.x > place.left + width + 4);
    const free = [[x + 6, y - 10], [x - 6 - width, y + 12], [x - width / 2, y + 14], [x - width, y - 12]]
      .map(([left, level]) => ({ left, y: level, width })).find(place => isFree(place) && isOwn(place));
    if (!free) continue;
    taken.push(free);
    addText(svg, name, free.left + width / 2, free.y, "middle", "name");
  }
}

export function drawFront(svg, chart, choice, glossary) {
  const [front, others, colours] = chart.series;
  const yScale = new Scale([...front.values, ...others.values], chart.isValueLogarithmic, 0.1);
  const box = addAxes(svg, chart, new Scale(chart.xs, chart.isXLogarithmic, 0.03), yScale);
  // Values that read the same get the same colour.
  const shadeValues = colours?.values.map(value => (value === null ? null : Number(numberText(value)))) ?? [];
  const spotsOf = ({ values, points }) => values.flatMap((value, i) => (value === null ? [] : {
    x: box.x(chart.xs[i]),
    y: box.y(value),
    number: points[i],
    name: chart.pointNames[i],
    shade: shadeValues[i],
    text: [choice.points.get(points[i]).name, `${chart.xLabel}: ${numberText(chart.xs[i])}`,
      `${chart.valueLabel}: ${numberText(value)}`],
  })).sort((a, b) => a.x - b.x);
  const rows = [spotsOf(front), spotsOf(others)];
  const shades = new Scale(shadeValues, false);
  const colourOf = share => (colours ? colourAt(frontPalette, share) : front.colour);
  for (const spot of rows[1]) addDot(svg, spot, otherColour, 3);
  if (!colours) addLine(svg, "curve", front.colour, rows[0]);
  for (const spot of rows[0]) addDot(svg, spot, colourOf(shades.share(spot.shade)), 5);
  addNames(svg, box, rows[0]);
  const entries = [legendEntry(front.name, (sample, middle) => addDot(sample, middle, colourOf(0.5), 5))];
  if (others.name) entries.push(legendEntry(others.name, (sample, middle) => addDot(sample, middle, otherColour, 3)));
  if (colours) entries.push(rampEntry(colours.name, frontPalette, shades));
  return { rows, entries: [...entries, ...addMarks(svg, box, chart.marks, glossary)] };
}
