// Puts the page of a sweep together.
import { byId, note } from "../elements.js";
import { readPage, showNotesAndTerms, showParagraphs } from "../report.js";
import { Glossary } from "../terms.js";
import { counted } from "../units.js";
import { showChart } from "./chart.js";
import { Choice } from "./choice.js";
import { followFigures } from "./figures.js";
import { followMapping } from "./mapping.js";
import { pointTable } from "./rows.js";

function showSweep({ paragraphs, notes, terms, pictures }) {
  const [glossary, choice] = [new Glossary(terms), new Choice(pictures.points)];
  document.title = byId("title").textContent = pictures.title;
  for (const chart of pictures.charts) showChart(byId("charts"), chart, choice, glossary);
  showParagraphs(byId("report"), paragraphs, glossary, {
    points: table => byId("report").append(pointTable(table, choice, glossary)),
  });
  const missing = Object.values(pictures.mappings).filter(text => text === null).length;
  if (missing > 0) byId("report").append(note(`${counted(missing, "mapping")} left out, to keep the page small.`));
  followFigures(choice, pictures, glossary);
  followMapping(choice, pictures.mappings);
  showNotesAndTerms(byId("terms"), notes, glossary);
  byId("point").hidden = pictures.firstPoint === null;
  choice.choose(pictures.firstPoint);
}

showSweep(readPage());
