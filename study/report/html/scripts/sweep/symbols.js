// The lines and markers of charts. A legend draws its samples with the same functions.
import { addShape, byId, element } from "../elements.js";

// A copy of the empty drawing in the markup.
export function createDrawing(attributes) {
  const svg = byId("drawing").content.firstChild.cloneNode();
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  return svg;
}

// A null among the places leaves a gap.
export function addLine(svg, className, colour, places) {
  const d = places.map((place, i) => (place ? `${places[i - 1] ? "L" : "M"}${place.x} ${place.y}` : "")).join("");
  addShape(svg, "path", { class: className, stroke: colour, d });
}

export function addDot(svg, { x, y }, colour, radius = 3.5, isSquare = false) {
  const [width, rx] = [2 * radius, isSquare ? 0 : radius];
  addShape(svg, "rect", { class: "dot", x: x - radius, y: y - radius, width, height: width, rx, fill: colour });
}

// Around a place: a frame if it is a cell, and otherwise a ring.
export function addOutline(svg, className, { x, y, cell }, radius) {
  if (!cell) return addShape(svg, "circle", { class: className, cx: x, cy: y, r: radius });
  const [width, height] = [Math.max(1, cell.width - 4), Math.max(1, cell.height - 4)];
  return addShape(svg, "rect", { class: className, x: x - width / 2, y: y - height / 2, width, height });
}

export const addChange = (svg, { x, y }) => addShape(svg, "path", { class: "change", d: `M${x} ${y - 6}v12` });

export const sampleLine = [{ x: 0, y: 8 }, { x: 24, y: 8 }];

// An entry of a legend. `draw` is given a small drawing and its middle.
export function legendEntry(label, draw) {
  const sample = createDrawing({ width: 24, height: 16, "aria-hidden": true });
  draw(sample, { x: 12, y: 8 });
  return element("span", "", sample, label);
}

// Draws a chart's level lines, such as the target, and returns their entries of the legend.
export function addMarks(svg, box, marks, glossary) {
  return marks.map(({ name, value }) => {
    addLine(svg, "target", "", [box.left, box.right].map(x => ({ x, y: box.y(value) })));
    return legendEntry(glossary.term(name), sample => addLine(sample, "target", "", sampleLine));
  });
}
