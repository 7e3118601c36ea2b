// Elements are only ever built here, from text nodes, so a document's markup stays text.

export const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Shows a handler's failure on the page.
export const guarded = (handler) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  $("problem").hidden = true;
  try {
    await handler(event);
  } catch (error) {
    $("problem").textContent = error.message;
    $("problem").hidden = false;
  }
};

export const link = (text, action) => html("button", { class: "link", type: "button", onclick: guarded(action) }, text);

// A document's url comes from its metadata, so only a web address becomes a link.
export const original = ({ url }) =>
  /^https?:\/\//i.test(url ?? "") && html("a", { href: url, target: "_blank", rel: "noreferrer", class: "original" }, "original");

export const nameOf = (each) => each.title || each.doc_id.split("/").pop();
