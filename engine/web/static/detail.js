// One photo: its regions and their colours, its keywords and its path.

import * as api from "./api.js";
import { $, element, fileName, toast } from "./dom.js";
import { REGIONS, searchLike } from "./state.js";

function region(name, photo) {
  const colour = photo.dominant[name];
  const percent = (share) => `${Math.round(share * 100)}%`;
  const title = Object.entries(photo.shares[name]).filter(([, share]) => share >= 0.05).map(([other, share]) => `${other} ${percent(share)}`);
  const node = element("div", { class: "painted", "data-region": name, title: title.join(", ") }, `${colour} ${percent(photo.shares[name][colour])}`);
  let end = 0;
  const stops = Object.entries(photo.swatches[name]).map(([code, share]) => `${code} ${end * 100}% ${(end += share) * 100}%`);
  node.style.background = `linear-gradient(90deg, ${stops})`;
  return node;
}

function keywords(photo) {
  const problem = element("p", { role: "alert" });
  const edit = (action, keyword) =>
    api.post(action, { keyword, images: [photo.id] }).then(
      async () => {
        dispatchEvent(new Event("keywordschange"));
        await showDetail(photo.id);
        $("#detail input").focus();
      },
      (error) => (problem.textContent = error.message),
    );
  const chips = photo.keywords.map(({ keyword, weight, source }) =>
    element(
      "li",
      { class: source },
      element("span", {}, keyword),
      element("small", {}, source === "guess" ? `guess ${Math.round(weight * 100)}%` : `${source} ${weight}`),
      element("button", { class: "writes", "aria-label": `Remove ${keyword}`, onclick: () => edit("untag", keyword) }, "×"),
    ),
  );
  const input = element("input", { "aria-label": "New tag", placeholder: "Add a tag", list: "tags", required: "" });
  const add = (event) => (event.preventDefault(), edit("tag", input.value));
  return element(
    "section",
    {},
    element("h2", {}, "Keywords"),
    element("ul", { class: "chips" }, ...chips),
    element("form", { class: "row writes", onsubmit: add }, input, element("button", {}, "Add")),
    problem,
  );
}

export async function showDetail(id) {
  const photo = await api.get(`photos/${id}`).catch((error) => toast(error.message));
  if (!photo) return;
  const dialog = $("#detail");
  const facts = [`${photo.width} × ${photo.height}`, photo.taken && `taken ${photo.taken.replace("T", " ")}`].filter(Boolean);
  dialog.replaceChildren(
    element("img", { src: api.thumbnail(id, 1600), alt: fileName(photo.path) }),
    element(
      "aside",
      {},
      element("div", { class: "row" }, element("h1", { id: "detail-name" }, fileName(photo.path)), element("button", { onclick: () => dialog.close() }, "Close")),
      element("p", {}, photo.path, element("br"), facts.join(" · ")),
      element("section", {}, element("h2", {}, "Colours by region"), element("div", { class: "regions" }, ...REGIONS.map((name) => region(name, photo)))),
      keywords(photo),
      element("button", { class: "primary", onclick: () => (dialog.close(), searchLike(id)) }, "More like this"),
    ),
  );
  if (!dialog.open) dialog.showModal();
}

$("#detail").addEventListener("click", ({ target }) => target === $("#detail") && target.close());
