import json
import re

import pytest

from onhand import Agent, LocalModel, ToolCall, ToolDefinition, ToolDefinitionError, parse_tool_call
from onhand.formats.families import FAMILIES, HERMES
from onhand.testing import ScriptedModel
from onhand.tools.validation import check_definition, problems
from tests.support import cases
from tests.support.grammars import Judge

ONE_FOR_EACH_SYNTAX = [it for it in FAMILIES if it.name in ("hermes", "qwen-xml", "glm", "gemma4", "lfm2")]
LEAF = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}

# A value's schema, values that must be reachable, and values that the grammar itself must keep out.
VALUES = [
    ({"type": "string", "pattern": "^[A-ZÀ-Ý][^\\s\"]+$"}, ["Évora", "A🎉\\"], ["évora", "A b"]),
    ({"type": "string", "pattern": "(^a|b$)", "maxLength": 3}, ["a\n", "xb"], ["xa", "axxx"]),
    ({"type": "string", "pattern": "^(?=.*\\d)\\w{2,}$"}, ["a1"], ["1"]),
    ({"type": "string", "pattern": "^\\p{L}+$"}, ["青岛"], [1]),
    ({"type": "string", "pattern": "^(a)\\1$"}, ["aa"], []),
    ({"type": "string", "pattern": "^[\\w-.]+$"}, ["a-b.c"], ["a b"]),
    ({"type": "string", "minLength": 2, "maxLength": 2}, ["🎉é"], ["🎉"]),
    ({"type": "string", "format": "date-time"}, ["2026-03-03T10:00:00+01:00"], ["tomorrow"]),
    ({"type": "string", "format": "email"}, ["a@example.com"], []),
    ({"type": "string", "format": "made-up"}, ["x"], []),
    ({"type": "number", "minimum": 0, "maximum": 1}, [0, 0.25, 1.0, 1e-05], [2, -0.5]),
    ({"type": "number", "minimum": -1e308, "maximum": 1.7e308}, [3.5], []),
    ({"type": "number", "multipleOf": 0.25}, [0.75, -2], [0.3]),
    ({"type": "integer", "minimum": 0, "exclusiveMinimum": True}, [1], [-1]),
    ({"const": {"k": [1, "x"]}}, [{"k": [1, "x"]}], [{"k": [1]}]),
    ({"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}], "items": False},
     [[], [1, "a"]], [["a"], [1, "a", 2]]),
    ({"type": "array", "items": [{"type": "integer"}], "minItems": 2}, [[1, None]], [[1]]),
    ({"type": "array", "contains": {"const": 1}, "maxItems": 2}, [[0, 1]], [[1, 1, 1]]),
    ({"type": "array", "maxItems": 0}, [[]], [[1]]),
    ({"type": "object"}, [{}, {"é": {"x": [1.5]}}], [[]]),
    ({"type": "object", "additionalProperties": {"type": "integer"}}, [{"x": 1, "y": 2}], [{"x": "1"}]),
    (LEAF | {"additionalProperties": True}, [{"z": None, "a": 1}], [{"z": None}]),
    (LEAF | {"patternProperties": {"^x": {"type": "string"}}}, [{"x1": "s", "a": 1}], []),
    (LEAF | {"if": {"required": ["a"]}, "then": {"properties": {"b": {"type": "null"}}}}, [{"b": None, "a": 1}], []),
    ({"allOf": [LEAF, {"properties": {"b": {"type": "null"}}}]}, [{"b": None, "a": 1}], [{"b": None}]),
    ({"oneOf": [LEAF, {"type": "array", "items": LEAF}]}, [{"a": 1}, [{"a": 1}]], [[1]]),
    ({"type": "string", "nullable": True}, ["a", None], [1]),
    ({"not": {"type": "string"}}, [1], []),
    ({"type": "array", "items": {"$ref": "#"}}, [[{"v": []}]], [[1]]),
    ({"properties": {f"k{n}": {"type": "integer"} for n in range(200)}}, [{"k199": 1, "k0": 2}], [{"k199": "a"}]),
]  # fmt: skip


def holding(schema):
    return ToolDefinition("f", "", {"type": "object", "properties": {"v": schema}, "required": ["v"]})


def as_hermes(arguments, ensure_ascii=False):
    return f"<tool_call>\n{json.dumps({'name': 'f', 'arguments': arguments}, ensure_ascii=ensure_ascii)}\n</tool_call>"


@pytest.mark.parametrize("case", cases("schemas"), ids=lambda it: it["id"])
def test_cases(case, vocabulary):
    tool = ToolDefinition("f", "", case["parameters"])
    check_definition(tool)
    assert [problems(tool, it) for it in case["valid"]] == [""] * len(case["valid"])
    assert all(problems(tool, it) for it in case["invalid"])
    for family in ONE_FOR_EACH_SYNTAX:
        for arguments in case["valid"]:
            text = family.layouts[0].write([ToolCall("", "f", dict(reversed(arguments.items())))])
            assert Judge(vocabulary, family).accepts(text, [tool]), text
            assert parse_tool_call(text, [tool]).tool_call.arguments == arguments


@pytest.mark.parametrize(("schema", "valid", "invalid"), VALUES, ids=lambda it: json.dumps(it)[:50])
def test_valid_values_are_reachable_in_either_spelling(schema, valid, invalid, vocabulary):
    tool, judge = holding(schema), Judge(vocabulary, HERMES)
    for value in valid:
        assert problems(tool, {"v": value}) == ""
        assert judge.accepts(as_hermes({"v": value}), [tool]) and judge.accepts(as_hermes({"v": value}, True), [tool])
    for value in invalid:
        assert problems(tool, {"v": value})
        assert not judge.accepts(as_hermes({"v": value}), [tool])


@pytest.mark.parametrize("schema", [{"type": "string"}, {"enum": ["ó/\n🎉"]}, {"type": "string", "pattern": "^[^a]+$"}])
def test_any_escape_is_admitted_but_half_a_pair_is_not(schema, vocabulary):
    def accepts(spelled):
        return Judge(vocabulary, HERMES).accepts(as_hermes({"v": "@"}).replace("@", spelled), [holding(schema)])

    assert accepts(r"\u00f3\/\n\ud83c\udf89") and accepts(r"\u00F3\u002F\u000A🎉")
    assert not accepts(r"ó/\n\ud83c")


def test_a_key_cannot_be_written_twice(vocabulary):
    text = '<tool_call>\n{"name": "f", "arguments": {"v": 1, "v": 2}}\n</tool_call>'
    assert not Judge(vocabulary, HERMES).accepts(text, [holding({"type": "integer"})])


@pytest.mark.parametrize(
    "schema",
    [
        False,
        {"enum": []},
        {"$ref": "#/properties/v"},
        {"$ref": "#"},
        {"type": "integer", "minimum": 5, "maximum": 1},
        {"type": "string", "pattern": "^a$", "minLength": 2},
        {"type": "string", "pattern": "^(a{1,90}){1,90}$"},
        {"allOf": [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(30)]},
    ],
    ids=lambda it: json.dumps(it)[:40],
)
def test_no_valid_schema_fails_a_request(schema, tiny_path):
    agent = Agent(LocalModel(tiny_path, threads=1), [holding(schema)])
    events = agent.stream("Go", tool_choice="required", auto_execute=False, max_call_tokens=80, max_tokens=1)
    assert "call_started" in [it.type for it in events]


@pytest.mark.parametrize(
    ("schema", "place"),
    [
        ({"properties": {"harbour": "string"}}, "properties.harbour"),
        ({"properties": {"a": {"type": "str"}}}, "properties.a.type"),
        ({"properties": {"a": {"pattern": "("}}}, "properties.a.pattern"),
        ({"properties": {"a": {"$ref": "#/$defs/Gone"}}}, "$defs/Gone"),
        ({"type": "array"}, "object"),
    ],
)
def test_an_invalid_schema_is_refused_naming_the_tool_and_the_place(schema, place):
    with pytest.raises(ToolDefinitionError, match=f"tides .*{re.escape(place)}"):
        Agent(ScriptedModel([])).register_tool(ToolDefinition("tides", "", schema), print)


def test_a_reference_never_causes_a_fetch(hub, tmp_path):
    (tmp_path / "s.json").write_text("{}")
    for address in (f"{hub.url}/s.json", (tmp_path / "s.json").as_uri()):
        with pytest.raises(ToolDefinitionError, match=r"s\.json"):
            check_definition(holding({"$ref": address}))
    assert hub.requests == 0
