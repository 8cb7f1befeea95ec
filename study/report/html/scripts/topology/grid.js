// Lays out a mesh or a torus as a grid. Further dimensions, and further meshes, are planes side by side. Every other
// node, such as a memory, goes outside the edge that is nearest to its neighbours.
import { clamp } from "../units.js";
import { groupsOf, meanOf, neighboursOf, otherEnd, spreadOut } from "./graph.js";

const MOST_GRID_NODES = 4096, WIDEST_GRID = 1180, LEAST_LABELLED_PITCH = 56;

const alongAxes = isWanted => node => node.links.filter(link => isWanted(link.axis)).map(link => otherEnd(link, node));

// Each node's place along an axis is its rank in the line that the links of that axis make.
function ranksAlong(members, axis) {
  const lines = groupsOf(members, alongAxes(other => other === axis));
  return new Map(lines.flatMap(line => line.map((node, rank) => [node, rank])));
}

// Returns { x, y, plane } by node, in steps of the grid.
function placeMembers(members) {
  const [columns, rows] = [1, 2].map(axis => ranksAlong(members, axis));
  const [width, height] = [columns, rows].map(ranks => Math.max(...ranks.values()) + 2);
  const planes = groupsOf(members, alongAxes(axis => axis === 1 || axis === 2));
  const across = Math.min(planes.length, Math.ceil(Math.sqrt(3 * planes.length * height / width)));
  const abreast = Math.ceil(planes.length / Math.ceil(planes.length / across));
  return new Map(planes.flatMap((nodes, plane) => nodes.map(node => [node, {
    x: plane % abreast * width + columns.get(node), y: Math.floor(plane / abreast) * height + rows.get(node), plane,
  }])));
}

// One that is near several edges, such as a memory with ports all round, goes above.
function nearestEdge(points, far) {
  const edges = [["y", -1], ["x", -1], ["x", 1], ["y", 1]].map(([axis, sign]) => {
    const distances = points.map(point => (sign < 0 ? point[axis] : far[axis] - point[axis]));
    return { axis, sign, distance: meanOf(distances) };
  });
  return edges.reduce((best, edge) => (edge.distance < best.distance - 1e-9 ? edge : best));
}

// Places the other nodes ring by ring, each ring one step further out.
function placeOthers(nodes, places) {
  const far = Object.fromEntries(["x", "y"].map(axis => [axis, Math.max(...[...places.values()].map(at => at[axis]))]));
  for (let step = 1; places.size < nodes.length; step++) {
    const unplaced = nodes.filter(node => !places.has(node));
    const next = unplaced.filter(node => neighboursOf(node).some(other => places.has(other)));
    const ring = (next.length > 0 ? next : unplaced).map(node => {
      const points = next.length > 0 ? neighboursOf(node).map(other => places.get(other)).filter(Boolean) : [far];
      const { axis, sign } = nearestEdge(points, far);
      const along = axis === "x" ? "y" : "x";
      return { node, axis, sign, along, at: meanOf(points.map(point => point[along])) };
    });
    for (const edge of new Set(ring.map(one => one.axis + one.sign))) {
      const side = ring.filter(one => one.axis + one.sign === edge).sort((a, b) => a.at - b.at);
      spreadOut(side.map(one => one.at), 1).forEach((at, i) => {
        const { node, axis, sign, along } = side[i];
        places.set(node, { [along]: at, [axis]: sign < 0 ? -step : far[axis] + step });
      });
    }
  }
}

// A link that wraps round, or leads to another plane, would cross the grid. It is a stub at each of its ends.
function gridPath(from, to, pitch) {
  if (from.plane === undefined || to.plane === undefined) return undefined;
  const stubs = (dx, dy) => `M${from.x} ${from.y}l${dx} ${dy}M${to.x} ${to.y}l${-dx} ${-dy}`;
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  if (from.plane !== to.plane) {
    const sign = Math.abs(to.plane - from.plane) === 1 ? to.plane - from.plane : Math.sign(from.plane - to.plane);
    return stubs(0.36 * pitch * sign, -0.36 * pitch * sign);
  }
  const wraps = Math.hypot(dx, dy) > 1.5 * pitch && (dx === 0 || dy === 0);
  return wraps ? stubs(-0.42 * pitch * Math.sign(dx), -0.42 * pitch * Math.sign(dy)) : undefined;
}

// Returns null unless the platform has a grid that is small enough to draw node by node.
export function layOutGrid({ nodes, links }) {
  const members = nodes.filter(node => node.links.some(link => link.axis > 1));
  if (members.length === 0 || nodes.length > MOST_GRID_NODES) return null;
  const places = placeMembers(nodes.filter(node => node.links.some(link => link.axis > 0)));
  placeOthers(nodes, places);
  const [xs, ys] = ["x", "y"].map(axis => [...places.values()].map(at => at[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [columns, rows] = [Math.max(...xs) - left, Math.max(...ys) - top];
  const pitch = clamp(Math.min(WIDEST_GRID / (columns + 1), 640 / (rows + 1)), 14, 84);
  const margin = Math.max(pitch * 0.7, 44);
  // A crowded grid names only the first node of each plane, and the nodes outside it.
  const planes = new Set();
  const spots = [...places].map(([node, { x, y, plane }]) => {
    const isCorner = pitch < LEAST_LABELLED_PITCH && plane !== undefined && !planes.has(plane);
    planes.add(plane);
    const labelRoom = plane === undefined || isCorner ? Math.max(1.3 * pitch, 70) : pitch;
    return {
      nodes: [node], x: margin + (x - left) * pitch, y: margin + (y - top) * pitch, plane, radius: 0.2 * pitch,
      labelRoom: labelRoom < LEAST_LABELLED_PITCH ? 0 : labelRoom, isTop: isCorner || (y < 0 && y === top),
    };
  });
  const pathOf = (from, to) => gridPath(from, to, pitch);
  const spotOf = new Map(spots.map(spot => [spot.nodes[0], spot]));
  const hasStubs = links.some(link => pathOf(spotOf.get(link.from), spotOf.get(link.to)));
  return {
    spots, pathOf, boxes: [], width: 2 * margin + columns * pitch, height: 2 * margin + rows * pitch,
    note: hasStubs ? "A link that wraps round is a stub at each end, and one between planes a slanted stub." : "",
  };
}
