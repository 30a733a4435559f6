"""Fit the weights of the cues that steer a call.

An oracle keeps the model on a path to a right reply. Each choice on the way shows which tokens would have done.
"""

from collections import Counter
from unittest.mock import patch

import numpy as np

from benchmarks.fitting import regression
from benchmarks.fitting.oracle import can_be_right
from onhand.engine.decode import Decoding
from onhand.models.review.cues import Reply
from onhand.models.review.grounding import Evidence
from onhand.models.review.steering import MOST_CANDIDATES, REACH

_OPENER = b"<tool_call>"
# Where the cases say little about a cue, its weight stays near what its name suggests.
_FAULTS = ("ends ", "leaves", "option", "number loses", "text is empty", "text has", "text drops", "place")


def _is_labelled(lesson):
    return bool(lesson.expected) and lesson.source not in ("tool only", "in conversation")


def record(model, lesson):
    """At each choice: the reply so far, and the likeliest options as (piece or None, logit, whether it would do)."""
    choices = []

    def choose(decoding, logits):
        written, options, chosen = decoding._written, [], None
        for token in np.argsort(-logits)[:1500].tolist():
            if chosen is not None and (len(options) >= MOST_CANDIDATES or logits[token] < options[0][1] - REACH):
                break
            if decoding.constraint.allows([token]):
                piece = None if token in decoding.ends else decoding.drafter.pieces[token]
                right = can_be_right((written + (piece or b"")).decode(errors="ignore"), lesson.expected, piece is None)
                chosen = token if right and chosen is None else chosen
                options.append((piece, float(logits[token]), right))
        choices.append((written, options[:MOST_CANDIDATES]))
        return min(decoding.ends) if chosen is None else chosen

    if _is_labelled(lesson):
        with patch.object(Decoding, "_choose", choose):
            list(model.reply(lesson.request))
    return choices


def _cued(lesson, choices):
    evidence = Evidence(lesson.messages)
    for written, options in choices[1:]:  # whether to call at all is for the judge
        reply = Reply(lesson.messages, lesson.tools, evidence)
        for text in written.split(_OPENER)[1:]:
            reply.add(_OPENER, True)
            reply.add(text, False)
        near = [it for it in options if it[1] > options[0][1] - REACH]
        if len(near) > 1 or not near[0][2]:
            yield [(logit - near[0][1], right, reply.cues(piece)) for piece, logit, right in near]


def fit(lessons, records):
    rows = [(case, it) for case, pair in enumerate(zip(lessons, records, strict=True)) for it in _cued(*pair)]
    names = sorted({name for _, options in rows for *_, cues in options for name in cues})
    features = np.zeros((len(rows), MOST_CANDIDATES, 1 + len(names)))
    features[..., 0], right = -99, np.zeros(features.shape[:2], bool)
    for row, (_, options) in enumerate(rows):
        for column, (logit, would_do, cues) in enumerate(options):
            features[row, column], right[row, column] = [logit, *(cues.get(it, 0) for it in names)], would_do
    cases = np.array([case for case, _ in rows])
    prior = np.array([1, *(0 if it == "ends" else -2 if it.startswith(_FAULTS) else 1 for it in names)])
    pull = np.array([0, *[0.5] * len(names)])

    def fitter(chosen):
        return regression.fit(features[chosen], right[chosen], pull, prior, noise=0.03)

    def passed(scores):
        failed = set(cases[~right[np.arange(len(rows)), scores.argmax(1)]])
        return Counter(it.source for case, it in enumerate(lessons) if _is_labelled(it) and case not in failed)

    steered = np.zeros(right.shape)
    for held in regression.folds([str(lessons[it].tools) for it in cases]):
        steered[held] = features[held] @ fitter(~held)
    before, after = passed(features[..., 0]), passed(steered)
    print("Right once a call is opened: unsteered, and steered by cross-validation")
    for source, count in Counter(it.source for it in lessons if _is_labelled(it)).items():
        print(f"  {source}: {before[source]} and {after[source]} of {count}")
    scale, *weights = fitter(cases >= 0)
    return {"steering": {name: round(weight / scale, 1) for name, weight in zip(names, weights, strict=True)}}
