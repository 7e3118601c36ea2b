// Asking, and the page's wiring.

import { call, events, get } from "./api.js";
import { listDocuments, openDocument, openEntity, showView, upload } from "./browse.js";
import { $, guarded, html, link, nameOf, original } from "./dom.js";
import { evidenceGraph } from "./graph.js";

let running = new AbortController();
let lastTurns = [];

function passageCard(passage, at) {
  const place = [passage.heading, passage.page && `page ${passage.page}`, `score ${passage.score.toFixed(2)}`];
  return html("li", { class: "card" },
    link(`${at + 1}. ${nameOf(passage)}`, () => openDocument(passage)),
    html("span", { class: "quiet" }, ` ${place.filter(Boolean).join(" · ")} `),
    original(passage),
    html("p", { dir: "auto" }, passage.text),
    passage.why.covers.map((part) => html("span", { class: "tag" }, `covers: ${part}`)));
}

async function answerWith(preset, query, history, signal) {
  const text = html("p", { class: "answer", dir: "auto", "aria-live": "polite", "aria-busy": "true" });
  const card = html("div", { class: "card" }, text);
  const column = html("article", { class: "result" }, html("h2", {}, `Answer · ${preset}`), card);
  const citation = (each) => html("li", {}, link(`[${each.passage}] ${nameOf(each)}`, () => openDocument(each)), ` ${each.text} `, original(each));
  $("results").append(column);
  try {
    const json = { query, history, preset, k: Number($("k").value), stream: true };
    for await (const [name, value] of events(await call("ask", { method: "POST", json, signal }))) {
      if (name === "error") throw new Error(value.detail);
      if (name === "text") text.append(value);
      if (name === "passages") {
        const notes = [value.query !== query && `Searched for: ${value.query}`, ...value.notes].filter(Boolean);
        card.append(...notes.map((note) => html("p", { class: "quiet" }, note)));
        if (!value.passages.length) continue;
        if (value.matches.length) column.append(html("h3", {}, "Evidence"), evidenceGraph(value));
        column.append(html("h3", {}, "Passages"), html("ol", { class: "list passages" }, value.passages.map(passageCard)));
      }
      if (name === "answer") {
        text.textContent = value.text;
        text.after(html("ul", { class: "list citations" }, value.citations.map(citation)));
        return value;
      }
    }
    throw new Error("The connection ended before the answer did.");
  } catch (error) {
    card.append(html("p", { class: "problem", role: "alert" }, error.message));
  } finally {
    text.ariaBusy = "false";
  }
}

async function ask() {
  running.abort();
  running = new AbortController();
  $("results").replaceChildren();
  const presets = [$("preset").value, $("rival").value].filter(Boolean);
  const history = $("follow-up").checked ? lastTurns : [];
  const [answer] = await Promise.all(presets.map((each) => answerWith(each, $("question").value, history, running.signal)));
  if (answer) lastTurns = [{ role: "user", content: answer.query }, { role: "assistant", content: answer.text }];
}

async function start() {
  const { collections, presets, read_only } = await get("collections");
  const options = (names) => names.map((name) => new Option(name, name));
  $("collection").replaceChildren(...options(collections));
  $("preset").replaceChildren(...options(presets));
  $("rival").replaceChildren(new Option("nothing", ""), ...options(presets));
  $("upload-form").hidden = read_only;
  await changeCollection();
}

async function changeCollection() {
  running.abort();
  lastTurns = [];
  for (const id of ["results", "entity", "upload-status"]) $(id).replaceChildren();
  await listDocuments();
}

async function signIn() {
  sessionStorage.apiKey = $("key").value.trim();
  await start();
  $("question").focus();
}

$("ask-form").onsubmit = guarded(ask);
$("key-form").onsubmit = guarded(signIn);
$("entity-form").onsubmit = guarded(() => openEntity($("entity-name").value));
$("upload-form").onsubmit = guarded(upload);
$("collection").onchange = guarded(changeCollection);
$("more").onclick = guarded(() => listDocuments($("documents").children.length));
window.onhashchange = showView;
showView();
guarded(start)();
