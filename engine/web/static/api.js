// Calls to the server. A failure becomes an Error with the server's own words.

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached. Is pixhound still running?");
  });
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(body.error);
  if (response.headers.has("Pixhound-Notes")) body.notes = JSON.parse(response.headers.get("Pixhound-Notes"));
  return body;
}

export const get = (path, parameters = "", signal) => call(`${path}?${parameters}`, { signal });
export const upload = (path, parameters, file, signal) => call(`${path}?${parameters}`, { method: "POST", body: file, signal });
export const post = (path, body) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
export const thumbnail = (id, size = 480) => `api/photos/${id}/thumbnail?size=${size}`;
