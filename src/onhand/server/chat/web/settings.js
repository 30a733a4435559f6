// The settings dialog. It announces a change with a "tools" event.

import { api } from "./api.js";
import { $, attempt, make, tag } from "./dom.js";

const form = $("#preferences");
const PROVIDERS = { "brave-api": "Brave Search API", searxng: "SearXNG", duckduckgo: "DuckDuckGo" };

export let enabledTools = [];
let toolsDrawn = "";
const savedValues = new Map(); // by field: its text when it last matched what is stored
let latestRequest = Promise.resolve();

const isEdited = (field) => savedValues.has(field) && field.value !== savedValues.get(field);

/** Runs `work` after the earlier requests, so that an old reply is never shown over a newer one. */
function inTurn(work) {
  const result = latestRequest.then(work);
  latestRequest = result.catch(() => {});
  return result;
}

function toolItem(tool) {
  const change = (fields) => inTurn(async () => showTools(await api("PATCH", "tools", { name: tool.name, ...fields })));
  const source = { "built-in": "", file: "yours" }[tool.source] ?? `MCP · ${tool.source}`;
  const about = make(
    "div",
    { className: "grow" },
    make("strong", {}, tool.name),
    source && tag(source),
    tool.sends && tag("network", "warn"),
    tool.asks && tag("asks first"),
    make("div", { className: "muted" }, `${tool.description.split("\n")[0].slice(0, 160)} ${tool.sends}`),
  );
  const toggle = make("input", { type: "checkbox", role: "switch", id: `tool-${tool.name}`, ariaLabel: tool.name, checked: tool.enabled });
  toggle.onchange = attempt(() => change({ enabled: toggle.checked }));
  const askAgain = attempt(() => {
    toggle.focus(); // the button is about to be removed
    return change({ trusted: false });
  });
  const revoke = tool.trusted && make("button", { className: "outlined", onclick: askAgain }, "Ask again");
  return make("li", {}, about, revoke, toggle);
}

function showTools({ tools, problems }) {
  // A list that is drawn again for nothing would lose a click that is under way.
  const drawing = JSON.stringify([tools, problems]);
  if (drawing === toolsDrawn) return;
  toolsDrawn = drawing;
  const focused = document.activeElement.id;
  const problemItems = problems.map((problem) => make("li", { className: "notice" }, problem));
  $("#tool-list").replaceChildren(...tools.map(toolItem), ...problemItems);
  document.getElementById(focused)?.focus();
  enabledTools = tools.filter((tool) => tool.enabled);
  dispatchEvent(new Event("tools"));
}

function showProviderFields() {
  for (const label of form.querySelectorAll("[data-provider]")) {
    const isNeeded = label.dataset.provider === form.search_provider.value;
    label.hidden = !isNeeded && !isEdited(label.control);
  }
}

function providerOption(name) {
  const label = PROVIDERS[name] ?? name[0].toUpperCase() + name.slice(1);
  return new Option(label, name);
}

/** Shows what is stored, except in a field that holds an edit not yet saved. */
function showSettings(settings) {
  if (!form.search_provider.length) form.search_provider.append(...settings.providers.map(providerOption));
  for (const field of form.elements) {
    if (isEdited(field)) continue;
    const stored = String(settings.preferences[field.name]);
    if (field.value !== stored) field.value = stored;
    field.ariaInvalid = null;
    savedValues.set(field, field.value);
  }
  showProviderFields();
  showTools(settings);
}

export function loadSettings() {
  return inTurn(async () => showSettings(await api("GET", "settings")));
}

async function saveField(field) {
  if (!field.checkValidity()) throw new Error(field.validationMessage);
  const text = field.value;
  const value = field.type === "number" ? field.valueAsNumber : text;
  const settings = await api("PATCH", "settings", { [field.name]: value });
  savedValues.set(field, text);
  showSettings(settings);
}

/**
 * Saves each edited field by itself, so that a bad one holds no other back, and the rest stay as another tab left them.
 * `latest` goes first, since it may be what an earlier edit lacked, as an address is for SearXNG.
 */
async function saveEdits(latest) {
  const problems = [];
  for (const field of new Set([latest, ...form.elements])) {
    if (!isEdited(field)) {
      field.ariaInvalid = null;
      continue;
    }
    const isBeingTyped = field !== latest && field === document.activeElement && !field.ariaInvalid;
    if (isBeingTyped) continue;
    try {
      await saveField(field);
    } catch (error) {
      field.ariaInvalid = "true";
      const label = field.labels[0].firstChild.textContent;
      problems.push(`“${label}” was not saved. ${error.message}`);
    }
  }
  if (problems.length) throw new Error(problems.join(" "));
}

form.onchange = attempt((event) => {
  showProviderFields();
  return inTurn(() => saveEdits(event.target));
});

$("#open-settings").onclick = attempt(async () => {
  await inTurn(() => savedValues.clear()); // an edit that was refused gives way to what is stored
  await loadSettings();
  $("#settings .error").textContent = "";
  $("#settings").showModal();
});
