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

export async function upload() {
  const body = new FormData();
  for (const file of $("files").files) body.append("files", file);
  $("upload-status").textContent = "Indexing…";
  let summary = "";
  try {
    const report = await (await call("files", { method: "POST", body })).json();
    summary = `${report.added} added, ${report.replaced} replaced, ${report.unchanged} unchanged.`;
    $("upload-form").reset();
    await listDocuments();
    if (Object.keys(report.failed).length) throw new Error(Object.values(report.failed).join("\n"));
  } finally {
    $("upload-status").textContent = summary;
  }
}
