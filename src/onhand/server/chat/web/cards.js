// The card of a call. Its outcome shows at a glance, and opening it shows the arguments and the whole result.

import { attempt, content, icon, make } from "./dom.js";

const LONGEST_BRIEF = 200;
const OUTCOMES = { done: "", failed: "Failed", denied: "Denied", stopped: "Stopped" };
const WAITS = { asking: "Needs approval", waiting: "Waiting", running: "Running…", pending: "Pending", lost: "No result" };

/**
 * How each call of a reply stands: its outcome, or a key of `WAITS`. `progress` is null unless the reply is in progress.
 * Results come in the order of the calls, so a call behind a running one may be running too, or not yet begun.
 */
export function statesOf(calls, results, progress) {
  const asked = calls.findIndex((call) => call.id === progress?.asking?.call_id);
  const firstUnanswered = results.findIndex((result) => !result);
  return calls.map((_, index) => {
    if (results[index]) return results[index].outcome;
    if (!progress) return "lost";
    if (index === asked) return "asking";
    const isBehindApproval = asked >= 0 && index > asked;
    if (isBehindApproval || progress.calling) return "waiting";
    return index === firstUnanswered ? "running" : "pending";
  });
}

function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.ceil(milliseconds)} ms`;
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

function status(state, result) {
  if (!result) return WAITS[state];
  const hasRun = state === "done" || (state === "failed" && result.duration_ms > 0);
  return [OUTCOMES[state], hasRun && duration(result.duration_ms)].filter(Boolean).join(" · ");
}

function heading(call, statusText) {
  const values = Object.values(call.arguments ?? {});
  const brief = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(", ");
  return [
    icon("tool"),
    make("strong", {}, call.name),
    make("span", { className: "muted grow" }, brief.slice(0, LONGEST_BRIEF)),
    make("span", { className: "status" }, statusText),
  ];
}

/** The host is shown beside the title, since a page can give itself any title. */
function sourceItem({ title, url }) {
  const host = URL.canParse(url) ? new URL(url).host : "";
  const link = make("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" });
  link.append(make("span", { dir: "auto" }, title), make("small", {}, host));
  return make("li", {}, link);
}

function glance({ glance: text, sources = [] }) {
  if (!text && !sources.length) return null;
  return make(
    "div",
    { className: "glance" },
    sources.length > 0 && make("ul", { className: "sources" }, sources.map(sourceItem)),
    text && make("p", { dir: "auto" }, text),
  );
}

function section(title, element) {
  return [make("h4", {}, title), element];
}

/** `decide(decision)` answers the question that `asking` stands for. */
export function approval(asking, decide) {
  const choice = (label, decision, className) => make("button", { className, onclick: attempt(() => decide(decision)) }, label);
  return [
    asking.caution && make("p", { className: "notice" }, asking.caution),
    make(
      "div",
      { className: "row spaced" },
      choice("Allow once", "once", "primary"),
      !asking.caution && choice("Always allow", "always", "outlined"),
      choice("Deny", "deny", "outlined"),
    ),
  ];
}

/** `fold(summary, body)` makes the part that opens, and `controls` go at its end. */
export function callCard(call, result, state, fold, controls) {
  const body = make(
    "div",
    { className: "body" },
    section("Arguments", make("pre", {}, call.shown)),
    result && section(state === "failed" ? "Error" : "Result", content(result, "pre")),
    controls,
  );
  return make("div", { className: `call ${state}` }, fold(heading(call, status(state, result)), body), result && glance(result));
}

/** A call that the model wrote and a guard held back. */
export function withheldCard(call, fold) {
  const body = make(
    "div",
    { className: "body" },
    section("Arguments", make("pre", {}, call.shown)),
    section("Why it was not run", make("div", { className: "plain" }, call.reason)),
  );
  return make("div", { className: "call withheld" }, fold(heading(call, "Withheld"), body), glance({ glance: call.reason }));
}
