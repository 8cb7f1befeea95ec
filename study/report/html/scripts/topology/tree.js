// Lays out a platform as a tree: the accelerators at the bottom, and each other node as high as it is hops from them.
// Accelerators that their fastest links join are a server, which is drawn as a box with the switches that serve it
// alone. Where there are too many accelerators to draw, each server is one spot.
import { clamp } from "../units.js";
import { groupsOf, meanOf, neighboursOf, otherEnd, spanName, spreadOut } from "./graph.js";

const MOST_ACROSS = 64, WIDEST_TREE = 1200, LEVEL_HEIGHT = 84, TREE_MARGIN = 40;

const isAccelerator = node => node.kind === "accelerator";

// Splits the items into runs, of which there are MOST_ACROSS at most.
function fewRuns(items) {
  const size = Math.ceil(items.length / MOST_ACROSS);
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

// Lists of nodes, from the accelerators up. The host is at the top, wherever it is attached.
function findLevels({ nodes, accelerators }) {
  const levels = [];
  const seen = new Set(accelerators);
  for (let level = accelerators; level.length > 0;) {
    levels.push(level);
    level = [...new Set(level.flatMap(neighboursOf))].filter(node => !seen.has(node) && node.kind !== "host");
    for (const node of level) seen.add(node);
  }
  const rest = nodes.filter(node => !seen.has(node));
  return rest.length > 0 ? [...levels, rest] : levels;
}

// The switch at the end of an accelerator's fastest links, or the accelerators there.
function fastestNeighbours(accelerator) {
  const links = accelerator.links.filter(link => ["accelerator", "switch"].includes(otherEnd(link, accelerator).kind));
  const fastest = Math.max(...links.map(link => link.bytes_per_s));
  return links.filter(link => link.bytes_per_s === fastest || isAccelerator(otherEnd(link, accelerator)))
    .map(link => otherEnd(link, accelerator));
}

function findServers(levels) {
  const members = new Map();
  for (const accelerator of levels[0]) {
    for (const node of fastestNeighbours(accelerator)) {
      if (!members.has(node)) members.set(node, []);
      members.get(node).push(accelerator);
    }
  }
  const groups = groupsOf(levels[0], node => (isAccelerator(node) ? fastestNeighbours(node) : members.get(node)));
  const servers = groups.map(nodes => ({ accelerators: nodes.filter(isAccelerator), inner: [] }));
  const serverOf = new Map(servers.flatMap(server => server.accelerators.map(node => [node, server])));
  const below = new Set(levels[0]);
  for (const level of servers.length > 1 ? levels.slice(1) : []) {
    for (const node of level.filter(one => one.kind !== "host")) {
      const owners = new Set(neighboursOf(node).filter(other => below.has(other)).map(other => serverOf.get(other)));
      const [server] = owners;
      if (owners.size > 1 || !server) continue;
      serverOf.set(node, server);
      server.inner.push(node);
    }
    for (const node of level) below.add(node);
  }
  return servers;
}

// Adds a level's spots above the nodes that are placed, each over the middle of its neighbours.
function placeLevel(layout, nodes, y) {
  const middleOf = node => {
    const xs = neighboursOf(node).map(other => layout.spotOf.get(other)?.x).filter(x => x !== undefined);
    return xs.length > 0 ? meanOf(xs) : layout.span / 2;
  };
  const sorted = nodes.map(node => ({ node, x: middleOf(node) }))
    .sort((a, b) => a.x - b.x || a.node.index - b.node.index);
  const runs = fewRuns(sorted);
  const gap = Math.min(layout.span / runs.length, nodes.length > 16 ? layout.pitch : 90);
  const xs = spreadOut(runs.map(run => meanOf(run.map(one => one.x))), gap);
  runs.forEach((run, i) => {
    const x = clamp(xs[i], gap * (i + 0.5), layout.span - gap * (runs.length - i - 0.5));
    const room = Math.min(x - (xs[i - 1] ?? -Infinity), (xs[i + 1] ?? Infinity) - x, 140);
    layout.add({ nodes: run.map(one => one.node), x, y, radius: clamp(0.3 * gap, 3, 9), labelRoom: room });
  });
}

const hasDirectLinks = nodes => nodes.length > 2 && nodes.some(node => neighboursOf(node).some(isAccelerator));

// Accelerators with links of their own stand in a circle, so that no link hides another. Returns the height taken.
function placeAccelerators(layout, nodes, left, width) {
  const circle = hasDirectLinks(nodes) ? Math.min(0.36 * width, 24 * nodes.length, 230) : 0;
  const pitch = circle ? 2 * Math.PI * circle / nodes.length : width / nodes.length;
  nodes.forEach((node, i) => {
    const angle = 2 * Math.PI * (i + 0.5) / nodes.length;
    const x = circle ? width / 2 - circle * Math.sin(angle) : pitch * (i + 0.5);
    const y = circle * (1 + Math.cos(angle));
    layout.add({ nodes: [node], x: left + x, y, radius: clamp(0.36 * pitch, 3, 15), labelRoom: pitch });
  });
  return 2 * circle;
}

// A switch that only joins a server's accelerators goes below them, out of the way of the links that lead up.
function placeServers(layout, servers) {
  let left = 0;
  for (const server of servers) {
    const width = layout.span * server.accelerators.length / layout.acceleratorCount;
    let bottom = placeAccelerators(layout, server.accelerators, left + 5, width - 10);
    const hubs = server.inner.filter(node => neighboursOf(node).every(isAccelerator) && node.links.length > 1);
    bottom += hubs.length > 0 ? 64 : 0;
    hubs.forEach((node, i) => layout.add({
      nodes: [node], x: left + width * (i + 0.5) / hubs.length, y: bottom, radius: 8, labelRoom: width / hubs.length,
    }));
    Object.assign(server, { left, width, bottom });
    left += width;
  }
}

function serverBoxes(layout, servers) {
  return servers.filter(server => servers.length > 1 && server.accelerators.length > 1).map(server => {
    const top = Math.min(0, ...server.inner.map(node => layout.spotOf.get(node).y)) - 24;
    const { left, width, bottom, accelerators } = server;
    return { x: left + 2, y: top, width: width - 4, height: bottom + 36 - top, label: spanName(accelerators) };
  });
}

function placeServersAsSpots(layout, servers) {
  const groups = servers.length > 1 ? servers.map(server => [...server.accelerators, ...server.inner])
    : servers[0].accelerators.map(node => [node]);
  const runs = fewRuns(groups);
  layout.pitch = layout.span / runs.length;
  const labelStep = 2 ** Math.ceil(Math.log2(Math.max(1, 64 / layout.pitch)));
  runs.forEach((run, i) => layout.add({
    nodes: run.flat().sort((a, b) => a.index - b.index), x: layout.pitch * (i + 0.5), y: 0,
    radius: Math.min(0.3 * layout.pitch, 16), labelRoom: i % labelStep === 0 ? layout.pitch * labelStep : 0,
  }));
}

export function layOutTree(graph) {
  const levels = findLevels(graph);
  const servers = findServers(levels);
  const acceleratorCount = graph.accelerators.length;
  const span = clamp(72 * acceleratorCount, 280, WIDEST_TREE);
  const spots = [], spotOf = new Map();
  const add = spot => {
    spots.push(spot);
    for (const node of spot.nodes) spotOf.set(node, spot);
  };
  const layout = { span, pitch: span / acceleratorCount, acceleratorCount, spotOf, add };
  const isDetailed = acceleratorCount <= MOST_ACROSS;
  (isDetailed ? placeServers : placeServersAsSpots)(layout, servers);
  let top = 0;
  for (const level of levels.map(nodes => nodes.filter(node => !spotOf.has(node))).filter(nodes => nodes.length > 0)) {
    top -= LEVEL_HEIGHT * (isDetailed ? 1 : 1.6);
    placeLevel(layout, level, top);
  }
  for (const spot of spots) spot.isTop = spot.y === top && top < 0;
  const boxes = isDetailed ? serverBoxes(layout, servers) : [];
  for (const item of [...spots, ...boxes]) {
    item.x += TREE_MARGIN;
    item.y += TREE_MARGIN - top;
  }
  const height = Math.max(...spots.map(spot => spot.y + 50), ...boxes.map(box => box.y + box.height + 24));
  return {
    spots, boxes, width: span + 2 * TREE_MARGIN, height,
    note: isDetailed ? "" : "A spot at the bottom is a server, or several, and is named by its first accelerator. " +
      "A ring round it shows the links within. A line shows the busiest of the links that it stands for.",
  };
}
