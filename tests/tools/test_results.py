import itertools
import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pydantic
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


def seen_by_model(value):
    result = turn_with(value)
    data = json.loads(result.messages[-2].content)
    assert result.tool_results[0].result is value
    assert result.to_dict()["tool_results"][0]["result"] == data
    return data


SALES = pd.DataFrame({"town": ["Oban", "Wick", "Oban"], "year": [2025, 2025, 2026], "sales": [3, 9, 4]})
BY_TOWN = SALES.groupby("town").sales.sum()
DAYS = pd.to_datetime(["2026-03-03", None])


class Report(pydantic.BaseModel, arbitrary_types_allowed=True):
    totals: pd.Series


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (BY_TOWN, {"Oban": 7, "Wick": 9}),
        (SALES.sales, [3, 9, 4]),
        (SALES.sales[SALES.sales > 3], {"1": 9, "2": 4}),
        (SALES.groupby(SALES.sales.to_numpy() > 3).size(), {"false": 1, "true": 2}),
        (SALES.set_index("town").sales[::2], [{"town": "Oban", "sales": 3}, {"town": "Oban", "sales": 4}]),
        (SALES.groupby(["town", "year"]).size()[:1], [{"town": "Oban", "year": 2025, "value": 1}]),
        (SALES[:1], [{"town": "Oban", "year": 2025, "sales": 3}]),
        (SALES[:0], []),
        (SALES[:1].set_index("town", drop=False), [{"town": "Oban", "town_2": "Oban", "year": 2025, "sales": 3}]),
        (SALES[["sales"]].describe()[:1], [{"index": "count", "sales": 3}]),
        (
            SALES.groupby("town").agg({"sales": ["min", "max"]})[:1],
            [{"town": "Oban", "sales min": 3, "sales max": 4}],
        ),
        (
            SALES.pivot(index="town", columns="year", values="sales"),
            [{"town": "Oban", "2025": 3, "2026": 4}, {"town": "Wick", "2025": 9, "2026": None}],
        ),
        (pd.Series([1, None], DAYS, dtype="Int64"), {"2026-03-03T00:00:00": 1, "null": None}),
        (pd.Series([5], pd.period_range("2026-03", periods=1, freq="M")), {"2026-03": 5}),
        (pd.DataFrame({"day": DAYS}), [{"day": "2026-03-03T00:00:00"}, {"day": None}]),
        ({"a": [BY_TOWN], "b": pd.NaT, "c": pd.NA}, {"a": [{"Oban": 7, "Wick": 9}], "b": None, "c": None}),
        ([BY_TOWN, b"\xff"], [{"Oban": 7, "Wick": 9}, "b'\\xff'"]),
        (Report(totals=BY_TOWN), {"totals": {"Oban": 7, "Wick": 9}}),
        (np.array([("Oban", 7)], dtype=[("town", "U9"), ("sales", int)]), [{"town": "Oban", "sales": 7}]),
        (np.array(["2026-03-03", "NaT"], dtype="datetime64[ns]"), ["2026-03-03T00:00:00", None]),
        ({np.int64(1): np.arange(1100)}, {"1": list(range(1100))}),
    ],
)
def test_a_table_keeps_its_labels_and_all_its_values(value, expected):
    assert seen_by_model(value) == expected


@pytest.mark.parametrize(("library", "constructor"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_tables_of_other_libraries_are_rows(library, constructor):
    table = getattr(pytest.importorskip(library), constructor)({"number": list(range(100))})
    assert seen_by_model(table) == [{"number": number} for number in range(100)]
    assert seen_by_model(table["number"]) == list(range(100))


def test_an_object_whose_text_leaves_data_out_shows_the_data():
    class Matches:
        def __len__(self):
            return 3

        def __iter__(self):
            return iter("abc")

        def __repr__(self):
            return "<Matches a, ...>"

    class Order:
        def __init__(self):
            self.matches = SimpleNamespace(found=Matches())
            self._token = "secret"

    assert seen_by_model(Order()) == {"matches": {"found": ["a", "b", "c"]}}
    order = Order()
    order.parent = order
    assert seen_by_model(order)["parent"]["matches"] == {"found": ["a", "b", "c"]}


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


def test_the_real_model_answers_from_a_series_labels(real_model):
    def sales_by_town():
        """Give the total sales of each town."""
        return BY_TOWN

    agent = Agent(real_model, [sales_by_town])
    result = agent.generate_with_tools(
        "What were the sales in Wick?", tool_choice="required", temperature=0, max_tokens=40
    )
    assert "9" in result.text and "7" not in result.text
