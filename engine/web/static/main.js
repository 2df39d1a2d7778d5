// Starts the page, and redraws it whenever the URL changes.

import * as api from "./api.js";
import { $, element, toast } from "./dom.js";
import { showError, showResults } from "./results.js";
import * as state from "./state.js";
import { closeSuggestions, setChoices } from "./suggest.js";
import { setUpTools, showTools } from "./tools.js";

let info;

async function loadKeywords() {
  const keywords = await api.get("keywords");
  const tags = keywords.filter(({ photos }) => photos);
  // Quotes keep a tag from being read as a colour, a place or two clauses.
  const typed = (name) => (/[,;:]/.test(name) || [...info.colours, ...info.places].includes(name) ? `"${name}"` : name);
  setChoices([
    ...tags.map(({ keyword, photos }) => ({ name: keyword, text: typed(keyword), kind: `${photos} tagged` })),
    ...info.colours.map((name) => ({ name, kind: "colour" })),
    ...info.places.map((name) => ({ name, kind: "place" })),
    ...keywords.filter((each) => !each.photos && (each.built_in || each.colours.length)).map(({ keyword }) => ({ name: keyword, kind: "keyword" })),
  ]);
  $("#tags").replaceChildren(...tags.map(({ keyword }) => element("option", { value: keyword })));
}

function showMarks() {
  const buttons = state.marks().map(({ id, kind }) =>
    element("button", { class: kind, title: `Take back this ${kind} mark`, onclick: () => state.toggleMark(id, kind) }, element("img", { src: api.thumbnail(id), alt: kind })),
  );
  $("#marked").replaceChildren(...buttons);
  $("#marks").hidden = !buttons.length || state.read("view") === "duplicates";
  $("#remember").keyword.value = state.read("text");
}

function show() {
  const duplicates = state.read("view") === "duplicates";
  document.title = [state.read("text"), "pixhound"].filter(Boolean).join(" – ");
  document.body.classList.toggle("on-duplicates", duplicates);
  $("#view-search").setAttribute("aria-current", !duplicates);
  $("#view-duplicates").setAttribute("aria-current", duplicates);
  $("#text").value = state.read("text");
  showTools();
  showMarks();
  showResults(info.photos);
}

async function refreshCount() {
  info = await api.get("info");
}

const undo = () => state.marks().length && state.change({ marks: state.marks().slice(0, -1) });

$("#search").addEventListener("submit", (event) => {
  event.preventDefault();
  closeSuggestions();
  state.change({ text: $("#text").value.trim(), marks: [], view: "" });
  scrollTo(0, 0);
  refreshCount().catch(() => {}); // the search itself reports a server that has gone
});
$("#view-search").addEventListener("click", () => state.change({ view: "" }));
$("#view-duplicates").addEventListener("click", () => state.change({ view: "duplicates" }));
$("#undo").addEventListener("click", undo);
$("#clear-marks").addEventListener("click", () => state.change({ marks: [] }));

$("#remember").addEventListener("submit", async (event) => {
  event.preventDefault();
  const ids = (wanted) => state.marks().filter(({ kind }) => kind === wanted).map(({ id }) => id);
  const text = event.target.keyword.value.trim();
  try {
    const { keywords } = await api.post("feedback", { text, good: ids("good"), bad: ids("bad") });
    toast(`Remembered for ${keywords.join(", ")}.`);
    state.change({ text, marks: [] });
    await loadKeywords();
  } catch (error) {
    toast(error.message);
  }
});

addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey || $("#detail").open) return;
  const cards = [...document.querySelectorAll(".card")];
  const card = event.target.closest(".card");
  const columns = card ? getComputedStyle(card.parentElement).gridTemplateColumns.split(" ").length : 1;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const action = { m: ".like", g: ".good", b: ".bad" }[event.key];
  if (event.key === "/") $("#text").select();
  else if (event.key === "u") undo();
  else if (step) cards[card ? cards.indexOf(card) + step : 0]?.querySelector(".open").focus();
  else if (action) card?.querySelector(`.actions ${action}`)?.click();
  else return;
  event.preventDefault();
});

try {
  await refreshCount();
  document.body.classList.toggle("read-only", info.readonly);
  setUpTools(info);
  addEventListener("popstate", show);
  addEventListener("keywordschange", () => (loadKeywords(), state.read("view") || showResults(info.photos)));
  await loadKeywords();
  show();
} catch (error) {
  showError(error);
}
