// The frame of a chart: its axes, their labels and the grid. Lengths are in pixels, so text keeps its size.
import { addShape } from "../elements.js";

export const characterWidth = 7;

const ticText = tic => String(Number(tic.toPrecision(9)));

export function addText(svg, text, x, y, anchor, className = "") {
  return addShape(svg, "text", { x, y, "text-anchor": anchor, "dominant-baseline": "middle", class: className }, text);
}

export function clipped(text, width) {
  const [characters, room] = [[...text], Math.max(2, Math.floor(width / characterWidth))];
  return characters.length > room ? `${characters.slice(0, room - 1).join("")}…` : text;
}

// Sets the drawing's height and names both axes. Returns the box that is left for the data.
export function addFrame(svg, { left, height, xLabel, yLabel }) {
  const width = svg.clientWidth;
  svg.setAttribute("height", height + 68);
  addText(svg, clipped(yLabel, width), 2, 10, "start", "label");
  addText(svg, clipped(xLabel, width - left), (left + width) / 2, height + 58, "middle", "label");
  return { left, right: width - 16, top: 26, bottom: height + 26, width: width - 16 - left, height };
}

// Tics are [x, text], from left to right. Those that would touch are left out, evenly.
export function addXTics(svg, box, tics) {
  const touch = ([x, text], [nextX, next]) => nextX - x < (text.length + next.length + 2) * characterWidth / 2;
  let shown = tics;
  for (let step = 2; shown.some((tic, i, all) => i > 0 && touch(all[i - 1], tic)); step++) {
    shown = tics.filter((_, i) => i % step === 0);
  }
  for (const [x, text] of shown) addText(svg, text, x, box.bottom + 14, "middle", "tic");
  return shown;
}

// Returns the box, with the functions `x` and `y` that place values in it.
export function addAxes(svg, chart, xScale, yScale) {
  const yTics = yScale.tics(7);
  const box = addFrame(svg, {
    left: 12 + characterWidth * Math.max(2, ...yTics.map(tic => ticText(tic).length)),
    height: svg.clientWidth < 500 ? 230 : 300,
    xLabel: chart.xLabel,
    yLabel: chart.valueLabel,
  });
  const x = value => box.left + 10 + (box.width - 20) * xScale.share(value);
  const y = value => box.bottom - box.height * yScale.share(value);
  for (const tic of yTics) {
    addShape(svg, "path", { class: "grid", d: `M${box.left} ${y(tic)}H${box.right}` });
    addText(svg, ticText(tic), box.left - 6, y(tic), "end", "tic");
  }
  const xTics = chart.xTics.length > 0 ? chart.xTics : xScale.tics(Math.max(4, box.width / 80));
  for (const [at] of addXTics(svg, box, xTics.map(tic => [x(tic), ticText(tic)]))) {
    addShape(svg, "path", { class: "grid", d: `M${at} ${box.top}V${box.bottom}` });
  }
  addShape(svg, "path", { class: "axis", d: `M${box.left} ${box.top}V${box.bottom}H${box.right}` });
  return { ...box, x, y };
}
