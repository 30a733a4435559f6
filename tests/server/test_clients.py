"""Real clients, unmodified, complete a tool loop on the default model."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.serving import function

QUESTION = "What's the weather in Phoenix?"
PAGE = Path(__file__).parents[2] / "docs/server.md"
RECIPES = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
either_way = pytest.mark.parametrize("stream", [False, True])


def get_weather(city: str) -> str:
    """Get the current weather for a city.

    Args:
        city: The city
    """
    return f"It is 37 degrees in {city}."


@pytest.fixture
def url(real, monkeypatch):
    """The clients' own variables point here too, and their tracing is off."""
    url = str(real.base_url.join("/v1"))
    for service in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{service}_BASE_URL", url)
        monkeypatch.setenv(f"{service}_API_KEY", "unused")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    return url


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


@either_way
@pytest.mark.parametrize("model", ["openai:gpt-6.1-sol", "openai-chat:gpt-4.1", "anthropic:claude-sonnet-5-5"])
def test_pydantic_ai_with_an_output_type_does_not_loop(url, model, stream):
    from pydantic import BaseModel
    from pydantic_ai import Agent

    class Weather(BaseModel):
        city: str
        degrees: int

    agent = Agent(model, tools=[get_weather], output_type=Weather)
    run = agent.run_stream_sync(QUESTION) if stream else agent.run_sync(QUESTION)
    assert (run.get_output() if stream else run.output) == Weather(city="Phoenix", degrees=37)
    assert len(run.all_messages()) <= 5


@either_way
def test_the_agents_sdk(url, stream):
    import agents
    import openai

    async def run():
        agents.set_default_openai_client(openai.AsyncOpenAI())  # its own would outlive this event loop
        agent = agents.Agent(name="Helper", tools=[agents.function_tool(get_weather), agents.WebSearchTool()])
        if not stream:
            return await agents.Runner.run(agent, QUESTION)
        result = agents.Runner.run_streamed(agent, QUESTION)
        async for _ in result.stream_events():
            pass
        return result

    assert "37" in asyncio.run(run()).final_output


@either_way
def test_responses_go_on_from_an_id(url, stream):
    import openai

    client = openai.OpenAI()
    tools = [{"type": "function"} | function("get_weather", get_weather.__doc__, city={"type": "string"})["function"]]

    def reply(**options):
        if not stream:
            return client.responses.create(model="default", tools=tools, **options)
        with client.responses.stream(model="default", tools=tools, **options) as events:
            return events.get_final_response()

    first = reply(input=QUESTION)
    [call] = first.output
    output = {
        "type": "function_call_output",
        "call_id": call.call_id,
        "output": get_weather(**json.loads(call.arguments)),
    }
    assert "37" in reply(input=[output], previous_response_id=first.id).output_text


@either_way
def test_anthropic(url, stream):
    import anthropic

    client = anthropic.Anthropic()
    options = {"model": "claude-sonnet-5-5", "messages": [{"role": "user", "content": QUESTION}]}
    options["tools"] = [anthropic.beta_tool(get_weather).to_dict()]

    def reply():
        if not stream:
            return client.messages.create(max_tokens=200, **options)
        with client.messages.stream(max_tokens=200, **options) as events:
            return events.get_final_message()

    first = reply()
    [call] = first.content
    read = first.usage.input_tokens + first.usage.cache_read_input_tokens
    assert (first.stop_reason, client.messages.count_tokens(**options).input_tokens) == ("tool_use", read)
    result = {"type": "tool_result", "tool_use_id": call.id, "content": get_weather(**call.input)}
    options["messages"] += [{"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
    assert "37" in reply().content[0].text


@either_way
def test_ollama(real, stream):
    import ollama

    client = ollama.Client(str(real.base_url))
    model, messages = client.list().models[0].model, [{"role": "user", "content": QUESTION}]
    assert "tools" in client.show(model).capabilities and client.ps().models[0].model == model

    def reply():
        answer = client.chat(model, messages, tools=[get_weather], stream=stream)
        return [part.message for part in (answer if stream else [answer])]

    [calling] = [message for message in reply() if message.tool_calls]
    messages += [calling, {"role": "tool", "content": get_weather(**calling.tool_calls[0].function.arguments)}]
    assert "37" in "".join(message.content for message in reply())


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.split()[1])
def test_each_recipe_in_the_docs(url, recipe, capsys):
    exec(recipe.replace("http://127.0.0.1:8642", url.removesuffix("/v1")), {"get_weather": get_weather})
    assert re.search("37|Phoenix", capsys.readouterr().out)


@either_way
def test_smolagents_does_not_loop(url, stream):
    import smolagents

    model = smolagents.OpenAIServerModel("default", api_base=url, api_key="unused")
    agent = smolagents.ToolCallingAgent(
        [smolagents.tool(get_weather)], model, max_steps=4, stream_outputs=stream, verbosity_level=-1
    )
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
