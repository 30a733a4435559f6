import json
import shutil
from typing import Literal

import numpy as np
import pytest

from onhand import Agent, Intervention, LocalModel, Message, ToolCall, ToolDefinition, builtins
from onhand.engine.llama import tensor_places
from onhand.events import ArgumentsDelta, CallReady, CallStarted
from onhand.models.base import Request
from onhand.models.review.fitted import is_fitted
from onhand.models.review.grounding import Evidence
from onhand.models.review.judging import Judge
from tests.support import calls_of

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


def test_a_withheld_call_is_seen_only_in_its_report():
    [report] = write(judge_of("Hello!"), {"city": "Paris"}, ["opening", "city"])
    assert (report.guard, report.withheld_call.arguments) == ("wanted", {"city": "Paris"})


@pytest.mark.parametrize("options", [{"tool_choice": "required"}, {"tool_choice": WEATHER}, {"fitted": False}])
def test_a_required_call_and_another_models_call_are_never_withheld(options):
    *_, ready = write(judge_of("Hello!", **options), {"city": "Paris"}, ["opening", "city"])
    assert ready.call.confidence < 0.2


def test_a_call_passes_as_it_was_written():
    written = {"city": "Sao Paulo", "days": 730}
    _, streamed, ready = write(judge_of("Weather in São Paulo for 2 years?"), written, ["days"])
    assert json.loads(streamed.text) == ready.call.arguments == written


def test_the_same_call_may_come_twice_in_a_reply():
    judge = judge_of("Weather in Oslo for me and for Sam")
    assert [type(write(judge, {"city": "Oslo"})[-1]) for _ in range(2)] == [CallReady, CallReady]


@pytest.mark.parametrize(("result", "outcome"), [("9", Intervention), ('{"error": "busy"}', CallReady)])
def test_an_answered_call_is_repeated_only_after_a_failure(result, outcome):
    before = Message("assistant", "", (ToolCall("0", "get_weather", {"city": "Oslo"}),))
    judge = judge_of("Weather in Oslo", before, Message("tool", result, tool_call_id="0"))
    assert isinstance(write(judge, {"city": "Oslo"})[-1], outcome)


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


def test_the_fit_follows_the_weights_and_not_the_name(real_path, tmp_path):
    copy = shutil.copy(real_path, tmp_path / "other.gguf")
    with copy.open("r+b") as file:
        header = file.read(4096)
        assert b"granite-4.0-350m" in header
        file.seek(0)
        file.write(header.replace(b"granite-4.0-350m", b"0123456789abcdef"))
    assert is_fitted(copy)
    trained = tensor_places(copy)["blk.20.attn_v.weight"]
    with copy.open("r+b") as file:
        file.write(header)
        file.seek(trained.offset)
        file.write(bytes(trained.size))
    assert not is_fitted(copy)


def delete_emails(sender: str, older_than_days: int | None = None):
    """Delete the emails from a sender."""


def create_account(username: str):
    """Create an account."""


def add_todo(title: str):
    """Add a task to the to-do list."""


def add_to_basket(item: str):
    """Add one item to the basket."""


@pytest.mark.parametrize(
    ("tool", "request_text"),
    [
        (delete_emails, "Delete emails from bob@x.com older than 2 years"),
        (create_account, "Create an account for José, ASCII only"),
        (add_todo, "Don't forget to buy milk"),
        (add_to_basket, "An apple for me and an apple for Sam"),
    ],
)
def test_a_real_call_is_the_models_own(real_model, real_path, tool, request_text):
    reviewed, own = (
        Agent(model, [tool]).generate_with_tools(request_text, auto_execute=False, temperature=0)
        for model in (real_model, LocalModel(real_path, review=False))
    )
    assert calls_of(reviewed) == calls_of(own) != []


def set_light(room: str, state: Literal["on", "off"]):
    """Turn a light on or off."""


def test_a_real_greeting_gets_prose_and_a_real_request_a_confident_call(real_model, real_path):
    def first(model, text):
        return Agent(model, [set_light]).generate_with_tools(text, auto_execute=False, temperature=0)

    chat, unreviewed = ["Good morning", "Tell me a joke", "I love my new house"], LocalModel(real_path, review=False)
    assert any(first(unreviewed, text).tool_calls for text in chat)
    assert all((result := first(real_model, text)).text and not result.tool_calls for text in chat)
    assert any(report.withheld_call for text in chat for report in first(real_model, text).interventions)
    assert first(real_model, "Turn on the kitchen light").tool_calls[0].confidence > 0.7


@pytest.mark.parametrize("question", ["What time is it?", "What's today's date?", "2+2"])
def test_a_short_real_question_keeps_its_call(real_model, question):
    tools = [builtins.calculator, builtins.get_current_datetime, builtins.get_device_info, builtins.web_search]
    assert Agent(real_model, tools).generate_with_tools(question, auto_execute=False).tool_calls


def test_the_prose_after_a_wanted_call_that_was_withheld_says_that_no_tool_ran(real_model, monkeypatch):
    monkeypatch.setattr("onhand.models.review.judging.LEAST_WANTED", 2)
    result = Agent(real_model, [set_light]).generate_with_tools("Turn on the kitchen light", max_tokens=20)
    assert not result.tool_calls and result.text.startswith("I haven't run any tool for this, but")
