// The platform as a graph, read from what topology.c records.
//
// A layout turns it into { spots, boxes, width, height, pathOf }. A spot is { nodes, x, y, radius, labelRoom }, and
// stands for one node or for many. A box is a server's outline.
// pathOf may give the SVG path between two spots.

const NODE_KINDS = ["accelerator", "switch", "host", "memory"];
const WHOLE = 10000;

export function readGraph(topology) {
  const nodes = topology.nodes.map(([name, kind, compute = 0, design, isBuilt = 1], index) => ({
    index, name, kind: NODE_KINDS[kind], compute: compute / WHOLE, design, isBuilt, links: [],
    speed: topology.slowedAccelerators[index],
  }));
  const links = topology.links.map(([from, to, kind, load]) =>
    ({ from: nodes[from], to: nodes[to], load: load / WHOLE, ...topology.linkKinds[kind] }));
  for (const link of links) {
    link.from.links.push(link);
    link.to.links.push(link);
  }
  return { nodes, links, accelerators: nodes.filter(node => node.kind === "accelerator") };
}

export const otherEnd = (link, node) => (link.from === node ? link.to : link.from);
export const neighboursOf = node => node.links.map(link => otherEnd(link, node));
export const meanOf = values => values.reduce((sum, value) => sum + value, 0) / values.length;
export const spanName = nodes => (nodes.length === 1 ? nodes[0].name : `${nodes[0].name} – ${nodes.at(-1).name}`);

// The groups of `nodes` that `joinedTo` connects. Groups and their members are in the platform's order.
export function groupsOf(nodes, joinedTo) {
  const seen = new Set();
  const groups = [];
  for (const first of nodes) {
    if (seen.has(first)) continue;
    const group = new Set([first]);
    for (const node of group) {
      seen.add(node);
      for (const other of joinedTo(node)) group.add(other);
    }
    groups.push([...group].sort((a, b) => a.index - b.index));
  }
  return groups;
}

// Moves the places apart until they are `gap` from each other, and keeps their order and their middle.
export function spreadOut(places, gap) {
  const runs = [];
  for (const place of places) {
    let run = { count: 1, sum: place };
    const startOf = ({ count, sum }) => sum / count - gap * (count - 1) / 2;
    while (runs.length > 0 && startOf(runs.at(-1)) + gap * runs.at(-1).count > startOf(run)) {
      const before = runs.pop();
      run = { count: before.count + run.count, sum: before.sum + run.sum };
    }
    runs.push({ ...run, start: startOf(run) });
  }
  return runs.flatMap(({ count, start }) => Array.from({ length: count }, (_, i) => start + gap * i));
}
