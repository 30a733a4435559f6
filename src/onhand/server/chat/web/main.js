// The open conversation: sending, following an answer, and the controls around it.

import { api, frames, takeToken } from "./api.js";
import { $, attempt, confirmed, make } from "./dom.js";
import { watchModel } from "./models.js";
import { loadSettings } from "./settings.js";
import { listConversations, showDrawer } from "./sidebar.js";
import { Thread } from "./thread.js";

const EXAMPLES = [
  ["calculator", "What's 23% of 890?"],
  ["get_current_datetime", "What time is it in Tokyo?"],
  ["get_device_info", "How much RAM do I have?"],
  ["calculator", "What is 48213 divided by 17?"],
  ["get_current_datetime", "What time is it in London?"],
  [null, "What is the capital of Portugal?"],
  [null, "What is the opposite of tall?"],
];

let model = { name: "", endpoint: "", no_tools: "" };
let enabled = [];
let open; // the conversation on screen

function draw() {
  const usable = open.tools && !model.no_tools;
  const online = usable && enabled.some((tool) => tool.sends);
  $("#title").textContent = open.title;
  document.title = open.title ? `${open.title} · onhand` : "onhand";
  $("#open-options").hidden = !open.id;
  $("#welcome").hidden = Boolean(open.id);
  $("#send").hidden = open.running;
  $("#stop").hidden = !open.running;
  $("#tools").disabled = Boolean(model.no_tools);
  $("#tools").ariaPressed = usable;
  $("#tools-note").textContent = model.no_tools || (usable ? `${enabled.length} enabled${online ? ", some use the network" : ""}` : "Off");
  $("#open-models").textContent = model.endpoint ? `Remote · ${model.name}` : model.name;
  $("#open-models").classList.toggle("remote", Boolean(model.endpoint));
  $("#privacy").textContent = model.endpoint ? `Your messages are sent to ${model.endpoint}.` : "The model runs on this device.";
  const working = EXAMPLES.filter(([name]) => !name || (usable && enabled.some((tool) => tool.name === name)));
  const buttons = working.slice(0, 4).map(([, text]) => make("button", { className: "outlined", onclick: attempt(() => ask(text)) }, text));
  $("#examples").replaceChildren(...buttons);
}

function scrollingAlong(change, force = false) {
  const scroller = $("#scroller");
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  change();
  if (atEnd || force) scroller.scrollTop = scroller.scrollHeight;
}

async function show() {
  takeToken();
  open?.leaving.abort();
  const id = Number(location.hash.slice(1)) || null;
  const actions = {
    resend: (record, text) => ask(text, record.id),
    decide: (call_id, decision) => api("POST", `conversations/${open.id}/decision`, { call_id, decision }),
  };
  const shown = (open = { id, title: "", tools: true, running: false, thread: new Thread(actions), leaving: new AbortController() });
  $("#earlier").hidden = true;
  $("#activity").textContent = "";
  draw();
  $("#message").focus();
  const [stored] = await Promise.all([id && api("GET", `conversations/${id}`), listConversations()]);
  if (!stored || shown !== open) return;
  Object.assign(open, { title: stored.title, tools: stored.tools });
  $("#earlier").hidden = !stored.more;
  scrollingAlong(() => open.thread.update(stored.records, stored.running), true);
  draw();
  if (stored.running) await follow(open);
}

async function follow(shown) {
  shown.running = true;
  draw();
  let last = {};
  try {
    for await (last of frames(`conversations/${shown.id}/answer`, shown.leaving.signal)) {
      if (shown !== open) return;
      const waiting = last.asking ? "Waiting for your approval." : last.calling ? `Calling ${last.calling}…` : "Working…";
      scrollingAlong(() => {
        shown.thread.update(last.records, !last.ended, last.asking);
        $("#activity").textContent = last.ended ? "" : waiting;
      });
    }
  } catch {
    // Reported below, unless the user has only gone elsewhere.
  }
  if (shown !== open) return;
  shown.running = false;
  shown.thread.update([], false);
  $("#activity").textContent = "";
  draw();
  if (!last.ended) throw new Error("The connection to the server was lost. Reload the page to pick the answer up.");
  if (last.error && !last.records.at(-1)?.error) throw new Error(last.error);
}

async function ask(text, replacing = null, consent = "") {
  const shown = open;
  if (shown.running || shown.sending || !text.trim()) return;
  let accepted;
  try {
    shown.sending = true;
    const question = { conversation: shown.id, text, tools: shown.tools, replacing, consent };
    accepted = await api("POST", "questions", question).finally(() => (shown.sending = false));
  } catch (error) {
    if (error.code !== "consent_needed") throw error;
    const { endpoint } = await watchModel();
    if (!(await confirmed("Send this conversation to a remote model?", error.message, "Send"))) return;
    return ask(text, replacing, endpoint);
  }
  // Only now that it is stored does the text leave the box.
  if ($("#message").value === text) $("#message").value = "";
  if (shown !== open) return listConversations();
  if (replacing) shown.thread.dropFrom(replacing);
  if (!shown.id) {
    Object.assign(shown, { id: accepted.conversation, title: text.trim().slice(0, 80) });
    history.pushState(null, "", `#${shown.id}`);
  }
  scrollingAlong(() => $("#message").focus(), true);
  await Promise.all([follow(shown), listConversations()]);
}

$("#composer").onsubmit = attempt(() => ask($("#message").value));
// The model reads the tools, the history and the finished words while the user types.
let pause;
$("#message").oninput = $("#message").onfocus = () => {
  clearTimeout(pause);
  pause = setTimeout(() => {
    const text = $("#message").value.replace(/\s*\S*$/, "");
    if (!open.running && !open.sending) api("POST", "typing", { conversation: open.id, text, tools: open.tools }).catch(() => {});
  }, 150);
};
$("#message").onkeydown = (event) => {
  if (event.key === "Escape" && open.running) $("#stop").click();
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    $("#composer").requestSubmit();
  }
};
$("#stop").onclick = attempt(() => api("POST", `conversations/${open.id}/stop`));
$("#tools").onclick = attempt(async () => {
  open.tools = !open.tools;
  draw();
  if (open.id) await api("PATCH", `conversations/${open.id}`, { tools: open.tools });
});
$("#new").onclick = attempt(() => {
  history.pushState(null, "", "/");
  showDrawer(false);
  return show();
});
$("#earlier").onclick = attempt(async () => {
  const shown = open;
  const { records, more } = await api("GET", `conversations/${shown.id}?before=${shown.thread.firstId}`);
  if (shown !== open) return;
  const fromEnd = $("#scroller").scrollHeight - $("#scroller").scrollTop;
  shown.thread.update(records, shown.running);
  $("#earlier").hidden = !more;
  $("#scroller").scrollTop = $("#scroller").scrollHeight - fromEnd;
});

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
  await api("DELETE", `conversations/${open.id}`);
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
addEventListener("model", (event) => ((model = event.detail), draw()));
addEventListener("tools", (event) => ((enabled = event.detail), draw()));
addEventListener("hashchange", start);
start();
