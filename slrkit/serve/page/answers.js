// Shows the model's answers.

import { byId, element, sentence } from "./dom.js";

const HISTORY_LENGTH = 24;

const percent = (score) => (score < 0.005 ? "<1%" : score > 0.995 ? ">99%" : `${Math.round(score * 100)}%`);

/** Shows a line of text in place of an answer. */
export function showNote(text) {
  byId("answer").classList.remove("unsure");
  byId("gloss").textContent = "";
  byId("verdict").textContent = text;
  byId("guesses").replaceChildren();
}

export function showAnswer({ predictions, unsure, error }) {
  if (error) return showNote(sentence(error));
  const [best] = predictions;
  byId("answer").classList.toggle("unsure", unsure);
  byId("gloss").textContent = best.gloss;
  byId("verdict").textContent = unsure
    ? "Unsure. It may be another sign."
    : `${percent(best.score)} sure`;
  byId("guesses").replaceChildren(...predictions.map(guess));

  const chip = element("li", element("bdi", best.gloss), unsure ? "?" : "");
  chip.classList.toggle("unsure", unsure);
  byId("history").prepend(chip);
  byId("history").children[HISTORY_LENGTH]?.remove();
}

function guess({ gloss, score }) {
  const bar = element("span");
  bar.className = "bar";
  bar.style.setProperty("--score", `${score * 100}%`);
  return element("li", element("bdi", gloss), element("span", percent(score)), bar);
}
