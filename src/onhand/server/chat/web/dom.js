// Small helpers for building the page. Strings always go in as text.

export const $ = (selector, within = document) => within.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const ICONS = {
  plus: "M12 5v14M5 12h14",
  menu: "M4 7h16M4 12h16M4 17h16",
  more: "M5 11.5v1M12 11.5v1M19 11.5v1M4.5 12h1M11.5 12h1M18.5 12h1",
  close: "M6 6l12 12M18 6L6 18",
  up: "M12 19V5M6 11l6-6 6 6",
  stop: "M8 8h8v8H8z",
  next: "M9 5l7 7-7 7",
  sliders: "M4 8h9M17 8h3M4 16h3M11 16h9M13 5.5h4v5h-4zM7 13.5h4v5H7z",
  tool: "M15 3a6 6 0 0 0-5.5 8.4L3 18l3 3 6.6-6.5A6 6 0 0 0 21 9l-4 2-3.5-3.5z",
  clip: "M18 11l-6 6a4 4 0 0 1-6-6l7-7a2.7 2.7 0 0 1 4 4l-7 7a1.2 1.2 0 0 1-2-2l6-6",
  page: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  edit: "M4 20h4L19 9l-4-4L4 16zM13 7l4 4",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  again: "M20 12a8 8 0 1 1-2.5-5.8L20 9M20 4v5h-5",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick, className = "") {
  return make("button", { className: `icon ${className}`, ariaLabel: label, title: label, onclick }, icon(name));
}

export function tag(text, className = "") {
  return make("span", { className: `tag ${className}` }, text);
}

/** `html` is the server's rendering of Markdown, which admits no raw HTML, image or script link. */
export function content(record, plainTag) {
  if (record.html) return make("div", { className: "prose", dir: "auto", innerHTML: record.html });
  return make(plainTag, { className: "plain" }, record.text);
}

/** In the uppermost open dialog, or else above the composer. */
function placeForErrors() {
  return [...document.querySelectorAll("dialog[open] .error")].at(-1) ?? $("#problem");
}

export function report(error) {
  placeForErrors().textContent = error.message;
}

/** Wraps a handler so that a failure is shown. */
export function attempt(work) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    placeForErrors().textContent = "";
    try {
      await work(event);
    } catch (error) {
      report(error);
    }
  };
}

export function confirmed(title, text, action) {
  const dialog = $("#question");
  $("h2", dialog).textContent = title;
  $("p", dialog).textContent = text;
  $(".primary", dialog).textContent = action;
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onsubmit = (event) => resolve(event.submitter.value === "yes");
    dialog.oncancel = () => resolve(false);
    // The browser may skip "cancel". It sends "close" late, by when the dialog may be asking something else.
    dialog.onclose = () => {
      if (!dialog.open) resolve(false);
    };
  });
}

for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
for (const button of document.querySelectorAll("[data-close]")) button.onclick = () => button.closest("dialog").close();
