"""Each family's writer, grammar and parser must agree."""

import json
import random

import pytest

from onhand import ToolCall, ToolDefinition, parse_tool_call
from onhand.events import ArgumentsDelta, CallReady, CallStarted, TextDelta
from onhand.formats.families import FAMILIES, REASONINGS
from onhand.formats.parser import Forms, Parser
from onhand.tools.validation import problems
from tests.support import calls_of
from tests.support.grammars import Judge

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda it: it.name)

KEYS = ["a", "name", "a-b", "a.b", "größe", "two words", "arguments"]
TEXT = [*"ab \"'\\/{}[](),:=<>\n\t", "é", "青", "🎉", "007", "true", "```", "\\n", "\x00", "\x7f"]
PING = ToolDefinition("ping", "", {"properties": {"n": {"type": "integer"}}, "required": ["n"]})


def generate(generator, depth=0):
    """A schema and a value that meets it."""
    kinds = ["string", "string", "enum", "integer", "number", "boolean", "null"] + ["array", "object", "any"] * (
        depth < 3
    )
    kind = generator.choice(kinds) if depth else "object"
    text = "".join(generator.choices(TEXT, k=generator.randint(0, 8)))
    if kind == "object":
        members = {key: generate(generator, depth + 1) for key in generator.sample(KEYS, generator.randint(0, 4))}
        given = generator.sample(list(members), generator.randint(0, len(members)))
        schema = {"type": kind, "properties": {key: it[0] for key, it in members.items()}, "required": given[1::2]}
        return schema, {key: members[key][1] for key in given}
    if kind in ("array", "any"):
        schema, item = generate(generator, depth + 1)
        return {"type": "array", "items": schema} if kind == "array" else {}, [item] * generator.randint(0, 2)
    if kind == "enum":
        return {"enum": [text, "other"]}, text
    numbers = {"integer": generator.randint(-(10**20), 10**20), "number": generator.choice([-0.5, 1e-7, 3, 2.5e30])}
    return {"type": kind}, {"string": text, "boolean": generator.random() < 0.5, "null": None, **numbers}[kind]


def parse_live(family, text, tools, reasoning=None):
    parser = Parser(Forms([family], [reasoning] if reasoning else []), tools, constrained=True)
    events = [
        event for start in range(0, len(text), 3) for event in parser.feed(text[start : start + 3])
    ] + parser.close()
    calls = [it.call for it in events if isinstance(it, CallReady)]
    assert [it.id for it in events if isinstance(it, CallStarted)] == [call.id for call in calls]
    for call in calls:
        streamed = "".join(it.text for it in events if isinstance(it, ArgumentsDelta) and it.id == call.id)
        assert not streamed or json.loads(streamed) == call.arguments
    prose = "".join(it.text for it in events if isinstance(it, TextDelta))
    return prose, [(call.name, call.arguments) for call in calls]


@each_family
def test_a_generated_call_passes_its_grammar_and_parses_back_equal(family, vocabulary):
    generator, judge = random.Random(family.name), Judge(vocabulary, family)
    for _ in range(25):
        layout = generator.choice(family.layouts)
        made = {name: generate(generator) for name in ("get", "get_more", "a.b-c")}
        tools = [ToolDefinition(name, "", schema) for name, (schema, _) in made.items()]
        expected = [(name, made[name][1]) for name in generator.choices(list(made), k=1 + layout.parallel)]
        text = layout.write([ToolCall("a1B2c3D4e", *it) for it in expected])
        assert judge.accepts(text, tools, required=generator.random() < 0.5), text
        assert parse_live(family, text, tools) == ("", expected), text
        parsed = parse_tool_call(text, tools)
        assert (parsed.text, calls_of(parsed)) == ("", expected), text


@each_family
def test_whatever_the_grammar_admits_is_a_valid_call(family, vocabulary):
    generator, judge = random.Random(0), Judge(vocabulary, family)
    properties = {"s": {"type": "string", "maxLength": 3}, "e": {"enum": ["é", 1, None]}, "b": {"type": "boolean"}}
    properties["list"] = {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 9}, "maxItems": 2}
    tool = ToolDefinition("f", "", {"type": "object", "properties": properties, "required": ["e"]})
    for _ in range(10):
        constraint, tokens = judge.start([tool], required=True, parallel=False), []
        while not constraint.finished:
            tokens.append(int(generator.choice(constraint.allowed().nonzero()[0])))
            constraint.accept(tokens[-1])
        prose, [(_, arguments)] = parse_live(family, vocabulary.decode(tokens), [tool])
        assert (prose, problems(tool, arguments)) == ("", ""), vocabulary.decode(tokens)


@each_family
def test_prose_is_free_and_calls_are_not(family, vocabulary):
    judge, layout = Judge(vocabulary, family), family.layouts[0]
    prose = family.answer_opener + 'Any {"text": [at, all]} <b>青</b>\n'
    good, unknown, invalid = (layout.write([ToolCall("a1B2c3D4e", *it)]) for it in CALLS)
    assert judge.accepts(prose, [PING]) and judge.accepts(prose, [])
    assert not judge.accepts(prose, [PING], required=True)
    must = {"required": layout.bare}  # a call with no markers is held to its grammar once it has been noticed
    assert layout.bare or not judge.accepts(good, [])
    assert not judge.accepts(unknown, [PING], **must) and not judge.accepts(invalid, [PING], **must)
    if not layout.bare and not family.answer_opener:
        assert judge.accepts(prose + good, [PING]) and not judge.accepts(prose + invalid, [PING])
    if layout.parallel:
        two = layout.write([ToolCall("a1B2c3D4e", *CALLS[0])] * 2)
        assert judge.accepts(two, [PING]) and not judge.accepts(two, [PING], parallel=False, **must)


CALLS = [("ping", {"n": 1}), ("pong", {"n": 1}), ("ping", {"n": "one"})]


@each_family
def test_a_call_drafted_in_reasoning_is_neither_constrained_nor_made(family, vocabulary):
    reasoning = REASONINGS[0 if family.answer_opener else 1]
    judge = Judge(vocabulary, family, reasoning)
    good, unknown, invalid = (family.layouts[0].write([ToolCall("a1B2c3D4e", *it)]) for it in CALLS)
    rest = f"Perhaps {unknown}?{reasoning.closer}" + (reasoning.then or "\n\n")
    for required in (False, True):
        assert judge.accepts(reasoning.opener + rest + good, [PING], required=required)
        assert judge.accepts(rest + good, [PING], required=required, thought="open")
        assert judge.accepts(good, [PING], required=required)
        if required or not family.layouts[0].bare:
            assert not judge.accepts(reasoning.opener + rest + invalid, [PING], required=required)
    assert parse_live(family, reasoning.opener + rest + good, [PING], reasoning) == ("", [CALLS[0]])
