import json
import random
from typing import Literal

import pytest

from onhand import Agent, Message, ToolDefinition
from onhand.models.review.cues import Reply
from onhand.models.review.grounding import Evidence
from onhand.models.review.unfinished import read
from tests.support import calls_of, cases

PROPERTIES = {"city": {"type": "string"}, "nights": {"type": "integer"}, "board": {"enum": ["breakfast", "full"]}}
TOOLS = [
    ToolDefinition(name, "", {"type": "object", "properties": PROPERTIES, "required": ["city"]})
    for name in ("book_hotel", "cancel_hotel")
]
BOOKING = '{"name": "book_hotel", "arguments": {"city": "'


def reply_to(asked, written, tools=TOOLS):
    messages = [Message("user", asked)]
    reply = Reply(messages, tools, Evidence(messages))
    reply.add(b"<tool_call>", True)
    reply.add(written.encode(errors="replace"), False)
    return reply


@pytest.mark.parametrize(
    ("asked", "written", "cue", "with_it", "without_it"),
    [
        ("Cancel the hotel in Oslo", '{"name": "', "tool is named", b"cancel", b"book"),
        ("A hotel in Oslo", BOOKING, "text is copied", b"Os", b"Paris"),
        ("A hotel in Oslo for 3 nights", f"{BOOKING}Oslo", "leaves out a number", b'"}}', b'",'),
        ("A hotel in Oslo with breakfast", f"{BOOKING}Oslo", "leaves out a choice", b'"}}', b'",'),
        ("A hotel in Oslo", f"{BOOKING}Oslo", "option is not asked for", b'",', b'"}}'),
        ("Oslo, 3 nights", f'{BOOKING}Oslo", "nights": ', "number is unused", b"3", b"5"),
        ("Oslo, and Rome for 2 nights", f'{BOOKING}Oslo"}}}}', "ends with a number unused", None, b"\n"),
    ],
)
def test_a_cue_tells_two_tokens_apart(asked, written, cue, with_it, without_it):
    reply = reply_to(asked, written)
    assert reply.cues(with_it).get(cue, 0) > reply.cues(without_it).get(cue, 0)


def test_an_unfinished_call_is_read_beside_its_schema():
    call = read(f'{BOOKING}Troms\\u00f8", "nights": 1', {it.name: it for it in TOOLS})
    assert [(it.key, it.text, it.whole) for it in call.values] == [("city", "Tromsø", True), ("nights", "1", False)]
    assert call.values[1].schema["type"] == "integer"


@pytest.mark.parametrize("case", [it for it in cases("schemas") if it.get("valid")], ids=lambda it: it["id"])
def test_there_are_cues_at_every_point_of_a_call_to_any_schema(case):
    tools, chance = [ToolDefinition("f", "", case["parameters"])], random.Random(0)
    for arguments in case["valid"]:
        text = json.dumps({"name": "f", "arguments": arguments}, ensure_ascii=False)[:300]
        for cut in range(len(text)):
            reply = reply_to(f"Do f with {text[20:80]}, and 2 million", text[:cut], tools)
            for piece in (None, text[cut : cut + 3].encode(errors="replace"), chance.choice([b'"}', b",", b"]", b"-"])):
                assert all(strength >= 0 for strength in reply.cues(piece).values())


def get_order(number: int):
    """Look up an order."""


def cancel_order(number: int):
    """Cancel an order."""


def find_flights(destination: str, cabin: Literal["economy", "business"] = "economy", most_stops: int | None = None):
    """Search for flights."""


@pytest.mark.parametrize(
    ("asked", "calls"),
    [
        ("Cancel order 4410", [("cancel_order", {"number": 4410})]),
        ("Look up order 12 and cancel order 13", [("get_order", {"number": 12}), ("cancel_order", {"number": 13})]),
        ("Business flights to Lima", [("find_flights", {"destination": "Lima", "cabin": "business"})]),
    ],
)
def test_a_real_call_follows_the_request(real_model, asked, calls):
    agent = Agent(real_model, [get_order, cancel_order, find_flights])
    assert calls_of(agent.generate_with_tools(asked, auto_execute=False)) == calls
