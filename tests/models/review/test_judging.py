import json
from typing import Literal

import numpy as np
import pytest

from onhand import Agent, LocalModel, Message, ToolCall, ToolDefinition, builtins
from onhand.events import ArgumentsDelta, CallReady, CallStarted
from onhand.models.base import Request
from onhand.models.review.fitted import is_fitted
from onhand.models.review.grounding import Evidence
from onhand.models.review.judging import Judge

WEATHER = ToolDefinition(
    "get_weather",
    "Get the weather in a city.",
    {
        "type": "object",
        "properties": {"city": {"type": "string"}, "days": {"type": "integer"}, "hourly": {"type": "boolean"}},
        "required": ["city"],
    },
)
SURE, UNSURE = np.array([9, 0], np.float32), np.array([0.1, 0, 0, 0], np.float32)


def judge_of(*messages, fitted=True, **options):
    messages = [Message("user", it) if isinstance(it, str) else it for it in messages]
    return Judge(Request(messages, [WEATHER], **options), fitted)


def write(judge, arguments, unsure=()):
    """What a reader sees of a call, in which the model was unsure of these values, or of the `opening`."""
    judge.observe(0, b"<tool_call>", UNSURE if "opening" in unsure else SURE, False, True)
    judge.observe(0, b'{"name": "get_', UNSURE if "opening" in unsure else None, True, True)
    judge.observe(0, b'weather", "arguments": {', None, True, True)
    seen = list(judge.pass_on([CallStarted("1", "get_weather")]))
    for key, value in arguments.items():
        judge.observe(0, f'"{key}":'.encode(), None, True, True)
        judge.observe(0, f" {json.dumps(value)},   ".encode(), UNSURE if key in unsure else SURE, True, True)
    judge.observe(0, b"}}</tool_call>", None, True, False)
    ready = CallReady(ToolCall("1", "get_weather", arguments))
    return [*seen, *judge.pass_on([ArgumentsDelta("1", json.dumps(arguments)), ready])]


def test_no_part_of_a_withheld_call_is_seen():
    judge = judge_of("Hello!")
    assert write(judge, {"city": "Paris"}, ["opening", "city"]) == []
    assert judge.withheld


@pytest.mark.parametrize("options", [{"tool_choice": "required"}, {"tool_choice": WEATHER}, {"fitted": False}])
def test_a_required_call_and_another_models_call_are_never_withheld(options):
    *_, ready = write(judge_of("Hello!", **options), {"city": "Paris"}, ["opening", "city"])
    assert ready.call.confidence < 0.2


def test_a_made_up_option_is_dropped_from_the_call_and_from_its_stream():
    _, streamed, ready = write(judge_of("Weather in São Paulo?"), {"city": "Sao Paulo", "days": 5}, ["days"])
    assert json.loads(streamed.text) == ready.call.arguments == {"city": "São Paulo"}


def test_an_option_that_was_asked_for_stays():
    *_, ready = write(judge_of("Weather in Oslo for five days"), {"city": "Oslo", "days": 5}, ["days"])
    assert ready.call.arguments == {"city": "Oslo", "days": 5}


def test_a_later_call_with_a_guessed_value_waits_for_the_next_round():
    judge = judge_of("Weather in Oslo and where I live")
    assert write(judge, {"city": "Oslo"})
    assert not write(judge, {"city": "Paris"}, ["city"])
    assert judge.called


@pytest.mark.parametrize(
    ("asked", "result", "made"),
    [("Weather in Oslo", "9", False), ("Weather in Oslo, twice", "9", True), ("Oslo?", '{"error": "busy"}', True)],
)
def test_a_call_is_repeated_only_on_request_or_after_a_failure(asked, result, made):
    before = Message("assistant", "", (ToolCall("0", "get_weather", {"city": "Oslo"}),))
    judge = judge_of(asked, before, Message("tool", result, tool_call_id="0"))
    assert bool(write(judge, {"city": "Oslo"})) == made


@pytest.mark.parametrize(
    ("value", "share"),
    [
        ("new york", 1),
        ("NY", 1),
        (0.15, 1),
        (1200, 1),
        (3, 1),
        ("Paris", 0),
        (77, 0),
        (True, None),
        (["York", 77], 0.5),
    ],
)
def test_grounding(value, share):
    assert Evidence([Message("user", "15% of $1,200 for three in New York")]).share(value) == share


@pytest.mark.parametrize(
    ("asked", "written", "restored"),
    [
        ("Work out (8 - 2) * 5.", "8 - 2 * 5", "(8 - 2) * 5"),
        ("What is 90 ÷ (4+5)?", "90 / 4 + 5", "90 / (4+5)"),
        ("(1 + 2)^3", "1+2**3", "(1 + 2)**3"),
        ("Work out (8 - 2) * 5", "8 - 2", "8 - 2"),
        ("Compare (1+2)*3 with 1+2*3", "1+2*3", "1+2*3"),
        ("Ring (555) 010-1234", "555 010-1234", "555 010-1234"),
        ("Book two nights (2025-03-04)", "2025-03-04", "2025-03-04"),
        ("Book it for Easter (04/20)", "04/20", "04/20"),
        ("Fly to Zürich", "Zurich", "Zürich"),
    ],
)
def test_only_what_was_lost_in_copying_is_restored(asked, written, restored):
    assert Evidence([Message("user", asked)]).as_written(written) == restored


def test_only_the_model_that_was_fitted_is_judged():
    names = ["ibm-granite/granite-4.0-350m", "Granite 4.0 350m", "granite-4.0-h-350m", "me/granite-4.0-350m-tuned"]
    assert list(map(is_fitted, names)) == [True, True, False, False]


def set_light(room: str, state: Literal["on", "off"]):
    """Turn a light on or off."""


def test_a_real_greeting_gets_prose_and_a_real_request_a_confident_call(real_model, real_path):
    def first(model, text):
        return Agent(model, [set_light]).generate_with_tools(text, auto_execute=False, temperature=0)

    chat, unreviewed = ["Good morning", "Tell me a joke", "I love my new house"], LocalModel(real_path, review=False)
    assert any(first(unreviewed, text).tool_calls for text in chat)
    assert all((result := first(real_model, text)).text and not result.tool_calls for text in chat)
    assert not first(real_model, "Don't turn on the kitchen light").tool_calls
    assert first(real_model, "Turn on the kitchen light").tool_calls[0].confidence > 0.7


@pytest.mark.parametrize("question", ["What time is it?", "What's today's date?", "2+2"])
def test_a_short_real_question_keeps_its_call(real_model, question):
    tools = [builtins.calculator, builtins.get_current_datetime, builtins.get_device_info, builtins.web_search]
    assert Agent(real_model, tools).generate_with_tools(question, auto_execute=False).tool_calls


def test_the_prose_after_a_wanted_call_that_was_withheld_says_that_no_tool_ran(real_model, monkeypatch):
    monkeypatch.setattr("onhand.models.review.judging.LEAST_WANTED", 2)
    result = Agent(real_model, [set_light]).generate_with_tools("Turn on the kitchen light", max_tokens=20)
    assert not result.tool_calls and result.text.startswith("I haven't run any tool for this, but")
