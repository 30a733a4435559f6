import asyncio
import json
import logging

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from benchmarks.servers import llama_server
from onhand import Agent, ModelError, RemoteModel
from onhand.builtins import calculator
from onhand.models import remote
from tests.support import calls_of
from tests.support.serving import serving

DROP, STALL = object(), object()


def say(text):
    return {"choices": [{"delta": {"content": text}}]}


def piece(arguments, **fields):
    name = {"name": "pay"} if "id" in fields else {}
    return {"choices": [{"delta": {"tool_calls": [fields | {"function": name | {"arguments": arguments}}]}}]}


def end(reason="stop"):
    return {"choices": [{"delta": {}, "finish_reason": reason}]}


PAY = [piece('{"amo', index=0, id="call_0"), piece('unt": 5}', index=0)]
DONE = [say("Paid."), end()]


@pytest.fixture
def endpoint(monkeypatch):
    """Answers each request with the next entry of its script: a status, an error, or the chunks of a stream."""
    monkeypatch.setattr(remote, "_FIRST_WAIT_SECONDS", 0.001)

    class Endpoint:
        def __init__(self):
            self.script, self.bodies, self.headers, self.paid = [], [], [], []

        async def __call__(self, scope, receive, send):
            request, reply = Request(scope, receive), self.script.pop(0)
            self.bodies.append(await request.json())
            self.headers.append(request.headers)
            if isinstance(reply, dict):
                await JSONResponse({"error": reply}, 400)(scope, receive, send)
                return
            status = reply if isinstance(reply, int) else 200
            headers = [(b"content-type", b"text/event-stream"), (b"retry-after", b"0"), (b"location", b"/elsewhere")]
            await send({"type": "http.response.start", "status": status, "headers": headers})
            for chunk in reply if status == 200 else ():
                if chunk is STALL:
                    await receive()
                if chunk in (DROP, STALL):
                    return
                await send(
                    {"type": "http.response.body", "body": f"data: {json.dumps(chunk)}\n\n".encode(), "more_body": True}
                )
            echo = json.dumps({"error": {"message": f"No: {request.headers.get('authorization')}"}})
            await send({"type": "http.response.body", "body": echo.encode() * (status != 200)})

        def agent(self, *script, **options):
            def pay(amount: int) -> str:
                self.paid.append(amount)
                return "ok"

            self.script += script
            return Agent(RemoteModel(self.url, "far", **options), [pay])

    with serving(app := Endpoint()) as client:
        app.url = str(client.base_url.join("/v1"))
        yield app


def test_a_tool_loop_against_llama_server(real_path):
    def get_weather(city: str) -> str:
        """Get the current weather for a city."""
        return "37 degrees"

    with llama_server(real_path) as server:
        agent = Agent(RemoteModel(server.url, "any"), [get_weather])
        result = asyncio.run(agent.agenerate_with_tools("What's the weather in Phoenix?", temperature=0))
    assert calls_of(result) == [("get_weather", {"city": "Phoenix"})]
    assert "37" in result.text and result.usage.cached_tokens


def test_rate_limits_stalls_and_drops_are_retried_and_no_tool_runs_twice(endpoint):
    agent = endpoint.agent(429, [*PAY, DROP], [*PAY, STALL], [*PAY, end("tool_calls")], 503, PAY[:1], DONE, timeout=0.5)
    result = agent.generate_with_tools("Pay")
    assert (result.text, endpoint.paid, endpoint.script) == ("Paid.", [5], [])
    assert endpoint.bodies[-1]["messages"][-1] == {"role": "tool", "content": "ok", "tool_call_id": "call_0"}


@pytest.mark.parametrize(
    ("again", "events"),
    [(["On", "e two three"], ["One two", " three"]), (["One", " more"], ["One two", "restart", "One more"])],
)
def test_text_is_not_repeated_after_a_drop_unless_it_changed(endpoint, again, events):
    *seen, done = endpoint.agent([say("One two"), DROP], [*map(say, again), end()]).stream("Count")
    assert [getattr(it, "text", it.type) for it in seen] == events
    assert done.result.text == "".join(again)


def test_giving_up_keeps_what_had_been_done(endpoint):
    with pytest.raises(ModelError, match="no reply in 2 attempt") as raised:
        endpoint.agent([*PAY, end("tool_calls")], 500, 500, retries=1).generate_with_tools("Pay")
    assert [it.result for it in raised.value.partial.tool_results] == ["ok"]


def test_calls_in_text_repeated_ids_and_broken_arguments(endpoint):
    in_text = [say("<tool_c"), say('all>{"name": "pay", "arguments": {"amount": 1}}</tool_call>'), end()]
    same_index = [piece('{"amount": 2}', index=0, id="a"), piece('{"amount": 3', index=0, id="b"), end()]
    same_id = [piece({"amount": 4}, id="a"), end()]
    result = endpoint.agent(in_text, same_index, same_id, DONE).generate_with_tools("Pay", max_rounds=3)
    assert endpoint.paid == [1, 2, 4]
    assert [it.success for it in result.tool_results] == [True, True, False, True]
    assert endpoint.bodies[-1]["tool_choice"] == "none"


def test_a_call_under_tool_choice_none_is_withheld_and_the_endpoint_is_asked_without_tools(endpoint):
    result = endpoint.agent([*PAY, end("tool_calls")], [say("No."), end()]).generate_with_tools(
        "Pay", tool_choice="none"
    )
    assert (result.text, result.tool_calls, endpoint.paid) == ("No.", [], [])
    assert [(it.guard, it.withheld_call.arguments) for it in result.interventions] == [("tool_choice", {"amount": 5})]
    assert "tools" not in endpoint.bodies[1]


def test_a_required_call_is_asked_for_again_and_then_is_an_error(endpoint):
    *events, done = endpoint.agent(DONE, [*PAY, end("tool_calls")], DONE).stream("Pay", tool_choice="required")
    assert (endpoint.paid, done.result.text) == ([5], "Paid.")
    assert [it.type for it in events] == ["call_started", "call_ready", "result", "text"]
    with pytest.raises(ModelError, match="requires a call"):
        endpoint.agent(DONE, DONE).generate_with_tools("Pay", tool_choice="required")


def test_only_the_named_tool_runs_and_only_once_if_calls_are_not_parallel(endpoint):
    agent = endpoint.agent([*PAY, end("tool_calls")], [*PAY, end("tool_calls")])
    agent.register_tool(calculator)
    with pytest.raises(ModelError, match="requires a call"):
        agent.generate_with_tools("Pay", tool_choice="calculator")
    assert endpoint.paid == []
    two = [*PAY, piece('{"amount": 6}', index=1, id="call_1"), end("tool_calls")]
    result = endpoint.agent(two, DONE).generate_with_tools("Pay", parallel_tool_calls=False)
    assert (endpoint.paid, result.interventions[0].withheld_call.arguments) == ([5], {"amount": 6})


def test_calls_after_prose_and_typed_answers_are_not_held_to_max_tokens(endpoint):
    endpoint.agent([say("Sure."), *PAY, end("length")], [say("Sure."), *PAY, end()], DONE).generate_with_tools("Pay")
    endpoint.agent([say("[1]"), end()]).generate_with_tools("List", answer_type=list[int])
    assert ([it["max_tokens"] for it in endpoint.bodies], endpoint.paid) == ([256, 6400, 256, 6400], [5])


def test_a_call_cut_by_max_tokens_is_asked_for_again_with_room(endpoint):
    endpoint.agent([PAY[0], end("length")], [*PAY, end("tool_calls")], DONE).generate_with_tools("Pay")
    assert ([it["max_tokens"] for it in endpoint.bodies], endpoint.paid) == ([256, 6400, 256], [5])


@pytest.mark.parametrize("status", [401, 307])
def test_the_key_is_not_redirected_logged_or_shown(endpoint, status, caplog):
    caplog.set_level(logging.DEBUG)
    agent = endpoint.agent(status, api_key="sk-secret")
    with pytest.raises(ModelError, match=f"HTTP {status}") as raised:
        agent.generate("Hi")
    assert [it["authorization"] for it in endpoint.headers] == ["Bearer sk-secret"]
    assert "sk-secret" not in f"{raised.value} {agent.model!r} {caplog.text}"


def test_a_key_in_the_environment_goes_only_where_it_was_given_for(endpoint, onhand, monkeypatch):
    for variable in ("OPENAI_API_KEY", "LUV13_API_KEY", "ONHAND_API_KEY", "MINE"):
        monkeypatch.setenv(variable, f"key of {variable}")
    endpoint.agent(DONE, DONE).generate("Hi")
    assert (
        onhand("ask", "Hi", "--base-url", endpoint.url, "--model", "far", "--api-key-env", "MINE").stdout == "Paid.\n"
    )
    assert [it.get("authorization") for it in endpoint.headers] == [None, "Bearer key of MINE"]


def test_options_that_a_reasoning_model_refuses_are_changed_and_stay_changed(endpoint):
    refusals = [
        {"code": "unsupported_parameter", "param": "max_tokens"},
        {"code": "unsupported_value", "param": "temperature"},
    ]
    agent = endpoint.agent(*refusals, DONE, DONE, {"code": "unsupported_parameter", "param": "tools"})
    assert [agent.generate_with_tools("Pay").text for _ in range(2)] == ["Paid."] * 2
    assert endpoint.bodies[-1].keys() & {"max_tokens", "max_completion_tokens", "temperature"} == {
        "max_completion_tokens"
    }
    with pytest.raises(ModelError, match="HTTP 400"):
        agent.generate_with_tools("Pay")
