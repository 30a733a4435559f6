import pytest

from benchmarks.catalog_cases import paraphrases
from onhand import Agent, Message, ToolCall, ToolDefinition, ToolParameter
from onhand.retrieval.catalog import MOST_SHOWN, Catalog
from onhand.retrieval.tool_meanings import CatalogWithMeanings
from onhand.server.app import create_app
from onhand.server.served import Served
from tests.support import calls_of
from tests.support.serving import serving

CITY = [ToolParameter("city", "string", required=True)]
TOOLS = [ToolDefinition.from_dict(tool) for tool in next(paraphrases())[2]]
TOOLS[0] = ToolDefinition("get_weather", TOOLS[0].description, CITY)


@pytest.fixture(params=["offline", "with the embedding model"])
def catalog(request, real_model):
    if request.param == "offline":
        return Catalog(TOOLS, real_model._prompter._word_vector)
    request.getfixturevalue("embedding_model")
    return CatalogWithMeanings(TOOLS)


def test_meanings_find_a_tool_that_shares_no_word_and_keep_a_clear_request_short(embedding_model):
    catalog = CatalogWithMeanings(TOOLS)
    assert "set_alarm" in catalog.shortlist([Message("user", "Get me out of bed at seven")])
    assert catalog.shortlist([Message("user", "Get the tide table for Oban harbour")]) == ["get_tides"]


def test_shared_words_similar_words_and_a_second_need_all_count(catalog):
    assert catalog.shortlist([Message("user", "What's the weather in Oslo?")])[0] == "get_weather"
    assert "find_movie" in catalog.shortlist([Message("user", "Suggest a film")])
    two = "Calculate the monthly loan payments on my loan, then tell a joke"
    assert {"calculate_loan", "tell_joke"} <= set(catalog.shortlist([Message("user", two)]))


def test_a_conversation_adds_to_its_shortlist_and_keeps_the_tools_that_it_used(catalog):
    messages = [Message("user", "Weather in Oslo?"), Message("assistant", "", (ToolCall("1", "roll_dice"),))]
    first = catalog.shortlist(messages)
    assert catalog.shortlist([*messages, Message("user", "Reboot the computer")])[: len(first)] == first
    long = catalog.shortlist(messages + [Message("user", tool.description) for tool in TOOLS[10:60]])
    assert "roll_dice" in long and len(long) <= MOST_SHOWN


def test_the_shortlist_is_reported_and_can_be_turned_off(real_model, tiny_path):
    agent = Agent(real_model, TOOLS)
    result = agent.generate_with_tools("What's the weather in Oslo?", auto_execute=False)
    assert calls_of(result) == [("get_weather", {"city": "Oslo"})]
    assert "get_weather" in result.shortlist and result.usage.prompt_tokens < 1000
    assert agent.generate_with_tools("Hi", tool_choice="roll_dice", auto_execute=False).shortlist == ["roll_dice"]
    assert Agent(tiny_path, TOOLS[:30]).generate_with_tools("Hi", shortlist=False, max_tokens=1).shortlist is None
    with serving(create_app(Served(real_model))) as client:
        body = {"messages": [{"role": "user", "content": "Tell a joke"}], "tools": [it.to_dict() for it in TOOLS]}
        assert "tell_joke" in client.post("/v1/chat/completions", json=body).json()["shortlist"]


def test_a_tool_that_was_left_out_can_still_be_called(real_model, monkeypatch):
    monkeypatch.setattr(Catalog, "shortlist", lambda *_: ["roll_dice"])
    agent = Agent(real_model, TOOLS[:30] + TOOLS[-30:])
    result = agent.generate_with_tools("Call get_weather for Oslo.", tool_choice="required", auto_execute=False)
    assert calls_of(result) == [("get_weather", {"city": "Oslo"})]
    assert result.shortlist == ["roll_dice", "get_weather"]
