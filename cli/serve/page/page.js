// Sends the form to /v1/extract, and shows the review page that comes back.
"use strict";

const element = (id) => document.getElementById(id);
let running = null; // the AbortController of the request under way
let file = null; // the File that is sent in place of the text

function say(text, isError = false) {
  element("status").textContent = text;
  element("status").className = isError ? "bad" : "dim";
}

async function request(path, options = {}) {
  const key = element("key").value.trim();
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers });
  if (response.status === 401) element("key-label").hidden = false;
  return response;
}

async function showModel() {
  const response = await request("v1/models");
  if (!response.ok) return;
  const [model] = (await response.json()).data;
  element("model").textContent = `The model is ${model.id}, on ${model.device}.`;
}

function setFile(chosen) {
  file = chosen;
  element("file-name").textContent = file?.name ?? "";
  element("chosen").hidden = !file;
  element("text").hidden = element("text").disabled = Boolean(file);
  element("file").value = "";
}

function makeBody() {
  const body = new FormData();
  const schema = element("schema").value.trim();
  body.set(schema.startsWith("{") ? "schema" : "fields", schema);
  body.set("format", "html");
  for (const name of ["instructions", "locale"])
    if (element(name).value.trim()) body.set(name, element(name).value.trim());
  // As a string, the text would get CRLF line ends.
  if (file) body.set("file", file);
  else body.set("text", new Blob([element("text").value]));
  return body;
}

async function extract(signal) {
  const body = makeBody();
  const response = await request("v1/extract", { method: "POST", body, signal });
  if (response.status === 401) throw new Error("Enter this server's API key.");
  if (!response.headers.get("Content-Type")?.startsWith("text/html"))
    throw new Error((await response.json()).error.message);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const parts = page.querySelectorAll("#timings, header details, main > *");
  element("result").className = body.has("file") ? "" : "text";
  element("result").replaceChildren(...parts);
}

element("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (running) return running.abort();
  running = new AbortController();
  element("run").textContent = "Stop";
  element("result").replaceChildren();
  say("Extracting…");
  try {
    await extract(running.signal);
    say("");
    await showModel();
  } catch (error) {
    if (error.name === "AbortError") say("Stopped.");
    else say(error instanceof TypeError ? "The server cannot be reached." : error.message, true);
  }
  running = null;
  element("run").textContent = "Extract";
});

element("form").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  element("form").requestSubmit();
});

element("choose").addEventListener("click", () => element("file").click());
element("forget").addEventListener("click", () => setFile(null));
element("file").addEventListener("change", () => setFile(element("file").files[0] ?? file));

for (const name of ["dragover", "dragleave", "drop"])
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name !== "drop") return;
    const { files } = event.dataTransfer;
    if (files.length === 1) setFile(files[0]);
    say(files.length === 1 ? "" : "Drop one file, or a zip of several.", files.length !== 1);
  });

showModel();
