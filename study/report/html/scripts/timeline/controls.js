// Moves about the timeline by pointer, touch, keyboard and buttons.
import { byId } from "../elements.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { clamp } from "../units.js";
import { pieceText } from "./rows.js";

const TAP_PIXELS = 4;

function listenToPointer(view) {
  const { canvas } = view;
  let grip = null;
  const describe = event => {
    const { row, piece } = view.find(event);
    showTooltip(piece ? pieceText(piece, row) : view.shareAt(event) < 0 && row?.name, event.clientX, event.clientY);
  };
  canvas.addEventListener("pointerdown", event => { grip = { x: event.clientX, hasMoved: false }; });
  addEventListener("pointercancel", () => { grip = null; });
  addEventListener("pointerup", event => {
    if (grip && !grip.hasMoved) describe(event);
    grip = null;
  });
  addEventListener("pointermove", event => {
    if (!grip || (!grip.hasMoved && Math.abs(event.clientX - grip.x) < TAP_PIXELS)) return;
    view.pan((grip.x - event.clientX) / view.plotWidth);
    grip = { x: event.clientX, hasMoved: true };
  });
  canvas.addEventListener("pointermove", event => grip || describe(event));
  canvas.addEventListener("pointerleave", event => event.pointerType === "touch" || hideTooltip());
  canvas.addEventListener("dblclick", event => view.zoom(4, view.shareAt(event)));
  // A plain wheel is left to scroll the page. A pinch arrives as a wheel with Ctrl.
  canvas.addEventListener("wheel", event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoom(2 ** clamp(-event.deltaY / 100, -1, 1), view.shareAt(event));
  }, { passive: false });
}

// Puts the cursor on a piece, brings that into view, and describes it.
function moveCursor(view, row, piece) {
  view.cursor = { row, piece };
  const isOut = piece && (piece.end_s <= view.start_s || piece.start_s >= view.start_s + view.span_s);
  view.show(isOut ? piece.start_s - view.span_s / 2 : view.start_s, view.span_s);
  const top = () => view.canvas.getBoundingClientRect().top + row.y;
  scrollBy(0, top() - clamp(top(), 40, innerHeight - 80));
  const x = view.canvas.getBoundingClientRect().left + view.xOf(piece?.start_s ?? 0);
  showTooltip(piece ? pieceText(piece, row) : `${row.name}: nothing runs`, x, top() + row.height / 2);
}

function stepRow(view, step) {
  const { cursor, rows } = view;
  const row = rows[cursor ? clamp(rows.indexOf(cursor.row) + step, 0, rows.length - 1) : 0];
  const time_s = Math.max(view.start_s, cursor?.piece?.start_s ?? 0);
  moveCursor(view, row, row.pieces.find(piece => piece.end_s > time_s) ?? row.pieces.at(-1));
}

// Without a cursor, the arrows pan.
function stepPiece(view, step) {
  if (!view.cursor) return view.pan(0.2 * step);
  const { row, piece } = view.cursor;
  return moveCursor(view, row, row.pieces[row.pieces.indexOf(piece) + step] ?? piece);
}

function dropCursor(view) {
  view.cursor = null;
  view.pan(0);
}

function listenToKeys(view) {
  const keys = {
    "+": () => view.zoom(2), "-": () => view.zoom(0.5), 0: () => view.zoom(0), Escape: () => dropCursor(view),
    ArrowLeft: () => stepPiece(view, -1), ArrowRight: () => stepPiece(view, 1),
    ArrowUp: () => stepRow(view, -1), ArrowDown: () => stepRow(view, 1),
  };
  view.canvas.addEventListener("keydown", event => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  view.canvas.addEventListener("blur", () => view.cursor && dropCursor(view));
  byId("zoom-in").addEventListener("click", keys["+"]);
  byId("zoom-out").addEventListener("click", keys["-"]);
  byId("zoom-reset").addEventListener("click", keys[0]);
}

export function controlTimeline(view) {
  listenToPointer(view);
  listenToKeys(view);
  const layOut = () => view.layOut(byId("tall").checked);
  byId("tall-choice").hidden = !view.hasThinRows;
  byId("tall").addEventListener("change", layOut);
  layOut();
  new ResizeObserver(() => view.canvas.clientWidth === view.width || requestAnimationFrame(layOut))
    .observe(view.canvas);
}
