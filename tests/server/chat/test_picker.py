"""Choosing a model in the page, with an endpoint and a Hub on loopback."""

import json

import pytest
from playwright.sync_api import expect
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from onhand import weights
from onhand.models import remote
from onhand.store import settings
from onhand.testing import ScriptedModel, call
from tests.support.page import agree, answered, field, press, send, type_into

KEY = "sk-not-a-real-key"


def streamed(**delta):
    chunk = {"choices": [{"delta": delta, "finish_reason": "stop"}]}
    return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", media_type="text/event-stream")


def refusal(status, message):
    return JSONResponse({"error": {"message": message}}, status)


class Endpoint:
    """Gives the responses in `script`, and then "Hello." for ever."""

    def __init__(self, url):
        self.url = url
        self.script = []
        self.bodies = []

    async def __call__(self, scope, receive, send):
        self.bodies.append(await Request(scope, receive).json())
        response = self.script.pop(0) if self.script else streamed(content="Hello.")
        await response(scope, receive, send)


@pytest.fixture
def endpoint(site, monkeypatch):
    monkeypatch.setenv("FAR_KEY", KEY)
    monkeypatch.setattr(remote, "_FIRST_WAIT_SECONDS", 0.001)
    site.pages["/v1/chat/completions"] = Endpoint(f"{site.url}/v1")
    return site.pages["/v1/chat/completions"]


def connect(page, address):
    page.locator("#open-models").click()
    type_into(page, "Base URL", address)
    type_into(page, "Model name", "acme/large")
    page.keyboard.press("Tab")
    page.keyboard.type("FAR_KEY\n")


def download(page, repo):
    page.locator("#open-models").click()
    type_into(page, "Repo", repo)
    page.keyboard.press("Enter")


def test_a_remote_model_calls_a_tool_and_answers(visit, open_tab, endpoint, site, home):
    page = visit(ScriptedModel([]))
    other = open_tab(page.url)
    connect(page, endpoint.url)
    expect(page.locator("#models")).to_be_hidden()
    assert endpoint.bodies[0]["messages"] == [{"role": "user", "content": "Hi"}]

    echo = call("echo", text="ping").to_dict() | {"index": 0}
    endpoint.script = [streamed(tool_calls=[echo]), streamed(content="It said ping.")]
    send(page, "Echo ping")
    answered(page, "It said ping.")
    expect(page.locator(".glance")).to_have_text("ping")
    assert endpoint.bodies[-1]["messages"][-1]["content"] == "ping"
    assert {request.headers["Authorization"] for request in site.requests} == {f"Bearer {KEY}"}
    assert KEY.encode() not in (home / "onhand.db").read_bytes()

    # The other tab shows the change, and still asks before it sends anything there.
    expect(other.locator("#open-models")).to_have_text("Remote · large")
    send(other, "Private")
    expect(other.locator("#question[open]")).to_contain_text(endpoint.url)
    assert len(endpoint.bodies) == 3
    agree(other)
    answered(other, "Hello.")


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (None, "the connection failed"),
        (refusal(401, f"{KEY} is wrong."), "[key] is wrong. Check the API key."),
        (refusal(404, "No such model."), "Check the base URL and the model's name."),
        (HTMLResponse("<h1>Welcome</h1>"), "did not answer in the Chat Completions format"),
    ],
)
def test_connect_refuses_an_endpoint_that_does_not_answer(visit, endpoint, dead_address, response, reason):
    endpoint.script = [response]
    address = endpoint.url if response else dead_address
    page = visit(ScriptedModel([]))
    connect(page, address)
    expect(page.locator("#loading:visible")).to_contain_text(reason)
    expect(field(page, "Base URL")).to_have_value(address)
    expect(page.locator("#open-models")).to_have_text("scripted")
    assert settings.preferences().remote_url == ""


def test_an_endpoint_that_fails_later_says_why_and_can_be_tried_again(visit, endpoint):
    page = visit(ScriptedModel([]))
    connect(page, endpoint.url)
    expect(page.locator("#models")).to_be_hidden()
    endpoint.script = [refusal(503, "<b>Overloaded</b>")] * 4
    send(page, "Go")
    answered(page, "HTTP 503: <b>Overloaded</b>")
    page.reload()
    answered(page, "Overloaded")
    press(page, "Regenerate")
    answered(page, "Hello.")


def test_the_picker_shows_the_remote_in_use_and_offers_it_again_after_a_restart(visit, endpoint, tiny_path, home):
    (home / "models/acme/small/Q8_0").mkdir(parents=True)
    (home / "models/acme/small/Q8_0/small.gguf").write_bytes(tiny_path.read_bytes())
    page = visit(ScriptedModel([]))
    connect(page, endpoint.url)
    expect(page.locator("#models")).to_be_hidden()
    page.reload()
    expect(page.locator("#open-models")).to_have_text("Remote · large")
    page.locator("#open-models").click()
    expect(page.locator("#remote li")).to_have_text(f"acme/large{endpoint.url} · Key in FAR_KEYIn use")
    expect(field(page, "Base URL")).to_have_value(endpoint.url)
    key_variable = page.locator("#remote-form [name=api_key_env]")
    expect(key_variable).to_have_value("FAR_KEY")
    type_into(page, "Base URL", "https://other.example/v1")
    expect(key_variable).to_have_value("")
    press(page, "Use acme/small:Q8_0")
    expect(page.locator("#models")).to_be_hidden()
    assert settings.preferences().remote_url == ""

    page = visit(ScriptedModel([]))
    page.locator("#open-models").click()
    press(page, "Use acme/large")
    expect(page.locator("#privacy")).to_contain_text(endpoint.url)
    assert settings.preferences().remote_key_env == "FAR_KEY"


def test_a_download_outlasts_a_reload_and_can_be_cancelled_and_begun_again(visit, hub, tiny_path):
    hub.repos["acme/small"] = {"small-Q8_0.gguf": tiny_path.read_bytes()}
    hub.stall = "small-Q8_0.gguf"
    page = visit(ScriptedModel([]))
    download(page, "acme/small")
    expect(page.locator("#loading")).to_contain_text("Downloading acme/small")
    assert hub.stalled.wait(60)
    page.reload()
    expect(page.locator("#news:visible")).to_contain_text("Downloading acme/small")
    press(page, "Cancel")
    expect(page.locator("#news")).to_be_hidden()
    expect(page.locator("#open-models")).to_have_text("scripted")
    assert weights.installed() == []

    hub.stall = None
    download(page, "acme/small")
    expect(page.locator("#open-models")).to_have_text("small")
    assert settings.preferences().model == "acme/small"


def test_a_failed_download_is_shown_after_a_reload_until_it_is_dismissed(visit, hub):
    page = visit(ScriptedModel([]))
    download(page, "acme/missing")
    expect(page.locator("#loading")).to_contain_text("nor a repo on the Hub")
    page.reload()
    expect(page.locator("#news:visible")).to_contain_text("Could not switch to acme/missing.")
    press(page, "Dismiss")
    expect(page.locator("#news")).to_be_hidden()
    page.reload()
    expect(page.locator("#open-models")).to_have_text("scripted")
    expect(page.locator("#news")).to_be_hidden()


def test_a_fall_back_is_shown_until_a_model_is_picked(visit, endpoint):
    page = visit(ScriptedModel([]), fallback="The remote model is not used.")
    expect(page.locator("#news:visible")).to_contain_text("The remote model is not used.")
    connect(page, endpoint.url)
    expect(page.locator("#models")).to_be_hidden()
    expect(page.locator("#news")).to_be_hidden()
