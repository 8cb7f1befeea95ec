// Lets a pointer, a finger and the keyboard choose among the spots of a chart. A spot is { x, y, number, text }, and
// `rows` are lists of them from left to right. The nearest spot is taken, so that a tap need not hit a small dot.
import { addShape } from "../elements.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { clamp } from "../units.js";
import { addOutline } from "./symbols.js";

function nearest(spots, distanceOf) {
  return spots.reduce((best, spot) => (distanceOf(spot) < distanceOf(best) ? spot : best), spots[0]);
}

export class Picker {
  constructor(svg, readout, choice) {
    Object.assign(this, { svg, readout, choice, rows: [], spot: null });
    svg.addEventListener("click", event => this.pick(this.spotAt(event)));
    svg.addEventListener("keydown", event => this.step(event));
    svg.addEventListener("pointerleave", hideTooltip);
    svg.addEventListener("pointermove", event => {
      if (event.pointerType !== "touch") showTooltip(this.linesOf(this.spotAt(event)).join("\n"), event.x, event.y);
    });
    choice.follow(() => this.showChoice());
  }

  // Call this after each drawing of the chart.
  setRows(rows) {
    this.rows = rows.map(row => row.filter(spot => this.choice.points.has(spot.number))).filter(row => row.length > 0);
    this.spot = null;
    this.layer = addShape(this.svg, "g", {});
    this.showChoice();
  }

  linesOf(spot) {
    const mapping = this.choice.mappingOf(spot?.number);
    return [...(spot?.text ?? []), mapping === null ? "" : `Mapping ${mapping}`].filter(Boolean);
  }

  spotAt({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    return nearest(this.rows.flat(), spot => Math.hypot(left + spot.x - clientX, top + spot.y - clientY));
  }

  pick(spot) {
    if (!spot) return;
    this.spot = spot;
    this.choice.choose(spot.number);
  }

  // Left and right go along a row, and up and down to the row before and after.
  step(event) {
    const row = this.rows.findIndex(spots => spots.includes(this.spot));
    const spots = this.rows[row] ?? [];
    const along = index => spots[clamp(index, 0, spots.length - 1)];
    const across = index => nearest(this.rows[index] ?? [], spot => Math.abs(spot.x - this.spot.x));
    const move = {
      ArrowLeft: () => along(spots.indexOf(this.spot) - 1),
      ArrowRight: () => along(spots.indexOf(this.spot) + 1),
      Home: () => spots[0],
      End: () => spots.at(-1),
      ArrowUp: () => across(row - 1),
      ArrowDown: () => across(row + 1),
    }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.pick(this.spot ? move() : this.rows[0]?.[0]);
  }

  // Several spots may show one point, as the curves of a scenario's jobs do. The one that was picked stays.
  showChoice() {
    const { number, mapping = null } = this.choice.point ?? {};
    const spots = this.rows.flat();
    if (this.spot?.number !== number) this.spot = spots.find(spot => spot.number === number) ?? null;
    this.layer.replaceChildren();
    for (const spot of spots) {
      const isAlike = mapping !== null && this.choice.mappingOf(spot.number) === mapping;
      if (isAlike && !spot.cell) addOutline(this.layer, "alike", spot, 9);
    }
    if (this.spot) addOutline(this.layer, "cursor", this.spot, 11);
    this.readout.textContent = this.linesOf(this.spot).join(" · ");
  }
}
