// Draws the platform in the layout that suits it, with its links coloured by load and its accelerators by compute.
import { addShape, byId, legend, note } from "../elements.js";
import { computeColour, gradientOf, loadColour } from "../replay/colours.js";
import { stepByArrows, withTooltip } from "../tooltip.js";
import { clamp, counted, percent, ratio, sizeText } from "../units.js";
import { meanOf, readGraph, spanName } from "./graph.js";
import { layOutGrid } from "./grid.js";
import { layOutTree } from "./tree.js";

const NODE_COLOURS = { switch: "#9aa4b0", host: "#3b4453", memory: "#1f9e78" };
const LETTER_WIDTH = 6.6, MOST_FLAGS = 6;

// One for each pair of spots that links join, the busiest first. A bundle within a spot has it at both ends.
function bundleLinks(links, spots) {
  const spotOf = new Map(spots.flatMap((spot, i) => spot.nodes.map(node => [node, i])));
  const bundles = new Map();
  for (const link of links) {
    const ends = [spotOf.get(link.from), spotOf.get(link.to)].sort((a, b) => a - b);
    const key = ends.join();
    if (!bundles.has(key)) bundles.set(key, { ends: ends.map(i => spots[i]), busiest: link, count: 0 });
    const bundle = bundles.get(key);
    bundle.count++;
    if (link.speed !== 1) bundle.slowed ??= link;
  }
  return [...bundles.values()];
}

function bundleText({ busiest, count, slowed }) {
  const name = link => `${link.from.name} → ${link.to.name}`;
  return [
    name(busiest) + (count > 1 ? `, the busiest of ${count} links` : ""),
    `class ${busiest.className}, ${sizeText(busiest.bytes_per_s)}/s; load ${percent(busiest.load)}`,
    ...(slowed ? [`${slowed === busiest ? "" : `${name(slowed)} `}slowed to ${percent(slowed.speed)}`] : []),
  ].join("\n");
}

function bundlePath([from, to], layout) {
  if (from !== to) return layout.pathOf?.(from, to) ?? `M${from.x} ${from.y}L${to.x} ${to.y}`;
  const r = from.radius + 2;
  return `M${from.x - r} ${from.y}a${r} ${r} 0 0 0 ${2 * r} 0a${r} ${r} 0 0 0 ${-2 * r} 0`;
}

// A wide, unseen path beside the line makes it easy to point at.
function drawBundle(svg, bundle, layout, highest) {
  const share = ratio(bundle.busiest.load, highest);
  const widest = clamp(0.5 * Math.min(...bundle.ends.map(spot => spot.radius)), 1.5, 5);
  const d = bundlePath(bundle.ends, layout);
  const group = addShape(svg, "g", { class: bundle.slowed ? "link slowed" : "link" });
  addShape(group, "path", { class: "reach", d });
  addShape(group, "path", { class: "line", d, stroke: loadColour(share), "stroke-width": 1.2 + widest * share });
  return withTooltip(group, bundleText(bundle));
}

function addLabel(svg, text, x, y, className = "") {
  const half = LETTER_WIDTH * [...text].length / 2 + 4;
  addShape(svg, "text", { class: className, x: clamp(x, half, svg.viewBox.baseVal.width - half), y }, text);
}

// A name that is too long loses its middle, since names tend to differ at their ends.
function fitLabel(name, room) {
  const letters = [...name], most = Math.floor(room / LETTER_WIDTH);
  if (letters.length <= most) return name;
  return most < 8 ? "" : `${letters.slice(0, most - 4).join("")}…${letters.slice(-3).join("")}`;
}

function acceleratorText(accelerators, share) {
  const designs = [...new Set(accelerators.map(node => node.design).filter(Boolean))];
  const slowed = accelerators.filter(node => node.speed).map(node => `${node.name} slowed to ${percent(node.speed)}`);
  return [spanName(accelerators) + (designs.length > 0 ? ` (${designs.join(", ")})` : ""),
    accelerators.some(node => node.isBuilt) ? `computes for ${percent(share)} of the time` : "not built",
    ...slowed.slice(0, MOST_FLAGS)].join("\n");
}

function drawSpot(svg, { x, y, radius, nodes, labelRoom, isTop }, showsDesigns) {
  const [first] = nodes;
  const labels = [first.name, ...(showsDesigns && first.design ? [first.design] : [])];
  let shape;
  if (first.kind === "accelerator") {
    const accelerators = nodes.filter(node => node.kind === "accelerator");
    const share = meanOf(accelerators.map(node => node.compute));
    const state = !first.isBuilt ? " unbuilt" : accelerators.some(node => node.speed) ? " slowed" : "";
    const fill = first.isBuilt ? computeColour(share) : "#fff";
    const circle = { cx: x, cy: y, r: radius, fill, stroke: "#566170" };
    shape = addShape(svg, "circle", { class: `node accelerator${state}`, ...circle });
    withTooltip(shape, acceleratorText(accelerators, share));
  } else {
    const square = { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, rx: 2 };
    shape = addShape(svg, "rect", { class: `node ${first.kind}`, ...square, fill: NODE_COLOURS[first.kind] });
    withTooltip(shape, `${spanName(nodes)} (${first.kind})`);
  }
  labels.map(label => fitLabel(label, labelRoom)).filter(Boolean)
    .forEach((label, line) => addLabel(svg, label, x, isTop ? y - radius - 9 : y + radius + 10 + 12 * line));
  return shape;
}

// Names the bottleneck, and the first few slowed links, on the drawing itself.
function flagLinks(svg, bundles, shapes) {
  const flagged = bundles.map((bundle, i) => [bundle, shapes[i]])
    .filter(([bundle], i) => bundle.slowed || (i === 0 && bundle.busiest.load > 0));
  for (const [bundle, shape] of flagged.slice(0, MOST_FLAGS)) {
    const line = shape.querySelector(".line");
    const { x, y } = line.getPointAtLength(0.62 * line.getTotalLength());
    const words = [...(bundle === bundles[0] ? [`busiest: ${percent(bundle.busiest.load)}`] : []),
      ...(bundle.slowed ? [`slowed to ${percent(bundle.slowed.speed)}`] : [])];
    const text = words.join(", ");
    const isUpright = bundle.ends[0] !== bundle.ends[1] && bundle.ends[0].x === bundle.ends[1].x;
    addLabel(svg, text, isUpright ? x + 12 + LETTER_WIDTH * text.length / 2 : x, isUpright ? y + 8 : y - 12, "flag");
  }
}

function topologyLegend({ nodes }, highest) {
  return legend([
    [`link load, 0 to ${percent(highest)}`, gradientOf(loadColour)], ["unused", loadColour(0)],
    ["compute, 0 to 100%", gradientOf(computeColour)],
    ...Object.entries(NODE_COLOURS).filter(([kind]) => nodes.some(node => node.kind === kind)),
  ]);
}

export function showTopology(topology) {
  const graph = readGraph(topology);
  const layout = layOutGrid(graph) ?? layOutTree(graph);
  const svg = byId("graph");
  svg.setAttribute("viewBox", `0 0 ${layout.width} ${layout.height}`);
  // In a narrow window it shrinks only while its labels can be read, and then scrolls.
  Object.assign(svg.style, { width: `${layout.width}px`, minWidth: `${0.7 * layout.width}px` });
  for (const { label, ...box } of layout.boxes) {
    addShape(svg, "rect", { class: "server", rx: 6, ...box });
    addLabel(svg, fitLabel(label, box.width), box.x + box.width / 2, box.y + box.height + 11);
  }
  const highest = graph.links[0]?.load ?? 0;
  const bundles = bundleLinks(graph.links, layout.spots);
  const lines = [...bundles].reverse().map(bundle => drawBundle(svg, bundle, layout, highest)).reverse();
  const showsDesigns = new Set(graph.accelerators.map(node => node.design).filter(Boolean)).size > 1;
  stepByArrows(lines);
  stepByArrows(layout.spots.map(spot => drawSpot(svg, spot, showsDesigns)));
  flagLinks(svg, bundles, lines);
  const { linksLeftOut } = topology;
  const leftOut = linksLeftOut > 0 ? `The ${counted(linksLeftOut, "least loaded link")} are left out.` : "";
  byId("drawing").append(topologyLegend(graph, highest),
    note(`The arrow keys go through the links, the busiest first, and through the nodes. ${layout.note} ${leftOut}`));
}
