// The query lives in the URL, so Back and bookmarks work. An uploaded example rides in the history entry.

export const REGIONS = ["top-left", "top-right", "bottom-left", "bottom-right", "centre"];
export const FILTERS = ["date", "under", "glob", "tag", "min_size", "orientation"];

const parameters = () => new URLSearchParams(location.search);
export const read = (name) => parameters().get(name) ?? "";
export const example = () => history.state?.example;

// Marks in the order in which they were made, as {id, kind}.
export const marks = () =>
  [...parameters()].filter(([kind]) => kind === "good" || kind === "bad").map(([kind, id]) => ({ kind, id: Number(id) }));

export function change({ marks: newMarks = marks(), example: newExample = example(), ...values }) {
  const next = parameters();
  for (const [name, value] of Object.entries({ ...values, good: "", bad: "" })) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  for (const { kind, id } of newMarks) next.append(kind, id);
  history.pushState({ example: newExample }, "", next.size ? `?${next}` : location.pathname);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function toggleMark(id, kind) {
  const others = marks().filter((mark) => mark.id !== id);
  const already = marks().some((mark) => mark.id === id && mark.kind === kind);
  change({ marks: already ? others : [...others, { kind, id }] });
}

export function searchLike(id) {
  change({ like: id, example: null, marks: [], text: "", view: "", ...Object.fromEntries(REGIONS.map((region) => [region, ""])) });
  scrollTo(0, 0);
}

export const filters = () => new URLSearchParams(FILTERS.filter(read).map((name) => [name, read(name)]));

// The parameters of /api/search. Painted regions become colour terms.
export function searchParameters() {
  const query = filters();
  const terms = [read("text"), ...REGIONS.filter(read).map((region) => `${read(region)} ${region}`)].filter(Boolean);
  if (terms.length) query.set("text", terms.join(", "));
  for (const name of ["like", "by"].filter(read)) query.set(name, read(name));
  for (const { kind, id } of marks()) query.append(kind, id);
  return query;
}
