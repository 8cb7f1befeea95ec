// The timeline's part of the page: its canvas, its legend, and a note on what it leaves out.
import { byId, legend } from "../elements.js";
import { COLOURS, jobColour } from "../replay/colours.js";
import { counted, timeText } from "../units.js";
import { controlTimeline } from "./controls.js";
import { readSections } from "./rows.js";
import { Timeline } from "./view.js";

function timelineNote({ timeline, topology }) {
  const sentences = ["Drag to pan; double-click, pinch or Ctrl+wheel to zoom. Point at or tap a bar for its figures, " +
    "or press the down arrow and step with the arrow keys."];
  const count = topology.nodes.filter(([, kind]) => kind === 0).length;
  const all = counted(count, "accelerator"), shown = timeline.accelerators.length;
  const choices = {
    busiest: [`The ${shown} busiest of ${all} are shown.`, "most loaded"],
    named: [`Of ${all}, the ${shown} of --ranks are shown.`, "most loaded of their own"],
    classes: [`Of ${all}, one is shown for each class that does the same at the same time.`, "most loaded that differ"],
  };
  const [whichAccelerators, whichLinks] = choices[timeline.choice];
  if (shown < count) sentences.push(whichAccelerators);
  if (timeline.links.length > 0) sentences.push(`The links are the ${whichLinks}.`);
  if (timeline.grain_s > 0) {
    sentences.push(`Runs within ${timeText(timeline.grain_s, 2)} are merged into one bar, coloured as the longest.`);
  }
  return sentences.join(" ");
}

function timelineLegend({ timeline, jobs }, glossary) {
  const present = new Set(timeline.tasks.map(([, kind]) => kind));
  const kinds = Object.keys(COLOURS).filter(kind => present.has(kind) && (jobs.length === 0 || kind === "delay"));
  return legend([
    ...jobs.map((job, i) => [job.name, jobColour(jobs, i)]),
    ...(jobs.length > 0 ? [["a job's traffic is paler", `${jobColour(jobs, 0)}88`]] : []),
    ...[...kinds, "waiting", "critical path"].map(kind => [glossary.term(kind), COLOURS[kind]]),
  ]);
}

// Returns a function that shows one layer, given its name and the data of its row.
export function showTimeline(pictures, glossary) {
  const view = new Timeline(byId("canvas"), readSections(pictures), pictures.latency_s);
  view.canvas.after(timelineLegend(pictures, glossary));
  byId("timeline-note").textContent = timelineNote(pictures);
  controlTimeline(view);
  const unmark = byId("unmark");
  unmark.addEventListener("click", () => {
    unmark.hidden = true;
    view.markedOwner = null;
    view.zoom(0);
  });
  return (name, { layer, start_s, end_s }) => {
    unmark.hidden = false;
    unmark.textContent = `Showing ${name} ✕`;
    view.markedOwner = layer;
    const span_s = end_s - start_s || view.whole_s;
    view.show(start_s - span_s, 3 * span_s);
    byId("timeline").scrollIntoView({ block: "nearest" });
  };
}
