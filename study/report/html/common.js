// Colours, units and small pieces of page. Text enters the page only as text nodes, never as markup.

const COLOURS = {
  compute: "#2f74b5", forward: "#2f74b5", backward: "#1f9e78", recompute: "#9ccbf0", update: "#3b4453",
  transfer: "#e9a820", collective: "#a570c0", delay: "#9aa4b0", waiting: "#f7e3b5", idle: "#eef1f4",
  contention: "#d1342b", "critical path": "#d1342b",
  weights: "#3b4453", activations: "#3fb0c4", buffers: "#e9a820", gradients: "#1f9e78", optimizer: "#a570c0",
};

const byId = id => document.getElementById(id);
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
const percent = share => `${(100 * share).toFixed(1).replace(/^-(0\.0)$/, "$1")}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const spanName = names => (names.length === 1 ? names[0] : `${names[0]} – ${names.at(-1)}`);

// `units` rise by thousands from `least`.
function quantity(value, least, units, digits) {
  const step = value > 0 ? clamp(Math.floor(Math.log10(value / least) / 3 + 1e-9), 0, units.length - 1) : 0;
  return value ? `${Number((value / least / 1000 ** step).toPrecision(digits))} ${units[step]}` : "0";
}

const timeText = (seconds, digits = 4) => quantity(seconds, 1e-9, ["ns", "µs", "ms", "s"], digits);
const sizeText = bytes => quantity(bytes, 1, ["B", "kB", "MB", "GB", "TB", "PB"], 4);

// Children are nodes or strings.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const note = text => element("p", "note", text);

function chunks(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

// Entries are [label, colour]; the colour may be left to the label.
function legend(entries) {
  return element("div", "legend", ...entries.map(([label, colour]) => {
    const swatch = element("i");
    swatch.style.background = colour ?? COLOURS[label];
    return element("span", "", swatch, label);
  }));
}

// Shows `text` beside the pointer, or nothing if it is empty.
function showTooltip(event, text) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  tooltip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - tooltip.offsetWidth - 24)}px`;
  tooltip.style.top = `${clamp(event.clientY + 14, 0, innerHeight - tooltip.offsetHeight - 4)}px`;
}

function withTooltip(node, text) {
  node.addEventListener("pointermove", event => showTooltip(event, text));
  node.addEventListener("pointerleave", event => showTooltip(event, ""));
  return node;
}

// A bar of [name, value] parts, of which `whole` fills it.
function stack(parts, whole, format) {
  const present = parts.filter(([, value]) => value > 0);
  const bar = element("div", "stack", ...present.map(([name, value]) => {
    const piece = element("div");
    piece.style.background = COLOURS[name];
    piece.style.width = `${100 * ratio(value, whole)}%`;
    return piece;
  }));
  const lines = present.map(([name, value]) => `${name}: ${format(value)} (${percent(ratio(value, whole))})`);
  return withTooltip(bar, lines.join("\n"));
}
