"""The protocol, on the default model."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from onhand import Agent
from tests.support import cases
from tests.support.serving import events_in, function

WEATHER = function("get_weather", "Get the current weather for a city.", city={"type": "string"})
TIMER = function("set_timer", "Start a countdown timer.", minutes={"type": "integer"})
REPORT = {"type": "object", "properties": {"city": {"type": "string"}, "degrees": {"type": "integer"}}}
REPORT |= {"required": ["city", "degrees"], "additionalProperties": False}
NOTE = {"name": "note", "schema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}}


def post(client, *messages, **options):
    messages = [{"role": "user", "content": it} if isinstance(it, str) else it for it in messages]
    return client.post("/v1/chat/completions", json={"messages": messages, "temperature": 0} | options)


def choice_of(response):
    assert response.status_code == 200, response.text
    return ChatCompletion.model_validate(response.json()).choices[0]


@pytest.mark.parametrize("case", cases("requests"), ids=lambda it: it["id"])
def test_cases(real, case):
    body = case["body"]
    response = real.post("/v1/chat/completions", json=body)
    assert response.status_code == case["status"], response.text
    if case["status"] != 200:
        assert response.json()["error"].keys() == {"message", "type", "param", "code"}
        assert case["id"] != "bad-property-is-string" or "tide_times is invalid at properties.harbour" in response.text
    elif body.get("stream"):
        last = ChatCompletionChunk.model_validate(events_in(response)[-1]).choices[0]
        assert last.finish_reason in (["length"] if body["max_tokens"] == 3 else ["tool_calls", "length"])
    else:
        calls = choice_of(response).message.tool_calls or []
        assert len(calls) == {"none": 0, "required": 1}.get(body.get("tool_choice"), len(calls))
        assert response.json()["usage"]["completion_tokens"] <= body.get("max_completion_tokens", body["max_tokens"])


def test_arguments_stream_as_they_are_decoded(real):
    options = {"tools": [WEATHER], "stream": True, "stream_options": {"include_usage": True}}
    post(real, "Hello", max_tokens=1, **options)
    response = post(real, "Compare the weather in Divinópolis and Lisbon.", **options)
    *chunks, last = map(ChatCompletionChunk.model_validate, events_in(response))
    assert response.text.endswith("data: [DONE]\n\n")
    assert len({it.id for it in (*chunks, last)}) == 1
    assert (chunks[0].choices[0].delta.role, chunks[-1].choices[0].finish_reason) == ("assistant", "tool_calls")
    assert last.choices == [] and last.usage.prompt_tokens_details.cached_tokens > 100
    pieces = [piece for it in chunks for piece in it.choices[0].delta.tool_calls or ()]
    assert [it.index for it in pieces] == sorted(it.index for it in pieces) and len(pieces) > 8
    assert [(it.index, it.function.name) for it in pieces if it.id] == [(0, "get_weather"), (1, "get_weather")]
    arguments = ["".join(it.function.arguments for it in pieces if it.index == index) for index in (0, 1)]
    assert list(map(json.loads, arguments)) == [{"city": "Divinópolis"}, {"city": "Lisbon"}]


def test_a_call_cut_by_the_limit_is_not_offered(real):
    choice = choice_of(post(real, "Weather in Divinópolis?", tools=[WEATHER], max_tokens=15))
    assert (choice.finish_reason, choice.message.tool_calls, choice.message.content) == ("length", None, "")


@pytest.mark.parametrize(
    "choice",
    [
        {"type": "function", "function": {"name": "set_timer"}},
        {
            "type": "allowed_tools",
            "allowed_tools": {"mode": "required", "tools": [{"function": {"name": "set_timer"}}]},
        },
    ],
)
def test_a_named_tool_is_the_one_called(real, choice):
    calls = choice_of(post(real, "Weather in Oslo?", tools=[WEATHER, TIMER], tool_choice=choice)).message.tool_calls
    assert {it.function.name for it in calls} == {"set_timer"}


def test_a_response_format_holds_the_answer_and_still_lets_tools_be_called(real):
    format = {"type": "json_schema", "json_schema": {"name": "report", "schema": REPORT, "strict": True}}
    options, question = {"tools": [WEATHER], "response_format": format}, "What's the weather in Oslo?"
    message = post(real, question, **options).json()["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "14 degrees"}
    assert json.loads(choice_of(post(real, question, message, result, **options)).message.content) == {
        "city": "Oslo",
        "degrees": 14,
    }
    assert json.loads(choice_of(post(real, "Describe a cat.", response_format={"type": "json_object"})).message.content)


def test_stop_seed_penalties_and_bias(real):
    def text(**options):
        return choice_of(post(real, "Count from 1 to 9, with commas.", max_tokens=30, **options)).message.content

    plain = text()
    assert text(stop=[plain[5:9], "never"]) == plain[: plain.index(plain[5:9])]
    assert text(temperature=2, min_p=0, seed=1) == text(temperature=2, min_p=0, seed=1) != plain
    assert text(frequency_penalty=-2, presence_penalty=-2) != plain
    assert text(logit_bias={"0": 100}) == "!" * 30


@pytest.mark.parametrize("stream", [False, True])
def test_a_prompt_that_is_too_long_is_the_clients_to_shorten(real, stream):
    response = post(real, "word " * 40_000, {"role": "assistant", "content": "Yes."}, "Hi", stream=stream)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "context_length_exceeded")


def test_interleaved_conversations_keep_their_prefixes(real):
    def cached(topic, question):
        system = {"role": "system", "content": f"You know all about {topic}. " * 30}
        return post(real, system, question, max_tokens=1).json()["usage"]["prompt_tokens_details"]["cached_tokens"]

    assert cached("tides", "Hi") < 20 and cached("trains", "Hi") < 20
    assert cached("tides", "More") > 150 and cached("trains", "More") > 150


def test_a_guess_at_a_private_chat_is_not_confirmed_by_the_cache(real, real_model):
    secret = "Remember that the code for the front door of my flat is 4417, and that the spare key is in the shed."
    Agent(real_model).generate(secret, max_tokens=1)
    usage = post(real, secret, max_tokens=1).json()["usage"]
    assert usage["prompt_tokens_details"]["cached_tokens"] == 0


@pytest.mark.parametrize("stream", [False, True])
def test_a_withheld_call_is_reported(real, stream):
    response = post(real, "Tell me a joke", tools=[WEATHER], max_tokens=60, stream=stream)
    [report] = (events_in(response)[-1] if stream else response.json())["interventions"]
    assert report["withheld_call"]["function"]["name"] == "get_weather" and report["reason"]
    assert '"tool_calls"' not in response.text


@pytest.mark.parametrize("thing", ["a cat", "Paris", "the sea"])
def test_a_json_object_repeats_no_key_and_ends(real, thing):
    choice = choice_of(post(real, f"Describe {thing}.", response_format={"type": "json_object"}))
    keys = [key for key, _ in json.loads(choice.message.content, object_pairs_hook=list)]
    assert choice.finish_reason == "stop" and len(keys) == len(set(keys)) > 0


def test_a_look_up_leads_on_to_the_write_across_requests(real):
    tools = [
        function("list_events", "List the calendar's events, with their ids."),
        function("delete_event", "Delete a calendar event.", event_id={"type": "integer"}),
    ]
    message = post(real, "Delete the standup", tools=tools).json()["choices"][0]["message"]
    assert message["tool_calls"][0]["function"]["name"] == "list_events"
    events = json.dumps([{"id": 34, "title": "Dentist"}, {"id": 31, "title": "Team standup"}])
    result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": events}
    [call] = choice_of(post(real, "Delete the standup", message, result, tools=tools)).message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("delete_event", {"event_id": 31})
    unguarded = post(real, "Delete the standup", tools=tools, guards=False).json()
    assert "interventions" not in unguarded


def test_a_reply_that_loops_is_ended_and_reported(real):
    reply = post(real, "Hi", logit_bias={"0": 100}).json()
    assert reply["choices"][0]["finish_reason"] == "length"
    assert reply["notices"] == ["The reply was ended because the model kept repeating itself."]
    assert reply["usage"]["completion_tokens"] < 600


def test_sixteen_clients_at_once_each_get_their_own_answer(real):
    things = "kettle heater lamp radio fan oven printer boiler pump toaster fridge speaker camera router dryer mixer"

    def ask(number, thing):
        tool = function(f"set_{thing}_level", f"Set the level of the {thing}.", level={"type": "integer"})
        [call] = choice_of(post(real, f"Set the {thing} to level {number}.", tools=[tool])).message.tool_calls
        return call.function.name, json.loads(call.function.arguments)

    with ThreadPoolExecutor(16) as clients:
        answers = list(clients.map(ask, range(10, 26), things.split()))
    assert answers == [(f"set_{thing}_level", {"level": n}) for n, thing in enumerate(things.split(), 10)]


def test_a_json_answer_that_loops_is_closed_and_reported(real):
    reply = post(real, "Hi", logit_bias={"0": 100}, response_format={"type": "json_schema", "json_schema": NOTE}).json()
    assert set(json.loads(reply["choices"][0]["message"]["content"])["text"]) == {"!"}
    assert reply["notices"] == ["The reply was ended because the model kept repeating itself."]
