// The message box, and sending a message: a new one, an edited one, or the last one again.

import { api } from "./api.js";
import { uploadsOf } from "./attachments.js";
import { catchUp, draw, follow, load, open, scrollToEnd } from "./conversation.js";
import { $, attempt, confirmed } from "./dom.js";
import { Draft } from "./drafts.js";
import { acceptDestination, acceptedDestination, loadModel, showModel } from "./models.js";
import { listConversations } from "./sidebar.js";
import { tellOtherTabs } from "./tabs.js";

const STILL_ANSWERING = "Not sent yet: an answer is in progress. Wait for it to end, or stop it.";
const TYPING_PAUSE = 150; // milliseconds

const box = $("#message");
let typingTimer;
let toolsSaved = Promise.resolve();

export function showDraft() {
  box.value = new Draft(open.id).text;
  box.focus();
}

/** Adds text to the message box, after whatever is there. */
export function addToDraft(text) {
  box.value = [box.value, text].filter(Boolean).join("\n\n");
  new Draft(open.id).text = box.value;
}

/** Sends a message, and follows its answer. `replacing` is the id of a question to drop, with all that follows it. */
export async function ask(text, replacing = null) {
  const shown = open;
  if (shown.sending || !text.trim()) return;
  $("#hint").textContent = shown.running ? STILL_ANSWERING : "";
  if (shown.running) return;
  let accepted;
  try {
    accepted = await submit(shown, text, replacing);
  } catch (error) {
    if (error.code !== "outdated") throw error;
    await catchUp(shown);
    throw new Error(`${error.message} The page is now up to date.`);
  }
  if (!accepted) {
    if (shown.isBehind) await catchUp(shown);
    return;
  }

  // Only now that it is stored does the text leave its box.
  const draft = new Draft(shown.id, replacing);
  if (draft.text === text) draft.text = "";
  if (!replacing && shown.id === open.id && box.value === text) box.value = "";
  if (shown !== open) return listConversations();
  if (replacing) shown.thread.dropFrom(replacing);
  if (!shown.id) adoptNewChat(shown, accepted.conversation);
  shown.title = accepted.title;
  shown.files = accepted.files;
  shown.unsentFiles = shown.unsentFiles.filter((file) => !accepted.files.includes(file.name));
  shown.tools &&= accepted.tools;
  if (accepted.missed_messages) await load(shown);
  box.focus();
  scrollToEnd();
  await Promise.all([follow(shown), listConversations()]);
}

async function submit(shown, text, replacing) {
  shown.sending = true;
  try {
    await toolsSaved;
    const files = await uploadsOf(shown);
    return await deliver({ conversation: shown.id, text, files, replacing, tools: shown.tools, last_seen: shown.thread.lastId });
  } finally {
    shown.sending = false;
  }
}

/** Posts a question, asking first wherever the server wants the user's word. Gives null if the user declines. */
async function deliver(question) {
  let consent = "";
  while (true) {
    try {
      return await api("POST", "questions", { ...question, destination: acceptedDestination, consent });
    } catch (error) {
      if (error.code !== "other_destination" && error.code !== "consent_needed") throw error;
    }
    const { endpoint } = await loadModel();
    if (!(await agreesToSend(question, endpoint))) return null;
    acceptDestination(endpoint);
    consent = endpoint;
  }
}

function agreesToSend(question, endpoint) {
  const change = endpoint === acceptedDestination ? "" : "The model has been changed since this page was opened. ";
  if (!endpoint) return confirmed("Send this message to the model on this device?", change, "Send");
  if (question.files.length) {
    const consequence = `Text from the attached files would be sent to ${endpoint}, with the whole conversation.`;
    return confirmed("Send these files to a remote model?", change + consequence, "Send");
  }
  if (!question.conversation) {
    return confirmed("Send this message to a remote model?", `${change}It would be sent to ${endpoint}.`, "Send");
  }
  const consequence = `Everything in this conversation so far would be sent to ${endpoint}.`;
  return confirmed("Send this conversation to a remote model?", change + consequence, "Send");
}

function adoptNewChat(shown, id) {
  shown.id = id;
  history.pushState(null, "", `#${id}`);
  new Draft(null).text = "";
  new Draft(id).text = box.value;
}

/** Lets the model read the tools, the history and the finished words while the user types. */
function readAhead() {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(async () => {
    if (open.running || open.sending) return;
    const text = box.value.replace(/\s*\S*$/, "");
    try {
      showModel(await api("POST", "typing", { conversation: open.id, text, tools: open.tools }));
    } catch (error) {
      // The server reports some faults only once, such as a database that it had to replace.
      if ("code" in error) $("#problem").textContent = error.message;
    }
  }, TYPING_PAUSE);
}

async function toggleTools() {
  const shown = open;
  if (shown.sending) return;
  const tools = !shown.tools;
  shown.tools = tools;
  draw();
  if (!shown.id) return;
  const saving = toolsSaved.then(() => api("PATCH", `conversations/${shown.id}`, { tools }));
  toolsSaved = saving.catch(() => {});
  await saving;
  tellOtherTabs("tools", { id: shown.id, tools });
}

/** Escape stops an answer from anywhere, unless it has a nearer job: closing, leaving an edit, or clearing the search. */
function stopOnEscape(event) {
  if (event.key !== "Escape" || event.isComposing || event.repeat || !open.running) return;
  const clearsSearch = event.target === $("#search") && event.target.value;
  if (event.defaultPrevented || clearsSearch || $("dialog[open]")) return;
  $("#stop").click();
}

box.onfocus = readAhead;
box.oninput = () => {
  new Draft(open.id).text = box.value;
  readAhead();
};
box.onkeydown = (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    $("#composer").requestSubmit();
  }
};
addEventListener("keydown", stopOnEscape);
$("#composer").onsubmit = attempt(() => ask(box.value));
$("#tools").onclick = attempt(toggleTools);
$("#stop").onclick = attempt(() => {
  box.focus(); // the button is about to be hidden
  return api("POST", `conversations/${open.id}/stop`);
});
