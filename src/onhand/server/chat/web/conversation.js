// The conversation on screen: loading it, following its answer, and drawing what surrounds it.

import { api, frames } from "./api.js";
import { $, report } from "./dom.js";
import { model } from "./models.js";
import { enabledTools } from "./settings.js";
import { Thread } from "./thread.js";

const NEAR_THE_END = 60; // pixels

/** The conversation on screen. After a wait, compare with it: the user may have gone to another. */
export let open;

/** Puts an empty conversation on screen. `id` is null for a new chat, and `actions` is as for `Thread`. */
export function enter(id, actions) {
  open?.leaving.abort();
  open = {
    id,
    title: "",
    tools: true,
    files: [], // the names of those that are attached
    unsentFiles: [],
    running: false,
    sending: false,
    loads: 0, // how many have been begun, so that only the latest is shown
    isBehind: false, // whether a load has been begun and not shown
    thread: new Thread(actions),
    leaving: new AbortController(),
  };
  $("#hint").textContent = "";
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

function isAtEnd() {
  const scroller = $("#scroller");
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
}

/**
 * Shows the latest messages as they are stored, and says whether an answer is being written. While this page sends a
 * message or follows an answer, what is stored is older than what is on screen, so the messages are left for later.
 */
export async function load(shown) {
  const number = ++shown.loads;
  shown.isBehind = true;
  const stored = await api("GET", `conversations/${shown.id}`);
  if (shown !== open || number !== shown.loads) return false;
  shown.title = stored.title;
  shown.files = stored.files;
  shown.tools &&= stored.tools; // only a press of the button turns them on
  draw();
  if (shown.running || shown.sending) return false;
  shown.isBehind = false;
  const wasAtEnd = isAtEnd();
  const hasEarlierPages = shown.thread.keepOnly(stored.records);
  shown.thread.update(stored.records, stored.progress);
  if (!hasEarlierPages) $("#earlier").hidden = !stored.more;
  if (wasAtEnd) scrollToEnd();
  return Boolean(stored.progress);
}

/** Shows what has happened in another tab or the terminal, without waiting for an answer there to end. */
export async function catchUp(shown) {
  if (shown !== open || !shown.id) return;
  if (await load(shown)) follow(shown).catch(report);
}

export async function loadEarlier() {
  const shown = open;
  const { records, more } = await api("GET", `conversations/${shown.id}?before=${shown.thread.firstId}`);
  if (shown !== open) return;
  const scroller = $("#scroller");
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  shown.thread.update(records);
  $("#earlier").hidden = !more;
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

function activity(progress) {
  if (!progress) return "";
  if (progress.asking) return "Waiting for your approval.";
  if (progress.calling) return `Calling ${progress.calling}…`;
  return "Working…";
}

function showFrame(frame) {
  const wasAtEnd = isAtEnd();
  open.thread.update(frame.records, frame.progress);
  $("#activity").textContent = activity(frame.progress);
  if (wasAtEnd) scrollToEnd();
}

export async function follow(shown) {
  if (shown !== open || shown.running) return;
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
  shown.thread.update([], null);
  $("#hint").textContent = "";
  $("#activity").textContent = "";
  draw();
  if (!last.ended) throw new Error("The connection to the server was lost. Reload the page to pick the answer up.");
  if (last.error && !last.records.at(-1)?.error) throw new Error(last.error);
  if (shown.isBehind) await catchUp(shown);
}

addEventListener("model", draw);
addEventListener("tools", draw);
