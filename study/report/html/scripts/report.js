// Shows what the text report shows, as page.c records it. A page may draw the table of a topic in its own way.
// Every other line and table appears by itself, so the page cannot fall behind the text.
import { byId, element } from "./elements.js";
import { tableOf } from "./table.js";

export const readPage = () => JSON.parse(byId("data").textContent);

// `topics` maps a topic to a function that takes its table and shows it. The rest goes into `parent`.
export function showParagraphs(parent, paragraphs, glossary, topics = {}) {
  for (const paragraph of paragraphs) {
    if (typeof paragraph === "string") parent.append(element("p", "", paragraph));
    else if (topics[paragraph.topic]) topics[paragraph.topic](paragraph);
    else parent.append(tableOf(paragraph, glossary));
  }
}

// Call this last, since the glossary lists the terms that the page has used.
export function showNotesAndTerms(parent, notes, glossary) {
  parent.append(...notes.map(text => element("p", "", `Note: ${text}`)), element("h2", "", "Terms"), glossary.list());
}
