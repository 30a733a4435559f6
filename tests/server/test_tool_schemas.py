"""Careless and costly schemas on `/v1`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from onhand import LocalModel
from onhand.testing import ScriptedModel, call
from tests.support.schemas import (
    BEYOND_REPAIR,
    CITY,
    DOWN_EVERY_FORK,
    ENDLESS,
    FORKING,
    NO_SLIP,
    PAST_A_LIMIT,
    SLIPS,
    holding,
)

PATH = "/v1/chat/completions"
HELLO = {"messages": [{"role": "user", "content": "Hi"}]}


def with_tools(**schemas):
    tools = [{"type": "function", "function": {"name": name, "parameters": schema}} for name, schema in schemas.items()]
    return HELLO | {"tools": tools}


def with_format(schema):
    return HELLO | {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}}


def test_the_usual_slips_are_read(serve):
    model = ScriptedModel(["Hello.", "{}"])
    client = serve(model)
    written = {name: slip for name, (slip, _) in SLIPS.items()}
    meant = {name: schema for name, (_, schema) in SLIPS.items()}
    assert client.post(PATH, json=with_tools(**written, no_slip=NO_SLIP)).status_code == 200
    assert {tool.name: tool.schema for tool in model.requests[0].tools} == meant | {"no_slip": NO_SLIP}
    assert client.post(PATH, json=with_format(written["required_false"])).status_code == 200
    assert model.requests[1].answer_schema == CITY


def test_a_tool_beyond_repair_is_named(serve):
    client = serve(ScriptedModel([]))
    for name, schema in BEYOND_REPAIR.items():
        response = client.post(PATH, json=with_tools(good=CITY, **{name: schema}))
        error = response.json()["error"]
        assert (response.status_code, error["param"]) == (400, "tools[1].function")
        assert f" {name} " in error["message"]


def test_a_schema_past_a_limit_is_refused_and_the_server_carries_on(serve):
    client = serve(ScriptedModel([]))
    for name, schema in PAST_A_LIMIT.items():
        for body in (with_tools(costly=schema), with_format(schema)):
            response = client.post(PATH, json=body)
            assert response.status_code == 400, name
            assert "the limit of" in response.json()["error"]["message"], name
    assert client.get("/health").status_code == 200


def test_the_patterns_of_all_tools_have_a_limit_together(serve):
    schemas = {f"tool{n}": holding({"pattern": "^a{50000}$"}) for n in range(2048)}
    response = serve(ScriptedModel([])).post(PATH, json=with_tools(**schemas))
    assert (response.status_code, response.json()["error"]["param"]) == (400, "tools")


@pytest.mark.parametrize("name", ENDLESS)
def test_a_reply_is_written_to_a_schema_that_cannot_be_written_out(serve, tiny_path, name):
    client = serve(LocalModel(tiny_path, threads=1))
    for body in (with_tools(f=ENDLESS[name]) | {"tool_choice": "required"}, with_format(ENDLESS[name])):
        response = client.post(PATH, json=body | {"max_tokens": 70, "seed": 1})
        if response.status_code == 200:
            assert response.json()["usage"]["completion_tokens"] > 0
        else:  # what the grammar could not hold is caught by validation
            assert response.json()["error"]["code"] == "invalid_tool_arguments"


def test_the_server_answers_while_a_costly_call_is_validated(serve):
    model = ScriptedModel([call("f", v=DOWN_EVERY_FORK), call("f", v=[])])
    client = serve(model)
    with ThreadPoolExecutor() as clients:
        asked = clients.submit(client.post, PATH, json=with_tools(f=FORKING))
        answered_meanwhile = 0
        while not asked.done():
            client.get("/health").raise_for_status()
            answered_meanwhile += len(model.requests) == 1
    assert answered_meanwhile > 1
    assert "limit of 3 seconds" in model.requests[1].messages[-1].content
    assert asked.result().json()["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] == '{"v": []}'
