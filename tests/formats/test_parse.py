import random

import pytest

from onhand import ToolCall, ToolDefinition, parse_tool_call
from onhand.events import CallReady, CallStarted
from onhand.formats.cursor import Cursor
from onhand.formats.families import FAMILIES, HERMES, REASONINGS
from onhand.formats.parser import Forms, Parser, every_form
from tests.support import calls_of, cases

CASES = cases("parse")
NOTE = ToolDefinition("note", "", {"properties": {"body": {"type": "string"}, "tags": {"type": "array"}}})

TIDES = ToolDefinition("tides", "", {"properties": {"at": {"type": "string"}}, "required": ["at"]})
OBAN = ("tides", {"at": "Oban"})
OBAN_JSON = '{"name": "tides", "arguments": {"at": "Oban"}}'


def events_of(chunks, tools=None, forms=None, **options):
    """The events, with neighbouring text joined and without the random ids."""
    parser, joined = Parser(forms or every_form(), tools, **options), []
    for event in [it for chunk in chunks for it in parser.feed(chunk)] + parser.close():
        if isinstance(event, CallReady | CallStarted):
            joined.append((event.type, event.name if isinstance(event, CallStarted) else event.call.arguments))
        elif event.type == "restart":
            joined.append((event.type, ""))
        elif joined and joined[-1][0] == event.type:
            joined[-1] = (event.type, joined[-1][1] + event.text)
        else:
            joined.append((event.type, event.text))
    return joined


def chunked(text, generator):
    cuts = sorted(generator.choices(range(len(text) + 1), k=generator.randint(1, 12)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def mutated(generator):
    """A case's output, with pieces of other cases put in and pieces of its own taken out."""
    case = generator.choice(CASES)
    text = case["output"]
    for _ in range(generator.randint(1, 3)):
        other, at = generator.choice(CASES)["output"], generator.randint(0, len(text))
        start = generator.choice([0, generator.randrange(len(other))])
        text = (
            text[:at]
            + other[start : start + generator.choice([0, 1, 12, 40])]
            + text[at + generator.choice([0, 1, 9, 999]) :]
        )
    return text, [ToolDefinition.from_dict(it) for it in case["tools"]] if "tools" in case else None


@pytest.mark.parametrize("case", CASES, ids=lambda it: it["id"])
def test_cases(case):
    parsed = parse_tool_call(case["output"], case.get("tools"))
    assert calls_of(parsed) == [(it["name"], it["arguments"]) for it in case["calls"]]
    assert parsed.tool_call is next(iter(parsed.tool_calls), None)
    assert parsed.text.split() in (case["text"].split(), case.get("text_alt", case["text"]).split())


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (
            "<tool_call>{'name': 'note', 'arguments': {body: 'it\\'s', 'n': None,}}</tool_call>",
            {"body": "it's", "n": None},
        ),
        ('<tool_call>{"name": "note", "arguments": {"a": 1}}}</tool_call>', {"a": 1}),
        ('<tool_call>{{"name": "note", "arguments": {"a": 1}}}</tool_call>', {"a": 1}),
        ('<tool_call>{"name": "note", "arguments": {"a": 1}\n</tool_call>', {"a": 1}),
        ('<tool_call>{"function": {"name": "note", "arguments": "{\\"a\\": 1}"}}</tool_call>', {"a": 1}),
        ('<tool_call>{"name": "note", "body": "flat"}</tool_call>', {"body": "flat"}),
        ('<tool_call>{"name": "note", "args": {"a": "C:\\data \\ud83c\\udf89"}}', {"a": "C:\\data 🎉"}),
        ('<tool_call>\r\n{"name": "note", "arguments": {"a": 1e2}}\r\n</tool_call>\r\n', {"a": 100.0}),
        ('{"tool": "note", "arguments": {"a": 1}}', {"a": 1}),
        ('[TOOL_CALLS]note{"a": 1}</s>', {"a": 1}),
        ('<|tool_call_start|>[note(body="""a "b" c""", tags=(1, 2))]', {"body": 'a "b" c', "tags": [1, 2]}),
        ("<function=note><parameter=body>a </parameter> b</parameter></function>", {"body": "a </parameter> b"}),
        ("<function=note><parameter=body>\n\n  x\n\n</parameter></function>", {"body": "\n  x\n"}),
        ("<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>note<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>", {}),
    ],
)
def test_slips_are_forgiven(text, arguments):
    parsed = parse_tool_call(text)
    assert (calls_of(parsed), parsed.text) == ([("note", arguments)], "")


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "note", "arguments": {"a": 12',
        '<tool_call>{"name": "note", "arguments": {"a": [1, 2]',
        '<tool_call>{"name": "note", "arguments": {"a": 007}}</tool_call>',
        '<tool_call>{"name": "note", "arguments": {"a": "he said "hi""}}</tool_call>',
        '<tool_call>{"name": "note", "arguments": "{\\"a\\": \\"cu"}</tool_call>',
        '<tool_call>{"name": "note"',
        '<tool_call>{"name": "note", "arguments": {"body": "half \\ud800"}}</tool_call>',
        "<tool_call>note<arg_key>a</arg_key><arg_value>1</arg_value>",
        "<|tool_call_start|>[note(body=variable)]",
        "<|tool_call_start|>[note(a=1 + 2)]",
        '<think>Maybe <tool_call>{"name": "note", "arguments": {}}</tool_call>',
        'Maybe <tool_call>{"name": "note", "arguments": {}}</tool_call>\n</think>\nNo.',
    ],
)
def test_nothing_is_completed_or_guessed(text):
    assert parse_tool_call(text, [NOTE]).tool_calls == []


@pytest.mark.parametrize(
    "text",
    [
        'Like so:\n```json\n{"name": "note", "arguments": {"body": "x"}}\n```',
        '```python\nnote(body="x")\n```',
        '{"name": "note", "pages": 3}',
        "Put it between <tool_call> and </tool_call> tags, after <think> and </think>.",
        "It ends with [TOOL_CALLS]",
        "<s>struck</s> out, in functools[0] and [1, 2]",
        "[]",
        "Action: run!",
    ],
)
def test_prose_stays_as_it_is(text):
    parsed = parse_tool_call(text, [NOTE])
    assert (parsed.tool_calls, parsed.text) == ([], text)


@pytest.mark.parametrize(
    ("text", "calls", "prose"),
    [
        (f'[{OBAN_JSON}, {{"name": "note"}}]', [OBAN, ("note", {})], ""),
        (f"\n[\n  {OBAN_JSON},\n]\n<|im_end|>", [OBAN], ""),
        (f'[{{"id": "1", "type": "function", "function": {OBAN_JSON}}}]</s>', [OBAN], ""),
        ('[{"parameters": {"at": "Oban"}, "tool_name": "tides"}]', [OBAN], ""),
        (f'[{OBAN_JSON}, {{"name": "tides", "arguments": {{"at": "Wi', [OBAN], ""),
        (f"<think>Oban.</think>\nLooking.\r\n[{OBAN_JSON}]\r\n", [OBAN], "Looking."),
        ('One moment\n[tides(at="Oban"), note()]<|eot_id|>', [OBAN, ("note", {})], "One moment"),
        ('One moment! [tides(at="Oban")]', [OBAN], "One moment!"),
        ('First:\n [tides(at="Oban")]\nThen:\n[note()]', [OBAN, ("note", {})], "First:\n \nThen:"),
        ('```\n[1]\n```\n[tides(at="Oban")]', [OBAN], "```\n[1]\n```"),
        (f"So:\n[{{'tis\n<tool_call>{OBAN_JSON}</tool_call>", [OBAN], "So:\n[{'tis"),
        ('<|python_tag|>tides.call(at="Oban")<|eom_id|>', [OBAN], ""),
        ('<|python_tag|>tides(at="Oban")\nnote.call()', [OBAN, ("note", {})], ""),
        ("<|python_tag|>phone.call()", [("phone.call", {})], ""),
        ("<|python_tag|>phone.call.call()", [("phone.call", {})], ""),
        ("<start_function_call>call tides{at:<escape>Oban<escape>}<end_function_call>", [OBAN], ""),
        ('<|tool_call>call  tides{at:<|"|>Oban<|"|>}<tool_call|>', [OBAN], ""),
        ('Action: ```json\n[{"tool_name": "directly-answer", "parameters": {}}]\n```', [], ""),
        (f'Action: ```json\n[{{"tool_name": "directly_answer"}}, {OBAN_JSON}]\n```\nSoon.', [OBAN], "Soon."),
        ('<|START_ACTION|>[{"tool_name": "directly-answer", "parameters": {}}]<|END_ACTION|>', [], ""),
    ],
)
def test_calls_to_the_given_tools_are_found_however_the_text_arrives(text, calls, prose):
    tools = [NOTE, TIDES, ToolDefinition("phone.call")]
    parsed = parse_tool_call(text, tools)
    assert (calls_of(parsed), parsed.text) == (calls, prose)
    assert events_of(text, tools) == events_of([text], tools)


@pytest.mark.parametrize(
    "text",
    [
        f'[{OBAN_JSON}, {{"name": "Ana", "arguments": {{}}}}]',
        f"[{OBAN_JSON}, 3]",
        '[{"name": "tides"}, {"name": "note"}]',
        '[{"name": "note", "pages": 3}]',
        '[{"name": "tides", "description": "Tide tables.", "parameters": {"type": "object"}}]',
        f'Like so:\n{{\n  "calls": [{OBAN_JSON}]\n}}',
        f"Like so:\n```json\n[{OBAN_JSON}]\n```",
        'Like so:\n````\n```\n[tides(at="Oban")]\n```\n````',
        'Like so:\n~~~python\n[tides(at="Oban")]',
        'Like so:\n\n    [tides(at="Oban")]',
        'Like so: `[tides(at="Oban")]`',
        'tables = [tides(at="Oban")]',
        'Like so:\n[tides(at="Oban")] is a list.',
        "Like so:\n[tides(at=town) for town in towns]",
        'Like so:\n[tides(at="Oban"), print(end="")]',
        'Like so:\n[tides(at="Ob',
        "See:\n[note()](https://example.com)\n[1, 2]\n[ ] buy milk\n[]",
        '<|python_tag|>print(end="")',
        '<|python_tag|>subprocess.call(["ls"])',
        "<start_function_call>call_tides{}<end_function_call>",
    ],
)
def test_data_and_code_that_look_like_calls_stay_text(text):
    parsed = parse_tool_call(text, [NOTE, TIDES])
    assert (parsed.tool_calls, parsed.text) == ([], text)
    assert events_of(text, [NOTE, TIDES]) == [("text", text)]


def test_an_unmarked_list_is_text_without_tools():
    for text in (f"[{OBAN_JSON}]", 'One moment.\n[tides(at="Oban")]'):
        assert parse_tool_call(text).text == text


def test_declining_is_a_call_only_where_it_is_offered_as_a_tool():
    family = next(family for family in FAMILIES if family.decline)
    text = family.layouts[0].write([ToolCall("1", family.decline)])
    tools = [NOTE, ToolDefinition(family.decline)]
    assert parse_tool_call(text).tool_calls == []
    assert calls_of(parse_tool_call(text, tools)) == [(family.decline, {})]
    assert events_of(text, tools, Forms([family], []), constrained=True)[0] == (CallStarted.type, family.decline)


def test_a_stream_starts_inside_reasoning_if_the_prompt_did():
    think = next(it for it in REASONINGS if it.opener == "<think>")
    text = 'Try <tool_call>{"name": "note"}</tool_call></think>\n\nNo need.'
    assert events_of(text, forms=Forms([HERMES], [think]), reasoning=think) == [
        ("reasoning", 'Try <tool_call>{"name": "note"}</tool_call>'),
        ("text", "No need."),
    ]


def test_text_and_the_name_of_a_call_are_given_at_once():
    parser = Parser(Forms([HERMES], []), [NOTE], constrained=True)
    assert [it.text for it in parser.feed("One <")] == ["One"]
    assert [it.name for it in parser.feed('tool_call>\n{"name": "note"')] == ["note"]


def test_any_chunking_gives_the_same_events_and_no_text_raises():
    generator = random.Random(0)
    for _ in range(2500):
        text, tools = mutated(generator)
        options = generator.choice(
            [{}, {"forms": Forms([generator.choice(FAMILIES)], REASONINGS), "constrained": True}]
        )
        whole = events_of([text], tools, **options)
        assert events_of(chunked(text, generator), tools, **options) == whole, text
        assert events_of(text, tools, **options) == whole, text


HEAVY = [
    "<tool_call>",
    '<tool_call>{"name": "note", "arguments": {"a": ',
    '<tool_call>{"a": "',
    "<tool_call>" + "[" * 50,
    "<function=note><parameter=body>",
    "<function=note><parameter=tags>['</parameter>",
    "<tool_call>note<arg_key>a</arg_key><arg_value></arg_value>",
    '<|tool_call>call:note{a:<|"|>',
    "<|tool_call_start|>[note(a=[",
    "```tool_code\n",
    "<think>",
    "[TOOL_CALLS]note[ARGS]{}",
    "So:\n[",
    '\n[{"a":',
    "So:\n[note(body='\n[note(tags=[",
    "So:\n[note(), note()] and",
    "<|python_tag|>note.call(tags=[",
]


@pytest.mark.parametrize("unit", HEAVY)
def test_the_work_grows_in_step_with_the_text(unit, monkeypatch):
    """Counts the characters read, again or not."""
    read, advance = [0], Cursor.advance

    def counting(cursor, count):
        read[0] += count
        return advance(cursor, count)

    monkeypatch.setattr(Cursor, "advance", counting)
    parse_tool_call(unit * 50, [NOTE])
    small, read[0] = read[0], 0
    parse_tool_call(unit * 500, [NOTE])
    assert read[0] <= small * 12
