// The document reader, the entity view and the list of documents.

import { call, get } from "./api.js";
import { $, guarded, html, link, nameOf } from "./dom.js";

const PAGE = 100;

// `span` is a passage or a citation. Its offsets count code points, and JavaScript's count UTF-16 units.
export async function openDocument({ doc_id, start = 0, end = 0 }) {
  const stored = await get("document", { id: doc_id });
  const characters = Array.from(stored.text);
  const part = (from, to) => characters.slice(from, to).join("");
  const mark = end > start && html("mark", {}, part(start, end));
  $("reader-title").textContent = nameOf(stored);
  $("reader-text").replaceChildren(part(0, start), mark || "", part(end));
  $("reader").showModal();
  $("reader-text").scrollTop = 0;
  if (mark) mark.scrollIntoView({ block: "center" });
}

export async function openEntity(name) {
  const entity = await get("entity", { name });
  const neighbour = (each) =>
    html("li", {}, link(each.name, () => openEntity(each.name)), " ", html("span", { class: "quiet" }, each.relation));
  const source = (each) => html("li", {}, link(nameOf(each), () => openDocument(each)));
  const heading = html("h2", { tabindex: -1 }, `Neighbours of ${entity.name}`);
  $("entity-name").value = entity.name;
  $("entity").replaceChildren(
    heading,
    html("ul", { class: "list" }, entity.neighbours.map(neighbour)),
    html("h2", {}, "Mentioned in"),
    html("ul", { class: "list" }, entity.documents.map(source)),
  );
  location.hash = "entities";
  showView();
  heading.focus();
}

export function showView() {
  const views = ["ask", "entities", "documents"];
  const shown = views.find((name) => `#${name}` === location.hash) ?? "ask";
  for (const name of views) {
    const tab = document.querySelector(`nav a[href="#${name}"]`);
    $(`${name}-view`).hidden = name !== shown;
    tab.ariaCurrent = name === shown ? "page" : null;
  }
}

export async function listDocuments(offset = 0) {
  const [status, { documents }] = await Promise.all([get("status"), get("documents", { offset, limit: PAGE })]);
  const remove = (each) => async () => {
    if (!confirm(`Delete ${nameOf(each)}?`)) return;
    await call("documents", { method: "DELETE", query: { id: each.doc_id } });
    $("upload-status").textContent = `Deleted ${nameOf(each)}.`;
    await listDocuments();
    $("files").focus();
  };
  const row = (each) =>
    html("li", { class: "row" },
      html("div", {}, link(nameOf(each), () => openDocument(each)), html("div", { class: "quiet" }, each.doc_id)),
      !$("upload-form").hidden &&
        html("button", { "aria-label": `Delete ${nameOf(each)}`, onclick: guarded(remove(each)) }, "Delete"));
  $("documents")[offset ? "append" : "replaceChildren"](...documents.map(row));
  $("counts").textContent = `${status.documents.toLocaleString()} documents, ${status.chunks.toLocaleString()} passages`;
  $("more").hidden = $("documents").children.length >= status.documents;
}

// The outcome of each file. A 409, where none went in, has them too.
async function send(files, replace) {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  try {
    return (await (await call("files", { method: "POST", query: { replace }, body })).json()).files;
  } catch (error) {
    if (!error.files) throw error;
    return error.files;
  }
}

export async function upload() {
  const files = Array.from($("files").files);
  let outcomes = [];
  $("upload-status").textContent = "Indexing…";
  try {
    outcomes = await send(files, false);
    const taken = outcomes.filter((each) => each.outcome === "conflict");
    if (taken.length && confirm(`${taken.map((each) => each.detail).join("\n")}\n\nReplace?`)) {
      const again = files.filter((file) => taken.some((each) => each.detail.startsWith(`${file.name}: `)));
      outcomes = [...outcomes.filter((each) => !taken.includes(each)), ...(await send(again, true))];
    }
    $("upload-form").reset();
    await listDocuments();
    const refused = outcomes.filter((each) => ["conflict", "failed"].includes(each.outcome));
    if (refused.length) throw new Error(refused.map((each) => each.detail).join("\n"));
  } finally {
    const count = (outcome) => outcomes.filter((each) => each.outcome === outcome).length;
    const summary = ["added", "replaced", "unchanged"].map((outcome) => `${count(outcome)} ${outcome}`).join(", ");
    const lines = outcomes.map((each) => html("div", { class: "quiet" }, `${each.source}: ${each.outcome}`));
    $("upload-status").replaceChildren(...(outcomes.length ? [`Files: ${summary}.`, ...lines] : []));
  }
}
