import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import asdict
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from ddgs.engines import ENGINES
from ddgs.http_client import HttpClient
from starlette.responses import HTMLResponse, JSONResponse

from onhand import Agent, ToolDefinitionError, ToolError
from onhand.assistant.workbench import Workbench
from onhand.builtins import web_search, web_searcher
from onhand.store import settings
from onhand.testing import ScriptedModel, call
from onhand.tools.builtin.search import SCRAPED
from onhand.tools.web import providers


def yahoo_page(*results):
    return HTMLResponse(
        "".join(
            f'<div><div class="compTitle"><a href="{url}"><h3>{title}</h3></a></div><div>{snippet}</div></div>'
            for title, url, snippet in results
        )
    )


@pytest.fixture(autouse=True)
def diverted(site, monkeypatch):
    """Sends every request of ddgs to `url` on loopback, and notes the hosts that they were meant for."""
    diversion = SimpleNamespace(url=f"{site.url}/search", hosts=set())
    send = HttpClient.request

    def request(client, method, url, **options):
        diversion.hosts.add(urlsplit(url).hostname)
        return send(client, method, diversion.url, **options)

    monkeypatch.setattr(HttpClient, "request", request)
    monkeypatch.setattr(providers, "BRAVE_API", diversion.url)
    monkeypatch.setenv("BRAVE_API_KEY", "sesame")
    return diversion


def test_the_top_five_as_numbered_links(site):
    site.pages["/search"] = yahoo_page(*((f"Tide {n}", f"https://a.example/{n}", "High at six.") for n in range(8)))
    entries = web_search("neap tide").split("\n\n")
    assert (len(entries), entries[1]) == (5, "2. [Tide 1](https://a.example/1)\n   High at six.")
    assert [it.query_params["p"] for it in site.requests] == ["neap tide"]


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
        ("yahoo", HTMLResponse("<form>Solve this CAPTCHA</form>"), "refused"),
        ("yahoo", HTMLResponse("", 429), "rate limit"),
        ("duckduckgo", HTMLResponse("<form>Are you human?</form>", 202), "refused"),
        ("wikipedia", HTMLResponse("<p>Not JSON</p>"), "refused"),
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


@pytest.mark.parametrize("provider", ["yahoo", "searxng"])
def test_no_network(provider, diverted):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        diverted.url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ToolError, match="no network"):
            web_searcher(provider, url=diverted.url)("tide")


@pytest.mark.parametrize("provider", SCRAPED)
def test_only_the_chosen_provider_is_contacted_even_if_it_refuses(provider, site, diverted):
    site.pages["/search"] = HTMLResponse("<p>Forbidden</p>", 403)
    with pytest.raises(ToolError, match="refused"):
        web_searcher(provider)("tide")
    [host] = diverted.hosts
    assert provider in host.split(".")


def test_nothing_is_sent_if_ddgs_has_disabled_the_engine(diverted, monkeypatch):
    monkeypatch.delitem(ENGINES["text"], "yahoo")
    with pytest.raises(ToolError, match="cannot search yahoo"):
        web_search("tide")
    assert not diverted.hosts


@pytest.mark.parametrize("provider", ["auto", "all", "yahoo,duckduckgo", "brave", "google", "mojeek"])
def test_other_providers_are_refused(provider):
    with pytest.raises(ToolDefinitionError, match="no search provider"):
        web_searcher(provider)


def search_as_set():
    return Workbench().entries()["web_search"].tool.function("tide")


@pytest.mark.parametrize("provider", [None, "brave", "google", "mojeek"])
def test_a_search_that_was_on_with_a_withdrawn_provider_asks_for_another(provider, home, site, diverted):
    settings.write({"temperature": 0.2})
    with closing(sqlite3.connect(home / "onhand.db")) as database, database:
        database.execute("INSERT INTO settings VALUES ('tool.web_search.enabled', 'true')")
        if provider:
            database.execute("INSERT INTO settings VALUES ('search_provider', ?)", [json.dumps(provider)])

    # None of these is a choice of provider. The last saves every field, as a form does.
    settings.update_preferences({"max_rounds": 4})
    assert "until you choose" in Workbench().set_enabled("web_search", True).sends
    settings.update_preferences(asdict(settings.preferences()) | {"system": "Be brief."})
    with pytest.raises(ToolError, match="Choose a provider"):
        search_as_set()
    assert not diverted.hosts
    assert (settings.preferences().temperature, settings.preferences().max_rounds) == (0.2, 4)

    settings.update_preferences({"search_provider": "yahoo"})
    site.pages["/search"] = yahoo_page(("Tide", "https://a.example", ""))
    assert search_as_set() == "1. [Tide](https://a.example)"


def test_turning_the_search_on_keeps_the_provider_that_was_named(site, diverted):
    assert Workbench().set_enabled("web_search", True).sends == "Sends each query to Yahoo."
    assert settings.read()["search_provider"] == "yahoo"
    site.pages["/search"] = yahoo_page(("Tide", "https://a.example", ""))
    assert search_as_set() == "1. [Tide](https://a.example)"
    assert diverted.hosts == {"search.yahoo.com"}


def test_an_empty_query_falls_back_to_what_was_typed_and_never_to_what_was_piped(site):
    site.pages["/search"] = yahoo_page(("Tide", "https://a.example", ""))
    for typed in ("tides " * 100, ""):
        agent = Agent(ScriptedModel([call("web_search", query=" "), "Done."]), [web_search])
        agent.generate_with_tools(typed, attachment="my diary")
    assert [it.query_params["p"] for it in site.requests] == [("tides " * 100)[:400]]


def test_the_real_model_answers_from_search_results(site, real_model):
    site.pages["/search"] = yahoo_page(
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
