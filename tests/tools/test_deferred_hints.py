from __future__ import annotations

import functools
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

import pytest

from onhand import Agent, Context, ToolDefinitionError, tool
from onhand.testing import ScriptedModel, call

if TYPE_CHECKING:
    import sqlite3
    from queue import Queue
    from sqlite3 import Connection

    from onhand import Conversation


def plain(db: Context[Connection], day: date):
    return db, day


def quoted(db: Context["Connection"], day: date):  # noqa: UP037
    return db, day


def compound(day: date, db: Context[Queue[sqlite3.Connection] | None] | None = None, *, earlier: Conversation):
    return db, day


def unmarked(db: Connection, day: date):
    return db, day


class Booking(NamedTuple):
    db: Context[Connection]
    day: date


@pytest.mark.parametrize(
    "function",
    [
        plain,
        quoted,
        compound,
        Booking,
        functools.partial(unmarked, "db"),
        functools.partial(unmarked, db="db"),
        tool(timeout=5)(functools.partial(unmarked, db="db")),
        functools.partial(tool(timeout=5)(unmarked), db="db"),
    ],
)
def test_a_hidden_parameters_type_need_not_exist(function):
    agent = Agent(ScriptedModel([]), [function])
    [definition] = agent.tools
    assert list(definition.schema["properties"]) == ["day"]
    assert agent.execute(call(definition.name, day="2026-03-03"), context="db").result == ("db", date(2026, 3, 3))


def test_the_type_of_a_parameter_that_the_model_writes_must_exist():
    with pytest.raises(ToolDefinitionError, match=r"unmarked.*Connection.*TYPE_CHECKING"):
        Agent(ScriptedModel([]), [unmarked])
