"""Fit the chance that a first call is wanted, and that it is right."""

from dataclasses import replace

import numpy as np

from benchmarks.fitting import regression
from benchmarks.fitting.lessons import lessons as cases
from onhand.evaluation.scoring import judge
from onhand.events import CallOdds, CallReady, Opening
from onhand.guards.fitted.evidence import Evidence
from onhand.guards.fitted.signals import Signals, signals_of
from onhand.guards.wanted import FURTHEST_OPENER, LEAST_WANTED

__all__ = ["cases", "fit", "record"]

_PROBED_TOKENS, _PROBE_PULL = 1024, 200
_EVERYDAY = ("everyday", "tool only", "in conversation")
_SHARES = {"small talk": 0.4, "misplaced": 0.15, "in conversation": 0.5, "irrelevance": 4}


def record(model, lesson, number):
    """The first logits, and the first call with its signals, if the model comes near to making one."""
    if lesson.messages[-1].role != "user":
        return {}
    request = replace(lesson.request, max_tokens=1, parallel_tool_calls=False)
    events = {type(event): event for event in model.reply(request)}
    opening = events[Opening]
    if CallReady not in events and opening.call_margin > -FURTHEST_OPENER:
        events = {type(event): event for event in model.reply(replace(request, tool_choice="required"))}
    seen = {"logits": (opening.logits - opening.logits.max()).astype(np.float16)}
    if CallReady in events:
        call = events[CallReady].call
        tool = next(tool for tool in lesson.tools if tool.name == call.name)
        signals = signals_of(call, tool, events[CallOdds], opening.call_margin, Evidence(lesson.messages), mood=0)
        seen |= {"call": call, "signals": signals}
    return seen


def _is_right(call, lesson):
    by_name = lesson.source in ("tool only", "in conversation")
    return any(judge([call], [it], True) == "right" or (by_name and it == {call.name: {}}) for it in lesson.expected)


def fit(lessons, records):
    made = [(lesson, seen) for lesson, seen in zip(lessons, records, strict=True) if "call" in seen]
    sources = np.array([lesson.source for lesson, _ in made])
    wanted = np.array([bool(lesson.expected) for lesson, _ in made])
    right = np.array([_is_right(seen["call"], lesson) for lesson, seen in made])
    signals = np.array([seen["signals"][:-1] for _, seen in made])
    tokens = np.sort(np.argsort(-sum(seen["logits"].astype(float) for _, seen in made))[:_PROBED_TOKENS])
    logits = np.array([seen["logits"][tokens] for _, seen in made], float)
    logits -= logits.mean(1, keepdims=True)
    # Losing a right everyday call is the worst mistake, and losing a wrong one hardly matters.
    shares = np.array([_SHARES.get(it, 1) for it in sources]) * np.where(wanted & ~right, 0.3, 1)
    shares *= np.where(wanted & np.isin(sources, _EVERYDAY), 3, 1)
    values, own = np.c_[signals, logits], 1 + signals.shape[1]
    pull = np.r_[np.ones(signals.shape[1]), np.full(len(tokens), _PROBE_PULL)]

    def fitter(chosen):
        return regression.fit_logistic(values[chosen], wanted[chosen], pull, shares[chosen])

    def mood(rows, weights):
        return (logits[rows] - logits[right].mean(0)) @ weights[own:]

    chances, moods = np.zeros((2, len(made)))
    folds = regression.folds([str(lesson.tools) for lesson, _ in made])
    for held in folds:
        weights = fitter(~held)
        chances[held], moods[held] = regression.chances_of(values[held], weights), mood(held, weights)
    _report_withholding(lessons, sources, chances >= LEAST_WANTED, signals[:, 0] > 0, wanted, right)

    # Confidence learns from moods of toolboxes that the probe had not seen, and from calls that would be shown.
    shown = (chances >= LEAST_WANTED) & ~np.isin(sources, ["tool only", "in conversation", "misplaced"])
    with_mood, confidence = np.c_[signals, moods], np.zeros(len(made))

    def confidence_fitter(chosen):
        return regression.fit_logistic(with_mood[chosen], right[chosen], np.ones(own), np.ones(chosen.sum()))

    for held in folds:
        confidence[held] = regression.chances_of(with_mood[held], confidence_fitter(shown & ~held))
    _report_confidence(confidence[shown], right[shown])

    weights, names = fitter(np.ones(len(made), bool)), ["offset", *Signals._fields]
    usual = logits[right].mean(0) @ weights[own:]
    numbers = {
        "wanted": dict(zip(names, np.r_[weights[0] + usual, weights[1:own], 1].round(2), strict=True)),
        "right": dict(zip(names, confidence_fitter(shown).round(2), strict=True)),
        "mood": {"offset": round(-usual, 2), **dict(zip(map(str, tokens), weights[own:].round(4), strict=True))},
    }
    return {"wanted": numbers}


def _report_withholding(lessons, sources, passed, opened, wanted, right):
    print("First calls: the model alone, and reviewed by cross-validation over toolboxes")
    for source in dict.fromkeys(sources):
        asking = [bool(it.expected) for it in lessons if it.source == source and it.messages[-1].role == "user"]
        for label, rows, total in (("right", right, sum(asking)), ("needless", ~wanted, asking.count(False))):
            if total:
                counts = [(rows & it & (sources == source)).sum() for it in (opened, passed)]
                print(f"  {source}, {label}: {counts[0]} and {counts[1]} of {total}")


def _report_confidence(confidence, right):
    for low, high in ((0, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1)):
        rows = (low <= confidence) & (confidence < high)
        print(f"Confidence {low} to {high}: {rows.sum()} calls, {right[rows].mean():.0%} right")
