"""Render a conversation and its tools with a model's own template, supplying whatever the template lacks."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from onhand.errors import RequestError
from onhand.formats.detect import Traits, call_message, inspect, result_message
from onhand.formats.shapes import shapes
from onhand.formats.template import ChatTemplate, TemplateRefused
from onhand.messages import Message, ToolCall, ToolDefinition

HINT = "Call one of your tools whenever it can look up or do what the user asks. Otherwise answer directly."

_INSTRUCTIONS = """\
You can call these tools:
<tools>{tools}</tools>

{aside}When a tool can look up or do what the user asks, reply with only a call, in this format:
{example}
When no tool is needed, answer in plain words."""
_AFTER_RESULTS = "Now tell me the outcome in plain words. Do not repeat a call."
_EXAMPLE = ToolCall("call00001", "tool_name", {"parameter_name": "value"})
_ASIDE_PROBE = "aside_probe"
_TAGGED_RESULT = "<tool_response>\n{}\n</tool_response>"
_RESULT_TAG = re.compile(r"<(/?(?:tool_response|results?)>)")


class PromptFormat:
    def __init__(self, template: ChatTemplate) -> None:
        self._template = template
        self.traits = inspect(template)

    def render(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolDefinition],
        thinking: bool | None = None,
        aside: str = "",
    ) -> str:
        """`messages` must be in order: at most one system message, first, and each call followed by its result.

        An `aside` goes after the system text and tools: as a system turn, or else at the start of the user's first.
        Where we supply the instructions it goes among them, since such a model forgets its tools at a second turn.
        """
        has_own_turn = bool(aside) and (self.traits.takes_tools or not tools)
        if has_own_turn and self._later_system_turn:
            turn, user_header = self._later_system_turn
            before, header, after = self.render(messages, tools, thinking).partition(user_header)
            return before + turn.replace(_ASIDE_PROBE, aside) + header + after if header else before
        if has_own_turn:
            system = [message for message in messages if message.role == "system"]
            messages = [*system, Message("user", f"({aside})"), *messages[len(system) :]]
        traits = self.traits
        variables: dict[str, Any] = {}
        if thinking is not None:
            variables = {"enable_thinking": thinking, "thinking": thinking}
            variables |= {} if thinking else {"reasoning_effort": "low"}
        # Templates are written for tidy schemas and strictly alternating roles. Each attempt asks less of them.
        as_text = replace(traits, takes_calls=False, takes_results=False)
        attempts = [(it, simplify) for it in (traits, as_text) for simplify in (False, True)]
        for attempt, simplify in [*attempts, (replace(as_text, takes_tools=False), False)]:
            offered = [_simplified(tool) for tool in tools] if simplify else tools
            try:
                return self._render(attempt, messages, offered, variables, "" if has_own_turn else aside)
            except TemplateRefused as error:
                refusal = error
        raise RequestError(f"The model's chat template cannot render this conversation: {refusal}")

    @cached_property
    def _later_system_turn(self) -> tuple[str, str] | None:
        """How the template writes a second system turn, and how it begins the user's turn that follows."""
        first, user = {"role": "system", "content": "first_probe"}, {"role": "user", "content": "user_probe"}
        try:
            plain = self._template.render([first, user])
            longer = self._template.render([first, {"role": "system", "content": _ASIDE_PROBE}, user])
        except TemplateRefused:
            return None
        # The two system turns end alike, and then comes the user's.
        after_first = longer.partition("first_probe")[2].partition(_ASIDE_PROBE)[0]
        after_second = longer.partition(_ASIDE_PROBE)[2].partition("user_probe")[0]
        system_header = longer.partition("first_probe")[0]
        header = system_header
        while not after_first.endswith(header):  # the first may follow a token that begins the text
            header = header[1:]
        ending = after_first.removesuffix(header)
        turn, user_header = f"{header}{_ASIDE_PROBE}{ending}", after_second.removeprefix(ending)
        is_understood = "<" in user_header and plain.replace(user_header, turn + user_header, 1) == longer
        return (turn, user_header) if is_understood else None

    def _render(
        self,
        traits: Traits,
        messages: Sequence[Message],
        tools: Sequence[ToolDefinition],
        variables: dict[str, Any],
        aside: str,
    ) -> str:
        listed = [tool.to_dict() for tool in tools]
        parts = [message.content for message in messages if message.role == "system"]
        if tools and not traits.takes_tools:
            example = traits.family.layouts[0].write([_EXAMPLE])
            listing = json.dumps(listed, ensure_ascii=False)
            parts.append(_INSTRUCTIONS.format(tools=listing, aside=aside and f"{aside}\n\n", example=example))
        elif tools and not traits.gives_guidance:
            parts.append(HINT)
        system = [{"role": "system" if traits.takes_system else "user", "content": "\n\n".join(parts)}] if parts else []
        if tools and traits.takes_tools and traits.family.tools_in_system:
            system[0]["tools"] = json.dumps([tool["function"] for tool in listed], ensure_ascii=False)
        elif tools and traits.takes_tools:
            variables = variables | {"tools": listed}
        turns = _alternating([*system, *_history(traits, messages)])
        try:
            return self._template.render(turns, **variables)
        except TemplateRefused:  # some insist on each reply's reasoning
            return self._template.render([{"reasoning_content": ""} | turn for turn in turns], **variables)


def _history(traits: Traits, messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    layout = traits.family.layouts[0]
    numbered = 0
    last_request = max((index for index, message in enumerate(messages) if message.role == "user"), default=-1)
    for index, message in enumerate(messages):
        if message.role == "user" or (message.role == "assistant" and not message.tool_calls):
            yield {"role": message.role, "content": message.content}
        if not message.tool_calls:
            continue
        # Mistral's templates insist on ids of nine letters and digits.
        calls = [replace(call, id=f"call{numbered + n:05}") for n, call in enumerate(message.tool_calls)]
        numbered += len(calls)
        results = [it.content for it in messages[index + 1 : index + 1 + len(calls)]]
        pairs = list(zip(calls, results, strict=True))
        content, reasoning = message.content, message.reasoning
        for group in [pairs] if layout.parallel else [[pair] for pair in pairs]:
            made = [call for call, _ in group]
            if traits.takes_calls:
                thought = {"reasoning_content": reasoning} | ({} if content else {"thinking": reasoning})
                yield call_message(content, made) | (thought if reasoning else {})
            else:
                text = f"{content}\n{layout.write(made)}".lstrip()
                # A model that sees a call of its own without the reasoning stops reasoning, and loses its way.
                if reasoning and traits.reasoning and index > last_request:
                    markers = traits.reasoning
                    text = f"{markers.opener}\n{reasoning.strip()}\n{markers.closer}{markers.then}\n{text}"
                yield {"role": "assistant", "content": text}
            content = reasoning = ""
            # Where these tags are not tokens, only their spelling keeps a result from closing itself.
            texts = [(_RESULT_TAG.sub(r"&lt;\1", text), call) for call, text in group]
            if traits.takes_results and traits.marks_results:
                yield from (result_message(text, call) for text, call in texts)
            elif traits.takes_results:
                yield from (result_message(_TAGGED_RESULT.format(text), call) for text, call in texts)
            else:
                wrapped = (f"{call.name} returned:\n<result>{text}</result>" for text, call in texts)
                yield {"role": "user", "content": "\n".join([*wrapped, _AFTER_RESULTS])}


def _alternating(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join neighbours of one role, and have the user speak first."""
    joined: list[dict[str, Any]] = []
    for message in messages:
        last = joined[-1]["role"] if joined else "system"
        if message["role"] == "assistant" and last == "system":
            joined.append({"role": "user", "content": ""})
        if joined and message["role"] == last != "tool":
            message = message | {"content": f"{joined.pop()['content']}\n\n{message['content']}"}
        joined.append(message)
    return joined


def _simplified(tool: ToolDefinition) -> ToolDefinition:
    """The tool with one plain type for each parameter, and the real schema in its description."""
    schema = tool.schema
    declared = {key: it for shape in shapes(schema, schema) for key, it in shape.get("properties", {}).items()}
    properties = {}
    for key, declaration in declared.items():
        if options := shapes(declaration, schema):
            kind = next((it["type"] for it in options if it["type"] != "null"), "string")
            extras: Any = {"array": {"items": {"type": "string"}}, "object": {"properties": {}}}.get(kind, {})
            properties[key] = {
                "type": kind,
                "description": json.dumps(declaration, ensure_ascii=False),
                **extras,
            }
    required = [key for key in schema.get("required", ()) if key in properties]
    return replace(tool, parameters={"type": "object", "properties": properties, "required": required})
