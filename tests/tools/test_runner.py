import asyncio
import sqlite3
import threading
from collections import namedtuple
from dataclasses import dataclass, replace
from datetime import date

import pytest

from onhand import Agent, ToolError, tool
from onhand.testing import ScriptedModel, call


def turn(tools, *rounds, approve=None, **options):
    result = Agent(ScriptedModel([*rounds, "Done."]), tools, approve=approve).generate_with_tools("Go", **options)
    return result.tool_results, [it.content for it in result.messages if it.role == "tool"]


def test_failures_become_results_that_the_model_sees(caplog):
    def fail(how: str):
        if how == "return":
            return {"error": "no such city", "try": "Oslo"}
        if how == "fine":
            return {"error": None}
        raise {"plain": ToolError("Say which."), "bug": KeyError("k"), "exit": SystemExit(2)}[how]

    calls = [call("nope"), *(call("fail", how=it) for it in ("return", "plain", "bug", "exit", "fine"))]
    results, seen = turn([fail], calls, max_tool_calls=9)
    assert [it.success for it in results] == [False] * 5 + [True]
    assert seen[:4] == [
        "Error: There is no tool named nope. The tools are: fail.",
        '{"error": "no such city", "try": "Oslo"}',
        "Error: Say which.",
        "Error: KeyError: 'k'",
    ]
    assert (results[1].error, type(results[3].exception)) == ("no such city", KeyError)
    assert "The tool fail raised" in caplog.text
    with pytest.raises(KeyError):
        turn([fail], call("fail", how="bug"), on_tool_error="raise")


def test_a_sync_tool_runs_on_the_callers_thread_and_rows_keep_their_names():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row

    def count():
        return database.execute("SELECT 2003 AS orders")

    assert turn([count], call("count"))[1] == ['[{"orders": 2003}]']
    database.close()


def test_results_are_json_with_field_names():
    @dataclass
    class Trip:
        day: date
        stop: tuple

    def trip():
        return Trip(date(2026, 3, 3), namedtuple("Stop", "city")("São Paulo"))

    def loop():
        cycle = []
        cycle.append(cycle)
        return cycle

    assert turn([trip, loop], [call("trip"), call("loop")])[1] == [
        '{"day": "2026-03-03", "stop": {"city": "São Paulo"}}',
        '"[[[[[[[...]]]]]]]"',
    ]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_call_that_timed_out_is_not_run_again(is_async):
    release, started = threading.Event(), []

    def pay(amount: int, currency: str = "EUR"):
        started.append(amount)
        release.wait(0 if amount == 2 else 30)

    async def apay(amount: int, currency: str = "EUR"):
        started.append(amount)
        await asyncio.sleep(0 if amount == 2 else 30)

    slow = tool(name="pay", timeout=0.3)(apay if is_async else pay)
    results, _ = turn([slow], call("pay", amount=1), call("pay", amount=1, currency="EUR"), call("pay", amount=2))
    release.set()
    assert [(it.success, it.timed_out) for it in results[:2]] == [(False, True), (False, False)]
    assert ["timed out earlier" in (it.error or "") for it in results] == [False, True, False]
    assert started.count(1) == 1


def test_a_tools_own_timeout_error_is_an_ordinary_failure():
    async def fetch():
        raise TimeoutError("upstream")

    [result], _ = turn([fetch], call("fetch"))
    assert (result.error, result.timed_out) == ("TimeoutError: upstream", False)


class TestApproval:
    @pytest.fixture
    def paid(self):
        return []

    @pytest.fixture
    def pay(self, paid):
        @tool(confirm=lambda arguments: arguments["amount"] > 10)
        def pay(amount: int = 50):
            paid.append(amount)

        return pay

    @pytest.mark.parametrize("approve", [None, lambda _: False, lambda _: None, lambda _: "yes", lambda _: 1])
    def test_anything_but_true_is_a_refusal(self, pay, paid, approve):
        results, seen = turn([pay], [call("pay", amount=5), call("pay")], approve=approve)
        assert paid == [5]
        assert [(it.success, it.denied) for it in results] == [(True, False), (False, True)]
        assert "was not run" in seen[1]

    def test_a_reason_reaches_the_model(self, pay):
        assert "Reason: Too dear." in turn([pay], call("pay"), approve=lambda _: "Too dear.")[1][0]

    def test_an_edit_is_validated_run_and_recorded(self, pay, paid):
        edits = iter([{"amount": 20}, {"amount": "lots"}])
        agent = Agent(ScriptedModel([[call("pay"), call("pay")], "Done."]), [pay])
        agent.approve = lambda it: replace(it, arguments=next(edits))
        result = agent.generate_with_tools("Go")
        assert paid == [20]
        assert result.messages[1].tool_calls[0].arguments == {"amount": 20}
        assert "Invalid arguments" in result.tool_results[1].error

    def test_invalid_arguments_are_not_put_to_the_approver(self, pay):
        [result], _ = turn([pay], call("pay", amount="x"), approve=lambda _: pytest.fail("asked"))
        assert not result.denied

    def test_a_broken_test_asks_for_approval(self):
        @tool(confirm=lambda arguments: arguments["missing"])
        def act():
            pytest.fail("it ran")

        assert turn([act], call("act"))[0][0].denied

    def test_terms_survive_being_offered_by_definition(self, pay, paid):
        agent = Agent(ScriptedModel([call("pay"), "Done."]), [pay])
        assert agent.generate_with_tools("Go", tools=agent.tools).tool_results[0].denied
