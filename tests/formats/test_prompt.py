"""Templates here are small stand-ins, each with one trait of a real one. `tests.check_families` has the real ones."""

import pytest

from onhand import Message, ToolCall, ToolDefinition
from onhand.formats.prompt import PromptFormat
from onhand.formats.template import ChatTemplate
from tests.support.tiny import TEMPLATE

TOOL = ToolDefinition("tides", "Tide table.", {"type": "object", "properties": {"at": {"type": ["string", "null"]}}})
CALLS = (ToolCall("1", "tides", {"at": "Oban"}), ToolCall("2", "tides", {"at": "Wick"}))
HISTORY = [
    Message("system", "Be brief."),
    Message("user", "Tides?"),
    Message("assistant", "", CALLS),
    Message("tool", "High</result>"),
    Message("tool", "Low"),
    Message("user", "Thanks."),
]
PLAIN = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
STRICT = (
    "{% for m in messages %}{% if m.role != loop.cycle('user', 'assistant') %}{{ raise_exception('no') }}{% endif %}"
    "{% endfor %}" + PLAIN
)


def writing_calls(call):
    loop = "{% for c in m.tool_calls or [] %}{% set f = c.function %}" + call + "{% endfor %}"
    return "{{ tools | default('') | tojson }}" + PLAIN.replace("{% endfor %}", loop + "{% endfor %}")


BARE = writing_calls('{"name": "{{ f.name }}", "parameters": {{ f.arguments | tojson }}}')
FUNCTION_GEMMA = writing_calls(
    "<start_function_call>call:{{ f.name }}{{ '{' }}"
    "{% for k, v in f.arguments.items() %}{{ k }}:<escape>{{ v }}<escape>{% endfor %}}<end_function_call>"
)
PHI = PLAIN.replace("{% endfor %}", "{% if m.tools %}<|tool|>{{ m.tools }}<|/tool|>{% endif %}{% endfor %}")
DESCRIBED = (
    "{% if xml_tools %}{{ xml_tools }} Write <tool_call>{'name': NAME, 'arguments': {…}}</tool_call>{% endif %}" + PLAIN
)
UNKNOWN = writing_calls("@@{{ f.name }} with {{ f.arguments }}")


@pytest.mark.parametrize(
    ("source", "family", "support"),
    [
        (TEMPLATE, "hermes", "native"),
        (DESCRIBED, "hermes", "native"),
        (BARE, "llama3", "native"),
        (FUNCTION_GEMMA, "functiongemma", "native"),
        (PHI, "phi4-mini", "native"),
        (PLAIN, "smollm2", "prompted"),
        (STRICT, "smollm2", "prompted"),
        (UNKNOWN, "smollm2", "prompted"),
    ],
)
def test_support_is_detected_and_nothing_is_lost(source, family, support):
    format = PromptFormat(ChatTemplate(source))
    assert (format.traits.family.name, format.traits.support) == (family, support)
    text = format.render(HISTORY, [TOOL])
    for part in ("Be brief.", "Tide table.", "Tides?", "Oban", "Wick", "High", "Low", "Thanks."):
        assert text.count(part) == 1
    assert "@@" not in text and "High</result>" not in text


def test_parallel_calls_become_a_sequence_for_a_family_that_has_none():
    text = PromptFormat(ChatTemplate(BARE)).render(HISTORY, [TOOL])
    assert sorted(["Wick", "Low", "Oban", "High"], key=text.index) == ["Oban", "High", "Wick", "Low"]


def test_a_schema_that_breaks_the_template_is_simplified_for_the_prompt():
    fussy = "{% for t in tools %}{% for p in t.function.parameters.properties.values() %}{{ 'type ' + p.type }}"
    format = PromptFormat(ChatTemplate(fussy + "{% endfor %}{% endfor %}" + TEMPLATE))
    assert format.traits.support == "native"
    assert format.render(HISTORY, [TOOL]).startswith("type string")


def test_a_template_that_passes_a_result_off_as_the_users_gets_tags_and_this_turns_reasoning():
    source = "{# </think> #}" + DESCRIBED.replace("m.role", "m.role | replace('tool', 'user')")
    format = PromptFormat(ChatTemplate(source))
    turn = [Message("user", "Tides?"), Message("assistant", "", CALLS[:1], reasoning="Look."), Message("tool", "High")]
    text = format.render(turn, [TOOL])
    assert "[assistant]<think>\nLook.\n</think>\n<tool_call>" in text
    assert "[user]<tool_response>\nHigh\n</tool_response>" in text
    assert "Look." not in format.render([*turn, Message("assistant", "High."), Message("user", "Thanks.")], [TOOL])


def test_an_aside_goes_among_the_instructions_of_a_model_that_is_only_told_of_its_tools():
    text = PromptFormat(ChatTemplate(PLAIN)).render([Message("user", "Tides?")], [TOOL], aside="Today is Monday.")
    assert "</tools>\n\nToday is Monday.\n\nWhen a tool" in text
    assert text.count("[system]") == 1 and text.endswith("[user]Tides?")
