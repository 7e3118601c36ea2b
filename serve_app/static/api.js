// Calls to the server, for the chosen collection.

import { $ } from "./dom.js";

export async function call(path, { method = "GET", query = {}, json, body, signal } = {}) {
  const headers = {};
  const chosen = $("collection").value ? { collection: $("collection").value } : {};
  if (sessionStorage.apiKey) headers.Authorization = `Bearer ${sessionStorage.apiKey}`;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify({ ...chosen, ...json });
  }
  const address = `v1/${path}?${new URLSearchParams(json ? {} : { ...chosen, ...query })}`;
  const reply = await fetch(address, { method, headers, body, signal });
  $("key-form").hidden = reply.status !== 401;
  if (reply.ok) return reply;
  if (reply.status === 401) $("key").focus();
  const { detail, files } = await reply.json().catch(() => ({ detail: `The server answered ${reply.status}.` }));
  throw Object.assign(new Error(reply.status === 401 ? "Enter a key for this server." : detail), { files });
}

export const get = async (path, query) => (await call(path, { query })).json();

export async function* events(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [name, data] = block.split("\n");
      yield [name.slice("event: ".length), JSON.parse(data.slice("data: ".length))];
    }
  }
}
