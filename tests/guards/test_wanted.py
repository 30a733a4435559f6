import shutil
from typing import Literal

import pytest

from onhand import Agent, LocalModel, Message, builtins
from onhand.guards.fitted.evidence import Evidence
from onhand.guards.fitted.probes import is_fitted
from onhand.weights.gguf_file import GgufFile
from tests.support import calls_of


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
    assert is_fitted("wanted", GgufFile(copy).fingerprint)
    trained = GgufFile(copy).tensors["blk.20.attn_v.weight"]
    with copy.open("r+b") as file:
        file.write(header)
        file.seek(trained.offset)
        file.write(bytes(trained.size))
    assert not is_fitted("wanted", GgufFile(copy).fingerprint)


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
        for model in (real_model, LocalModel(real_path, backend="onnx", review=False))
    )
    assert calls_of(reviewed) == calls_of(own) != []


def set_light(room: str, state: Literal["on", "off"]):
    """Turn a light on or off."""


def test_a_real_greeting_gets_prose_and_a_real_request_a_confident_call(real_model, real_path):
    def first(model, text):
        return Agent(model, [set_light]).generate_with_tools(text, auto_execute=False, temperature=0)

    chat, unreviewed = (
        ["Good morning", "Tell me a joke", "I love my new house"],
        LocalModel(real_path, backend="onnx", review=False),
    )
    assert any(first(unreviewed, text).tool_calls for text in chat)
    assert all((result := first(real_model, text)).text and not result.tool_calls for text in chat)
    assert any(report.withheld_call for text in chat for report in first(real_model, text).interventions)
    assert first(real_model, "Turn on the kitchen light").tool_calls[0].confidence > 0.7


@pytest.mark.parametrize("question", ["What time is it?", "What's today's date?", "2+2"])
def test_a_short_real_question_keeps_its_call(real_model, question):
    tools = [builtins.calculator, builtins.get_current_datetime, builtins.get_device_info, builtins.web_search]
    assert Agent(real_model, tools).generate_with_tools(question, auto_execute=False).tool_calls


def test_a_required_call_is_not_withheld(real_model):
    result = Agent(real_model, [set_light]).generate_with_tools("Hello!", tool_choice="required", auto_execute=False)
    assert result.tool_calls[0].confidence < 0.2
