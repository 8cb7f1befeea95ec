// Draws the timeline's rows on one canvas, afresh for each view.
import { byId } from "../elements.js";
import { COLOURS } from "../replay/colours.js";
import { hideTooltip } from "../tooltip.js";
import { clamp, counted, timeText } from "../units.js";

const AXIS_HEIGHT = 22, ROW_HEIGHT = 18, TEXT_HEIGHT = 13, SECTION_GAP = 8, ACCELERATORS_HEIGHT = 576;
const DEEPEST_ZOOM = 1e7;

export class Timeline {
  constructor(canvas, sections, latency_s) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.sections = sections;
    this.rows = sections.flat();
    this.whole_s = latency_s || 1;
    this.start_s = 0;
    this.span_s = this.whole_s;
    this.markedOwner = null; // the bars of other layers are faint
    this.cursor = null; // the { row, piece } that the keyboard is on
  }

  get hasThinRows() {
    return this.sections[1].length * TEXT_HEIGHT > ACCELERATORS_HEIGHT;
  }

  layOut(isTall) {
    const fitting = Math.floor(ACCELERATORS_HEIGHT / this.sections[1].length);
    const heights = [ROW_HEIGHT, clamp(fitting, isTall ? TEXT_HEIGHT : 1, ROW_HEIGHT), TEXT_HEIGHT + 1];
    let y = AXIS_HEIGHT;
    this.sections.forEach((rows, section) => {
      const height = heights[section];
      const barHeight = height > 4 ? height - 2 : height;
      const labelStep = 2 ** Math.max(0, Math.ceil(Math.log2(TEXT_HEIGHT / height)));
      rows.forEach((row, i) => {
        Object.assign(row, { y: y + i * height, height, barHeight, hasLabel: i % labelStep === 0 });
      });
      y += rows.length * height + SECTION_GAP;
    });
    this.height = y;
    this.canvas.style.height = `${y}px`;
    this.width = this.canvas.clientWidth;
    this.labelWidth = this.width < 600 ? 50 : 190;
    this.plotWidth = Math.max(1, this.width - this.labelWidth);
    // Browsers refuse a canvas much taller than this.
    const scale = Math.min(devicePixelRatio, 16000 / y);
    this.canvas.width = this.width * scale;
    this.canvas.height = y * scale;
    this.pen.scale(scale, scale);
    this.draw();
  }

  xOf(time_s) {
    return this.labelWidth + this.plotWidth * clamp((time_s - this.start_s) / this.span_s, 0, 1);
  }

  shareAt(event) {
    return (event.clientX - this.canvas.getBoundingClientRect().left - this.labelWidth) / this.plotWidth;
  }

  // The { row, piece } under the pointer. Either may be missing.
  find(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const row = this.rows.find(one => y >= one.y && y < one.y + one.height);
    const share = this.shareAt(event);
    if (!row || share < 0) return { row };
    const time_s = this.start_s + share * this.span_s;
    const within = slack_s => row.pieces.find(one => one.start_s - slack_s <= time_s && time_s <= one.end_s + slack_s);
    return { row, piece: within(0) ?? within(2 * this.span_s / this.plotWidth) };
  }

  show(start_s, span_s) {
    this.span_s = clamp(span_s, this.whole_s / DEEPEST_ZOOM, this.whole_s);
    this.start_s = clamp(start_s, 0, this.whole_s - this.span_s);
    hideTooltip();
    this.draw();
  }

  // By a share of the view.
  pan(share) {
    this.show(this.start_s + share * this.span_s, this.span_s);
  }

  // The time at `anchor`, a share of the view, stays where it is.
  zoom(factor, anchor = 0.5) {
    const span_s = clamp(this.span_s / factor, this.whole_s / DEEPEST_ZOOM, this.whole_s);
    this.show(this.start_s + clamp(anchor, 0, 1) * (this.span_s - span_s), span_s);
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  // Cut short to fit `room`.
  write(colour, text, x, y, room) {
    let letters = [...text].slice(0, Math.ceil(room / 3));
    while (letters.length > 1 && this.pen.measureText(letters.join("")).width > room) {
      letters = [...letters.slice(0, -2), "…"];
    }
    this.pen.fillStyle = colour;
    this.pen.fillText(letters.join(""), x, y);
  }

  drawAxis(digits) {
    const least_s = this.span_s * 80 / this.plotWidth;
    const decade_s = 10 ** Math.floor(Math.log10(least_s));
    const step_s = decade_s * [1, 2, 5, 10].find(factor => factor * decade_s >= least_s);
    for (let tick = Math.ceil(this.start_s / step_s); tick * step_s < this.start_s + this.span_s; tick++) {
      const x = Math.round(this.xOf(tick * step_s));
      this.fill("#dde2e8", x, 4, 1, this.height - 4 - SECTION_GAP);
      if (this.width - x > 50) this.write("#566170", timeText(tick * step_s, digits), x + 4, 10, 76);
    }
  }

  // A merged bar is the paler, the less of it its runs fill.
  drawBar(bar, x, width, row) {
    const { colour, isPale, name, owner } = bar.task;
    const isFaint = this.markedOwner !== null && owner !== this.markedOwner;
    const mark = bar.isCritical && row !== this.rows[0] ? Math.min(3, Math.ceil(row.barHeight / 4)) : 0;
    this.pen.globalAlpha = isFaint ? 0.2 : clamp(bar.busy_s / (bar.end_s - bar.start_s) || 1, 0.3, 1);
    this.fill(colour, x, row.y, width > 5 ? width - 0.7 : width, row.barHeight);
    if (mark) this.fill(COLOURS["critical path"], x, row.y + row.barHeight - mark, width, mark);
    this.pen.globalAlpha = 1;
    if (width < 48 || row.height < ROW_HEIGHT) return;
    const label = bar.runCount > 1 ? counted(bar.runCount, "run") : name;
    this.write(isPale || isFaint ? "#1c2430" : "#fff", label, x + 3, row.y + 7.5, width - 6);
  }

  // A piece too thin to see is widened, unless it is among others. Their colours then blend.
  drawRow(row) {
    const middle = row.y + Math.max(row.height, TEXT_HEIGHT) / 2;
    if (row.hasLabel) this.write("#1c2430", row.name, 0, middle, this.labelWidth - 4);
    let reached = 0;
    for (const piece of row.pieces) {
      if (piece.end_s <= this.start_s) continue;
      if (piece.start_s >= this.start_s + this.span_s) break;
      const x = this.xOf(piece.start_s), end = this.xOf(piece.end_s);
      const width = x > reached + 1 ? Math.max(end - x, 0.7) : end - x;
      reached = end;
      if (piece.isWait) this.fill(COLOURS.waiting, x, row.y, width, row.barHeight);
      else this.drawBar(piece, x, width, row);
    }
  }

  drawCursor({ row, piece }) {
    const [x, end] = piece ? [this.xOf(piece.start_s), this.xOf(piece.end_s)] : [1, this.width - 1];
    this.pen.lineWidth = 2;
    this.pen.strokeRect(x, row.y - 1, end - x, row.barHeight + 2);
  }

  draw() {
    const digits = 4 + Math.floor(Math.log10(this.whole_s / this.span_s));
    this.pen.clearRect(0, 0, this.width, this.height);
    this.pen.font = "11px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.drawAxis(digits);
    for (const row of this.rows) this.drawRow(row);
    if (this.cursor) this.drawCursor(this.cursor);
    byId("range").textContent = `${timeText(this.start_s, digits)} to ${timeText(this.start_s + this.span_s, digits)}`;
  }
}
