// The model in use, and the picker. It announces a change with a "model" event.

import { api } from "./api.js";
import { $, attempt, make, report, tag } from "./dom.js";

const SUPPORT = { native: "Native tools", prompted: "Prompted tools", none: "No tools", unreadable: "Cannot be read" };
const POLL_PAUSE = 300; // milliseconds
const size = (bytes) => (bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

const remoteForm = $("#remote-form");
let pollTimer;

export let model = { name: "", endpoint: "", no_tools: "" };

/**
 * Where the user means messages to go: a remote endpoint, or "" for this device. It is the one that the page opened
 * with, until the user picks or agrees to another. The server refuses a message that was meant for somewhere else.
 */
export let acceptedDestination = "";
let isModelKnown = false;

export function acceptDestination(endpoint) {
  acceptedDestination = endpoint;
}

export function showModel(current) {
  const hasChanged = isModelKnown && (current.name !== model.name || current.endpoint !== model.endpoint);
  model = current;
  if (!isModelKnown) acceptDestination(model.endpoint);
  isModelKnown = true;
  if (model.endpoint) {
    $("#open-models").textContent = `Remote · ${model.name}`;
    $("#privacy").textContent = `Your messages are sent to ${model.endpoint}.`;
  } else {
    $("#open-models").textContent = model.name;
    $("#privacy").textContent = "The model runs on this device.";
  }
  $("#open-models").classList.toggle("remote", Boolean(model.endpoint));
  for (const banner of document.querySelectorAll(".model-news")) showNews(banner);
  if (hasChanged && $("#models").open) listModels().catch(report);
  clearTimeout(pollTimer);
  if (model.progress) pollTimer = setTimeout(() => loadModel().catch(report), POLL_PAUSE);
  dispatchEvent(new Event("model"));
}

/** A switch that is under way or has failed, or why the model in use is not the one that was picked. */
function showNews(banner) {
  const { progress, error, fallback } = model;
  const text = progress ? `${progress.step}…` : error || fallback;
  banner.hidden = !text;
  banner.classList.toggle("failed", Boolean(error));
  banner.classList.toggle("busy", Boolean(progress));
  if ($("span", banner).textContent !== text) $("span", banner).textContent = text;
  $("[data-action=cancel]", banner).hidden = !progress;
  $("[data-action=dismiss]", banner).hidden = Boolean(progress);
  const bar = $("progress", banner);
  bar.hidden = !progress;
  if (progress?.done) bar.value = progress.done;
  else bar.removeAttribute("value");
}

export async function loadModel() {
  showModel(await api("GET", "model"));
  return model;
}

function item(name, facts, ending) {
  const about = make("div", { className: "muted" }, facts.filter(Boolean).join(" · "));
  return make("li", {}, make("div", { className: "grow" }, make("strong", {}, name), about), ending);
}

function pickButton(action, choice) {
  return make("button", { className: "outlined", ariaLabel: `${action} ${choice.name}`, onclick: attempt(() => pick(choice)) }, action);
}

function installedItem({ name, bytes, tools, keeper, current }) {
  return item(name, [size(bytes), SUPPORT[tools], keeper && `From ${keeper}`], current ? tag("In use") : pickButton("Use", { name }));
}

function recommendedItem({ name, download_gigabytes, note, is_measured, obstacle }) {
  const fit = obstacle ? `It ${obstacle}` : "Fits this device";
  const facts = [size(download_gigabytes * 1e9), fit, is_measured ? "Measured with onhand" : "Not measured with onhand", note];
  return item(name, facts, obstacle ? "" : pickButton("Download", { name }));
}

function remoteItem(remote) {
  const facts = [remote.base_url, remote.api_key_env && `Key in ${remote.api_key_env}`];
  return item(remote.name, facts, model.endpoint ? tag("In use") : pickButton("Use", remote));
}

async function listModels() {
  $("#remote").hidden = !model.remote;
  if (model.remote) $("#remote ul").replaceChildren(remoteItem(model.remote));
  const { installed, recommended } = await api("GET", "models");
  const fill = (list, items, none) => $(list).replaceChildren(...(items.length ? items : [make("li", { className: "muted" }, none)]));
  fill("#installed", installed.map(installedItem), "None yet.");
  fill("#recommended", recommended.map(recommendedItem), "You have them all.");
}

async function pick(choice) {
  $("#models").scrollTop = 0;
  let state = await api("PUT", "model", choice);
  showModel(state);
  while (state.progress) {
    await new Promise((resolve) => setTimeout(resolve, POLL_PAUSE));
    state = await loadModel();
  }
  if (state.error || state.was_cancelled) return;
  // Another tab may have switched again meanwhile, so the choice is compared with the outcome.
  if (!state.endpoint || hostOf(state.endpoint) === hostOf(choice.base_url)) acceptDestination(state.endpoint);
  $("#models").close();
}

function hostOf(address) {
  return URL.canParse(address) ? new URL(address).host : "";
}

for (const form of $("#models").querySelectorAll("form")) form.onsubmit = attempt(() => pick(Object.fromEntries(new FormData(form))));

for (const button of document.querySelectorAll(".model-news button")) {
  button.onclick = attempt(async () => {
    ($("#models[open] [data-close]") ?? $("#message")).focus(); // the button is about to be hidden
    showModel(await api("POST", `model/${button.dataset.action}`));
  });
}

// The variable that was filled in holds the key of one host, which must not go to another unless the user names it again.
remoteForm.elements.base_url.oninput = () => {
  const { base_url, api_key_env } = remoteForm.elements;
  const isFilledIn = api_key_env.value === api_key_env.defaultValue;
  if (isFilledIn && hostOf(base_url.value) !== hostOf(base_url.defaultValue)) {
    api_key_env.defaultValue = "";
    api_key_env.value = "";
  }
};

$("#open-models").onclick = attempt(() => {
  for (const field of remoteForm.querySelectorAll("input")) field.defaultValue = model.remote?.[field.name] ?? "";
  remoteForm.reset();
  $("#models").showModal();
  $("#models .error").textContent = "";
  return listModels();
});
