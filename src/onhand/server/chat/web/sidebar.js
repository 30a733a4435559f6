// The list of conversations.

import { api } from "./api.js";
import { $, attempt, make } from "./dom.js";

let latest = 0;
let firstPageDrawn = "";

export function showDrawer(open) {
  document.body.classList.toggle("drawer", open);
  $("#menu").ariaExpanded = open;
  $("main").inert = open;
  if (open) $("#new").focus();
}

export async function listConversations(offset = 0) {
  const page = await fetchPage(offset);
  if (page) showPage(page);
}

/** Leaves the list alone unless it has changed, since drawing it would lose a click and the pages that were added. */
export async function refreshConversations() {
  const page = await fetchPage(0);
  if (page && JSON.stringify(page) !== firstPageDrawn) showPage(page);
}

/** Gives null if a later request has been made meanwhile. */
async function fetchPage(offset) {
  const number = ++latest;
  const query = $("#search").value;
  const found = await api("GET", `conversations?${new URLSearchParams({ q: query, offset })}`);
  return number === latest ? { ...found, query, offset, current: location.hash } : null;
}

function showPage(page) {
  const { conversations, more, query, offset, current } = page;
  if (!offset) firstPageDrawn = JSON.stringify(page);
  const items = conversations.map(({ id, title }) => {
    const ariaCurrent = current === `#${id}` ? "page" : null;
    return make("li", {}, make("a", { href: `#${id}`, title, ariaCurrent, onclick: () => showDrawer(false) }, title));
  });
  const next = attempt(() => listConversations(offset + conversations.length));
  if (more) items.push(make("li", {}, make("button", { className: "wide", onclick: next }, "Show more")));
  if (!items.length) items.push(make("li", { className: "muted" }, query ? "Nothing matches." : "No conversations yet."));
  const list = $("#conversations");
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  if (offset) list.lastChild.replaceWith(...items);
  else list.replaceChildren(...items);
  if (focused && !focused.isConnected) refocus(focused, items);
}

/** Gives the focus of a link or button that was replaced to the same link among `items`, or else to their first. */
function refocus(replaced, items) {
  const links = items.flatMap((item) => [...item.querySelectorAll("a")]);
  const same = links.find((link) => link.href === replaced.href);
  (same ?? links[0] ?? $("#search")).focus();
}

let typing;
$("#search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(attempt(() => listConversations()), 60);
};
$("#menu").onclick = () => showDrawer(true);
$("#scrim").onclick = () => showDrawer(false);
// A handler that is assigned to `onkeydown` cancels the key if it returns false, so it must return nothing.
$("#sidebar").onkeydown = (event) => {
  if (event.key !== "Escape" || event.isComposing || !document.body.classList.contains("drawer")) return;
  event.preventDefault(); // or it would also stop an answer
  showDrawer(false);
  $("#menu").focus();
};
addEventListener("resize", () => {
  const isNarrow = Boolean($("#menu").offsetParent);
  if (!isNarrow) showDrawer(false);
});
