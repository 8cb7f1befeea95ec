// Puts the page of a replay together. replay_page.c records its data.
import { byId, element } from "../elements.js";
import { readPage, showNotesAndTerms, showParagraphs } from "../report.js";
import { tableOf } from "../table.js";
import { Glossary } from "../terms.js";
import { showTimeline } from "../timeline/section.js";
import { showTopology } from "../topology/drawing.js";
import { showBottleneck, showFigures, showHeading, showPath, showWorstSlowdown } from "./summary.js";
import { addToSection, showAccelerators, showJobs, showLayers } from "./tables.js";

function showReplay({ paragraphs, notes, terms, pictures }) {
  const glossary = new Glossary(terms);
  const lines = paragraphs.splice(0, paragraphs.findIndex(paragraph => paragraph.topic === "summary"));
  const plan = paragraphs.findIndex(paragraph => typeof paragraph === "string" && paragraph.startsWith("Plan: "));
  showHeading(pictures, lines);
  if (plan >= 0) byId("heading").firstChild.after(element("p", "work", ...paragraphs.splice(plan, 1)));
  showPath(pictures);
  const showLayer = showTimeline(pictures, glossary);
  showTopology(pictures.topology);
  showParagraphs(byId("details"), paragraphs, glossary, {
    summary: table => showFigures(table, glossary),
    jobs(table) {
      if (table.headings.includes("Slowdown")) showWorstSlowdown(table.rows.map(row => row.data), glossary);
      showJobs(table, pictures.jobs, glossary);
    },
    stages: table => addToSection("stages", tableOf(table, glossary)),
    layers: table => showLayers(table, showLayer, glossary),
    links(table) {
      showBottleneck(table, glossary);
      addToSection("links", tableOf(table, glossary));
    },
    accelerators: table => showAccelerators(table, pictures.latency_s, glossary),
  });
  byId("details").hidden = byId("details").children.length === 1;
  showNotesAndTerms(byId("terms"), notes, glossary);
}

showReplay(readPage());
