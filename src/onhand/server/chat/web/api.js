// Requests to the server. The token is kept for this origin only: a cookie would go to every port of the host.

import { tellOtherTabs } from "./tabs.js";

const POSTS_THAT_CHANGE_NOTHING = ["typing", "servers/preview"];

export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", "/");
  }
}

async function request(method, path, body, signal) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/app/${path}`, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached. Is onhand serve still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: { message: `The server failed (${response.status}).` } }));
  throw Object.assign(new Error(error.message), { code: error.code });
}

export async function api(method, path, body) {
  const response = await request(method, path, body);
  if (method !== "GET" && !POSTS_THAT_CHANGE_NOTHING.includes(path)) tellOtherTabs("changed");
  return response.json();
}

export async function* frames(path, signal) {
  const reader = (await request("GET", path, undefined, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unread + part.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}
