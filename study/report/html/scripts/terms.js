// The explanations of terms, which come from terms.c. Each is a tooltip, and a line of the page's glossary.
import { element } from "./elements.js";
import { withTooltip } from "./tooltip.js";

export class Glossary {
  constructor(terms) {
    this.meanings = new Map(Object.entries(terms));
    this.used = new Set();
  }

  // The meaning of `name`, if it is a term. The glossary then lists it.
  meaningOf(name) {
    if (this.meanings.has(name)) this.used.add(name);
    return this.meanings.get(name);
  }

  term(name) {
    const meaning = this.meaningOf(name);
    return meaning ? withTooltip(element("span", "term", name), meaning) : element("span", "", name);
  }

  list() {
    const names = [...this.used].sort((a, b) => a.localeCompare(b, "en"));
    return element("dl", "glossary", ...names.map(name =>
      element("div", "", element("dt", "", name), element("dd", "", this.meanings.get(name)))));
  }
}
