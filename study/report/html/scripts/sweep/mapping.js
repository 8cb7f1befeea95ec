// Shows the chosen point's mapping as its file, and marks the lines that the mapping shown before it lacks.
import { byId, element, note } from "../elements.js";

// The last item of a list has no comma, and is no different for that.
const lineKey = line => line.replace(/,$/, "");

function fileOf(text, earlier) {
  if (text === null) return note("It is left out, to keep the page small; --json gives every mapping found.");
  const known = new Set((earlier ?? text).split("\n").map(lineKey));
  const marked = line => (known.has(lineKey(line)) ? line : element("mark", "", line));
  return element("pre", "", ...text.trimEnd().split("\n").flatMap(line => [marked(line), "\n"]));
}

function unsearched(point, held) {
  if (held !== undefined) return [element("h3", "", "The given mapping"), fileOf(held)];
  return point.error ? [] : [note("The results hold no mapping for this point: it was given, or is of several jobs.")];
}

// `mappings` has the text of each by its number, or null where there was no room for it.
export function followMapping(choice, mappings) {
  let [shown, before] = [null, null];
  choice.follow(point => {
    if (point.mapping === null) {
      byId("point-mapping").replaceChildren(...unsearched(point, mappings.held));
      return;
    }
    if (point.mapping !== shown) [shown, before] = [point.mapping, shown];
    byId("point-mapping").replaceChildren(
      element("h3", "", `Mapping ${shown}`),
      ...(point.source ? [note(`The search at ${point.source} found it.`)] : []),
      ...(mappings[shown] && mappings[before] ? [note(`The marked lines are not in mapping ${before}.`)] : []),
      fileOf(mappings[shown], mappings[before]));
  });
}
