// The summary, and the tables of accelerators and layers.

const MOST_ACCELERATOR_ROWS = 32;
const TIME_PARTS = [["compute", "compute_s"], ["waiting", "waiting_s"], ["idle", "idle_s"]];
const MEMORY_PARTS = [
  ["weights", "weight_bytes"], ["activations", "activation_bytes"], ["buffers", "buffer_bytes"],
  ["gradients", "gradient_bytes"], ["optimizer", "optimizer_bytes"],
];

function table(headings, rows) {
  const line = (tag, cells) => element("tr", "", ...cells.map(cell => element(tag, "", cell)));
  return element("table", "", element("thead", "", line("th", headings)),
    element("tbody", "", ...rows.map(cells => line("td", cells))));
}

function addFigure(name, value, remark) {
  byId("figures").append(element("div", "", element("h2", "", name), element("strong", "", value), note(remark)));
}

function showPath({ path, latency_s }) {
  const parts = ["compute", "transfer", "contention", "delay"].map(name => [name, path[`${name}_s`]]);
  const labels = parts.filter(([name, value]) => value > 0 || name !== "delay")
    .map(([name, value]) => [`${name} ${percent(ratio(value, latency_s))}`, COLOURS[name]]);
  byId("path").append(stack(parts, latency_s, timeText), legend(labels));
}

function showSummary(replay) {
  const { latency_s, latency_no_contention_s, mapping } = replay;
  const facts = [`${counted(replay.accelerators.length, "accelerator")} of ${replay.platform}`];
  if (mapping) facts.push(mapping.mode + (mapping.microbatches > 1 ? ` in ${mapping.microbatches} micro-batches` : ""));
  document.title = byId("title").textContent = replay.title ?? "marsim";
  byId("subtitle").textContent = [...facts, "simulated by marsim"].join(" · ");
  addFigure("Latency", timeText(latency_s), `with ${sizeText(replay.traffic_bytes)} of traffic`);
  if (mapping?.lower_bound_s > 0) {
    addFigure("Lower bound", timeText(mapping.lower_bound_s),
      `the latency is ${(latency_s / mapping.lower_bound_s).toFixed(2)} times this`);
  }
  addFigure("Contention", percent(ratio(latency_s - latency_no_contention_s, latency_s)),
    `${timeText(latency_no_contention_s)} with every flow alone`);
  showPath(replay);
}

function timeCells(group, latency_s) {
  const parts = TIME_PARTS.map(([name, key]) => [name, group.reduce((sum, one) => sum + one[key], 0) / group.length]);
  return [stack(parts, latency_s, timeText), percent(ratio(parts[0][1], latency_s))];
}

function memoryCells(group) {
  const fill = one => ratio(one.peak_memory_bytes, one.memory_bytes);
  const fullest = group.reduce((most, one) => (fill(one) > fill(most) ? one : most));
  const parts = MEMORY_PARTS.map(([name, key]) => [name, fullest[key]]);
  return [stack(parts, fullest.peak_memory_bytes, sizeText), stack(parts, fullest.memory_bytes, sizeText),
    `${sizeText(fullest.peak_memory_bytes)} of ${sizeText(fullest.memory_bytes)}`];
}

function showAccelerators({ accelerators, latency_s }) {
  const hasMemory = "peak_memory_bytes" in accelerators[0];
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(accelerators.length / MOST_ACCELERATOR_ROWS)));
  const rows = chunks(accelerators, size).map(group => [
    spanName(group.map(one => one.name)), [...new Set(group.map(one => one.design).filter(Boolean))].join(", "),
    ...timeCells(group, latency_s), ...(hasMemory ? memoryCells(group) : []),
  ]);
  const parts = [...TIME_PARTS, ...MEMORY_PARTS.filter(([, key]) => accelerators.some(one => one[key] > 0))];
  const section = byId("accelerators");
  section.append(
    element("div", "wide", table(["Name", "Design", "Time", "Compute", ...(hasMemory ? ["Peak memory", "Of capacity", ""] : [])], rows)),
    legend(parts.map(([name]) => [name])));
  if (size > 1) {
    section.append(note(`A row is ${size} accelerators: their mean time${hasMemory ? ", and the fullest memory" : ""}.`));
  }
}

function showLayers(mapping) {
  const section = byId("layers");
  if (!mapping) return section.remove();
  const largest = Math.max(0, ...mapping.layers.map(layer => layer.share));
  const rows = mapping.layers.map(layer => [
    layer.name, layer.set, layer.cut + (layer.recompute ? ", recomputed" : ""), percent(layer.share),
    withTooltip(stack([["compute", layer.share]], largest, percent), `${layer.name}: ${percent(layer.share)} of the MACs`),
  ]);
  section.append(element("div", "scroll", table(["Layer", "Accelerators", "Cut", "MACs", ""], rows)),
    note("H/2 cuts the dimension H in two. A layer that is not listed follows its first input."));
  if (mapping.layer_count > rows.length) {
    section.append(note(`These are the first ${rows.length} of ${counted(mapping.layer_count, "layer")}.`));
  }
}
