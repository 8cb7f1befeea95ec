// The colours of a replay's data, and bars made of them.
import { element } from "../elements.js";
import { withTooltip } from "../tooltip.js";
import { percent, ratio } from "../units.js";

export const COLOURS = {
  compute: "#2f74b5", forward: "#2f74b5", backward: "#1f9e78", recompute: "#9ccbf0", update: "#3b4453",
  transfer: "#e9a820", collective: "#a570c0", delay: "#9aa4b0", waiting: "#f7e3b5", idle: "#eef1f4",
  contention: "#d1342b", "critical path": "#d1342b",
  weights: "#3b4453", activations: "#3fb0c4", buffers: "#e9a820", gradients: "#1f9e78", optimizer: "#a570c0",
  other: "#9aa4b0",
};

const JOB_COLOURS = ["#2f74b5", "#1f9e78", "#a0509f", "#c96a10", "#3b4453", "#2b9db3", "#7f7a12", "#c2557a"];

export const jobColour = (jobs, i) => (jobs[i].isBackground ? "#8892a0" : JOB_COLOURS[i % JOB_COLOURS.length]);

// The colour at `share` of the way through `stops`, which are [red, green, blue].
function blend(stops, share) {
  const at = Math.min(1, share) * (stops.length - 1);
  const i = Math.min(Math.floor(at), stops.length - 2);
  return `rgb(${stops[i].map((start, part) => Math.round(start + (stops[i + 1][part] - start) * (at - i)))})`;
}

const LOAD_STOPS = [[170, 205, 225], [140, 200, 140], [245, 200, 60], [235, 110, 30], [140, 10, 50]];

// `share` is of the highest load, so that loads differ in colour however low they all are.
export const loadColour = share => (share > 0 ? blend(LOAD_STOPS, share) : "#dde2e8");
export const computeColour = share => blend([[238, 241, 244], [20, 80, 150]], share);
export const gradientOf = colour => `linear-gradient(to right, ${[1e-9, 0.25, 0.5, 0.75, 1].map(colour)})`;

// A bar of [name, value] parts, of which `whole` fills it.
export function plainStack(parts, whole) {
  return element("div", "stack", ...parts.filter(([, value]) => value > 0).map(([name, value]) => {
    const piece = element("div");
    piece.style.background = COLOURS[name];
    piece.style.width = `${100 * ratio(value, whole)}%`;
    return piece;
  }));
}

// The same, with the parts' figures in a tooltip.
export function stack(parts, whole, format) {
  const lines = parts.filter(([, value]) => value > 0)
    .map(([name, value]) => `${name}: ${format(value)} (${percent(ratio(value, whole))})`);
  return withTooltip(plainStack(parts, whole), lines.join("\n"));
}
