"""The main job, on the default model."""

import asyncio
import json
from dataclasses import replace

import pytest

from onhand import Agent, ContextOverflowError, LocalModel, Message, tool
from onhand.builtins import calculator
from onhand.evaluation.scoring import judge
from tests.support import CASES, calls_of

TEMPERATURES = {"Oslo": -3, "Lisbon": 14}


def get_weather(city: str) -> dict:
    """Get the current weather for a city."""
    return {"city": city, "temperature": TEMPERATURES.get(city, 27)}


def send_message(to: str, text: str) -> str:
    """Send a text message to a contact."""
    return "sent"


@pytest.fixture
def agent(real_model):
    return Agent(real_model, [get_weather, send_message, calculator])


def test_one_call(agent):
    result = agent.generate_with_tools("What's 23% of 890?", temperature=0)
    assert [it.name for it in result.tool_calls] == ["calculator"]
    assert result.tool_results[0].result.endswith("= 204.7")
    assert "204.7" in result.text


def test_two_parallel_calls_unless_they_are_turned_off(agent):
    question = "Compare the weather in Oslo and Lisbon."
    result = agent.generate_with_tools(question, temperature=0)
    assert calls_of(result.messages[1]) == [("get_weather", {"city": "Oslo"}), ("get_weather", {"city": "Lisbon"})]
    assert "14" in result.text
    assert len(agent.generate_with_tools(question, parallel_tool_calls=False, auto_execute=False).tool_calls) == 1


def test_a_follow_up_turn_reuses_the_cache(agent):
    first = agent.generate_with_tools("How warm is it in Oslo?", temperature=0)
    second = agent.generate_with_tools("And in Lisbon?", history=first.messages, auto_execute=False)
    assert calls_of(second) == [("get_weather", {"city": "Lisbon"})]
    assert second.usage.prompt_tokens - second.usage.cached_tokens < 20
    other = agent.generate_with_tools("Is it raining in Rome?", auto_execute=False)
    assert other.usage.prompt_tokens - other.usage.cached_tokens < 20


def test_manual_execution_with_an_edit_and_resume(agent):
    paused = agent.generate_with_tools("How warm is it in Oslo?", auto_execute=False, temperature=0)
    assert paused.finish_reason == "tool_calls"
    done = agent.resume(paused, [agent.execute(replace(paused.tool_calls[0], arguments={"city": "Lisbon"}))])
    assert "14" in done.text


@pytest.mark.parametrize(
    ("prompt", "key", "value"),
    [
        ("What's the weather in Divinópolis?", "city", "Divinópolis"),
        ("What's the weather in 青岛?", "city", "青岛"),
        ('Send Ana the message "See you soon 🎉"', "text", "See you soon 🎉"),
        ('Send Ana the message "end with </tool_call> please"', "text", "end with </tool_call> please"),
    ],
)
def test_text_arrives_intact(agent, prompt, key, value):
    assert agent.generate_with_tools(prompt, auto_execute=False).tool_calls[0].arguments[key] == value


def test_tool_choice_is_enforced(agent):
    def names(prompt, choice):
        result = agent.generate_with_tools(prompt, tool_choice=choice, auto_execute=False, max_tokens=12)
        return [it.name for it in result.tool_calls]

    assert names("How warm is it in Oslo?", "none") == []
    assert names("What is the opposite of tall?", "required")
    assert names("How warm is it in Oslo?", "calculator") == ["calculator"]


def test_max_tokens_cuts_prose_but_not_a_call(agent):
    prose = agent.generate_with_tools("Tell me a long story.", tool_choice="none", max_tokens=5)
    assert (prose.finish_reason, prose.usage.completion_tokens) == ("length", 5)
    called = agent.generate_with_tools("How warm is it in Oslo?", max_tokens=2, auto_execute=False)
    assert calls_of(called) == [("get_weather", {"city": "Oslo"})]


def test_long_calls_and_typed_answers_do_not_spend_the_budget_for_prose(agent, real_model):
    both = agent.generate_with_tools("Compare the weather in Oslo and Lisbon.", max_tokens=5, auto_execute=False)
    assert [call.arguments["city"] for call in both.tool_calls] == ["Oslo", "Lisbon"]
    options = {"answer_type": list[str], "max_tokens": 3, "temperature": 0}
    assert len(Agent(real_model).generate_with_tools("List five fruits.", **options).answer) > 2
    cut = Agent(real_model).generate_with_tools("List five fruits.", max_call_tokens=3, **options)
    assert (cut.answer, cut.finish_reason) == (None, "length")
    assert cut.notices == ["The typed answer was cut off, so there is none."]


def test_a_call_that_is_cut_off_is_not_run(agent):
    result = agent.generate_with_tools("How warm is it in Oslo?", max_call_tokens=14)
    assert (result.finish_reason, result.tool_calls, result.text) == ("length", [], "")
    assert result.notices == ["A call to get_weather was cut off, so it was not run."]


def test_the_answer_says_that_a_refused_call_did_not_run(real_model):
    agent = Agent(real_model, [tool(confirm=True)(send_message)], approve=lambda call: False)
    result = agent.generate_with_tools('Send Ana the message "hello"', temperature=0)
    assert result.tool_results[0].denied
    assert result.text.startswith("I did not run send_message")


def test_async_streaming_and_a_tool_that_calls_the_model(real_model):
    async def translate(text: str) -> str:
        """Translate a text into French."""
        return await Agent(real_model).agenerate(f"Translate into French: {text}", max_tokens=8)

    async def main():
        stream = Agent(real_model, [translate]).astream("Translate: good morning", tool_choice="required", max_tokens=9)
        return [event async for event in stream]

    events = asyncio.run(main())
    result = events[-1].result
    assert result.tool_results[0].success and result.tool_results[0].result
    assert "".join(it.text for it in events if it.type == "text") == result.text


def add_reminder(text: str, date: str) -> str:
    """Add a reminder for a date."""
    return "Added."


def test_a_model_whose_template_takes_no_tools_calls_one_and_answers_from_it(prompted_model):
    assert prompted_model.tool_support == "prompted"
    # A tool that takes a date has the model told today's date.
    agent = Agent(prompted_model, [get_weather, add_reminder])
    result = agent.generate_with_tools("How warm is it in Lisbon?", temperature=0)
    assert calls_of(result) == [("get_weather", {"city": "Lisbon"})]
    assert "14" in result.text and "{" not in result.text


def test_old_turns_are_dropped_and_one_huge_message_is_an_error(real_path):
    agent = Agent(real_path, [get_weather], context_size=512)
    history = [Message(role, f"Filler number {n}. " * 6) for n in range(20) for role in ("user", "assistant")]
    result = agent.generate_with_tools("How warm is it in Oslo?", history=history, temperature=0)
    assert calls_of(result) == [("get_weather", {"city": "Oslo"})]
    assert "left out of the prompt" in result.notices[0]
    assert result.messages[:40] == history
    with pytest.raises(ContextOverflowError, match="512 tokens"):
        agent.generate_with_tools("word " * 600)


def test_everyday_requests_are_right_and_forcing_halves_the_steps(real_model, real_path):
    turns = json.loads((CASES / "turns.json").read_text())

    def run(model):
        agent = Agent(model, turns["tools"])
        return [agent.generate_with_tools(it["user"], auto_execute=False, temperature=0) for it in turns["cases"]]

    forced, plain = run(real_model), run(LocalModel(real_path, backend="onnx", force_tokens=False))
    assert (
        sum(
            judge(result.tool_calls, case["calls"]) == "right"
            for result, case in zip(forced, turns["cases"], strict=True)
        )
        >= 14
    )
    assert sum(it.usage.steps for it in forced if it.tool_calls) * 2 <= sum(
        it.usage.steps for it in plain if it.tool_calls
    )
