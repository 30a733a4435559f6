import re
import resource
import signal
import subprocess
from contextlib import contextmanager

import httpx2
import pytest

from onhand.assistant.workbench import Workbench
from onhand.server.chat import ChatApp
from onhand.store import conversations, settings
from onhand.testing import ScriptedModel


def test_every_route_with_data_needs_the_token_and_our_own_origin(start):
    client = start(model := ScriptedModel([]))
    routes = [it for it in ChatApp(model, Workbench(), "").routes() if it.path.startswith("/app")]
    for route in routes:
        method, path = min(route.methods), route.path.replace("{id}", "1")
        assert client.request(method, path, headers={"Authorization": "Bearer guess"}).status_code == 401
        assert client.request(method, path, headers={"Origin": "http://pages.example"}).status_code == 403
    page = client.get("/", headers={"Authorization": ""})
    assert "default-src 'none'" in page.headers["Content-Security-Policy"] and "sesame" not in page.text


@pytest.mark.parametrize(
    ("actual", "meant"),
    [
        ("https://far.example/v1", {}),
        ("https://far.example/v1", {"consent": "https://far.example/v1"}),
        ("https://far.example/v1", {"destination": "https://near.example/v1"}),
        ("", {"destination": "https://far.example/v1"}),
    ],
)
def test_a_message_meant_for_another_destination_is_neither_stored_nor_sent(start, actual, meant):
    model = ScriptedModel([])
    model.base_url = actual
    reply = start(model).post("/app/questions", json={"text": "Private", **meant})
    assert (reply.status_code, reply.json()["error"]["code"]) == (409, "other_destination")
    assert conversations.search() == []
    assert model.requests == []


@contextmanager
def serve_process(onhand, *options):
    """`onhand serve` as a process, and a client that has followed its link."""
    with onhand.start("serve", "--port", 0, *options, stdin=subprocess.DEVNULL) as process:
        try:
            process.stdout.readline()
            address, token = re.search(r"(http\S+)/#token=(\S+)", process.stdout.readline().decode()).groups()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx2.Client(base_url=f"{address}/app", headers=headers, timeout=60, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


@pytest.fixture
def served(onhand, real_path):
    with serve_process(onhand, "--model", real_path) as process_and_client:
        yield process_and_client


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_server_stops_an_answer_and_stores_it(served, stop):
    process, client = served
    question = {"text": "Write a very long story about a fox.", "tools": False}
    client.patch("/settings", json={"temperature": 0}).raise_for_status()
    id = client.post("/questions", json=question).json()["conversation"]
    with client.stream("GET", f"/conversations/{id}/answer") as frames:
        lines = frames.iter_lines()
        next(line for line in lines if '"assistant"' in line)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    answer = conversations.records(id)[-1]
    assert answer.message.content and answer.details["ending"] == "cancelled"


def test_an_acknowledged_message_outlives_kill_9(served):
    process, client = served
    id = client.post("/questions", json={"text": "Write a long story.", "tools": False}).json()["conversation"]
    with client.stream("GET", f"/conversations/{id}/answer") as frames:
        next(line for line in frames.iter_lines() if '"assistant"' in line)
        process.kill()
    process.wait()
    question, answer = conversations.records(id)
    assert (question.message.content, bool(answer.message.content)) == ("Write a long story.", True)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_when_the_disk_is_full_a_message_is_refused_and_not_lost(served, home):
    process, client = served
    unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, ((home / "onhand.db").stat().st_size + 20_000, unlimited[1]))
    replies = [client.post("/questions", json={"text": f"{n} " + "word " * 500}) for n in range(12)]
    acknowledged = [it.json()["conversation"] for it in replies if it.is_success]
    assert 0 < len(acknowledged) < 12 and "database" in replies[-1].json()["error"]["message"]
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert sorted(it.id for it in conversations.search()) == acknowledged
    assert all(conversations.records(id)[0].message.content.endswith("word ") for id in acknowledged)
    assert client.post("/questions", json={"text": "Again"}).is_success


def test_the_app_is_told_when_the_saved_remote_model_gives_way_to_the_local_one(onhand, tiny_imported, monkeypatch):
    monkeypatch.delenv("UNSET_KEY", raising=False)
    remote = {"remote_url": "https://far.example/v1", "remote_model": "large", "remote_key_env": "UNSET_KEY"}
    settings.update_preferences(remote | {"model": str(tiny_imported)})
    with serve_process(onhand) as (_, client):
        state = client.get("/model").json()
    assert state["endpoint"] == ""
    assert "is not used" in state["fallback"] and "API key is not set" in state["fallback"]
