// The dialog that adds, lists, searches and removes the user's documents.

import { api } from "./api.js";
import { $, attempt, iconButton, make, tag } from "./dom.js";
import { loadSettings } from "./settings.js";

const POLL_PAUSE = 300; // milliseconds
const dialog = $("#documents");
let isFollowing = false;

function documentItem({ path, state }) {
  const name = path.split(/[\\/]/).at(-1);
  const remove = attempt(async () => {
    $("#add-documents input").focus(); // the button is about to be removed
    $("#passages").replaceChildren();
    await follow(await api("DELETE", "documents", { path }));
  });
  const about = make(
    "div",
    { className: "grow" },
    make("strong", {}, name),
    state !== "current" && tag(state, "warn"),
    make("div", { className: "muted" }, path),
  );
  return make("li", {}, about, iconButton("close", `Remove ${name}`, remove));
}

function show({ documents, progress, problems }) {
  $("#document-list").replaceChildren(...documents.map(documentItem));
  $("#document-problems").replaceChildren(...problems.map((problem) => make("p", { className: "notice" }, problem)));
  $("#search-documents").hidden = !documents.length;
  $("#indexing").hidden = !progress;
  if (!progress) return;
  $("#indexing span").textContent = `Reading ${progress.file || "the files"}…`;
  $("#indexing progress").value = progress.done;
}

/** Shows the state, and goes on doing so until indexing has ended. */
async function follow(state) {
  show(state);
  if (isFollowing) return;
  isFollowing = true;
  try {
    while (state.progress) {
      await new Promise((resolve) => setTimeout(resolve, POLL_PAUSE));
      state = await api("GET", "documents");
      show(state);
    }
  } finally {
    isFollowing = false;
  }
  await loadSettings(); // the search tool is on only while there are documents
}

$("#open-documents").onclick = attempt(async () => {
  $(".error", dialog).textContent = "";
  dialog.showModal();
  $("#add-documents input").focus();
  await follow(await api("GET", "documents"));
});

$("#add-documents").onsubmit = attempt(async ({ target: form }) => {
  const state = await api("POST", "documents", { path: form.elements.path.value });
  form.reset();
  await follow(state);
});

$("#search-documents").onsubmit = attempt(async ({ target: form }) => {
  const passages = await api("GET", `documents/search?q=${encodeURIComponent(form.elements.query.value)}`);
  const item = ({ source, text }) => make("li", {}, make("div", { className: "grow" }, make("strong", {}, source), make("div", { className: "muted plain" }, text)));
  $("#passages").replaceChildren(...passages.map(item));
});
