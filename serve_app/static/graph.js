// The evidence in three columns: names in the question, the nodes that they match, and passages with their hops.

import { openDocument, openEntity } from "./browse.js";
import { guarded, html, nameOf, svg } from "./dom.js";

const COLUMNS = [0, 235, 470];
const [WIDTH, HEIGHT, ROW, TOP] = [195, 28, 38, 24];
const NODES_PER_NAME = 2;

const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const middle = (row) => TOP + row * ROW + HEIGHT / 2;

function onKey(event, press) {
  if (!["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  press();
}

function box(column, row, text, action) {
  const press = action && guarded(action);
  const attributes = press
    ? { role: "button", tabindex: 0, onclick: press, onkeydown: (event) => onKey(event, press) }
    : { class: "asked" };
  return svg("g", attributes,
    svg("title", {}, text),
    svg("rect", { x: COLUMNS[column] + 1, y: middle(row) - HEIGHT / 2, width: WIDTH, height: HEIGHT, rx: 6 }),
    svg("text", { x: COLUMNS[column] + 9, y: middle(row) }, shortened(text, 25)));
}

function edge(column, from, to) {
  const [left, right] = [COLUMNS[column] + WIDTH + 1, COLUMNS[column + 1] + 1];
  const half = (left + right) / 2;
  return svg("path", { d: `M${left} ${middle(from)}C${half} ${middle(from)} ${half} ${middle(to)} ${right} ${middle(to)}` });
}

function hop(from, to, via) {
  const x = COLUMNS[2] + WIDTH + 1;
  const out = x + 18 + 6 * Math.abs(to - from);
  return [
    svg("path", { class: "hop", d: `M${x} ${middle(from) + 5}C${out} ${middle(from)} ${out} ${middle(to)} ${x} ${middle(to) - 5}` }),
    svg("text", { class: "hop", x: x + 40, y: middle(to) }, `via ${shortened(via, 28)}`),
  ];
}

export function evidenceGraph({ matches, passages }) {
  const names = [...new Set(matches.map((each) => each.query))];
  const shown = names.flatMap((name) => matches.filter((each) => each.query === name).slice(0, NODES_PER_NAME));
  const nodes = [...new Set(shown.map((each) => each.node))];
  const rowOf = (step) => passages.findIndex((each) => each.chunk_id === step?.chunk_id);
  const mentions = passages.flatMap((passage, row) =>
    nodes.map((node, at) => passage.why.matches.some((each) => each.node === node) && edge(1, at, row)));
  const hops = passages.flatMap(({ why: { chain } }, row) =>
    chain.at(-1).via && rowOf(chain.at(-2)) >= 0 ? hop(rowOf(chain.at(-2)), row, chain.at(-1).via) : []);
  const captions = ["In the question", "Matched nodes", "Passages and hops"];
  const height = TOP + ROW * Math.max(names.length, nodes.length, passages.length);
  return html("div", { class: "card graph" },
    svg("svg", { viewBox: `0 0 900 ${height}`, role: "group", "aria-label": "Evidence graph" },
      captions.map((text, column) => svg("text", { class: "caption", x: COLUMNS[column] + 2, y: 8 }, text)),
      shown.map((each) => edge(0, names.indexOf(each.query), nodes.indexOf(each.node))),
      mentions,
      hops,
      names.map((name, row) => box(0, row, name)),
      nodes.map((node, row) => box(1, row, node, () => openEntity(node))),
      passages.map((each, row) => box(2, row, `${row + 1}. ${nameOf(each)}`, () => openDocument(each)))));
}
