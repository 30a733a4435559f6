"""A reply whose calls have been validated, for any dialect that hands calls to its client."""

import json
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from onhand.events import ArgumentsDelta, CallReady, CallStarted, ReplyEnd, ReplyEvent, Restart, TextDelta
from onhand.formats.shapes import is_held_exactly
from onhand.guards import guarded_reply
from onhand.messages import Message, ToolCall, ToolDefinition, Usage
from onhand.models.base import Model, Request
from onhand.server.errors import ApiError
from onhand.tools.validation import problems, violations

Events = Generator[ReplyEvent, None, None]


def checked_reply(model: Model, request: Request, strict_answer: bool) -> Events:
    """Every call comes as `CallStarted`, `ArgumentsDelta`s and `CallReady`; a call that is cut off lacks the last.

    Arguments stream only where the grammar makes sure of their schema. Others are held until they are valid.
    """
    tools = {tool.name: tool for tool in request.callable_tools}
    started: dict[str, CallStarted] = {}
    streamed: set[str] = set()
    held: list[ToolCall] = []
    text: list[str] = []
    called = False

    def wrong(call: ToolCall) -> str:
        return problems(tools[call.name], call.arguments) if call.name in tools else "There is no such tool."

    def refuse_if_wrong(call: ToolCall) -> None:
        if reason := wrong(call):
            message = f"The model wrote an invalid call to {call.name[:128]}. {reason}"
            raise ApiError(422, message, code="invalid_tool_arguments")

    with closing(guarded_reply(model, request)) as events:
        for event in events:
            match event:
                case CallStarted():
                    if not held and event.name in tools and is_held_exactly(tools[event.name].schema):
                        started[event.id] = event
                case ArgumentsDelta():
                    if event.id in started:
                        yield from [started[event.id]] * (event.id not in streamed)
                        streamed.add(event.id)
                        yield event
                case CallReady(call):
                    called = True
                    if call.id in streamed:
                        refuse_if_wrong(call)
                        yield event
                    elif held or wrong(call):
                        held.append(call)
                    else:
                        yield from _whole(call)
                case ReplyEnd():
                    end = event
                case _:
                    text = [] if isinstance(event, Restart) else text
                    text += [event.text] if isinstance(event, TextDelta) else []
                    yield event

    for call in held:
        if call.name in tools and (reason := wrong(call)):
            second, usage = _retried(model, request, tools[call.name], call, reason, end.usage)
            call, end = second or call, replace(end, usage=usage)
        refuse_if_wrong(call)
        yield from _whole(call)
    if strict_answer and request.answer_schema is not None and not called and end.finish_reason == "stop":
        _check_answer(request.answer_schema, "".join(text))
    yield end


def _whole(call: ToolCall) -> Events:
    yield CallStarted(call.id, call.name)
    yield ArgumentsDelta(call.id, call.to_dict()["function"]["arguments"])
    yield CallReady(call)


def _retried(
    model: Model, request: Request, tool: ToolDefinition, call: ToolCall, reason: str, usage: Usage
) -> tuple[ToolCall | None, Usage]:
    budget = request.max_total_tokens and request.max_total_tokens - usage.completion_tokens
    if budget is not None and budget <= 0:
        return None, usage
    told = Message("tool", f"Error: invalid arguments. {reason}. Call it again, corrected.", tool_call_id=call.id)
    messages = [*request.messages, Message("assistant", "", (call,)), told]
    events = list(guarded_reply(model, replace(request, messages=messages, tool_choice=tool, max_total_tokens=budget)))
    spent = sum(event.usage.completion_tokens for event in events if isinstance(event, ReplyEnd))
    calls = (event.call for event in events if isinstance(event, CallReady) and event.call.name == tool.name)
    return next(calls, None), usage + Usage(completion_tokens=spent)


def _check_answer(schema: dict[str, object], text: str) -> None:
    try:
        reason = violations(schema, json.loads(text))
    except ValueError:
        reason = "it is not JSON"
    if reason:
        raise ApiError(422, f"The model's answer does not meet the strict schema: {reason}", code="invalid_answer")
