// The rows of the timeline, read from what tracks.c records, and the words for their bars.
import { COLOURS, jobColour } from "../replay/colours.js";
import { counted, sizeText, timeText } from "../units.js";

const MOST_LISTED_ARRIVALS = 24;

// In a scenario a bar has the colour of its job, and is paler if it is traffic.
function readTask([name, kind, repeats, owner, bytes, sender], { jobs, topology }) {
  const hasJob = jobs.length > 0 && owner >= 0 && kind !== "delay";
  const colour = hasJob ? jobColour(jobs, owner) + (bytes === undefined ? "" : "88") : COLOURS[kind];
  const isPale = bytes !== undefined && hasJob || ["transfer", "recompute", "delay"].includes(kind);
  return { name, kind, repeats, owner, bytes, colour, isPale, sender: topology.nodes[sender]?.[0] };
}

function readBars(bars, tasks) {
  return bars.map(([start_s, end_s, task, instance, isCritical, runCount = 1, busy_s = end_s - start_s]) =>
    ({ start_s, end_s, task: tasks[task], instance, isCritical, runCount, busy_s }));
}

// The times in which some arrival is under way, in order. Arrivals come in the order of their ends.
function busySpans(arrivals) {
  const spans = [];
  for (let { start_s, end_s } of arrivals) {
    while (spans.at(-1)?.end_s >= start_s) start_s = Math.min(start_s, spans.pop().start_s);
    spans.push({ start_s, end_s });
  }
  return spans;
}

// A wait is a time in which an arrival is under way, and no bar of compute.
function findWaits(arrivals, bars) {
  const waits = [];
  let next = 0;
  for (let { start_s, end_s } of busySpans(arrivals)) {
    while (start_s < end_s) {
      while (bars[next]?.end_s <= start_s) next++;
      const stop_s = Math.min(end_s, bars[next]?.start_s ?? end_s);
      if (stop_s > start_s) waits.push({ start_s, end_s: stop_s, isWait: true });
      start_s = bars[next]?.end_s ?? end_s;
    }
  }
  return waits;
}

// Three lists of rows: the critical path, the accelerators and the links. A row's `pieces` are its bars and
// waits, in order.
export function readSections(pictures) {
  const { timeline } = pictures;
  const tasks = timeline.tasks.map(task => readTask(task, pictures));
  const readRow = track => {
    const [bars, arrivals] = [track.bars, track.arrivals ?? []].map(list => readBars(list, tasks));
    const pieces = [...bars, ...findWaits(arrivals, bars)].sort((a, b) => a.start_s - b.start_s);
    const name = track.stage >= 0 ? `Stage ${track.stage}: ${track.name}`
      : track.enteredStage ? `To stage ${track.enteredStage}: ${track.name}` : track.name;
    return { name, arrivals, pieces };
  };
  return [[{ name: "Critical path", bars: timeline.path }], timeline.accelerators, timeline.links]
    .map(tracks => tracks.map(readRow));
}

const runName = ({ task, instance }) => task.name + (task.repeats > 1 ? `, instance ${instance}` : "");
const spanText = piece => `${timeText(piece.end_s - piece.start_s)}, from ${timeText(piece.start_s, 6)}`;
const trafficText = ({ bytes, sender }) => sizeText(bytes) + (sender === undefined ? "" : ` from ${sender}`);

function waitText(wait, row) {
  const during = row.arrivals.filter(one => one.start_s < wait.end_s && one.end_s > wait.start_s).reverse();
  // What arrives after the wait did not hold it up, so it is listed last.
  const arrivals = [true, false].flatMap(isDone => during.filter(one => one.end_s <= wait.end_s === isDone));
  const lines = arrivals.slice(0, MOST_LISTED_ARRIVALS).map(one =>
    `${timeText(one.end_s, 6)}${one.end_s > wait.end_s ? " (later)" : ""}: ${runName(one)}, ${trafficText(one.task)}` +
    (one.runCount > 1 ? `, with ${one.runCount - 1} just before it` : ""));
  const count = list => list.reduce((sum, one) => sum + one.runCount, 0);
  const rest = count(arrivals.slice(MOST_LISTED_ARRIVALS));
  return [`${row.name} waits ${spanText(wait)}`, `${counted(count(arrivals), "transfer")}, the last to arrive first:`,
    ...lines, ...(rest > 0 ? [`and ${rest} more`] : [])].join("\n");
}

function barText(bar, row) {
  const { kind, bytes } = bar.task;
  const isMerged = bar.runCount > 1;
  return [
    isMerged ? `${counted(bar.runCount, "run")}; the longest is ${runName(bar)}` : runName(bar),
    `${row.name}: ${kind}${bytes === undefined ? "" : ` of ${trafficText(bar.task)}`}`,
    (isMerged ? "together " : "") + spanText(bar),
    ...(bar.isCritical ? [isMerged ? "some are on the critical path" : "on the critical path"] : []),
  ].join("\n");
}

export const pieceText = (piece, row) => (piece.isWait ? waitText : barText)(piece, row);
