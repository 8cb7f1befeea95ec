// The topology as rings: accelerators outermost, each switch as far in as it is hops from them, and the host
// innermost. Trees then fan out from the centre, while rings and groups lie along the rim. Where a ring has too
// many nodes, neighbours become one spot, and the links between two spots one line with the load of the busiest.

const MOST_SPOTS = 64;
const RIM = 225;

const blend = (from, to, share) => `rgb(${from.map((start, i) => Math.round(start + (to[i] - start) * share))})`;
const linkColour = load => (load > 0 ? blend([246, 200, 100], [170, 20, 30], Math.min(1, load)) : "#dde2e8");
const computeColour = share => blend([238, 241, 244], [20, 80, 150], share);

// Each ring is a list of nodes, in the order of what lies outside them.
function findRings(acceleratorCount, neighbours, host) {
  const rings = [];
  const positions = new Map();
  const outerMean = node => {
    const outer = neighbours[node].filter(other => positions.has(other));
    return outer.reduce((sum, other) => sum + positions.get(other), 0) / outer.length;
  };
  for (let ring = Array.from({ length: acceleratorCount }, (_, i) => i); ring.length > 0;) {
    rings.push(ring);
    ring.forEach((node, i) => positions.set(node, i));
    const next = new Set(ring.flatMap(node => neighbours[node]).filter(node => node !== host && !positions.has(node)));
    ring = [...next].map(node => [outerMean(node), node]).sort((a, b) => a[0] - b[0] || a[1] - b[1]).map(pair => pair[1]);
  }
  const rest = [...neighbours.keys()].filter(node => !positions.has(node));
  return rest.length > 0 ? [...rings, rest] : rings;
}

// Spots take whole runs of the nodes that hang from one switch, unless that leaves too few to show anything.
function spotSize(ring, neighbours) {
  if (ring.length <= MOST_SPOTS) return 1;
  const members = new Set(ring);
  const uplink = node => neighbours[node].findLast(other => !members.has(other) && other > node);
  const run = ring.findIndex(node => uplink(node) !== uplink(ring[0]));
  const unit = run > 0 && run <= ring.length / 8 ? run : 1;
  return unit * Math.ceil(ring.length / unit / MOST_SPOTS);
}

function placeSpots(rings, neighbours) {
  const hasCentre = rings.length > 1 && rings.at(-1).length === 1;
  return rings.flatMap((ring, depth) => {
    const groups = chunks(ring, spotSize(ring, neighbours));
    const radius = RIM * (1 - depth / (rings.length - (hasCentre ? 1 : 0)));
    return groups.map((nodes, i) => {
      const angle = 2 * Math.PI * (i + 0.5) / groups.length - Math.PI / 2;
      const size = radius > 0 ? clamp(2.2 * radius / groups.length, 3, depth > 0 ? 10 : 16) : 12;
      return { nodes, depth, angle, size, crowd: groups.length, x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
    });
  });
}

// One for each pair of spots that links join, the busiest last. A bundle within a spot has it at both ends.
function bundleLinks({ topology, latency_s }, spots) {
  const spotOf = [];
  spots.forEach((spot, i) => spot.nodes.forEach(node => { spotOf[node] = i; }));
  const bundles = new Map();
  for (const [a, b, className, bytes_per_s, bytes] of topology.links) {
    const ends = [spotOf[a], spotOf[b]].sort((x, y) => x - y);
    const key = ends.join();
    const bundle = bundles.get(key) ?? { ends: ends.map(i => spots[i]), count: 0, load: -1 };
    const load = ratio(bytes, bytes_per_s * latency_s);
    if (load > bundle.load) Object.assign(bundle, { a, b, className, bytes_per_s, bytes, load });
    bundle.count++;
    bundles.set(key, bundle);
  }
  return [...bundles.values()].sort((x, y) => x.load - y.load);
}

function addShape(tag, attributes) {
  const graph = byId("graph");
  const shape = document.createElementNS(graph.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return graph.appendChild(shape);
}

function drawBundle(bundle, names) {
  const [from, to] = bundle.ends;
  // Bent inwards, links along a crowded ring do not hide each other.
  const bend = from.depth === to.depth && from.crowd > 8 ? 0.75 : 1;
  const paint = { class: "link", fill: "none", stroke: linkColour(bundle.load), "stroke-width": 1.5 + 4 * Math.min(1, bundle.load) };
  const shape = from === to
    ? addShape("circle", { ...paint, cx: from.x, cy: from.y, r: from.size + 2 })
    : addShape("path", { ...paint, d: `M${from.x} ${from.y}Q${bend * (from.x + to.x) / 2} ${bend * (from.y + to.y) / 2} ${to.x} ${to.y}` });
  withTooltip(shape, `${names[bundle.a]} – ${names[bundle.b]}${bundle.count > 1 ? `, the busiest of ${bundle.count} links` : ""}
${bundle.className}, ${sizeText(bundle.bytes_per_s)}/s
load ${percent(bundle.load)}: ${sizeText(bundle.bytes)} in its busier direction`);
}

function drawLabel(spot, name) {
  const letters = [...name];
  const isLeft = Math.cos(spot.angle) < -1e-9;
  const reach = RIM + spot.size + (spot.crowd > 16 ? 6 : 12);
  const turn = spot.crowd > 16 ? spot.angle * 180 / Math.PI + (isLeft ? 180 : 0) : 0;
  const attributes = spot.depth > 0
    ? { x: spot.x, y: spot.y + spot.size + 12, "text-anchor": "middle" }
    : { "text-anchor": isLeft ? "end" : "start",
        transform: `translate(${reach * Math.cos(spot.angle)} ${reach * Math.sin(spot.angle)}) rotate(${turn})` };
  addShape("text", { ...attributes, "font-size": spot.crowd > 16 ? 14 : 16 }).textContent =
    letters.length > 10 ? `${letters.slice(0, 9).join("")}…` : name;
}

function drawSpot(spot, { topology, accelerators, latency_s }) {
  const { x, y, size, nodes } = spot;
  const name = spanName(nodes.map(node => topology.nodes[node]));
  if (spot.depth > 0) {
    const fill = nodes.includes(topology.host) ? "#3b4453" : "#9aa4b0";
    withTooltip(addShape("rect", { class: "node", x: x - size, y: y - size, width: 2 * size, height: 2 * size, rx: 2, fill }), name);
  } else {
    const share = ratio(nodes.reduce((sum, node) => sum + accelerators[node].compute_s, 0), nodes.length * latency_s);
    withTooltip(addShape("circle", { class: "node", cx: x, cy: y, r: size, fill: computeColour(share), stroke: "#566170" }),
      `${name}\ncomputes for ${percent(share)} of the time`);
  }
  if (spot.depth === 0 || spot.crowd <= 8) drawLabel(spot, topology.nodes[nodes[0]]);
}

function showTopology(replay) {
  const { nodes, links, host } = replay.topology;
  const neighbours = nodes.map(() => []);
  for (const [a, b] of links) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  const spots = placeSpots(findRings(replay.accelerators.length, neighbours, host), neighbours);
  for (const bundle of bundleLinks(replay, spots)) drawBundle(bundle, nodes);
  for (const spot of spots) drawSpot(spot, replay);
  const ramp = colour => `linear-gradient(to right, ${colour(1e-9)}, ${colour(1)})`;
  const section = byId("topology");
  section.append(legend([["link load, 0 to 100%", ramp(linkColour)], ["unused", linkColour(0)],
    ["compute, 0 to 100%", ramp(computeColour)]]));
  if (spots.length < nodes.length) {
    section.append(note(`A circle is up to ${counted(spots[0].nodes.length, "accelerator")}, named by the first. ` +
      "A line shows the busiest of its links."));
  }
}
