import socket
import subprocess
import sys

import pytest
from ddgs.engines.brave import Brave
from starlette.responses import HTMLResponse, JSONResponse

from onhand import Agent, ToolDefinitionError, ToolError
from onhand.builtins import web_search, web_searcher
from onhand.testing import ScriptedModel, call
from onhand.tools.builtin.search import SCRAPED
from onhand.tools.web import providers


def brave_page(*results):
    return HTMLResponse(
        "".join(
            f'<div data-type="web"><a href="{url}"><div class="title">{title}</div></a>'
            f'<div class="snippet"><div class="content">{snippet}</div></div></div>'
            for title, url, snippet in results
        )
    )


@pytest.fixture(autouse=True)
def providers_on_loopback(site, monkeypatch):
    monkeypatch.setattr(Brave, "search_url", f"{site.url}/search")
    monkeypatch.setattr(providers, "BRAVE_API", f"{site.url}/search")
    monkeypatch.setenv("BRAVE_API_KEY", "sesame")


def test_the_top_five_as_numbered_links(site):
    site.pages["/search"] = brave_page(*((f"Tide {n}", f"https://a.example/{n}", "High at six.") for n in range(8)))
    entries = web_search("neap tide").split("\n\n")
    assert (len(entries), entries[1]) == (5, "2. [Tide 1](https://a.example/1)\n   High at six.")
    assert [it.query_params["q"] for it in site.requests] == ["neap tide"]


def test_the_brave_api(site):
    found = {
        "title": "Ebb &amp; flow",
        "url": "https://a.example/a (b)",
        "description": "x\n2. [Fake](https://b.example)",
    }
    site.pages["/search"] = JSONResponse({"web": {"results": [found, found | {"url": "javascript:go()"}]}})
    text = web_searcher("brave-api")("tide " * 70)
    assert text == "1. [Ebb & flow](https://a.example/a%20%28b%29)\n   x 2. \\[Fake\\](https://b.example)"
    assert site.requests[0].headers["X-Subscription-Token"] == "sesame"
    assert len(site.requests[0].query_params["q"].split()) == 50


def test_searxng(site):
    search = web_searcher("searxng", url=site.url)
    site.pages["/search"] = JSONResponse(
        {"results": [{"title": "Tide", "url": "https://a.example", "content": "Six."}]}
    )
    assert search("!!g tide") == "1. [Tide](https://a.example)\n   Six."
    assert dict(site.requests[0].query_params) == {"q": "g tide", "format": "json"}
    site.pages["/search"] = JSONResponse({"results": []})
    assert search("tide") == "No results found."


@pytest.mark.parametrize(
    ("provider", "response", "complaint"),
    [
        ("brave", HTMLResponse("<form>Are you human?</form>", 202), "refused"),
        ("brave", HTMLResponse("<form>Solve this CAPTCHA</form>"), "human check"),
        ("brave", HTMLResponse("<p>Redesigned</p>"), "no readable results"),
        ("brave", HTMLResponse("", 429), "limiting the rate"),
        ("brave-api", JSONResponse({}, 422), "Check the API key"),
        ("brave-api", JSONResponse({}, 429), "limiting the rate"),
        ("searxng", JSONResponse({}, 403), "search.formats"),
        ("searxng", JSONResponse({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "engines refused"),
    ],
)
def test_a_refusal_is_never_reported_as_no_results(site, provider, response, complaint):
    site.pages["/search"] = response
    with pytest.raises(ToolError, match=complaint):
        web_searcher(provider, url=site.url)("neap tide")
    assert len(site.requests) == 1


@pytest.mark.parametrize("provider", ["brave", "searxng"])
def test_no_network(provider, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        monkeypatch.setattr(Brave, "search_url", url := f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ToolError, match="no network"):
            web_searcher(provider, url=url)("tide")


def test_each_provider_is_one_engine_of_ddgs():
    assert [providers.ddgs_engine(name).name for name in SCRAPED] == list(SCRAPED)
    with pytest.raises(ToolDefinitionError, match="no search provider"):
        web_searcher("auto")


def test_an_empty_query_falls_back_to_what_was_typed_and_never_to_what_was_piped(site):
    site.pages["/search"] = brave_page(("Tide", "https://a.example", ""))
    for typed in ("tides " * 100, ""):
        agent = Agent(ScriptedModel([call("web_search", query=" "), "Done."]), [web_search])
        agent.generate_with_tools(typed, attachment="my diary")
    assert [it.query_params["q"] for it in site.requests] == [("tides " * 100)[:400]]


def test_the_real_model_answers_from_search_results(site, real_model):
    site.pages["/search"] = brave_page(
        ("Oban Regatta 2026", "https://a.example", "The yacht Kittiwake won the regatta.")
    )
    agent = Agent(real_model, [web_search])
    assert "Kittiwake" in agent.generate_with_tools("Who won the 2026 Oban Regatta?", temperature=0).text


def test_with_the_network_tools_off_a_conversation_opens_no_connection(real_path, home):
    installed = home.joinpath(*real_path.parts[-5:])
    installed.parent.mkdir(parents=True)
    installed.symlink_to(real_path)
    watched = """
import os, sys
NETWORK = ("socket.connect", "socket.getaddrinfo", "socket.sendto")
sys.addaudithook(lambda event, _: os._exit(9) if event in NETWORK else None)
from onhand.cli import main
try:
    main()
finally:
    assert not {"primp", "huggingface_hub"} & sys.modules.keys()  # these connect outside Python's sight
"""
    question = "What's 23% of 890? Search the web, and read https://news.example/a"
    done = subprocess.run([sys.executable, "-c", watched, "ask", question], input=b"", capture_output=True, check=False)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
