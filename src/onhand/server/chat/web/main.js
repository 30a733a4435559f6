// Starts the page, moves between conversations, and handles the options of the open one.

import { api, takeToken } from "./api.js";
import { addToDraft, ask, showDraft } from "./composer.js";
import { draw, enter, follow, load, loadEarlier, open, usableTools } from "./conversation.js";
import { $, attempt, confirmed, make } from "./dom.js";
import { Draft, forgetDrafts } from "./drafts.js";
import { watchModel } from "./models.js";
import { loadSettings } from "./settings.js";
import { listConversations, showDrawer } from "./sidebar.js";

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
  if (!(await confirmed("Delete this conversation?", `“${open.title}” cannot be brought back.`, "Delete"))) return;
  const { id } = open;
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

const start = attempt(() => Promise.all([show(), loadSettings(), watchModel()]));
$("#examples").append(...examples.map((example) => example.button));
addEventListener("drawn", showExamples);
addEventListener("hashchange", start);
// Another tab may have changed these meanwhile. A failure will show when the user next does something.
addEventListener("focus", () => Promise.allSettled([loadSettings(), watchModel()]));
start();
