// The conversation on screen: loading it, following its answer, and drawing what surrounds it.

import { api, frames } from "./api.js";
import { $ } from "./dom.js";
import { model } from "./models.js";
import { enabledTools } from "./settings.js";
import { Thread } from "./thread.js";

const NEAR_THE_END = 60; // pixels

/** The conversation on screen. After a wait, compare with it: the user may have gone to another. */
export let open;

/** Puts an empty conversation on screen. `id` is null for a new chat, and `actions` is as for `Thread`. */
export function enter(id, actions) {
  open?.leaving.abort();
  open = { id, title: "", tools: true, running: false, thread: new Thread(actions), leaving: new AbortController() };
  $("#earlier").hidden = true;
  $("#activity").textContent = "";
  draw();
  return open;
}

export function usableTools() {
  if (!open.tools || model.no_tools) return [];
  return enabledTools;
}

function toolsNote() {
  if (model.no_tools) return model.no_tools;
  if (!open.tools) return "Off";
  const count = `${enabledTools.length} enabled`;
  if (enabledTools.some((tool) => tool.sends)) return `${count}, some use the network`;
  return count;
}

export function draw() {
  $("#title").textContent = open.title;
  document.title = open.title ? `${open.title} · onhand` : "onhand";
  $("#open-options").hidden = !open.id;
  $("#welcome").hidden = Boolean(open.id);
  $("#send").hidden = open.running;
  $("#stop").hidden = !open.running;
  $("#tools").disabled = Boolean(model.no_tools);
  $("#tools").ariaPressed = open.tools && !model.no_tools;
  $("#tools-note").textContent = toolsNote();
  dispatchEvent(new Event("drawn"));
}

export function scrollToEnd() {
  $("#scroller").scrollTop = $("#scroller").scrollHeight;
}

/** Shows the latest messages as they are stored, and says whether an answer is being written. */
export async function load(shown) {
  const stored = await api("GET", `conversations/${shown.id}`);
  if (shown !== open) return false;
  shown.title = stored.title;
  shown.tools &&= stored.tools; // only the user of this page turns them on
  shown.thread.keepOnly(stored.records);
  shown.thread.update(stored.records, stored.running);
  $("#earlier").hidden = !stored.more;
  scrollToEnd();
  draw();
  return stored.running;
}

export async function loadEarlier() {
  const shown = open;
  const { records, more } = await api("GET", `conversations/${shown.id}?before=${shown.thread.firstId}`);
  if (shown !== open) return;
  const scroller = $("#scroller");
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  shown.thread.update(records, shown.running);
  $("#earlier").hidden = !more;
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

function activity(frame) {
  if (frame.ended) return "";
  if (frame.asking) return "Waiting for your approval.";
  if (frame.calling) return `Calling ${frame.calling}…`;
  return "Working…";
}

function showFrame(frame) {
  const scroller = $("#scroller");
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
  open.thread.update(frame.records, !frame.ended, frame.asking);
  $("#activity").textContent = activity(frame);
  if (wasAtEnd) scrollToEnd();
}

export async function follow(shown) {
  shown.running = true;
  draw();
  let last = {};
  try {
    for await (last of frames(`conversations/${shown.id}/answer`, shown.leaving.signal)) {
      if (shown !== open) return;
      showFrame(last);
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

addEventListener("model", draw);
addEventListener("tools", draw);
