"""Retries, refusals and the queue, on scripted and tiny models."""

import json
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from onhand import LocalModel, OnhandError
from onhand.events import ReplyEnd, ReplyStart
from onhand.messages import Usage
from onhand.server import streams
from onhand.server.access import Access
from onhand.server.app import listen
from onhand.testing import ScriptedModel, call
from tests.support import cases
from tests.support.serving import damaged, events_in, function

PATH = "/v1/chat/completions"
HELLO = {"messages": [{"role": "user", "content": "Hi"}]}
TAGS = function("tag", tags={"type": "array", "uniqueItems": True})
TWICE, ONCE = call("tag", tags=[1, 1]), call("tag", tags=[1])


class Stuck:
    """Says nothing until it is released or cancelled."""

    name = "stuck"

    def __init__(self):
        self.entered, self.release, self.requests = threading.Semaphore(0), threading.Event(), []

    def reply(self, request):
        self.requests.append(request)
        yield ReplyStart()
        self.entered.release()
        while not (self.release.wait(0.01) or request.cancel.is_set()):
            pass
        yield ReplyEnd("stop", Usage())


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("second", "strict"), [(ONCE, False), (ONCE, True), (TWICE, False), (TWICE, True)])
def test_invalid_arguments_are_retried_once(serve, second, strict, stream):
    model = ScriptedModel([TWICE, second])
    tool = {"type": "function", "function": TAGS["function"] | {"strict": strict}}
    response = serve(model).post(PATH, json=HELLO | {"tools": [tool], "stream": stream})
    assert "non-unique" in model.requests[1].messages[-1].content
    assert model.requests[1].tool_choice.name == "tag"
    if second is TWICE:
        last = events_in(response)[-1] if stream else response.json()
        assert last["error"]["code"] == "invalid_tool_arguments" and "tool_calls" not in response.text
    else:
        assert response.text.count("tags") == 1
        assert json.dumps(json.dumps(second.arguments)) in response.text


def test_reasoning_has_its_own_field(serve):
    message = serve(ScriptedModel(["<think>Hm.</think>Hello."])).post(PATH, json=HELLO).json()["choices"][0]["message"]
    assert (message["reasoning_content"], message["content"]) == ("Hm.", "Hello.")


@pytest.mark.parametrize(
    ("extra", "param"),
    [
        ({"n": 2}, "n"),
        ({"top_logprobs": 21}, "top_logprobs"),
        ({"temperature": "hot"}, "temperature"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"tool_choice": "any"}, "tool_choice"),
        ({"tools": [{"type": "custom", "custom": {"name": "x"}}]}, "tools[0].type"),
        ({"tools": [TAGS, function("tag")]}, "tools[1].function.name"),
        ({"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": 1}}}}, "response_format"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages[0].content[0].type"),
    ],
)
def test_what_cannot_be_honoured_is_named(serve, extra, param):
    response = serve(ScriptedModel([])).post(PATH, json=HELLO | extra | {"stream": True})
    assert (response.status_code, response.json()["error"]["param"]) == (400, param)


def test_no_damage_to_a_body_gives_a_500(serve, tiny_path):
    client, generator = serve(LocalModel(tiny_path, threads=1)), random.Random(0)
    chosen = generator.choices(cases("requests"), k=400)
    bodies = [damaged(case["body"] | {"seed": 1, "stop": ["a"]}, generator) for case in chosen]
    for content in [*map(json.dumps, bodies), b"\xff", "", "[" * 100_000]:
        limited = content[:-1] + ', "max_completion_tokens": 3}' if content[-1:] == "}" else content
        assert client.post(PATH, content=limited).status_code in (200, 400, 404), content


def test_only_an_installed_model_can_be_named(serve, tiny_path, home, hub):
    installed = home / "models/acme/tiny/Q8_0/tiny.gguf"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(tiny_path)
    client = serve(ScriptedModel(["Hello."]))
    assert [it["id"] for it in client.get("/v1/models").json()["data"]] == ["scripted", "gpt-4o", "acme/tiny:Q8_0"]
    statuses = {"gpt-4o": 200, "acme/tiny": 200, str(tiny_path): 404, "acme/other": 404, "../acme/tiny": 404}
    for name, status in statuses.items():
        assert client.post(PATH, json=HELLO | {"model": name, "max_tokens": 2}).status_code == status
    assert hub.requests == 0


def test_foreign_hosts_and_origins_are_refused(serve):
    client = serve(ScriptedModel([]))
    own = client.base_url.netloc.decode()
    for headers, status in [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": f"http://{own}"}, 200),
        ({"Host": "pages.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://pages.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert client.get("/v1/models", headers=headers).status_code == status


def test_a_site_or_a_name_is_admitted_exactly_and_only_to_the_api(serve):
    site = "http://localhost:3000"
    client = serve(ScriptedModel([]), origins=[site], hosts=["host.docker.internal"], api_key="sesame")
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-api-key"}
    preflight = client.options("/v1/messages", headers={"Origin": site} | asking)
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Origin"]) == (200, site)
    assert client.get("/v1/models", headers={"Origin": site}).headers["Access-Control-Allow-Origin"] == site
    for header, name, other, option in [
        ("Origin", site, f"{site}0", "--allow-origin"),
        ("Host", "host.docker.internal:8642", "host.docker.internal.example", "--allow-host"),
    ]:
        key = {"x-api-key": "sesame"}
        assert client.get("/api/tags", headers={header: name} | key).status_code == 200
        assert option in client.get("/api/tags", headers={header: other} | key).json()["error"]
        for path in ("/", "/app/conversations", "/health"):
            assert client.get(path, headers={header: name} | key).status_code == 403
    with pytest.raises(OnhandError, match="exact origin"):
        Access(origins=["*"])


def test_serving_beyond_loopback_needs_a_key(serve):
    with pytest.raises(OnhandError, match="needs a key"):
        listen("0.0.0.0", 0, None)
    client = serve(ScriptedModel([]), api_key="sesame", is_public=True)
    assert client.get("/health").status_code == 200
    for key, status in [("sesame", 200), ("wrong", 401)]:
        assert (
            client.get("/v1/models", headers={"Host": "box.example", "Authorization": f"Bearer {key}"}).status_code
            == status
        )


def test_a_huge_body_gets_413_with_or_without_a_length(serve):
    client, megabyte = serve(ScriptedModel([])), b" " * 2**20
    assert client.post(PATH, content=megabyte * 9).status_code == 413
    assert client.post(PATH, content=(megabyte for _ in range(9))).status_code == 413


def test_past_the_queue_a_client_is_told_to_retry(serve):
    model = Stuck()
    client = serve(model, queue_size=1)
    with ThreadPoolExecutor() as clients:
        waiting = [clients.submit(client.post, PATH, json=HELLO) for _ in range(2)]
        assert model.entered.acquire(timeout=10) and model.entered.acquire(timeout=10)
        refused = client.post(PATH, json=HELLO)
        model.release.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
    assert [it.result().status_code for it in waiting] == [200, 200]


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_request(serve, stream, monkeypatch):
    monkeypatch.setattr(streams, "_KEEP_ALIVE_SECONDS", 0.01)
    model, body = Stuck(), json.dumps(HELLO | {"stream": stream})
    client = serve(model, queue_size=0)
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=10) as connection:
        connection.sendall(
            f"POST {PATH} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        assert model.entered.acquire(timeout=10)
        while stream and b": keep-alive" not in connection.recv(4096):
            pass
    assert model.requests[0].cancel.wait(10)
    model.release.set()
    assert 200 in (client.post(PATH, json=HELLO).status_code for _ in range(20))


def test_the_rarer_fields_of_openais_api(serve):
    client = serve(model := ScriptedModel(["Yes."]))
    messages = [*HELLO["messages"], {"role": "assistant", "content": None, "refusal": "No."}, *HELLO["messages"]]
    assert client.post(PATH, json={"messages": messages, "reasoning_effort": "max"}).status_code == 200
    assert model.requests[0].messages[1].content == "No."
    assert client.post(PATH, json=HELLO | {"moderation": {"model": "any"}}).json()["error"]["param"] == "moderation"
