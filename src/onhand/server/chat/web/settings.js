// The settings dialog. It announces a change with a "tools" event.

import { api } from "./api.js";
import { $, attempt, make, tag } from "./dom.js";

const form = $("#preferences");
const PROVIDERS = { "brave-api": "Brave Search API", searxng: "SearXNG", duckduckgo: "DuckDuckGo" };

function toolItem(tool) {
  const change = (fields) => attempt(async () => showTools(await api("PATCH", "tools", { name: tool.name, ...fields })));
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
  toggle.onchange = change({ enabled: !tool.enabled });
  const revoke = tool.trusted && make("button", { className: "outlined", onclick: change({ trusted: false }) }, "Ask again");
  return make("li", {}, about, revoke, toggle);
}

function showTools({ tools, problems }) {
  const focused = document.activeElement.id;
  $("#tool-list").replaceChildren(...tools.map(toolItem), ...problems.map((it) => make("li", { className: "error" }, it)));
  document.getElementById(focused)?.focus();
  dispatchEvent(new CustomEvent("tools", { detail: tools.filter((tool) => tool.enabled) }));
}

function showProviderFields() {
  for (const field of form.querySelectorAll("[data-provider]")) field.hidden = field.dataset.provider !== form.search_provider.value;
}

export async function loadSettings() {
  const settings = await api("GET", "settings");
  const label = (name) => PROVIDERS[name] ?? name[0].toUpperCase() + name.slice(1);
  form.search_provider.replaceChildren(...settings.providers.map((name) => new Option(label(name), name)));
  for (const field of form.elements) field.value = settings.preferences[field.name];
  showProviderFields();
  showTools(settings);
}

form.onchange = form.onsubmit = attempt(async () => {
  showProviderFields();
  if (!form.reportValidity()) return;
  const values = [...form.elements].map((field) => [field.name, field.type === "number" ? field.valueAsNumber : field.value]);
  showTools(await api("PATCH", "settings", Object.fromEntries(values)));
});

$("#open-settings").onclick = attempt(async () => {
  await loadSettings();
  $("#settings").showModal();
});
