// The files of the conversation on screen: those that it has, and those that will go with the next message.

import { draw, open } from "./conversation.js";
import { $, attempt, iconButton, make } from "./dom.js";

const MOST_BYTES = 5_000_000; // as base64, they still fit in a request
const chooser = $("#file-chooser");
let drawn = "";

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

/** The files that wait in a conversation, as the server takes them. */
export function uploadsOf(shown) {
  return Promise.all(shown.unsentFiles.map(async (file) => ({ name: file.name, content: await base64Of(file) })));
}

function unsentItem(file) {
  const remove = () => {
    open.unsentFiles = open.unsentFiles.filter((other) => other !== file);
    $("#message").focus(); // the button is about to be removed
    draw();
  };
  return make("li", {}, make("span", {}, file.name), iconButton("close", `Remove ${file.name}`, remove));
}

function showFiles() {
  // A list that is drawn again for nothing would lose a click that is under way.
  const drawing = JSON.stringify([open.id, open.files, open.unsentFiles.map((file) => [file.name, file.lastModified])]);
  if (drawing === drawn) return;
  drawn = drawing;
  const sent = open.files.map((name) => make("li", {}, make("span", {}, name)));
  $("#files").replaceChildren(...sent, ...open.unsentFiles.map(unsentItem));
}

$("#attach").onclick = () => chooser.click();
chooser.onchange = attempt(() => {
  const chosen = [...chooser.files];
  chooser.value = "";
  const kept = open.unsentFiles.filter((file) => !chosen.some((other) => other.name === file.name));
  const files = [...kept, ...chosen];
  if (files.reduce((bytes, file) => bytes + file.size, 0) > MOST_BYTES) {
    throw new Error("A message can carry up to 5 MB of files. Add larger ones under Documents.");
  }
  open.unsentFiles = files;
  $("#message").focus();
  draw();
});
addEventListener("drawn", showFiles);
