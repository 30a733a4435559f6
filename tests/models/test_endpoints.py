"""Stand-ins that refuse what the real services are documented to refuse."""

import json
from contextlib import ExitStack

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from onhand import Agent, ContextOverflowError, Message, RemoteModel, ToolCall
from onhand.assistant.chat import Answer, history_of
from onhand.assistant.workbench import Workbench
from onhand.builtins import calculator
from onhand.models.quirks import Quirks
from tests.guards import office
from tests.support import calls_of
from tests.support.guarded import NOW, guards_of
from tests.support.serving import serving

SIGNED = {"google": {"thought_signature": "c2lnbmVk"}}
DETAILS = [
    {"type": "reasoning.text", "index": 0, "text": "Add them."},
    {"type": "reasoning.encrypted", "index": 1, "data": "opaque"},
]


class RefusalError(Exception):
    pass


def calling(name="calculator", arguments=None, **extras):
    function = {"name": name, "arguments": json.dumps({"expression": "2+3"} if arguments is None else arguments)}
    return {"tool_calls": [{"index": 0, "id": "a1", "function": function, **extras}]}


def loop(body, *first_reply):
    return [{"content": "It is 5."}] if body["messages"][-1]["role"] == "tool" else first_reply


def refuse_unknown(body, message_fields):
    unknown = {key for message in body["messages"] for key in message} - {"role", "content", "tool_calls"}
    unknown -= {"tool_call_id", *message_fields}
    if unknown := unknown | body.keys() & {"chat_template_kwargs", "thinking", "reasoning"}:
        raise RefusalError({"error": {"message": f"property '{min(unknown)}' is unsupported"}})


def gemini(body):
    refuse_unknown(body, [])
    if body.get("reasoning_effort") == "none":
        raise RefusalError([{"error": {"message": "Budget 0 is invalid. This model only works in thinking mode."}}])
    if any("extra_content" not in message["tool_calls"][0] for message in body["messages"] if "tool_calls" in message):
        raise RefusalError([{"error": {"message": "Function call is missing a thought_signature"}}])
    return loop(body, calling(extra_content=SIGNED))


def groq(body):
    refuse_unknown(body, ["reasoning"])
    if body.get("reasoning_effort") in ("none", "minimal"):
        raise RefusalError({"error": {"message": "`reasoning_effort` must be one of `low`, `medium`, or `high`"}})
    return loop(body, {"reasoning": "Add "}, {"reasoning": "them."}, calling())


def openrouter(body):
    pieces = [{"reasoning": text, "reasoning_details": [DETAILS[0] | {"text": text}]} for text in ("Add ", "them.")]
    return loop(body, *pieces, {"reasoning_details": DETAILS[1:]}, calling())


def deepseek(body):
    return loop(body, {"reasoning_content": "Add them."}, calling())


@pytest.fixture
def remote():
    """Makes a `RemoteModel` for a function from a body to deltas. Its `bodies` are the requests that were accepted."""

    def start(service):
        async def app(scope, receive, send):
            body = await Request(scope, receive).json()
            try:
                chunks = [{"choices": [{"delta": delta}]} for delta in service(body)]
                model.bodies.append(body)
                lines = [f"data: {data}\n\n" for data in (*map(json.dumps, chunks), "[DONE]")]
                response = Response("".join(lines), media_type="text/event-stream")
            except RefusalError as refusal:
                response = JSONResponse(refusal.args[0], 400)
            await response(scope, receive, send)

        model = RemoteModel(str(stack.enter_context(serving(app)).base_url.join("/v1")), "far")
        model.bodies = []
        return model

    with ExitStack() as stack:
        yield start


def own_fields(message):
    fields = {key: value for key, value in message.items() if key not in ("role", "content", "tool_calls")}
    return fields | {key: value for key, value in message["tool_calls"][0].items() if key == "extra_content"}


@pytest.mark.parametrize(
    ("service", "fields"),
    [
        (gemini, {"extra_content": SIGNED}),
        (groq, {"reasoning": "Add them."}),
        (openrouter, {"reasoning": "Add them.", "reasoning_details": DETAILS}),
        (deepseek, {"reasoning_content": "Add them."}),
    ],
)
def test_reasoning_goes_back_as_it_came_and_to_no_other_endpoint(remote, service, fields):
    model, other = remote(service), remote(deepseek)
    result = Agent(model, [calculator]).generate_with_tools("2+3?")
    assert result.text == "It is 5."
    assert own_fields(model.bodies[1]["messages"][1]) == fields

    history = json.loads(json.dumps(result.to_dict()))["messages"]
    for endpoint, expected in ((model, fields), (other, {})):
        Agent(endpoint, [calculator]).generate_with_tools("Again", history=history)
        assert own_fields(endpoint.bodies[-1]["messages"][1]) == expected


def test_the_app_stores_what_must_go_back(remote):
    answer = Answer(remote(gemini), Workbench(), None, "2+3?")
    assert [*answer.events(lambda *_: "allow")][-1].result.text == "It is 5."
    assert history_of(answer.conversation)[1].echo.call_fields == {"a1": {"extra_content": SIGNED}}


def test_gemini_takes_a_history_with_another_models_calls(remote):
    call = ToolCall("x", "calculator", {"expression": "1"})
    history = [Message("user", "1?"), Message("assistant", "", (call,)), Message("tool", "1", tool_call_id="x")]
    assert Agent(remote(gemini), [calculator]).generate_with_tools("2+3?", history=history).text == "It is 5."


@pytest.mark.parametrize(("service", "effort"), [(gemini, "minimal"), (groq, "low"), (deepseek, "none")])
def test_thinking_is_turned_as_far_down_as_the_endpoint_allows(remote, service, effort):
    model = remote(service)
    assert Agent(model, [calculator]).generate_with_tools("2+3?", thinking=False).text == "It is 5."
    assert [body["reasoning_effort"] for body in model.bodies] == [effort] * 2


@pytest.mark.parametrize(
    ("host", "options"),
    [
        ("openrouter.ai", {"reasoning": {"effort": "none"}}),
        ("api.deepseek.com", {"thinking": {"type": "disabled"}}),
        ("api.groq.com", {"reasoning_effort": "none"}),
        ("localhost", {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_hosts_have_their_own_switches(host, options):
    assert Quirks(host).adapted({}, thinking=False) == options
    assert Quirks(host).adapted({}, thinking=None) == {}


def test_vllms_overflow_is_named_as_one(remote):
    def vllm(body):
        message = "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens."
        raise RefusalError({"error": {"message": message, "type": "BadRequestError", "code": 400}})

    with pytest.raises(ContextOverflowError, match="4096 tokens"):
        Agent(remote(vllm)).generate("Hi")


def guarded_turn(remote, tools, prompt, *replies, **options):
    script = list(replies)
    model = remote(lambda body: [script.pop(0)])
    result = Agent(model, tools).generate_with_tools(prompt, now=NOW, **options)
    assert not script
    return result, model.bodies


def test_a_remote_model_is_shown_dates_and_held_to_them(remote):
    wrong, right = ({"title": "Gym", "start": f"2027-01-0{day}T09:00:00"} for day in (4, 5))
    replies = calling("create_event", wrong), calling("create_event", right), {"content": "Done."}
    result, bodies = guarded_turn(remote, [office.create_event], "Gym tomorrow at 9am", *replies)
    assert calls_of(result) == [("create_event", right)]
    assert bodies[0]["messages"][0] == {"role": "system", "content": "Today is Monday 2027-01-04."}
    assert "2027-01-05 09:00" in bodies[0]["messages"][1]["content"]
    assert result.messages[0].content == "Gym tomorrow at 9am"


def test_an_invented_value_is_asked_for_unless_the_guards_are_off(remote):
    invented = calling("add_contact", {"name": "Ada", "phone": "555-0100"})
    result, _ = guarded_turn(remote, [office.add_contact], "Add Ada", invented)
    assert (result.tool_calls, result.text) == ([], "What phone should I use?")
    result, _ = guarded_turn(remote, [office.add_contact], "Add Ada", invented, {"content": "Done."}, guards=False)
    assert result.tool_calls


def test_an_endpoint_that_will_not_look_an_id_up_ends_in_a_question(remote):
    guess = calling("delete_event", {"event_id": 7})
    result, _ = guarded_turn(remote, [office.list_events, office.delete_event], "Cancel the dentist", *[guess] * 3)
    assert (result.tool_calls, result.text) == ([], "What event id should I use?")


def test_a_repeated_call_is_not_run(remote):
    pay = calling("pay", {"payee": "Ada", "amount": 5})
    result, bodies = guarded_turn(remote, [office.pay], "Pay Ada 5", pay, pay, {"content": "Paid."})
    assert (len(result.tool_results), guards_of(result), result.text) == (1, ["repeats"], "Paid.")
    assert bodies[-1]["tool_choice"] == "none"
