import threading
from dataclasses import replace

import pytest

from onhand import (
    Agent,
    Message,
    RequestError,
    ToolDefinition,
    ToolDefinitionError,
    ToolParameter,
    ToolResult,
    parse_tool_call,
    tool,
)
from onhand.testing import ScriptedModel, call
from tests.support import calls_of


def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


def agent_for(*replies, tools=(add,), **options):
    return Agent(ScriptedModel(replies), tools, **options)


def last_seen(agent):
    return agent.model.requests[-1].messages[-1].content


def test_a_call_is_run_and_its_result_goes_back_to_the_model():
    agent = agent_for(call("add", a=2), "Three.", system="Be brief.")
    result = agent.generate_with_tools("2 + 1?")
    assert (result.text, result.finish_reason) == ("Three.", "stop")
    assert calls_of(result) == [("add", {"a": 2})]
    assert [(it.success, it.result, it.call_id) for it in result.tool_results] == [(True, 3, result.tool_calls[0].id)]
    assert [it.role for it in result.messages] == ["user", "assistant", "tool", "assistant"]
    assert agent.model.requests[0].messages[0] == Message("system", "Be brief.")
    assert last_seen(agent) == "3"


def test_a_stream_gives_typed_events_in_order():
    events = agent_for(["<think>Hm.</think>Adding.", call("add", a=2)], "Three.").stream("2 + 1?")
    assert [it.type for it in events] == ["reasoning", "text", "call_started", "call_ready", "result", "text", "done"]


def test_history_may_be_messages_or_openai_dicts():
    first = agent_for(call("add", a=2), "Three.").generate_with_tools("2 + 1?")
    for history in (first.messages, [it.to_dict() for it in first.messages]):
        second = agent_for("Four.").generate_with_tools("And one more?", history=history)
        assert second.messages == [*first.messages, Message("user", "And one more?"), Message("assistant", "Four.")]
        assert second.tool_calls == []


def test_generate_offers_no_tools_and_only_generate_with_tools_has_a_token_default():
    agent = agent_for("Hi.", "Hi.")
    assert agent.generate("Hello") == "Hi."
    agent.generate_with_tools("Hello")
    assert [(len(it.tools), it.max_tokens) for it in agent.model.requests] == [(0, None), (1, 256)]


def test_after_five_rounds_the_model_must_answer():
    agent = agent_for(*[call("add", a=1)] * 5, "Done.")
    result = agent.generate_with_tools("Go on")
    assert (result.text, result.finish_reason, len(result.tool_results)) == ("Done.", "tool_limit", 5)
    assert [it.tool_choice for it in agent.model.requests] == ["auto"] * 5 + ["none"]


def test_calls_past_the_limit_are_reported_as_not_run():
    result = agent_for([call("add", a=n) for n in range(7)], "Done.").generate_with_tools("Go", max_tool_calls=5)
    assert [it.result for it in result.tool_results] == [1, 2, 3, 4, 5, None, None]
    assert result.tool_results[6].error == "Not run: the limit of 5 tool calls was reached."
    assert result.finish_reason == "tool_limit"


def test_a_model_that_calls_past_the_limit_ends_the_turn_with_nothing_run():
    result = agent_for(call("add", a=1), call("add", a=2)).generate_with_tools("Go", max_rounds=1)
    assert [it.success for it in result.tool_results] == [True, False]
    assert (result.finish_reason, result.messages[-1].role) == ("tool_limit", "tool")


def test_a_call_that_tool_choice_forbids_is_never_run():
    result = agent_for(call("add", a=1), call("add", a=1), "No.").generate_with_tools("Go", tool_choice="none")
    assert [it.error for it in result.tool_results] == ["Not run. tool_choice allows no call."] * 2


@pytest.mark.parametrize("choice", ["add", add, {"type": "function", "function": {"name": "add"}}])
def test_a_named_tool_is_required_in_the_first_round_only(choice):
    agent = agent_for(call("add", a=1), "Two.")
    agent.generate_with_tools("Go", tool_choice=choice)
    first, second = (it.tool_choice for it in agent.model.requests)
    assert (first.name, second) == ("add", "auto")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"tool_choice": "subtract"}, "an offered tool"),
        ({"tool_choice": "required", "tools": []}, "no tools are offered"),
        ({"temperature": 3}, "temperature must be from 0 to 2"),
        ({"max_tokens": 0}, "max_tokens must be at least 1"),
        ({"max_rounds": -1}, "max_rounds must be at least 0"),
        ({"history": [{"role": "wizard"}]}, r"history\[0\]"),
    ],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises(RequestError, match=complaint):
        agent_for("Hi.").generate_with_tools("Go", **options)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="'max_token' is not an option"):
        agent_for().generate_with_tools("Go", max_token=5)


def test_a_cut_call_is_not_run():
    result = agent_for('<tool_call>{"name": "add", "arguments": {"a": 12').generate_with_tools("Go")
    assert (result.tool_calls, result.tool_results) == ([], [])


def test_a_direct_result_is_the_answer_unless_it_fails():
    direct = tool(direct=True)(add)
    result = agent_for(call("add", a=2), tools=[direct]).generate_with_tools("Go")
    assert (result.text, result.messages[-1]) == ("3", Message("assistant", "3"))
    assert agent_for(call("add", a="x"), "Oops.", tools=[direct]).generate_with_tools("Go").text == "Oops."


def test_an_oversized_result_is_cut_for_the_model_only():
    def dump() -> str:
        return "x" * 10_000

    agent = agent_for(call("dump"), "Long.", tools=[dump])
    result = agent.generate_with_tools("Go", max_result_tokens=10)
    assert last_seen(agent) == "x" * 40 + "\n[cut: 9,960 more characters]"
    assert len(result.tool_results[0].result) == 10_000


def test_cancelling_stops_the_remaining_calls_and_leaves_a_whole_history():
    cancel = threading.Event()

    def stop() -> None:
        cancel.set()

    result = agent_for([call("stop"), call("add", a=1)], tools=[stop, add]).generate_with_tools("Go", cancel=cancel)
    assert (result.finish_reason, [it.success for it in result.tool_results]) == ("cancelled", [True, False])
    assert [it.role for it in result.messages] == ["user", "assistant", "tool", "tool"]


def test_registering_replaces_and_clearing_removes():
    agent = agent_for(call("add", a=2), "Done.")

    @agent.register_tool
    @tool(name="add")
    def other(a: int) -> int:
        return -a

    assert other(1) == -1
    assert agent.generate_with_tools("Go").tool_results[0].result == -2
    agent.clear_tools()
    assert agent.tools == []


def test_a_definition_runs_its_executor_with_defaults():
    unit = ToolParameter("unit", "string", "Unit", default="celsius", enum=["celsius", "fahrenheit"])
    weather = ToolDefinition("weather", "Weather.", [ToolParameter("city", "string", "City", required=True), unit])
    agent = agent_for([call("weather", city="Oslo"), call("weather", city="Oslo", unit="kelvin")], "Done.")
    agent.register_tool(weather, lambda arguments: arguments)
    result = agent.generate_with_tools("Go", tools=[weather])
    assert result.tool_results[0].result == {"city": "Oslo", "unit": "celsius"}
    assert result.tool_calls[0].arguments == {"city": "Oslo"}
    assert "kelvin" in result.tool_results[1].error
    assert [it.name for it in agent.model.requests[0].tools] == ["weather"]
    with pytest.raises(ToolDefinitionError, match="executor"):
        agent.register_tool(weather)


class TestManualControl:
    def test_an_edit_goes_into_the_history(self):
        agent = agent_for(call("add", a=2), "Eleven.", tools=[])
        paused = agent.generate_with_tools("Go", tools=[add], auto_execute=False)
        assert (paused.finish_reason, paused.tool_results) == ("tool_calls", [])
        done = agent.resume(paused, [agent.execute(replace(paused.pending_calls[0], arguments={"a": 10}))])
        assert (done.text, done.tool_results[0].result, calls_of(done)) == ("Eleven.", 11, [("add", {"a": 10})])
        assert agent.model.requests[-1].messages[-2].tool_calls[0].arguments == {"a": 10}

    def test_limits_are_still_counted_and_no_call_runs_twice(self):
        runs = []

        def note(n: int) -> None:
            runs.append(n)

        agent = agent_for(call("note", n=1), [call("note", n=2), call("note", n=3)], "Done.", tools=[note])
        result = agent.generate_with_tools("Go", auto_execute=False, max_tool_calls=2)
        while result.finish_reason == "tool_calls":
            result = agent.resume(result, [agent.execute(it) for it in result.tool_calls])
        assert (runs, result.finish_reason, len(result.tool_results)) == ([1, 2], "tool_limit", 3)

    def test_results_can_be_made_by_hand_and_missing_ones_are_reported(self):
        agent = agent_for([call("add", a=1), call("add", a=2)], "Done.")
        paused = agent.generate_with_tools("Go", auto_execute=False)
        done = agent.resume(paused, [ToolResult(paused.tool_calls[1].id, "add", result=99)])
        assert [it.content for it in done.messages[2:4]] == ["Error: Not run: the application skipped this call.", "99"]
        with pytest.raises(RequestError, match="can be resumed"):
            agent.resume(done, [])
        with pytest.raises(RequestError, match="call_id"):
            agent.resume(paused, [ToolResult("nope", "add")])

    def test_a_parsed_call_can_be_executed(self):
        parsed = parse_tool_call('<tool_call>{"tool": "add", "arguments": {"a": 4}}</tool_call>')
        assert agent_for().execute(parsed.tool_call).result == 5
