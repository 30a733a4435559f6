import itertools
import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest

from onhand import Agent, ModelError, RequestError, ToolCall
from onhand.testing import ScriptedModel, call


def turn_with(value):
    def fetch():
        """Fetch it."""
        return value

    return Agent(ScriptedModel([call("fetch"), "Done."]), [fetch]).generate_with_tools("Go")


class Awkward:
    def __str__(self):
        raise RuntimeError("no")

    __repr__ = __str__


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    "value", [Awkward(), LOOP, b"\xff\xfe", {(1, 2): {3}}, float("nan"), "\ud800", 10**5000], ids=type
)
def test_a_result_that_is_not_json_is_kept_and_shown(value):
    result = turn_with(value)
    assert result.tool_results[0].result is value and result.messages[-2].content
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["text"] == "Done."


def test_an_endless_generator_is_stopped():
    assert "more than 1,000,000 items" in turn_with(itertools.count()).tool_results[0].error


def test_a_cursors_rows_have_their_columns_names():
    with closing(sqlite3.connect(":memory:")) as database:
        assert turn_with(database.execute("SELECT 2003 AS orders")).messages[-2].content == '[{"orders": 2003}]'
        assert turn_with(database.execute("SELECT 1 AS id, 2 AS id")).tool_results[0].result == [(1, 2)]


def test_a_call_as_text_hides_nothing():
    assert str(ToolCall("1", "send", {"to": "é\u202e\x1b"})) == 'send({"to": "é\\u202e\\u001b"})'


@dataclass
class Count:
    number: int


def test_an_answer_has_the_type_that_was_asked_for():
    model = ScriptedModel(['{"number": 3}', "Three."])
    assert Agent(model).generate_with_tools("How many?", answer_type=Count).answer == Count(3)
    assert model.requests[0].answer_schema["required"] == ["number"]
    with pytest.raises(ModelError, match="not of the answer_type") as failure:
        Agent(model).generate_with_tools("How many?", answer_type=Count)
    assert failure.value.partial.text == "Three."
    with pytest.raises(RequestError, match="answer_type"):
        Agent(model).generate_with_tools("How many?", answer_type=Awkward)
