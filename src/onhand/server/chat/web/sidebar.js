// The list of conversations.

import { api } from "./api.js";
import { $, attempt, make } from "./dom.js";

let latest = 0;

export function showDrawer(open) {
  document.body.classList.toggle("drawer", open);
  $("#menu").ariaExpanded = open;
  $("main").inert = open;
  if (open) $("#new").focus();
}

export async function listConversations(offset = 0) {
  const number = ++latest;
  const query = $("#search").value;
  const { conversations, more } = await api("GET", `conversations?${new URLSearchParams({ q: query, offset })}`);
  if (number !== latest) return;
  const items = conversations.map(({ id, title }) => {
    const ariaCurrent = location.hash === `#${id}` ? "page" : null;
    return make("li", {}, make("a", { href: `#${id}`, title, ariaCurrent, onclick: () => showDrawer(false) }, title));
  });
  const next = attempt(() => listConversations(offset + conversations.length));
  if (more) items.push(make("li", {}, make("button", { className: "wide", onclick: next }, "Show more")));
  if (!items.length) items.push(make("li", { className: "muted" }, query ? "Nothing matches." : "No conversations yet."));
  if (offset) $("#conversations").lastChild.replaceWith(...items);
  else $("#conversations").replaceChildren(...items);
}

let typing;
$("#search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(attempt(() => listConversations()), 60);
};
$("#menu").onclick = () => showDrawer(true);
$("#scrim").onclick = () => showDrawer(false);
$("#sidebar").onkeydown = (event) => event.key === "Escape" && (showDrawer(false), $("#menu").focus());
addEventListener("resize", () => $("#menu").offsetParent || showDrawer(false));
