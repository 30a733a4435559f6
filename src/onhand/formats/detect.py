"""Find out what a chat template can do, by rendering small conversations with it."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from onhand.formats.families import FAMILIES, PROMPTED, REASONINGS, Family, Reasoning
from onhand.formats.template import ChatTemplate, TemplateRefused
from onhand.messages import ToolCall, ToolDefinition, ToolParameter

Support = Literal["native", "prompted", "none"]

_TOOL = ToolDefinition("probe_tool", "probe_purpose", [ToolParameter("probe_key", "string", "probe_hint", True)])
_CALL = ToolCall("probe0001", _TOOL.name, {"probe_key": "probe_value"})
_SYSTEM = {"role": "system", "content": "probe_system"}
_USER = {"role": "user", "content": "probe_user"}
_FEWEST_WORDS_OF_GUIDANCE = 12


@dataclass(frozen=True)
class Traits:
    family: Family
    takes_system: bool
    takes_tools: bool
    """Whether it lists the tools, for a call syntax that we know."""
    gives_guidance: bool
    takes_calls: bool
    takes_results: bool
    reasoning: Reasoning | None
    marks_results: bool = True
    """False if it writes a result just as it writes a message of the user's."""

    @property
    def support(self) -> Support:
        return "native" if self.takes_tools else "prompted"


def call_message(content: str, calls: list[ToolCall]) -> dict[str, Any]:
    """An assistant's calls as templates expect them: as in the OpenAI API, but with arguments as an object."""
    listed = [
        {"id": it.id, "type": "function", "function": {"name": it.name, "arguments": it.arguments}} for it in calls
    ]
    return {"role": "assistant", "content": content, "tool_calls": listed}


def result_message(content: str, call: ToolCall) -> dict[str, Any]:
    return {"role": "tool", "content": content, "tool_call_id": call.id, "name": call.name}


def inspect(template: ChatTemplate) -> Traits:
    def render(*messages: dict[str, Any], **variables: Any) -> str:
        try:
            return template.render(list(messages), **variables)
        except TemplateRefused:
            return ""

    tools = [_TOOL.to_dict()]
    plain = render(_SYSTEM, _USER)
    takes_system = "probe_system" in plain
    opening = [_SYSTEM, _USER] if takes_system else [_USER]
    listing = render(*opening, tools=tools)
    history = render(*opening, call_message("", [_CALL]), result_message("probe_result", _CALL), tools=tools)
    as_user = render(*opening, call_message("", [_CALL]), _USER | {"content": "probe_result"}, tools=tools)

    takes_calls = "probe_value" in history
    if takes_calls:
        family = _family_writing(history)
        family = family and _with_own_gap(family, render(*opening, call_message("", [_CALL, _CALL]), tools=tools))
    else:
        signed = (it for it in FAMILIES if it.signature and it.signature in template.source)
        family = next(signed, None) or _family_described(listing)
    if family and family.tools_in_system:
        listing = render(_SYSTEM | {"tools": _TOOL.description}, _USER)
    takes_tools = family is not None and _TOOL.description in listing
    added_words = _words(listing) - _words(plain) - _words(str(tools))
    return Traits(
        family=family or PROMPTED,
        takes_system=takes_system,
        takes_tools=takes_tools,
        gives_guidance=len(added_words) >= _FEWEST_WORDS_OF_GUIDANCE,
        # A template that cannot list tools is seldom right about the rest.
        takes_calls=takes_tools and takes_calls,
        takes_results=takes_tools and "probe_result" in history,
        reasoning=next((it for it in REASONINGS if it.opener in template.source or _closes(it, template)), None),
        marks_results=history != as_user,
    )


def _closes(reasoning: Reasoning, template: ChatTemplate) -> bool:
    return not reasoning.then and reasoning.closer in template.source


def _words(text: str) -> set[str]:
    return set(re.findall(r"(?<= )[a-z]+(?=[ .,:])", text))


def _family_writing(history: str) -> Family | None:
    """The family whose way of writing the probe's call is in `history`: exactly, or else but for its spacing."""
    for loose in (False, True):
        text = _squeezed(history) if loose else history
        written = {family: family.layouts[0].write([_CALL]) for family in FAMILIES}
        found = [family for family, call in written.items() if (_squeezed(call) if loose else call) in text]
        # One family's call can be part of another's. A bare one counts only if no other tag introduces it.
        found = [it for it in found if not it.layouts[0].bare or not _is_introduced(written[it], history)]
        if found:
            return max(found, key=lambda family: len(written[family]))
    return None


def _with_own_gap(family: Family, two_calls: str) -> Family:
    """Templates of one family differ in the space between calls, and a model that is denied its own stops at one."""
    layout, *others = family.layouts
    call = re.escape(layout.write([_CALL]))
    between = re.search(rf"{call}(\s*){call}", two_calls)
    if layout.gap is None or not between or between[1] == layout.gap:
        return family
    return replace(family, layouts=(replace(layout, gap=between[1]), *others))


def _family_described(listing: str) -> Family | None:
    """The family whose call is spelled out among the instructions, with anything for its name and arguments."""
    text = _squeezed(listing).replace('"', "")
    for family in FAMILIES:
        layout = family.layouts[0]
        example = _squeezed(layout.write([_CALL])).replace(_squeezed(layout.syntax.write(_CALL.arguments)), _CALL.name)
        pieces = example.replace('"', "").split(_CALL.name)
        if not layout.bare and re.search(".{1,60}?".join(map(re.escape, pieces)), text):
            return family
    return None


def _is_introduced(call: str, history: str) -> bool:
    before = _squeezed(history).partition("probe_user")[2].partition(_squeezed(call))[0]
    return bool(re.search("tool|function|call", before, re.IGNORECASE))


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
