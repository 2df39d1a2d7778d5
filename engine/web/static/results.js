// The grid of hits, which loads more on scroll, and the groups of duplicates.

import * as api from "./api.js";
import { showDetail } from "./detail.js";
import { $, counted, element, fileName, showStatus } from "./dom.js";
import * as state from "./state.js";

const PAGE = 48;
const GROUPS_AT_ONCE = 20;
let running = new AbortController();
let loadMore = null;

const sentinel = new IntersectionObserver(([entry]) => entry.isIntersecting && loadMore?.(), { rootMargin: "900px" });

function offerMore(next) {
  loadMore = next ? () => ((loadMore = null), next()) : null;
  sentinel.unobserve($("#more"));
  sentinel.observe($("#more")); // observing afresh reports it even if it never left the screen
}

function card(photo, facts, ...extras) {
  const name = fileName(photo.path);
  const image = element("img", { src: api.thumbnail(photo.id), alt: name, loading: "lazy" });
  image.addEventListener("error", () => (image.alt = `${name} is out of reach`));
  return element(
    "figure",
    { class: "card", "data-id": photo.id },
    element("button", { class: "open", onclick: () => showDetail(photo.id) }, image),
    element("figcaption", {}, element("span", { class: "name", title: photo.path }, name), facts),
    ...extras,
  );
}

function hitCard(hit, ranked) {
  const marked = state.marks().find((mark) => mark.id === hit.id)?.kind;
  const mark = (kind, symbol) =>
    element("button", { class: kind, title: kind, "aria-label": kind, "aria-pressed": marked === kind, onclick: () => state.toggleMark(hit.id, kind) }, symbol);
  const like = element("button", { class: "like", onclick: () => state.searchLike(hit.id) }, "More like this");
  const facts = ranked ? [hit.match, hit.score.toFixed(2)].filter(Boolean).join(" · ") : "";
  const node = card(hit, facts, element("div", { class: "actions" }, like, mark("good", "✓"), mark("bad", "✕")));
  if (marked) node.classList.add(marked);
  return node;
}

// Puts new content in place, keeping the keyboard on the same photo or the same position.
function replaceResults(content) {
  const focused = document.activeElement.closest("#results .card");
  const position = [...document.querySelectorAll("#results .card")].indexOf(focused);
  $("#results").replaceChildren(content);
  if (focused) (content.querySelector(`[data-id="${focused.dataset.id}"]`) ?? content.children[position])?.querySelector(".open")?.focus({ preventScroll: true });
}

async function showHits(signal, total, grid = element("div", { class: "grid" })) {
  const query = state.searchParameters();
  const ranked = Boolean(state.example()) || ["text", "like", "good", "bad"].some((name) => query.has(name));
  const filtered = state.filters().size > 0;
  query.set("limit", PAGE);
  query.set("offset", grid.children.length);
  const { hits, notes } = await (state.example() ? api.upload("search/upload", query, state.example(), signal) : api.get("search", query, signal));
  grid.append(...hits.map((hit) => hitCard(hit, ranked)));
  if (!grid.isConnected) replaceResults(grid);
  if (!total) showStatus("This index has no photos yet. Add some with: pixhound index FOLDER", "empty");
  else if (!grid.children.length) showStatus(["No photos match. Try fewer words or filters.", ...notes].join("\n"), "empty");
  else showStatus([ranked ? `Best matches among ${counted(total, "photo")}` : filtered ? "Photos that pass the filters" : counted(total, "photo"), ...notes].join("\n"));
  offerMore(hits.length === PAGE && (() => showHits(signal, total, grid).catch(showError)));
}

function groupSection(group) {
  const cards = group.map((copy) => {
    const kind = `${copy.relation} · ${copy.spare ? "spare" : "keep"}`;
    const size = `${copy.width} × ${copy.height}, ${Math.round(copy.size / 1000).toLocaleString("en")} kB`;
    return card(copy, kind, element("span", { class: "where" }, size, element("br"), copy.path));
  });
  return element("section", { class: "group" }, element("h2", {}, `${group.length} versions`), element("div", { class: "grid" }, ...cards));
}

async function showDuplicates(signal) {
  showStatus("Comparing photos…");
  const groups = await api.get("duplicates", state.filters(), signal);
  const summary = groups.length ? `${counted(groups.length, "group")} of copies, the original first. Nothing is deleted from here.` : groups.notes.length ? "No copies among the photos that could be compared." : "No copies found.";
  showStatus([summary, ...groups.notes].join("\n"), groups.length ? "" : "empty");
  const list = element("div");
  const append = () => {
    list.append(...groups.splice(0, GROUPS_AT_ONCE).map(groupSection));
    offerMore(groups.length > 0 && append);
  };
  append();
  replaceResults(list);
}

export function showError(error) {
  if (error.name === "AbortError") return;
  $("#results").replaceChildren();
  showStatus(error.message, "error");
}

export async function showResults(total) {
  running.abort();
  const { signal } = (running = new AbortController());
  offerMore(null);
  $("#results").setAttribute("aria-busy", true);
  if ($("#status").className || !$("#results").children.length) showStatus("Searching…");
  await (state.read("view") === "duplicates" ? showDuplicates(signal) : showHits(signal, total)).catch(showError);
  if (!signal.aborted) $("#results").setAttribute("aria-busy", false);
}
