// Draws the messages of one conversation.

import { approval, callCard, statesOf, withheldCard } from "./cards.js";
import { $, attempt, content, icon, iconButton, make } from "./dom.js";

export class Thread {
  #records = new Map();
  #drawn = new Map(); // by record id: its element, and what it was drawn from
  #folds = new Map(); // what the user has opened or closed
  #progress = null;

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

  /**
   * Drops what is no longer among the latest `records`. Messages are only ever removed from the end, so if the first of
   * them is here already, those before it still stand. Says whether any such were kept.
   */
  keepOnly(records) {
    const kept = new Set(records.map((record) => record.id));
    const firstInDoubt = this.#records.has(records[0]?.id) ? records[0].id : 0;
    for (const record of this.#records.values()) {
      if (record.id >= firstInDoubt && !kept.has(record.id)) this.#drop(record);
    }
    return this.firstId < firstInDoubt;
  }

  #drop(record) {
    this.#records.delete(record.id);
    this.#drawn.get(record.id)?.element.remove();
    this.#drawn.delete(record.id);
    const edit = this.actions.draftOf(record);
    if (edit.text) this.actions.rescue(edit.text);
    edit.text = "";
  }

  /** `progress` is the server's account of the answer that is being written, or null if there is none. */
  update(records, progress = this.#progress) {
    this.#progress = progress;
    const running = Boolean(progress);
    for (const record of records) {
      // One that has not changed is not drawn again, which would end an edit or a selection.
      const isSame = JSON.stringify(record) === JSON.stringify(this.#records.get(record.id));
      if (!isSame) this.#records.set(record.id, record);
    }
    const ordered = [...this.#records.values()].sort((a, b) => a.id - b.id);
    const results = new Map(ordered.filter((it) => it.role === "tool").map((it) => [it.call_id, it]));
    const lastQuestion = ordered.findLast((it) => it.role === "user");
    $("#thread").ariaBusy = running;
    let previous = null;
    for (const record of ordered.filter((it) => it.role !== "tool")) {
      const live = running && record.id > (lastQuestion?.id ?? 0);
      const unfinished = !running && record === ordered.findLast((it) => it.role !== "tool") && !record.ending;
      const outcomes = record.calls.map((call) => results.get(call.id));
      const states = statesOf(record.calls, outcomes, live ? progress : null);
      const sources = [record, unfinished, ...outcomes, ...states];
      const old = this.#drawn.get(record.id);
      let element = old?.element;
      if (!old || sources.some((source, index) => source !== old.sources[index])) {
        element = record.role === "user" ? this.#question(record) : this.#reply(record, outcomes, states);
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
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault(); // or it would also stop an answer
      cancel();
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

  #reply(record, outcomes, states) {
    const copy = iconButton("copy", "Copy", attempt(() => navigator.clipboard.writeText(record.text)));
    const again = iconButton("again", "Regenerate", this.#regenerate, "again");
    return make(
      "article",
      { className: "assistant" },
      record.reasoning &&
        this.#fold(`reasoning ${record.id}`, "reasoning", false, ["Reasoning"], make("div", { className: "plain" }, record.reasoning)),
      record.withheld.map((call, index) => this.#withheld(call, `withheld ${record.id} ${index}`)),
      record.text && content(record, "div"),
      record.calls.map((call, index) => this.#call(call, outcomes[index], states[index])),
      record.checks && this.#checks(record),
      record.notices.map((notice) => make("p", { className: "notice" }, notice)),
      record.error && make("p", { className: "error" }, record.error),
      record.ending && make("div", { className: "actions" }, record.text && copy, again),
    );
  }

  /** What else the guards did to a reply. The first line shows as much as fits. */
  #checks(record) {
    const summary = ["Checks", make("span", { className: "brief" }, record.checks.join(" "))];
    const reports = make("div", { className: "plain" }, record.checks.join("\n"));
    return this.#fold(`checks ${record.id}`, "reasoning checks", false, summary, reports);
  }

  #withheld(call, key) {
    return withheldCard(call, (summary, body) => this.#fold(key, "", false, summary, body));
  }

  #call(call, outcome, state) {
    const isAsking = state === "asking";
    if (isAsking) this.#folds.delete(call.id);
    const controls = isAsking && approval(this.#progress.asking, (decision) => this.actions.decide(call.id, decision));
    return callCard(call, outcome, state, (summary, body) => this.#fold(call.id, "", isAsking, summary, body), controls);
  }

  #fold(key, className, open, summary, body) {
    const details = make("details", { className, open: this.#folds.get(key) ?? open });
    details.append(make("summary", { onclick: () => void this.#folds.set(key, !details.open) }, summary, icon("next")), body);
    return details;
  }
}
