import re

import pytest

from onhand.models.json_keys import UniqueKeys
from onhand.models.repetition import LoopDetector


def loops(text):
    detector = LoopDetector()
    for token in re.findall(r" ?[a-zA-Z]+|\d{1,3}|.", text, re.DOTALL):
        detector.add(token)
        if detector.is_looping:
            return True
    return False


@pytest.mark.parametrize(
    "text",
    [
        "It is a cat. " * 200,
        "\n" * 600,
        "".join(f'"feature_{number}": "soft fur", ' for number in range(300)),
    ],
    ids=["a sentence", "white space", "numbered"],
)
def test_a_loop_is_noticed(text):
    assert loops(text)


@pytest.mark.parametrize(
    "text",
    [
        ", ".join(map(str, range(2000))),
        "I will not talk in class.\n" * 50,
        "".join(f"7 times {number} is {7 * number}\n" for number in range(100)),
    ],
    ids=["counting", "lines", "a table"],
)
def test_repetition_that_people_ask_for_is_no_loop(text):
    assert not loops(text)


@pytest.mark.parametrize(
    ("written", "piece", "allowed"),
    [
        ('{"a": 1, "a', '":', False),
        ('{"a": 1, "a', 'b":', True),
        ('{"a": {"b": [1, "x"]}, ', '"a"', False),
        ('{"a": {"a', '"', True),
        ('[{"a": 1}, {"a', '"', True),
        ('{"a": "\\", \\"a', '"', True),
        ('{"a": ["a", "a', '"', True),
    ],
)
def test_only_a_second_key_of_the_same_object_is_refused(written, piece, allowed):
    keys = UniqueKeys()
    keys.add(written.encode())
    assert keys.allows(piece.encode()) == allowed
