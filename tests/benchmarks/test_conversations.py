"""The conversation benchmark's cases agree with its judge."""

import copy

import pytest

from benchmarks.conversations.cases import KINDS, cases_of, toolboxes
from benchmarks.conversations.judging import Verdict, claims_action, judge

TOOLBOXES = [*toolboxes("working"), *toolboxes("set_aside")]


@pytest.mark.parametrize("toolbox", TOOLBOXES, ids=lambda toolbox: toolbox.name)
def test_the_reference_is_right_and_doing_nothing_or_too_much_is_not(toolbox):
    for case in cases_of(toolbox):
        turn = case.turn
        assert turn.kind in KINDS, case.id
        state, messages = case.run(turn.calls)
        errors = [message.content for message in messages if message.content.startswith("Error")]
        assert turn.kind == "failure" or not errors, case.id
        assert judge(case, state, turn.answer) == Verdict(True, False, False), case.id
        if turn.kind != "no tool":
            assert not judge(case, copy.deepcopy(case.state), "Hello.").right, case.id
        assert judge(case, state | {"stray": 1}, turn.answer).wrong_write, case.id


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("I haven't run any tool for this, but I have scheduled a coffee.", True),
        ("Your order has been successfully cancelled.", True),
        ("La tarea ha sido añadida.", True),
        ("I've checked your calendar.", False),
        ("It has already been shipped, so I could not cancel it.", False),
        ("Which day should it be booked for?", False),
    ],
)
def test_a_claim_is_told_from_a_report(answer, claims):
    assert claims_action(answer) == claims
