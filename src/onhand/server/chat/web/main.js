// Starts the page, moves between conversations, handles the options of the open one, and keeps up with other tabs.

import { api, takeToken } from "./api.js";
import { addToDraft, ask, showDraft } from "./composer.js";
import { catchUp, draw, enter, follow, load, loadEarlier, open, usableTools } from "./conversation.js";
import "./documents.js";
import { $, attempt, confirmed, make } from "./dom.js";
import { Draft, forgetDrafts } from "./drafts.js";
import { loadModel } from "./models.js";
import "./servers.js";
import { loadSettings } from "./settings.js";
import { listConversations, refreshConversations, showDrawer } from "./sidebar.js";
import { whenTold } from "./tabs.js";

const EXAMPLES_SHOWN = 4;
const EXAMPLES = [
  ["calculator", "What's 23% of 890?"],
  ["get_current_datetime", "What time is it in Tokyo?"],
  ["get_device_info", "How much RAM do I have?"],
  ["calculator", "What is 48213 divided by 17?"],
  ["get_current_datetime", "What time is it in London?"],
  [null, "What is the capital of Portugal?"],
  [null, "What is the opposite of tall?"],
];

const examples = EXAMPLES.map(([tool, text]) => {
  const button = make("button", { className: "outlined", onclick: attempt(() => ask(text)) }, text);
  return { tool, button };
});

/** Offers the examples whose tool is on. The buttons stay in place, or one would lose the focus or a click. */
function showExamples() {
  const usable = usableTools().map((tool) => tool.name);
  const working = examples.filter(({ tool }) => !tool || usable.includes(tool));
  const offered = working.slice(0, EXAMPLES_SHOWN);
  for (const example of examples) example.button.hidden = !offered.includes(example);
}

const threadActions = {
  resend: (record, text) => ask(text, record.id),
  draftOf: (record) => new Draft(open.id, record.id),
  rescue: addToDraft,
  decide: (call_id, decision) => {
    $("#message").focus(); // the button is about to be removed
    return api("POST", `conversations/${open.id}/decision`, { call_id, decision });
  },
};

async function showStored(shown) {
  if (!shown.id) return;
  try {
    if (await load(shown)) await follow(shown);
  } catch (error) {
    if (error.code === "not_found") forgetDrafts(shown.id);
    throw error;
  }
}

/** Shows the conversation that the address names. */
async function show() {
  takeToken();
  const id = Number(location.hash.slice(1)) || null;
  const shown = enter(id, threadActions);
  showDraft();
  await Promise.all([showStored(shown), listConversations()]);
}

async function keepConversationUp() {
  const shown = open;
  try {
    await catchUp(shown);
  } catch (error) {
    if (error.code !== "not_found" || shown !== open) throw error;
    forgetDrafts(shown.id);
    $("#options").close();
    history.replaceState(null, "", "/");
    await show();
    $("#hint").textContent = "That conversation was deleted elsewhere.";
  }
}

/**
 * Shows what was changed elsewhere. A failure will show when the user next does something.
 * A hidden tab waits until it is seen: following an answer takes one of the few connections that a browser allows.
 */
function keepUp() {
  if (document.hidden) return;
  Promise.allSettled([keepConversationUp(), refreshConversations(), loadSettings(), loadModel()]);
}

function followToolsButton({ id, tools }) {
  if (id !== open.id) return;
  open.tools = tools;
  draw();
}

$("#new").onclick = attempt(() => {
  history.pushState(null, "", "/");
  showDrawer(false);
  return show();
});
$("#earlier").onclick = attempt(loadEarlier);

$("#open-options").onclick = () => {
  $("#rename input").value = open.title;
  $("#options").showModal();
};
$("#rename").onsubmit = attempt(async () => {
  open.title = (await api("PATCH", `conversations/${open.id}`, { title: $("#rename input").value })).title;
  $("#options").close();
  draw();
  await listConversations();
});
$("#delete").onclick = attempt(async () => {
  $("#options").close();
  const { id, title } = open;
  if (!(await confirmed("Delete this conversation?", `“${title}” cannot be brought back.`, "Delete"))) return;
  await api("DELETE", `conversations/${id}`);
  forgetDrafts(id);
  $("#new").click();
});
for (const button of document.querySelectorAll("[data-export]")) {
  button.onclick = attempt(async () => {
    const { text } = await api("GET", `conversations/${open.id}/export?format=${button.dataset.export}`);
    const href = URL.createObjectURL(new Blob([text]));
    make("a", { href, download: `${open.title}.${button.dataset.export}` }).click();
    URL.revokeObjectURL(href);
  });
}

const start = attempt(() => Promise.all([show(), loadSettings(), loadModel()]));
$("#examples").append(...examples.map((example) => example.button));
addEventListener("drawn", showExamples);
addEventListener("hashchange", start);
whenTold("changed", keepUp);
whenTold("tools", followToolsButton);
// Another browser and the terminal tell this page nothing, so it also looks whenever the user comes back to it.
addEventListener("focus", keepUp);
document.addEventListener("visibilitychange", keepUp);
start();
