// Draws the messages of one conversation.

import { $, attempt, icon, iconButton, make } from "./dom.js";

export class Thread {
  #records = new Map();
  #drawn = new Map(); // by record id: its element, and what it was drawn from
  #folds = new Map(); // what the user has opened or closed
  #asking = null;

  /**
   * `actions` has `resend(record, text)`, `decide(callId, decision)`, `draftOf(record)` for the draft of an edit, and
   * `rescue(text)` for an edit whose message has gone.
   */
  constructor(actions) {
    this.actions = actions;
    $("#thread").replaceChildren();
  }

  get firstId() {
    return Math.min(...this.#records.keys());
  }

  get lastId() {
    return Math.max(0, ...this.#records.keys());
  }

  dropFrom(id) {
    for (const record of this.#records.values()) {
      if (record.id >= id) this.#drop(record);
    }
  }

  keepOnly(records) {
    const kept = new Set(records.map((record) => record.id));
    for (const record of this.#records.values()) {
      if (!kept.has(record.id)) this.#drop(record);
    }
  }

  #drop(record) {
    this.#records.delete(record.id);
    this.#drawn.get(record.id)?.element.remove();
    this.#drawn.delete(record.id);
    const edit = this.actions.draftOf(record);
    if (edit.text) this.actions.rescue(edit.text);
    edit.text = "";
  }

  update(records, running, asking = null) {
    this.#asking = asking;
    for (const record of records) this.#records.set(record.id, record);
    const ordered = [...this.#records.values()].sort((a, b) => a.id - b.id);
    const results = new Map(ordered.filter((it) => it.role === "tool").map((it) => [it.call_id, it]));
    const lastQuestion = ordered.findLast((it) => it.role === "user");
    $("#thread").ariaBusy = running;
    let previous = null;
    for (const record of ordered.filter((it) => it.role !== "tool")) {
      const live = running && record.id > (lastQuestion?.id ?? 0);
      const unfinished = !running && record === ordered.findLast((it) => it.role !== "tool") && !record.ending;
      const outcomes = record.calls.map((call) => results.get(call.id));
      const asked = record.calls.some((call) => call.id === asking?.call_id) && asking.call_id;
      const sources = [record, live, unfinished, asked, ...outcomes];
      const old = this.#drawn.get(record.id);
      let element = old?.element;
      if (!old || sources.some((source, index) => source !== old.sources[index])) {
        element = record.role === "user" ? this.#question(record) : this.#reply(record, outcomes, live);
        if (unfinished) element.append(this.#interrupted());
        if (old) old.element.replaceWith(element);
        else if (previous) previous.after(element);
        else $("#thread").prepend(element);
        this.#drawn.set(record.id, { element, sources });
      }
      previous = element;
    }
  }

  #regenerate = attempt(() => {
    const question = [...this.#records.values()].filter((it) => it.role === "user").sort((a, b) => a.id - b.id).pop();
    if (!question) throw new Error("Show earlier messages first, to reach the question.");
    return this.actions.resend(question, question.text);
  });

  #interrupted() {
    const retry = make("button", { className: "outlined", onclick: this.#regenerate }, "Try again");
    return make("div", { className: "row interrupted" }, make("span", { className: "notice" }, "The answer was interrupted."), retry);
  }

  #question(record) {
    const article = make("article", { className: "user" });
    const bubble = make("div", { className: "bubble", dir: "auto" }, record.text);
    const edit = iconButton("edit", "Edit and resend", () => {
      article.replaceChildren(this.#editor(record, stopEditing));
      $("textarea", article).focus();
    });
    const stopEditing = () => {
      article.replaceChildren(edit, bubble);
      edit.focus();
    };
    if (this.actions.draftOf(record).text) article.append(this.#editor(record, stopEditing));
    else article.append(edit, bubble);
    return article;
  }

  #editor(record, stopEditing) {
    const draft = this.actions.draftOf(record);
    const box = make("textarea", { value: draft.text || record.text, rows: 3, ariaLabel: "Edited message" });
    const cancel = () => {
      draft.text = "";
      stopEditing();
    };
    box.oninput = () => {
      draft.text = box.value;
    };
    box.onkeydown = (event) => {
      if (event.key === "Escape" && !event.isComposing) cancel();
    };
    const buttons = make(
      "div",
      { className: "row" },
      make("span", { className: "muted grow" }, "What follows this message will be replaced."),
      make("button", { type: "button", className: "outlined", onclick: cancel }, "Cancel"),
      make("button", { className: "primary" }, "Resend"),
    );
    return make("form", { onsubmit: attempt(() => this.actions.resend(record, box.value)) }, box, buttons);
  }

  #reply(record, outcomes, live) {
    const copy = iconButton("copy", "Copy", attempt(() => navigator.clipboard.writeText(record.text)));
    const again = iconButton("again", "Regenerate", this.#regenerate, "again");
    return make(
      "article",
      { className: "assistant" },
      record.reasoning &&
        this.#fold(`reasoning ${record.id}`, "reasoning", false, ["Reasoning"], make("div", { className: "plain" }, record.reasoning)),
      record.text && content(record, "div"),
      record.calls.map((call, index) => this.#call(call, outcomes[index], live)),
      record.checks && this.#checks(record),
      record.notices.map((notice) => make("p", { className: "notice" }, notice)),
      record.error && make("p", { className: "error" }, record.error),
      record.ending && make("div", { className: "actions" }, record.text && copy, again),
    );
  }

  /** What the guards did to a reply, folded away. */
  #checks(record) {
    const reports = make("div", { className: "plain" }, record.checks.join("\n"));
    return this.#fold(`checks ${record.id}`, "reasoning checks", false, ["Checks"], reports);
  }

  #call(call, outcome, live) {
    const asking = this.#asking?.call_id === call.id;
    const failed = outcome && !outcome.success;
    const time = outcome && (outcome.duration_ms < 1000 ? `${Math.ceil(outcome.duration_ms)} ms` : `${(outcome.duration_ms / 1000).toFixed(1)} s`);
    const pending = asking ? "Needs approval" : live ? "Running…" : "No result";
    const status = !outcome ? pending : outcome.denied ? "Denied" : failed ? `Failed · ${time}` : time;
    const brief = Object.values(call.arguments).map((it) => (typeof it === "string" ? it : JSON.stringify(it))).join(", ");
    const summary = [
      icon("tool"),
      make("strong", {}, call.name),
      make("span", { className: "muted grow" }, brief.slice(0, 200)),
      make("span", { className: "status" }, status),
    ];
    const body = make(
      "div",
      {},
      make("h4", {}, "Arguments"),
      make("pre", {}, call.shown),
      outcome && [make("h4", {}, failed ? "Error" : "Result"), content(outcome, "pre")],
      asking && this.#approval(call),
    );
    if (asking) this.#folds.delete(call.id);
    return this.#fold(call.id, `call ${asking ? "asking" : failed ? "failed" : ""}`, asking || Boolean(outcome?.html), summary, body);
  }

  #approval(call) {
    const choice = (label, decision, className) =>
      make("button", { className, onclick: attempt(() => this.actions.decide(call.id, decision)) }, label);
    const always = this.#asking.may_always;
    return [
      !always && make("p", { className: "notice" }, "This address did not come from you or a search result. Opening it could send your data there."),
      make(
        "div",
        { className: "row spaced" },
        choice("Allow once", "once", "primary"),
        always && choice("Always allow", "always", "outlined"),
        choice("Deny", "deny", "outlined"),
      ),
    ];
  }

  #fold(key, className, open, summary, body) {
    const details = make("details", { className, open: this.#folds.get(key) ?? open });
    details.append(make("summary", { onclick: () => void this.#folds.set(key, !details.open) }, summary, icon("next")), body);
    return details;
  }
}

/** `html` is the server's rendering of Markdown, which admits no raw HTML, image or script link. */
function content(record, plainTag) {
  if (record.html) return make("div", { className: "prose", dir: "auto", innerHTML: record.html });
  return make(plainTag, { className: "plain" }, record.text);
}
