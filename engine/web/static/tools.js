// The side panel: the canvas to paint, the example, and the filters.

import { thumbnail } from "./api.js";
import { $, element } from "./dom.js";
import * as state from "./state.js";

const SWATCHES = {
  black: "#15151a", grey: "#8a8d93", white: "#ffffff", red: "#dc2626", orange: "#f98a1c", brown: "#85552c", yellow: "#f7d921",
  green: "#3a9b3f", cyan: "#2cc9cf", blue: "#2f7de1", purple: "#8440bf", pink: "#f78fb8", magenta: "#e22bcb",
};
const paintOf = (colour) => SWATCHES[colour] ?? (/^#[0-9a-f]{6}$/i.test(colour) ? colour : "");
let brush = "blue";

export function setUpTools(info) {
  const choose = (colour, chosen) => {
    brush = colour;
    for (const node of $("#brushes").children) node.setAttribute("aria-pressed", node === chosen);
  };
  const brushes = info.colours.map((colour) => {
    const node = element("button", { title: colour, "aria-label": colour, "aria-pressed": colour === brush, onclick: () => choose(colour, node) });
    node.style.background = paintOf(colour);
    return node;
  });
  const any = element("input", { type: "color", title: "any colour", "aria-label": "any colour", oninput: () => choose(any.value, any) });
  $("#brushes").replaceChildren(...brushes, any);
  // Painting a region with its own colour wipes it.
  const paint = (region) => state.change({ [region]: state.read(region) === brush ? "" : brush });
  $("#canvas").replaceChildren(...state.REGIONS.map((region) => element("button", { "data-region": region, onclick: () => paint(region) })));
  const descriptors = ["scene", "colour", "texture", ...(info.neural ? ["neural"] : [])];
  $("#by").replaceChildren(element("option", { value: "" }, "compare as usual"), ...descriptors.map((by) => element("option", { value: by }, `by ${by}`)));
  $("#roots").replaceChildren(...Object.keys(info.roots).slice(0, 100).map((root) => element("option", { value: root })));
}

export function showTools() {
  for (const node of $("#canvas").children) {
    const colour = state.read(node.dataset.region);
    node.style.background = paintOf(colour);
    node.classList.toggle("painted", Boolean(colour));
    node.textContent = colour || node.dataset.region.replace("-", " ");
    node.setAttribute("aria-label", `${node.dataset.region}: ${colour || "not painted"}`);
  }
  const image = $("#example img");
  const source = state.example() ? URL.createObjectURL(state.example()) : state.read("like") && thumbnail(Number(state.read("like")));
  URL.revokeObjectURL(image.src);
  if (source) image.src = source;
  $("#example").hidden = !source;
  $("#pick").hidden = Boolean(source);
  $("#by").value = state.read("by");
  for (const name of state.FILTERS) $("#filters").elements[name].value = state.read(name);
}

function useExample(file) {
  if (file) state.change({ example: file, like: "", marks: [], view: "" });
}

$("#pick").addEventListener("click", () => $("#file").click());
$("#file").addEventListener("change", ({ target }) => (useExample(target.files[0]), (target.value = "")));
$("#by").addEventListener("change", ({ target }) => state.change({ by: target.value }));
$("#clear-example").addEventListener("click", () => state.change({ example: null, like: "", by: "" }));
$("#filters").addEventListener("change", ({ target }) => state.change({ [target.name]: target.value.trim() }));
addEventListener("paste", (event) => useExample(event.clipboardData.files[0]));
addEventListener("dragover", (event) => (event.preventDefault(), document.body.classList.add("dragging")));
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  useExample(event.dataTransfer.files[0]);
});

const narrow = matchMedia("(max-width: 760px)");
(narrow.onchange = () => ($("#tools").open = !narrow.matches))();
