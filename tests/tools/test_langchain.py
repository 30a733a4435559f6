import asyncio
from datetime import date
from typing import Annotated

import pytest
from langchain_core import tools as langchain
from pydantic import v1

from onhand import Agent, ToolDefinitionError, tool
from onhand.testing import ScriptedModel, call


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")


@langchain.tool(parse_docstring=True)
def tides(town: str, day: date = date(2026, 3, 3), user: Annotated[str, langchain.InjectedToolArg] = "ana"):
    """Give the tides.

    Args:
        town: Where.
    """
    return town, day, user


@langchain.tool
async def shout(text: str):
    """Shout."""
    return text.upper()


class Shout(langchain.BaseTool):
    name: str = "shout"
    description: str = "Shout."

    def _run(self, text: str):
        return text.upper()


class AsyncShout(Shout):
    def _run(self, text: str):
        raise NotImplementedError

    async def _arun(self, text: str):
        return text.upper()


class OldArguments(v1.BaseModel):
    text: str


def structured(schema):
    return langchain.StructuredTool(name="shout", description="Shout.", args_schema=schema, func=Shout()._run)


def test_a_tool_keeps_its_name_description_and_schema():
    agent = Agent(ScriptedModel([call("tides", town="Oban"), "Done."]), [tides])
    [definition] = agent.tools
    assert (definition.name, definition.description) == ("tides", "Give the tides.")
    assert list(definition.schema["properties"]) == ["town", "day"]
    assert definition.schema["properties"]["town"] == {"type": "string", "description": "Where."}
    result = agent.generate_with_tools("Go", tool_choice=tides)
    assert result.tool_results[0].result == ("Oban", date(2026, 3, 3), "ana")
    assert not agent.execute(call("tides", town="Oban", user="root")).success


@pytest.mark.parametrize(
    "source",
    [
        shout,
        Shout(),
        AsyncShout(),
        langchain.Tool("shout", lambda text: text.upper(), "Shout."),
        structured(OldArguments),
        structured({"type": "object", "properties": {"text": {"type": "string"}}}),
    ],
)
def test_every_kind_runs_sync_and_async(source):
    agent = Agent(ScriptedModel([]), [source])
    [parameter] = agent.tools[0].schema["properties"]
    shouting = call("shout", **{parameter: "hi"})
    assert agent.execute(shouting).result == "HI"
    assert asyncio.run(agent.aexecute(shouting)).result == "HI"


def test_return_direct_makes_the_result_the_answer():
    agent = Agent(ScriptedModel([call("shout", text="hi")]), [Shout(return_direct=True)])
    assert agent.generate_with_tools("Go").text == "HI"


def test_approval_holds_whichever_decorator_comes_first():
    def wipe():
        """Wipe."""
        pytest.fail("it ran")

    for source in (tool(confirm=True)(langchain.tool(wipe)), langchain.tool(tool(confirm=True)(wipe))):
        assert Agent(ScriptedModel([]), [source]).execute(call("wipe")).denied


def test_an_argument_that_only_langchain_can_give_gets_a_hint():
    @langchain.tool
    def whoami(user: Annotated[str, langchain.InjectedToolArg]):
        """Say who."""

    with pytest.raises(ToolDefinitionError, match=r"whoami needs user.*Context"):
        Agent(ScriptedModel([]), [whoami])
