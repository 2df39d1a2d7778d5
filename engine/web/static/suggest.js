// Completes the word being typed from the keywords, colours and places.

import { $, element } from "./dom.js";

const input = $("#text");
const list = $("#suggestions");
let choices = [];
let selected = -1;

export function setChoices(newChoices) {
  choices = newChoices;
}

export function closeSuggestions() {
  show([]);
}

function show(items) {
  selected = -1;
  list.replaceChildren(...items);
  list.hidden = !items.length;
  input.setAttribute("aria-expanded", items.length > 0);
  input.removeAttribute("aria-activedescendant");
}

function accept(text, typed) {
  input.value = `${input.value.slice(0, input.value.length - typed.length)}${text} `;
  closeSuggestions();
}

input.addEventListener("input", () => {
  // The last few words may begin a keyword of several.
  const clause = input.value.split(",").at(-1);
  const endings = [...clause.matchAll(/(?<!\S)\S/g)].slice(-3).map(({ index }) => clause.slice(index));
  const found = endings.flatMap((typed) => choices.filter(({ name }) => name.startsWith(typed.toLowerCase())).map((choice) => ({ ...choice, typed })));
  show(
    found.slice(0, 8).map(({ name, text = name, kind, typed }, position) =>
      element(
        "li",
        { id: `suggestion-${position}`, role: "option", onmousedown: (event) => event.preventDefault(), onclick: () => accept(text, typed) },
        element("span", {}, name),
        element("small", {}, kind),
      ),
    ),
  );
});

input.addEventListener("keydown", (event) => {
  const items = [...list.children];
  if (!items.length) return;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    selected = event.key === "ArrowDown" ? (selected + 1) % items.length : (Math.max(selected, 0) + items.length - 1) % items.length;
    items.forEach((item, position) => item.setAttribute("aria-selected", position === selected));
    input.setAttribute("aria-activedescendant", items[selected].id);
    event.preventDefault();
  } else if (event.key === "Enter" && selected >= 0) {
    items[selected].click();
  } else if (event.key === "Escape") {
    closeSuggestions();
    event.preventDefault();
  }
});

input.addEventListener("blur", closeSuggestions);
