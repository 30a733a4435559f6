"""Fit the probe for what a message wants, and the weights by which a tool is chosen, on the dialogues."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from benchmarks.fitting import regression
from benchmarks.fitting.dialogues import examples as cases
from onhand.events import Opening
from onhand.guards import prepared
from onhand.guards.context.situation import Situation
from onhand.guards.effects import effect_of
from onhand.guards.fitted.probes import INTENTS
from onhand.guards.fitted.suitability import Suitability
from onhand.models.base import Request

__all__ = ["cases", "fit", "record"]

_PROBED_TOKENS = 1024
_PROBE_PULL = 1000
_CHOICE_PULL = 2
_FOLDS = 5


@dataclass
class Seen:
    logits: np.ndarray
    """Of the reply's first token."""
    names: list
    """The log-probability of each tool's name. Only every third example has them, since they take long to get."""


def _request(example):
    # Each toolbox has a day of its own, so that the probe learns nothing of one date.
    now = datetime(2026, 1 + len(example.tools) % 12, 1 + len(example.tools[0].name) % 28, 10)
    return Request(example.messages, example.tools, now=now, max_total_tokens=1)


def record(model, example, number):
    request = prepared(model, _request(example))
    logits = next(event.logits for event in model.reply(request) if isinstance(event, Opening))
    names = []
    if example.tool and number % 3 == 0:
        names = model.name_likelihoods(request, [tool.name for tool in example.tools])
    return Seen((logits - logits.max()).astype(np.float16), names)


def fit(examples, records):
    labels = np.array([INTENTS.index(effect_of(example.tool) if example.tool else "none") for example in examples])
    totals = sum(seen.logits.astype(np.float32) for seen in records)
    tokens = np.sort(np.argsort(-totals)[:_PROBED_TOKENS])
    logits = np.array([seen.logits[tokens] for seen in records], float)
    logits -= logits.mean(1, keepdims=True)

    # A tool is chosen with the intent that the probe gives on toolboxes that it has not seen.
    unseen = np.zeros((len(examples), len(INTENTS)))
    for held in regression.folds([str(example.tools) for example in examples], _FOLDS):
        weights, offsets = regression.fit_softmax(logits[~held], labels[~held], _PROBE_PULL)
        unseen[held] = regression.softmax(logits[held] @ weights + offsets)
    _report(unseen, labels)

    weights, offsets = regression.fit_softmax(logits, labels, _PROBE_PULL)
    probe = {"tokens": tokens.tolist(), "weights": weights.T.round(5).tolist(), "offsets": offsets.round(3).tolist()}
    intents = [dict(zip(INTENTS, row, strict=True)) for row in unseen]
    return {"intent": probe, "choice": {"weights": _fit_choice(examples, records, intents)}}


def _report(chances, labels):
    sides = np.c_[chances[:, :2], chances[:, 2:].sum(1)]
    right = sides.argmax(1) == np.minimum(labels, 2)
    print(f"No tool, a read or a write, on unseen toolboxes: {right.mean():.1%} of {len(labels)} right")


def _fit_choice(examples, records, intents):
    options, chosen = [], []
    for example, seen, intent in zip(examples, records, intents, strict=True):
        if not seen.names:
            continue
        suitability = Suitability(Situation(None, _request(example)), intent)
        cues = [suitability.cues(tool, name) for tool, name in zip(example.tools, seen.names, strict=True)]
        options.append(np.array([list(row.values()) for row in cues]))
        chosen.append(example.tools.index(example.tool))
    weights = regression.fit_choice(options, chosen, _CHOICE_PULL)
    alone = np.mean([rows[:, 0].argmax() == right for rows, right in zip(options, chosen, strict=True)])
    helped = np.mean([(rows @ weights).argmax() == right for rows, right in zip(options, chosen, strict=True)])
    print(f"The right tool, of {len(chosen)}: {alone:.1%} by the model alone, and {helped:.1%} with these weights")
    return dict(zip(cues[0], weights.round(2).tolist(), strict=True))
