// Shows the chosen point's name, what the findings say of it, and its figures.
import { byId, element, note } from "../elements.js";
import { counted } from "../units.js";

export function followFigures(choice, { figureLabels, jobsLeftOut }, glossary) {
  const points = [...choice.points.values()];
  const labels = figureLabels.map((label, i) => points.some(point => point.figures[i]) && glossary.term(label));
  choice.follow(({ number, name, figures, roles, error }) => {
    byId("point-name").textContent = `Point ${number}${name ? `: ${name}` : ""}`;
    const pairs = figures.flatMap((text, i) => (text ? [element("dt", "", labels[i]), element("dd", "", text)] : []));
    byId("point-figures").replaceChildren(
      ...(error ? [element("p", "error", `No answer: ${error}`)] : []),
      ...roles.map(role => element("p", "", role)),
      element("dl", "", ...pairs),
      ...(jobsLeftOut > 0 ? [note(`${counted(jobsLeftOut, "more job")} left out; --json gives all.`)] : []));
  });
}
