"""One conversation in every dialect, and the time that each takes over HTTP with a model that answers at once.

python -m benchmarks.dialects
"""

import json
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

from onhand.server.app import create_app
from onhand.server.served import Served
from onhand.testing import ScriptedModel, call
from tests.support.serving import serving

REQUESTS = 200
QUESTION = "What's the weather in Oslo?"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_ABOUT = {"name": "get_weather", "description": "Get the current weather for a city."}
_FUNCTION = _ABOUT | {"parameters": SCHEMA}
_TOOLS = [{"type": "function", "function": _FUNCTION}]
_CALL = {"name": "get_weather", "arguments": '{"city": "Oslo"}'}
_SYSTEM = {"role": "system", "content": "Be brief."}
_RESULT = {"content": "4 degrees"}


class Dialect(NamedTuple):
    path: str
    body: dict
    calls_in: Callable
    error_in: Callable = lambda body: body["error"]["message"]


def _around(called, result):
    ending = [{"role": "assistant", "content": "It is 4 degrees."}, {"role": "user", "content": "And in Lisbon?"}]
    return [{"role": "user", "content": QUESTION}, called, result, *ending]


def _decoded(functions):
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


_CHAT = _around(
    {"role": "assistant", "tool_calls": [{"id": "c1", "function": _CALL}]},
    {"role": "tool", "tool_call_id": "c1"} | _RESULT,
)
_FUNCTIONS = _around({"role": "assistant", "function_call": _CALL}, {"role": "function", "name": "x"} | _RESULT)
_RESPONSES = _around(
    {"type": "function_call", "call_id": "c1"} | _CALL,
    {"type": "function_call_output", "call_id": "c1", "output": "4 degrees"},
)
_ANTHROPIC = _around(
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c1", "name": "get_weather", "input": {"city": "Oslo"}}],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1"} | _RESULT]},
)
_OLLAMA = _around(
    {"role": "assistant", "tool_calls": [{"function": _CALL | {"arguments": {"city": "Oslo"}}}]},
    {"role": "tool", "tool_name": "get_weather"} | _RESULT,
)
DIALECTS = {
    "chat": Dialect(
        "/v1/chat/completions",
        {"messages": [_SYSTEM, *_CHAT], "tools": _TOOLS},
        lambda body: _decoded(made["function"] for made in body["choices"][0]["message"]["tool_calls"]),
    ),
    "functions": Dialect(
        "/v1/chat/completions",
        {"messages": [_SYSTEM, *_FUNCTIONS], "functions": [_FUNCTION]},
        lambda body: _decoded([body["choices"][0]["message"]["function_call"]]),
    ),
    "responses": Dialect(
        "/v1/responses",
        {
            "model": "gpt-5",
            "instructions": "Be brief.",
            "input": _RESPONSES,
            "tools": [{"type": "function"} | _FUNCTION],
        },
        lambda body: _decoded(item for item in body["output"] if item["type"] == "function_call"),
    ),
    "anthropic": Dialect(
        "/v1/messages",
        {
            "model": "claude-sonnet-5-5",
            "max_tokens": 100,
            "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
            "messages": _ANTHROPIC,
            "tools": [_ABOUT | {"input_schema": SCHEMA}],
        },
        lambda body: [(block["name"], block["input"]) for block in body["content"] if block["type"] == "tool_use"],
    ),
    "ollama": Dialect(
        "/api/chat",
        {"messages": [_SYSTEM, *_OLLAMA], "tools": _TOOLS, "stream": False},
        lambda body: [
            (made["function"]["name"], made["function"]["arguments"]) for made in body["message"]["tool_calls"]
        ],
        lambda body: body["error"],
    ),
}


def median_milliseconds(dialect, stream):
    model = ScriptedModel([call("get_weather", city="Lisbon")] * REQUESTS)
    times = []
    with serving(create_app(Served(model))) as client:
        for _ in range(REQUESTS):
            started = time.perf_counter()
            client.post(dialect.path, json=dialect.body | {"stream": stream}).raise_for_status()
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


if __name__ == "__main__":
    for name, dialect in DIALECTS.items():
        whole, streamed = (median_milliseconds(dialect, stream) for stream in (False, True))
        print(f"{name}: {whole:.1f} ms whole, {streamed:.1f} ms streamed")
