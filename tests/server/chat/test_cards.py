"""What a call's card says before it is opened, with web search from end to end."""

import re
import threading

import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse, JSONResponse

from onhand import tool
from onhand.assistant import workbench
from onhand.store import settings
from onhand.testing import ScriptedModel, call
from tests.support.guarded import GuardedScript
from tests.support.page import answered, press, send, type_into
from tests.support.sites import article

HITS = [
    {
        "title": "Tides <b>[today]</b>",
        "url": "https://sea.example/tides",
        "content": "High at [six](https://x.example)",
    },
    {"title": "Script", "url": "javascript:alert(1)"},
    {"title": "Ferries", "url": "https://port.example/ferries?day=1"},
]


def search_at(address):
    settings.update_preferences({"search_provider": "searxng", "search_url": address})
    settings.write({"tool.web_search.enabled": True})


def links(page):
    return page.locator(".sources a:visible").evaluate_all("all => all.map(it => [it.href, it.target, it.rel])")


def test_a_result_and_the_reason_for_a_failure_show_without_opening_anything(visit):
    page = visit(ScriptedModel([[call("calculator", expression="6*7"), call("calculator", expression="1/0")], "So."]))
    send(page, "Go")
    answered(page, "So.")
    expect(page.locator(".glance:visible")).to_have_text([re.compile("= 42"), "Division by zero."])
    expect(page.locator(".call .status")).to_have_text([re.compile(r"^\d"), re.compile("^Failed")])
    page.locator(".call summary").first.press("Enter")
    expect(page.locator(".call pre:visible")).to_have_text([re.compile("expression"), re.compile("= 42")])
    expect(page.locator(".glance:visible")).to_have_count(1)


def test_a_call_behind_an_approval_waits_and_both_are_stopped_by_escape(visit):
    page = visit(ScriptedModel([[call("unlock_door", door="front"), call("unlock_door", door="back")]]))
    send(page, "Go")
    statuses = page.locator(".call .status")
    expect(statuses).to_have_text(["Needs approval", "Waiting"])
    page.reload()
    expect(statuses).to_have_text(["Needs approval", "Waiting"])
    page.get_by_role("button", name="Deny").focus()
    page.keyboard.press("Escape")
    answered(page, "Stopped.")
    expect(statuses).to_have_text(["Stopped", "Stopped"])
    expect(page.locator(".glance").first).to_contain_text("Not run")


def test_a_call_that_is_stopped_while_it_runs_says_that_it_may_have_taken_effect(visit, monkeypatch):
    started, release = threading.Event(), threading.Event()

    @tool
    def linger() -> None:
        """Take a while."""
        started.set()
        release.wait(60)

    monkeypatch.setattr(workbench, "functions_in", lambda _: ([linger], []))
    page = visit(ScriptedModel([call("linger")]))
    send(page, "Go")
    expect(page.locator(".call .status")).to_have_text("Running…")
    assert started.wait(60)
    press(page, "Stop")
    expect(page.locator(".call .status")).to_have_text("Stopped")
    expect(page.locator(".glance")).to_contain_text("may or may not have taken effect")
    release.set()


def test_a_withheld_call_shows_with_its_reason_unless_its_guard_is_off(visit):
    twice = [call("echo", text="hello"), call("echo", text="hello"), "It said hello."]
    page = visit(GuardedScript(twice * 2))
    send(page, "Echo hello")
    answered(page, "It said hello.")
    page.reload()
    expect(page.locator(".withheld summary")).to_have_text(re.compile("echo.*hello.*Withheld"))
    expect(page.locator(".withheld .glance")).to_be_visible()
    expect(page.locator(".withheld .glance")).to_contain_text("has been answered")

    settings.update_preferences({"guards_off": "repeats"})
    send(page, "Echo hello again")
    expect(page.locator(".call.done")).to_have_count(3)
    expect(page.locator(".withheld")).to_have_count(1)


def test_a_search_is_set_up_and_run_and_its_sources_are_links(visit, site):
    site.pages["/search"] = JSONResponse({"results": HITS})
    page = visit(model := ScriptedModel([call("web_search", query="high tide"), "At six."]))
    press(page, "Settings")
    page.get_by_role("combobox").press("End")
    type_into(page, "SearXNG address", site.url)
    page.keyboard.press("Tab")
    expect(page.locator("#tool-list")).to_contain_text(f"Sends each query to 127.0.0.1:{site.port}")
    page.get_by_role("switch", name="web_search").press("Space")
    expect(page.locator("#tools-note")).to_contain_text("some use the network")
    page.keyboard.press("Escape")
    send(page, "When is high tide?")
    answered(page, "At six.")

    assert [request.query_params["q"] for request in site.requests] == ["high tide"]
    assert "https://sea.example/tides" in model.requests[1].messages[-1].content
    expect(page.locator(".sources a span")).to_have_text(["Tides <b>[today]</b>", "Ferries"])
    expect(page.locator(".sources a small")).to_have_text(["sea.example", "port.example"])
    assert links(page) == [[hit["url"], "_blank", "noopener noreferrer"] for hit in (HITS[0], HITS[2])]
    type_into(page, "Search conversations", "nowhere")
    expect(page.locator("#conversations")).to_have_text("Nothing matches.")
    type_into(page, "Search conversations", "ferries [today]")
    expect(page.locator("#conversations")).to_have_text("When is high tide?")


def test_a_page_that_was_read_is_a_link(visit, site, monkeypatch):
    site.pages["/tides"] = HTMLResponse(article("High water is at six in the evening, and low water at noon."))
    monkeypatch.setattr("onhand.builtins.read_url", site.reader())
    settings.write({"tool.read_url.enabled": True})
    page = visit(ScriptedModel([call("read_url", url="https://sea.example/tides"), "At six."]))
    send(page, "Read https://sea.example/tides")
    answered(page, "At six.")
    expect(page.locator(".glance p")).to_contain_text("High water is at six")
    assert [href for href, *_ in links(page)] == ["https://sea.example/tides"]


@pytest.mark.parametrize(
    ("response", "state", "glance"),
    [
        (JSONResponse({}, 429), "failed", "limiting the rate"),
        (HTMLResponse("<p>Hello</p>"), "failed", "did not answer with search results"),
        (None, "failed", "Could not reach SearXNG"),
        (JSONResponse({"results": []}), "done", "No results found."),
    ],
)
def test_a_search_that_brings_nothing_says_why(visit, site, dead_address, response, state, glance):
    site.pages["/search"] = response
    search_at(site.url if response else dead_address)
    page = visit(model := ScriptedModel([call("web_search", query="tides"), "I do not know."]))
    send(page, "Tides?")
    answered(page, "I do not know.")
    expect(page.locator(f".call.{state} .glance:visible")).to_contain_text(glance)
    assert glance in model.requests[1].messages[-1].content
    assert links(page) == []
