"""One conversation in every dialect, and what is particular to each."""

import json
import math
import random
from dataclasses import replace

import pytest

from benchmarks.dialects import DIALECTS, QUESTION, SCHEMA
from onhand import LocalModel
from onhand.server.dialects.responses import store
from onhand.testing import ScriptedModel, call
from tests.support.serving import damaged, events_in

each_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
HELLO = {"messages": [{"role": "user", "content": "Hi"}]}


def lines_in(response):
    return events_in(response) or [json.loads(line) for line in response.text.splitlines()]


@each_dialect
def test_the_real_model_makes_the_same_call(real, dialect):
    body = real.post(dialect.path, json=dialect.body).json()
    assert dialect.calls_in(body) == [("get_weather", {"city": "Lisbon"})]


@each_dialect
def test_the_model_is_asked_the_same_thing(serve, dialect):
    model = ScriptedModel([["<think>Hm.</think>One moment.", call("get_weather", city="Lisbon")]] * 2)
    client = serve(model)
    assert dialect.calls_in(client.post(dialect.path, json=dialect.body).json()) == [
        ("get_weather", {"city": "Lisbon"})
    ]
    streamed = client.post(dialect.path, json=dialect.body | {"stream": True}).text
    assert streamed.index("Hm.") < streamed.index("One moment.") < streamed.index("Lisbon")
    for request in model.requests:
        turns = [(message.role, message.content) for message in request.messages]
        assert turns[:4] == [("system", "Be brief."), ("user", QUESTION), ("assistant", ""), ("tool", "4 degrees")]
        assert turns[4:] == [("assistant", "It is 4 degrees."), ("user", "And in Lisbon?")]
        assert [(made.name, made.arguments) for made in request.messages[2].tool_calls] == [
            ("get_weather", {"city": "Oslo"})
        ]
        assert [(tool.name, tool.schema) for tool in request.tools] == [("get_weather", SCHEMA)]


@each_dialect
def test_refusals_are_in_the_dialects_shape_and_every_path_needs_the_key(serve, dialect):
    client = serve(ScriptedModel(["Yes."] * 3), api_key="sesame")
    for path in (dialect.path, dialect.path.removeprefix("/v1"), f"/v1{dialect.path}"):
        refused = client.post(path, json=dialect.body)
        assert (refused.status_code, "API key" in dialect.error_in(refused.json())) == (401, True)
        assert client.post(path, json=dialect.body, headers={"x-api-key": "sesame"}).status_code == 200
    client.headers["Authorization"] = "Bearer sesame"
    assert "not valid JSON" in dialect.error_in(client.post(dialect.path, content="{").json())
    assert "not installed" in dialect.error_in(client.post(dialect.path, json=dialect.body | {"model": "qwen9"}).json())


@each_dialect
def test_an_error_in_a_stream_is_its_last_event(serve, dialect):
    client = serve(ScriptedModel([call("get_weather")] * 2))
    last = lines_in(client.post(dialect.path, json=dialect.body | {"stream": True}))[-1]
    assert "invalid call" in dialect.error_in(last)


OTHER_BODIES = {
    "/v1/completions": {"prompt": ["Once"], "max_tokens": 2, "logprobs": 2, "stop": "a", "repeat_penalty": 1.1},
    "/api/generate": {
        "prompt": "Hi",
        "system": "S",
        "format": {"type": "array"},
        "think": "low",
        "options": {"seed": 1},
    },
    "/api/show": {"model": "default"},
    "/v1/messages/count_tokens": DIALECTS["anthropic"].body | {"tool_choice": {"type": "tool", "name": "get_weather"}},
}


@pytest.mark.parametrize(("path", "body"), [*((it.path, it.body) for it in DIALECTS.values()), *OTHER_BODIES.items()])
def test_no_damage_to_a_body_gives_a_500(serve, tiny_path, path, body):
    class Brief(LocalModel):
        def reply(self, request):
            return super().reply(replace(request, max_total_tokens=2))

    client, generator = serve(Brief(tiny_path, threads=1)), random.Random(0)
    for _ in range(120):
        content = json.dumps(damaged(body, generator))
        assert client.post(path, content=content).status_code in (200, 400, 404), content


def test_a_hosted_tool_is_passed_over_unless_it_is_required(serve):
    client = serve(ScriptedModel(["Yes."] * 2))
    for path, body, choice in [
        ("/v1/responses", {"input": "Hi", "tools": [{"type": "web_search"}]}, {"type": "web_search"}),
        (
            "/v1/messages",
            HELLO | {"tools": [{"type": "web_search_20250305", "name": "web"}]},
            {"type": "tool", "name": "web"},
        ),
    ]:
        assert client.post(path, json=body).status_code == 200
        assert (
            client.post(path, json=body | {"tool_choice": choice}).json()["error"]["message"].startswith("tool_choice")
        )


def test_only_recent_responses_are_kept_and_instructions_are_not(serve, monkeypatch):
    monkeypatch.setattr(store, "MOST_RESPONSES", 2)
    client = serve(model := ScriptedModel(["<think>Hm.</think>One."] + ["More."] * 5))

    def post(**body):
        return client.post("/v1/responses", json={"input": "Go"} | body).json()

    first, unkept = post(instructions="Be brief."), post(store=False)
    post(previous_response_id=first["id"])
    assert [(it.content, it.reasoning) for it in model.requests[-1].messages] == [
        ("Go", ""),
        ("One.", "Hm."),
        ("Go", ""),
    ]
    post(input=[{"type": "item_reference", "id": first["output"][1]["id"]}])
    assert model.requests[-1].messages[0].content == "One."
    for gone in (first, unkept):
        assert post(previous_response_id=gone["id"])["error"]["code"] == "previous_response_not_found"


def test_anthropics_prefill_and_stop_sequence(real):
    messages = [{"role": "user", "content": "Count to ten."}, {"role": "assistant", "content": "1, 2, 3,"}]
    body = {"messages": messages, "max_tokens": 40, "temperature": 0, "stop_sequences": ["6"]}
    answer = real.post("/v1/messages", json=body).json()
    assert (answer["content"][0]["text"], answer["stop_reason"], answer["stop_sequence"]) == (
        " 4, 5, ",
        "stop_sequence",
        "6",
    )


def test_a_raw_prompt_is_continued_with_the_odds_of_its_tokens(real):
    body = {"prompt": "The capital of France is", "max_tokens": 2, "temperature": 0, "logprobs": 3}
    [choice] = real.post("/v1/completions", json=body).json()["choices"]
    odds = choice["logprobs"]
    assert choice["text"].startswith(" Paris") and "".join(odds["tokens"]) == choice["text"]
    assert max(odds["top_logprobs"][0].values()) == odds["token_logprobs"][0]
    assert 0.3 < sum(map(math.exp, odds["top_logprobs"][0].values())) <= 1
    raw = {"prompt": body["prompt"], "raw": True, "options": {"num_predict": 1, "temperature": 0}}
    assert "".join(line["response"] for line in lines_in(real.post("/api/generate", json=raw))) == " Paris"


def test_a_repetition_penalty_changes_prose_and_no_call(real):
    def message(text, **options):
        body = {"messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 60, "logprobs": True}
        [choice] = real.post("/v1/chat/completions", json=body | options).json()["choices"]
        assert "".join(it["token"] for it in choice["logprobs"]["content"]).strip() == (
            choice["message"]["content"] or ""
        )
        return choice["message"]

    counting = "List the numbers from 1 to 15, separated by commas."
    assert message(counting, repeat_penalty=5)["content"].count(",") < message(counting)["content"].count(",")
    functions = [{"name": "get_weather", "parameters": SCHEMA}]
    called = message("Weather in Walla Walla?", functions=functions, repetition_penalty=5, max_tokens=-1)
    assert json.loads(called["function_call"]["arguments"]) == {"city": "Walla Walla"}


def test_ollama_can_load_but_never_fetch_or_delete(serve, hub):
    client = serve(ScriptedModel([]))
    assert client.post("/api/generate", json={"model": "default:latest"}).json()["done_reason"] == "load"
    assert client.get("/api/version").json()["version"]
    assert client.post("/api/pull", json={"model": "acme/m"}).status_code == 403
    assert client.request("DELETE", "/api/delete", json={"model": "default"}).status_code == 403
    assert client.post("/api/show", json={"model": "acme/m"}).status_code == 404
    assert hub.requests == 0
