"""One description for each family of models."""

from dataclasses import dataclass, replace

from onhand.formats.layout import Layout, Slot, Tolerated, Usual
from onhand.formats.syntax.gemma import gemma
from onhand.formats.syntax.pythonic import PYTHONIC
from onhand.formats.syntax.tagged import Tagged
from onhand.formats.syntax.values import Notation

NAME, ARGUMENTS, ID, INDEX = Slot


@dataclass(frozen=True)
class Reasoning:
    opener: str
    closer: str
    then: str = ""
    """Fixed text between the reasoning and what follows it."""


@dataclass(frozen=True)
class Family:
    name: str
    layouts: tuple[Layout, ...]
    """The ways in which its models write calls. History is written in the first."""
    signature: str = ""
    """Text in a chat template that gives the family away, for templates that never show a call."""
    answer_opener: str = ""
    """Text that prose must begin with. A reply is then either prose or calls."""
    silent: tuple[str, ...] = ()
    """Markers that are no part of the answer."""
    stops: tuple[str, ...] = ()
    """Markers that end a reply although the vocabulary may not say so."""
    tools_in_system: bool = False
    """Whether its template looks for the tools in the system message, as JSON text."""
    decline: str = ""
    """A tool that its models call to say that they need none."""


REASONINGS = (
    Reasoning("<|channel|>analysis<|message|>", "<|end|>", then="<|start|>assistant"),
    Reasoning("<think>", "</think>"),
    Reasoning("<seed:think>", "</seed:think>"),
    Reasoning("[THINK]", "[/THINK]"),
    Reasoning("<|START_THINKING|>", "<|END_THINKING|>"),
    Reasoning("<|channel>thought", "<channel|>"),
)

_JSON_CALL = ('{"name": "', NAME, '", "arguments": ', ARGUMENTS, "}")


def _json_list(opener: str, closer: str = "") -> Layout:
    return Layout(opener, _JSON_CALL, lead="[", comma=", ", closer="]" + closer)


HERMES = Family("hermes", (Layout("<tool_call>", _JSON_CALL, lead="\n", closer="\n</tool_call>", gap="\n"),))
"""Also Qwen 2.5 and 3, and Granite 4."""

PROMPTED = Family("smollm2", (_json_list("<tool_call>", "</tool_call>"),))
"""SmolLM2's own form, which is also the one taught to any model whose template takes no tools."""

_QWEN_XML = Layout(
    "<tool_call>",
    ("<function=", NAME, ">", ARGUMENTS, "\n</function>"),
    Tagged("\n<parameter=", ">\n", "\n</parameter>", ends=("</function>", "</tool_call>")),
    lead="\n",
    closer="\n</tool_call>",
    gap="\n",
)
_SEED_XML = replace(
    _QWEN_XML,
    opener="<seed:tool_call>",
    syntax=Tagged("\n<parameter=", ">", "</parameter>", ends=("</function>", "</seed:tool_call>")),
    closer="\n</seed:tool_call>",
)


def _glm(space: str) -> Layout:
    syntax = Tagged(f"{space}<arg_key>", f"</arg_key>{space}<arg_value>", "</arg_value>", ends=("</tool_call>",))
    return Layout("<tool_call>", (NAME, ARGUMENTS), syntax, closer=f"{space}</tool_call>", gap=space)


def _gemma(opener: str, delimiter: str, closer: str) -> Layout:
    return Layout(opener, ("call:", NAME, ARGUMENTS), gemma(delimiter), closer=closer, gap="")


def _deepseek(*call: str | Slot, comma: str) -> Layout:
    framed = ("<｜tool▁call▁begin｜>", *call, "<｜tool▁call▁end｜>")
    return Layout("<｜tool▁calls▁begin｜>", framed, comma=comma, closer="<｜tool▁calls▁end｜>")


_LLAMA = Layout("", ('{"name": "', NAME, '", "parameters": ', ARGUMENTS, "}"))
_FUNCTION_TAG = Layout("<function=", (NAME, ">", ARGUMENTS), closer="</function>")
_TYPED_LLAMA = replace(_LLAMA, call=('{"type": "function", "name": "', *_LLAMA.call[1:]))
_PYTHON_LIST = Layout("", (NAME, ARGUMENTS), PYTHONIC, lead="[", comma=", ", closer="]")
_MISTRAL = Layout("[TOOL_CALLS]", (NAME, Usual("[ARGS]"), ARGUMENTS), gap="")
_GEMMA_4 = _gemma("<|tool_call>", '<|"|>', "<tool_call|>")
_FUNCTION_GEMMA = _gemma("<start_function_call>", "<escape>", "<end_function_call>")
_DIRECTLY_ANSWER = ("directly-answer", "directly_answer")
_COMMAND_R = Layout(
    "Action:\n```json",
    ('\n    {\n        "tool_name": "', NAME, '",\n        "parameters": ', ARGUMENTS, "\n    }"),
    Notation(indented=True),
    lead="\n[",
    comma=",",
    closer="\n]\n```",
    declines=_DIRECTLY_ANSWER,
)
_NAMESPACE = Usual("functions.")
_HARMONY_BODY = (Usual(" <|constrain|>json"), "<|message|>", ARGUMENTS)
_HARMONY_TO_ROLE = (_NAMESPACE, NAME, Usual("<|channel|>commentary"), Tolerated("<|channel|>analysis"))

FAMILIES = (
    HERMES,
    PROMPTED,
    Family("qwen-xml", (_QWEN_XML,)),
    Family("seed-oss", (_SEED_XML,)),
    Family("nemotron", (_json_list("<TOOLCALL>", "</TOOLCALL>"),)),
    Family("minimax-m1", (Layout("<tool_calls>", _JSON_CALL, lead="\n", comma="\n", closer="\n</tool_calls>"),)),
    Family("gigachat", (Layout("<|function_call|>", _JSON_CALL),)),
    Family("functionary", (replace(_FUNCTION_TAG, gap=""),)),
    Family("glm", (_glm("\n"),)),
    Family("glm-4.7", (_glm(""),)),
    Family(
        "llama3",
        (
            _LLAMA,
            _TYPED_LLAMA,
            replace(_LLAMA, opener="<|python_tag|>"),
            _FUNCTION_TAG,
        ),
    ),
    Family("gemma4", (_GEMMA_4,), stops=("<|tool_response>",)),
    Family("functiongemma", (_FUNCTION_GEMMA,), stops=("<start_function_response>",)),
    Family("phi4-mini", (_json_list("<|tool_call|>", "<|/tool_call|>"),), "<|/tool|>", tools_in_system=True),
    Family("granite3", (_json_list("<|tool_call|>"),), signature="<|tool_call|>"),
    Family(
        "mistral-old",
        (
            replace(_json_list("[TOOL_CALLS]"), call=(*_JSON_CALL[:-1], ', "id": "', ID, '"}')),
            _json_list("[TOOL_CALLS]"),
            replace(_json_list("[TOOL_CALLS]"), lead=" ["),
        ),
    ),
    Family("mistral-3.2", (replace(_MISTRAL, call=(NAME, "[CALL_ID]", ID, "[ARGS]", ARGUMENTS)), _MISTRAL)),
    Family("mistral-new", (_MISTRAL,)),
    Family(
        "command-r",
        tuple(replace(_COMMAND_R, opener=f"Action:{a}```json", closer=f"\n]{b}```") for a in "\n " for b in ("", "\n")),
        decline=_DIRECTLY_ANSWER[0],
    ),
    Family(
        "command-r7b",
        (
            Layout(
                "<|START_ACTION|>",
                (
                    '\n    {"tool_call_id": "',
                    INDEX,
                    '", "tool_name": "',
                    NAME,
                    '", "parameters": ',
                    ARGUMENTS,
                    "}",
                ),
                lead="[",
                comma=",",
                closer="\n]<|END_ACTION|>",
                declines=_DIRECTLY_ANSWER,
            ),
        ),
        silent=("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ),
    Family(
        "lfm2",
        (replace(_PYTHON_LIST, opener="<|tool_call_start|>", closer="]<|tool_call_end|>"),),
        signature="List of tools: ",
    ),
    Family("pythonic", (_PYTHON_LIST,)),
    Family(
        "deepseek-v3",
        (_deepseek("function<｜tool▁sep｜>", NAME, "\n```json\n", ARGUMENTS, "\n```", comma="\n"),),
    ),
    Family("deepseek-v3.1", (_deepseek(NAME, "<｜tool▁sep｜>", ARGUMENTS, comma=""),)),
    Family(
        "harmony",
        (
            Layout(" to=", (*_HARMONY_TO_ROLE, Usual(" json"), *_HARMONY_BODY[1:])),
            Layout(" to=", (*_HARMONY_TO_ROLE, *_HARMONY_BODY)),
            Layout("<|channel|>commentary to=", (_NAMESPACE, NAME, *_HARMONY_BODY)),
        ),
        answer_opener="<|channel|>final<|message|>",
        silent=("<|start|>assistant", "<|channel|>commentary<|message|>", "<|end|>"),
    ),
)

_FENCED = Layout(
    "```tool_code",
    (Tolerated("print("), Tolerated("default_api."), NAME, ARGUMENTS, Tolerated(")")),
    PYTHONIC,
    lead="\n",
    comma="\n",
    closer="\n```",
)
READ_ONLY = (
    Layout(
        "<tool_call>",
        ("<name>", NAME, "</name><arguments>", ARGUMENTS, "</arguments>"),
        closer="</tool_call>",
    ),
    replace(_QWEN_XML, opener="<function=", lead="", call=_QWEN_XML.call[1:]),
    replace(_json_list("functools["), lead=""),
    replace(_PYTHON_LIST, opener="<|python_tag|>"),
    Layout("<|python_tag|>", (NAME, ARGUMENTS), PYTHONIC, comma=", ", name_suffix=".call"),
    replace(_GEMMA_4, call=("call ", NAME, ARGUMENTS)),
    replace(_FUNCTION_GEMMA, call=("call ", NAME, ARGUMENTS)),
    replace(_PYTHON_LIST, opener="<|python_start|>", closer="]<|python_end|>"),
    _FENCED,
    replace(_FENCED, lead="\n[", closer="]\n```"),
    Layout("```tool_code", _JSON_CALL, closer="```"),
    Layout("```tool_call", _JSON_CALL, closer="```"),
    Layout("<|channel|>analysis to=", (_NAMESPACE, NAME, *_HARMONY_BODY)),
)
"""Forms that `parse_tool_call` reads, though no model is held to them."""

UNMARKED_LISTS = (_PYTHON_LIST, _json_list(""))
"""Forms that `parse_tool_call` reads before or after prose, if it is given the tools that they name."""

BARE_CALLS = (Layout("", _JSON_CALL), _LLAMA, replace(_LLAMA, lead="["), _TYPED_LLAMA, *UNMARKED_LISTS)
"""Forms with no markers, in which a local model of any family may begin a reply that is meant as a call."""

END_MARKERS = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|endoftext|>", "<|call|>", "<|return|>"),
    *("<end_of_turn>", "<turn|>", "<|END_OF_TURN_TOKEN|>", "<｜end▁of▁sentence｜>", "<|observation|>"),
)
"""End-of-turn tokens that raw output may still hold."""
