// The dialog that adds an MCP server. Nothing runs until the user has seen what it is.

import { api } from "./api.js";
import { $, attempt } from "./dom.js";
import { loadSettings } from "./settings.js";

const dialog = $("#server");
const form = $("#server-form");
const review = $("#server-review");
const addButton = $("#add-server");
let reviewed = null;
let isStarting = false;

function showForm() {
  reviewed = null;
  form.hidden = false;
  review.hidden = true;
  form.elements.name.focus();
}

function showReview({ runs_a_program, text }) {
  $("p", review).textContent = runs_a_program
    ? "This program will run as you, with no sandbox, now and whenever onhand starts. Add it only if you trust it."
    : "This address will be contacted now and whenever onhand starts. It is sent the arguments of its tools’ calls.";
  $("pre", review).textContent = text;
  addButton.textContent = runs_a_program ? "Run and add" : "Connect and add";
  form.hidden = true;
  review.hidden = false;
  $("#server-back").focus(); // so that a second press of Enter runs nothing
}

function showStarting(starting) {
  isStarting = starting;
  $("#server-status").textContent = starting ? "Starting…" : "";
  for (const button of review.querySelectorAll("button")) button.ariaDisabled = starting;
}

$("#open-server").onclick = () => {
  $(".error", dialog).textContent = "";
  dialog.showModal();
  if (!isStarting) showForm();
};
$("#server-back").onclick = attempt(() => {
  if (!isStarting) showForm();
});

form.onsubmit = attempt(async () => {
  const fields = Object.fromEntries(new FormData(form));
  const preview = await api("POST", "servers/preview", fields);
  reviewed = { ...fields, fingerprint: preview.fingerprint };
  showReview(preview);
});

addButton.onclick = attempt(async () => {
  if (isStarting) return;
  showStarting(true);
  try {
    await api("POST", "servers", reviewed);
  } finally {
    showStarting(false);
  }
  form.reset();
  dialog.close();
  await loadSettings();
});
