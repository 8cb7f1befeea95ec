// The one tooltip of a page. A pointer, a tap and the keyboard's focus all show it.
import { byId } from "./elements.js";
import { clamp } from "./units.js";

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

// Shows `text` beside a point of the window, or nothing if it is empty.
export function showTooltip(text, x, y) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${clamp(x + 14, 0, document.documentElement.clientWidth - width - 4)}px`;
  tooltip.style.top = `${y + 14 + height < innerHeight ? y + 14 : Math.max(0, y - 14 - height)}px`;
}

const tooltipTexts = new WeakMap();

function showTooltipOf(node) {
  const box = node.getBoundingClientRect();
  showTooltip(tooltipTexts.get(node), box.left + box.width / 2, box.top + box.height / 2);
}

// The node becomes a stop of the Tab key.
export function withTooltip(node, text) {
  tooltipTexts.set(node, text);
  node.setAttribute("tabindex", "0");
  node.setAttribute("aria-description", text);
  node.addEventListener("pointermove", event => showTooltip(text, event.clientX, event.clientY));
  node.addEventListener("click", () => showTooltipOf(node));
  node.addEventListener("focus", () => showTooltipOf(node));
  node.addEventListener("blur", hideTooltip);
  // A finger leaves as it lifts, and the text must outlast that.
  node.addEventListener("pointerleave", event => event.pointerType === "touch" || hideTooltip());
  return node;
}

// Makes many nodes one stop of the Tab key. The arrow keys then go from one to the next.
export function stepByArrows(nodes) {
  const steps = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
  nodes.forEach((node, i) => {
    node.setAttribute("tabindex", i === 0 ? "0" : "-1");
    node.addEventListener("keydown", event => {
      if (!(event.key in steps)) return;
      event.preventDefault();
      nodes.at((i + steps[event.key]) % nodes.length).focus();
    });
  });
}

// The page moves from under a tooltip as it scrolls. That of the focus goes with it, and any other goes away.
addEventListener("scroll", () => {
  const focus = document.activeElement;
  if (tooltipTexts.has(focus) && focus.matches(":focus-visible")) showTooltipOf(focus);
  else if (!focus?.matches("canvas:focus-visible")) hideTooltip();
}, true);
addEventListener("pointerdown", hideTooltip, true);
addEventListener("keydown", event => event.key === "Escape" && hideTooltip());
