// The timeline: a row for the critical path, each accelerator and the busiest links, on one canvas that is drawn
// afresh for each view. tracks.c says what a bar holds.

const LABEL_WIDTH = 150, AXIS_HEIGHT = 22, ROW_HEIGHT = 18, TEXT_HEIGHT = 13, SECTION_GAP = 8;
const ACCELERATORS_HEIGHT = 576;
const DEEPEST_ZOOM = 1e7;

function readBars(bars, tasks) {
  return (bars ?? []).map(([start_s, end_s, task, instance, isCritical, runCount = 1, busy_s = end_s - start_s]) => {
    const [name, kind, repeats, bytes] = tasks[task];
    return { start_s, end_s, name, kind, repeats, bytes, instance, isCritical, runCount, busy_s };
  });
}

function barText(bar, row) {
  const task = bar.name + (bar.repeats > 1 ? `, instance ${bar.instance}` : "");
  return [
    bar.runCount > 1 ? `${counted(bar.runCount, "run")}; the longest is ${task}` : task,
    `${row.name}: ${bar.kind}${bar.bytes === undefined ? "" : ` of ${sizeText(bar.bytes)}`}`,
    `${timeText(bar.end_s - bar.start_s)}, from ${timeText(bar.start_s, 6)}`,
    ...(bar.isCritical ? [bar.runCount > 1 ? "some are on the critical path" : "on the critical path"] : []),
  ].join("\n");
}

class Timeline {
  constructor(canvas, { timeline, latency_s }) {
    const rows = tracks => tracks.map(({ name, bars, waits }) =>
      ({ name, bars: readBars(bars, timeline.tasks), waits: readBars(waits, timeline.tasks) }));
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.sections = [[{ name: "Critical path", bars: timeline.path }], timeline.accelerators, timeline.links].map(rows);
    this.rows = this.sections.flat();
    this.whole_s = latency_s || 1;
    this.start_s = 0;
    this.span_s = this.whole_s;
  }

  layOut(isTall) {
    const fitting = Math.floor(ACCELERATORS_HEIGHT / this.sections[1].length);
    const heights = [ROW_HEIGHT, clamp(fitting, isTall ? TEXT_HEIGHT : 1, ROW_HEIGHT), TEXT_HEIGHT + 1];
    let y = AXIS_HEIGHT;
    this.sections.forEach((rows, section) => {
      const height = heights[section];
      const barHeight = height > 4 ? height - 2 : height;
      const labelStep = 2 ** Math.max(0, Math.ceil(Math.log2(TEXT_HEIGHT / height)));
      rows.forEach((row, i) => Object.assign(row, { y: y + i * height, height, barHeight, hasLabel: i % labelStep === 0 }));
      y += rows.length * height + SECTION_GAP;
    });
    this.height = y;
    this.canvas.style.height = `${y}px`;
    this.width = this.canvas.clientWidth;
    this.plotWidth = Math.max(1, this.width - LABEL_WIDTH);
    // Browsers refuse a canvas much taller than this.
    const scale = Math.min(devicePixelRatio, 16000 / y);
    this.canvas.width = this.width * scale;
    this.canvas.height = y * scale;
    this.pen.scale(scale, scale);
    this.draw();
  }

  xOf(time_s) {
    return LABEL_WIDTH + this.plotWidth * clamp((time_s - this.start_s) / this.span_s, 0, 1);
  }

  shareAt(event) {
    return (event.clientX - this.canvas.getBoundingClientRect().left - LABEL_WIDTH) / this.plotWidth;
  }

  // By a share of the view.
  pan(share) {
    this.start_s = clamp(this.start_s + share * this.span_s, 0, this.whole_s - this.span_s);
    this.draw();
  }

  // The time at `anchor`, a share of the view, stays where it is.
  zoom(factor, anchor = 0.5) {
    const span_s = clamp(this.span_s / factor, this.whole_s / DEEPEST_ZOOM, this.whole_s);
    this.start_s += clamp(anchor, 0, 1) * (this.span_s - span_s);
    this.span_s = span_s;
    this.pan(0);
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
    const least_s = this.span_s * 90 / this.plotWidth;
    const decade_s = 10 ** Math.floor(Math.log10(least_s));
    const step_s = decade_s * [1, 2, 5, 10].find(factor => factor * decade_s >= least_s);
    for (let tick = Math.ceil(this.start_s / step_s); tick * step_s < this.start_s + this.span_s; tick++) {
      const x = Math.round(this.xOf(tick * step_s));
      this.fill("#dde2e8", x, 4, 1, this.height - 4 - SECTION_GAP);
      if (this.width - x > 50) this.write("#566170", timeText(tick * step_s, digits), x + 4, 10, 86);
    }
  }

  // Calls `draw(bar, x, width)` for those in view. A bar too thin to see is widened, unless one was just drawn there.
  eachVisible(bars, draw) {
    let reached = 0;
    for (const bar of bars) {
      if (bar.end_s <= this.start_s) continue;
      if (bar.start_s >= this.start_s + this.span_s) break;
      const x = this.xOf(bar.start_s), end = this.xOf(bar.end_s);
      if (end <= reached) continue;
      reached = Math.max(end, x + 0.7);
      draw(bar, x, reached - x);
    }
  }

  // A merged bar is the paler, the less of it its runs fill.
  shade(colour, bar, x, width, row) {
    this.pen.globalAlpha = clamp(bar.busy_s / (bar.end_s - bar.start_s) || 1, 0.3, 1);
    this.fill(colour, x, row.y, width, row.barHeight);
    this.pen.globalAlpha = 1;
  }

  drawBar(bar, x, width, row) {
    const mark = bar.isCritical && row !== this.rows[0] ? Math.min(3, row.barHeight) : 0;
    this.shade(COLOURS[bar.kind], bar, x, width > 5 ? width - 0.7 : width, row);
    if (mark) this.fill(COLOURS["critical path"], x, row.y + row.barHeight - mark, width, mark);
    if (width < 48 || row.height < ROW_HEIGHT) return;
    const ink = ["transfer", "recompute", "delay"].includes(bar.kind) ? "#1c2430" : "#fff";
    this.write(ink, bar.runCount > 1 ? counted(bar.runCount, "run") : bar.name, x + 3, row.y + 7.5, width - 6);
  }

  drawRow(row) {
    if (row.hasLabel) this.write("#1c2430", row.name, 0, row.y + Math.max(row.height, TEXT_HEIGHT) / 2, LABEL_WIDTH - 8);
    this.eachVisible(row.waits, (bar, x, width) => this.shade(COLOURS.waiting, bar, x, width, row));
    this.eachVisible(row.bars, (bar, x, width) => this.drawBar(bar, x, width, row));
  }

  draw() {
    const digits = 4 + Math.floor(Math.log10(this.whole_s / this.span_s));
    this.pen.clearRect(0, 0, this.width, this.height);
    this.pen.font = "11px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.drawAxis(digits);
    for (const row of this.rows) this.drawRow(row);
    byId("range").textContent = `${timeText(this.start_s, digits)} to ${timeText(this.start_s + this.span_s, digits)}`;
  }

  textAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const row = this.rows.find(one => y >= one.y && y < one.y + one.height);
    const share = this.shareAt(event);
    if (!row || share < 0) return row?.name;
    const time_s = this.start_s + share * this.span_s;
    const within = (bars, slack_s) => bars.find(bar => bar.start_s - slack_s <= time_s && time_s <= bar.end_s + slack_s);
    const bar = within(row.bars, 0) ?? within(row.bars, this.span_s / this.plotWidth) ?? within(row.waits, 0);
    return bar && barText(bar, row);
  }
}

function listenToPointer(view) {
  const { canvas } = view;
  let grip = null;
  canvas.addEventListener("pointerdown", event => { grip = view.shareAt(event); });
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => { grip = null; });
  addEventListener("pointermove", event => {
    if (grip === null) return;
    view.pan(grip - view.shareAt(event));
    grip = view.shareAt(event);
  });
  canvas.addEventListener("pointermove", event => showTooltip(event, grip === null && view.textAt(event)));
  canvas.addEventListener("pointerleave", event => showTooltip(event, ""));
  canvas.addEventListener("dblclick", event => view.zoom(4, view.shareAt(event)));
  // A plain wheel is left to scroll the page. A pinch arrives as a wheel with Ctrl.
  canvas.addEventListener("wheel", event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), view.shareAt(event));
  }, { passive: false });
}

function listenToControls(view) {
  const keys = {
    "+": () => view.zoom(2), "-": () => view.zoom(0.5), 0: () => view.zoom(0),
    ArrowLeft: () => view.pan(-0.2), ArrowRight: () => view.pan(0.2),
  };
  view.canvas.addEventListener("keydown", event => keys[event.key]?.());
  byId("zoom-in").addEventListener("click", keys["+"]);
  byId("zoom-out").addEventListener("click", keys["-"]);
  byId("zoom-reset").addEventListener("click", keys[0]);
  const layOut = () => view.layOut(byId("tall").checked);
  byId("tall-choice").hidden = view.sections[1].length * TEXT_HEIGHT <= ACCELERATORS_HEIGHT;
  byId("tall").addEventListener("change", layOut);
  addEventListener("resize", layOut);
  layOut();
}

function timelineNote({ timeline, accelerators, links }) {
  const sentences = ["Drag to pan; double-click, pinch or Ctrl+wheel to zoom."];
  const all = counted(accelerators.length, "accelerator"), shown = timeline.accelerators.length;
  const choices = {
    busiest: [`The ${shown} busiest of ${all} are shown.`, "most loaded"],
    named: [`Of ${all}, the ${shown} of --ranks are shown.`, "most loaded of their own"],
    classes: [`Of ${all}, one is shown for each class that does the same at the same time.`, "most loaded that differ"],
  };
  const [whichAccelerators, whichLinks] = choices[timeline.choice];
  if (shown < accelerators.length) sentences.push(whichAccelerators);
  if (timeline.links.length < links.length) {
    sentences.push(`Of ${counted(links.length, "link direction")} in use, the ${timeline.links.length} ${whichLinks} are shown.`);
  }
  if (timeline.grain_s > 0) {
    sentences.push(`Runs within ${timeText(timeline.grain_s, 2)} are merged into one bar, coloured as the longest.`);
  }
  return sentences.join(" ");
}

function showTimeline(replay) {
  const view = new Timeline(byId("canvas"), replay);
  const kinds = new Set(replay.timeline.tasks.map(task => task[1]));
  const entries = [...Object.keys(COLOURS).filter(kind => kinds.has(kind)), "waiting", "critical path"];
  view.canvas.after(legend(entries.map(kind => [kind])));
  byId("timeline-note").textContent = timelineNote(replay);
  listenToPointer(view);
  listenToControls(view);
}
