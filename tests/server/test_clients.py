"""Real clients, unmodified, complete a tool loop on the default model."""

import json
import subprocess

import pytest

from tests.support.serving import function

QUESTION = "What's the weather in Phoenix?"
either_way = pytest.mark.parametrize("stream", [False, True])


def get_weather(city: str) -> str:
    """Get the current weather for a city."""
    return f"It is 37 degrees in {city}."


@pytest.fixture
def url(real):
    return str(real.base_url.join("/v1"))


@either_way
def test_openai(url, stream):
    import openai

    client = openai.OpenAI(base_url=url, api_key="unused")
    tools = [function("get_weather", get_weather.__doc__, city={"type": "string"})]
    messages = [{"role": "user", "content": QUESTION}]

    def reply():
        options = {"model": client.models.list().data[0].id, "messages": messages, "tools": tools, "temperature": 0}
        if not stream:
            return client.chat.completions.create(**options).choices[0].message
        with client.chat.completions.stream(**options) as events:
            return events.get_final_completion().choices[0].message

    messages.append(message := reply())
    for call in message.tool_calls:
        result = get_weather(**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    assert "37" in reply().content


@either_way
def test_pydantic_ai(url, stream):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("default", provider=OpenAIProvider(base_url=url, api_key="unused"))
    agent = Agent(model, tools=[get_weather], model_settings={"temperature": 0})
    assert "37" in (agent.run_stream_sync(QUESTION).get_output() if stream else agent.run_sync(QUESTION).output)


def test_pydantic_ai_with_an_output_type_does_not_loop(url):
    from pydantic import BaseModel
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    class Weather(BaseModel):
        city: str
        degrees: int

    model = OpenAIChatModel("default", provider=OpenAIProvider(base_url=url, api_key="unused"))
    run = Agent(model, tools=[get_weather], output_type=Weather).run_sync(QUESTION)
    assert run.output == Weather(city="Phoenix", degrees=37)
    assert len(run.all_messages()) <= 5


def test_smolagents_does_not_loop(url, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    import smolagents

    @smolagents.tool
    def get_weather(city: str) -> str:
        """Get the current weather for a city.

        Args:
            city: The city
        """
        return f"It is 37 degrees in {city}."

    model = smolagents.OpenAIServerModel("default", api_base=url, api_key="unused")
    agent = smolagents.ToolCallingAgent([get_weather], model, max_steps=4, verbosity_level=-1)
    assert "37" in str(agent.run(QUESTION))
    assert agent.memory.steps[-1].is_final_answer


@either_way
def test_langchain(url, stream):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(base_url=url, api_key="unused", model="default", temperature=0, streaming=stream)
    messages = create_agent(model, [get_weather]).invoke({"messages": [("user", QUESTION)]})["messages"]
    assert [it.type for it in messages] == ["human", "ai", "tool", "ai"]
    assert "37" in messages[-1].content


def test_the_command_serves_and_ctrl_c_ends_it(onhand, tiny_path):
    import signal

    import httpx2

    process = onhand.start("serve", "--model", tiny_path, "--port", 0, stdin=subprocess.DEVNULL)
    try:
        address = process.stdout.readline().decode().split()[-1]
        assert httpx2.get(f"{address}/models", trust_env=False).json()["data"][0]["id"] == "tiny"
        taken = onhand("serve", "--model", tiny_path, "--port", httpx2.URL(address).port)
        assert "Try another --port" in taken.stderr
    finally:
        process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=20)[1]
