// The model in use, and the picker. It announces a change with a "model" event.

import { api } from "./api.js";
import { $, attempt, make, tag } from "./dom.js";

const SUPPORT = { native: "Native tools", prompted: "Prompted tools", none: "No tools", unreadable: "Cannot be read" };
const size = (bytes) => (bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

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
  dispatchEvent(new Event("model"));
}

function item(name, facts, ending) {
  const about = make("div", { className: "muted" }, facts.filter(Boolean).join(" · "));
  return make("li", {}, make("div", { className: "grow" }, make("strong", {}, name), about), ending);
}

function pickButton(action, name) {
  return make("button", { className: "outlined", ariaLabel: `${action} ${name}`, onclick: attempt(() => pick({ name })) }, action);
}

function installedItem({ name, bytes, tools, keeper, current }) {
  return item(name, [size(bytes), SUPPORT[tools], keeper && `From ${keeper}`], current ? tag("In use") : pickButton("Use", name));
}

function recommendedItem({ name, download_gigabytes, note, is_measured, obstacle }) {
  const fit = obstacle ? `It ${obstacle}` : "Fits this device";
  const facts = [size(download_gigabytes * 1e9), fit, is_measured ? "Measured with onhand" : "Not measured with onhand", note];
  return item(name, facts, obstacle ? "" : pickButton("Download", name));
}

async function listModels() {
  const { installed, recommended } = await api("GET", "models");
  const fill = (list, items, none) => $(list).replaceChildren(...(items.length ? items : [make("li", { className: "muted" }, none)]));
  fill("#installed", installed.map(installedItem), "None yet.");
  fill("#recommended", recommended.map(recommendedItem), "You have them all.");
}

/** Shows the model in use, and waits for a switch if one is under way. */
export async function watchModel() {
  while (true) {
    showModel(await api("GET", "model"));
    $("#loading").hidden = !model.progress;
    if (!model.progress) return model;
    $("#loading span").textContent = `${model.progress.step}…`;
    if (model.progress.done) $("#loading progress").value = model.progress.done;
    else $("#loading progress").removeAttribute("value");
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
}

async function pick(choice) {
  $("#models").scrollTop = 0;
  await api("PUT", "model", choice);
  const { error, endpoint } = await watchModel();
  if (error) throw new Error(error);
  // Another tab may have switched again meanwhile, so the choice is compared with the outcome.
  const chosenHost = choice.base_url && new URL(choice.base_url).host;
  if (!endpoint || new URL(endpoint).host === chosenHost) acceptDestination(endpoint);
  $("#models").close();
}

for (const form of $("#models").querySelectorAll("form")) form.onsubmit = attempt(() => pick(Object.fromEntries(new FormData(form))));

$("#open-models").onclick = attempt(() => {
  $("#models").showModal();
  $("#models .error").textContent = "";
  return listModels();
});
