"""Hold an endpoint to `tool_choice` and `parallel_tool_calls`, which some of them ignore."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

from onhand.errors import MissingCallError
from onhand.events import CallReady, CallStarted, ReplyEnd, ReplyEvent, ReplyStart, Restart, TextDelta
from onhand.messages import Intervention, Message
from onhand.models.base import Request

Events = Generator[ReplyEvent, None, None]


def held_to_tool_choice(reply: Callable[[Request], Events], request: Request) -> Events:
    """A forbidden call is withheld. If that leaves nothing of what was asked for, the endpoint is asked once more."""
    end, is_met = yield from _attempt(reply(request), request)
    if not is_met:
        second_end, is_met = yield from _attempt(reply(_insisting(request)), request, is_first=False)
        end = replace(second_end, usage=end.usage + second_end.usage)
    if not is_met and request.call_required:
        raise MissingCallError(
            "tool_choice requires a call, but the endpoint made none that it allows, in two attempts."
        )
    yield end


def _attempt(
    events: Events, request: Request, is_first: bool = True
) -> Generator[ReplyEvent, None, tuple[ReplyEnd, bool]]:
    """Also returns whether the reply is what `tool_choice` asks for."""
    unsent: list[ReplyEvent] = []  # prose that stands only if a required call follows it
    started: CallStarted | None = None
    has_text = has_call = has_withheld = False
    with closing(events):
        for event in events:
            match event:
                case ReplyEnd():
                    end = event
                case ReplyStart() if not is_first:
                    pass
                case CallStarted():
                    started = event
                case CallReady(call):
                    refusal = request.refusal_of(call)
                    if has_call and not request.parallel_tool_calls:
                        refusal = "parallel_tool_calls allows only one call."
                    if refusal:
                        has_withheld = True
                        yield Intervention("tool_choice", refusal, call)
                    else:
                        has_call = True
                        yield from (*unsent, CallStarted(call.id, call.name), event)
                        unsent.clear()
                    started = None
                case TextDelta() | Restart() if request.call_required:
                    unsent.append(event)
                case _:
                    has_text |= isinstance(event, TextDelta)
                    yield event
    if started:  # it was cut off
        yield started
    if has_call or end.finish_reason == "cancelled":
        return end, True
    if request.call_required:
        return end, started is not None or request.max_total_tokens == end.usage.completion_tokens
    return end, has_text or not has_withheld


def _insisting(request: Request) -> Request:
    if not request.call_required:
        return replace(request, tools=(), tool_choice="auto", allowed_tools=None)
    names = " or ".join(tool.name for tool in request.callable_tools)
    demand = Message("user", f"Reply only by calling {names}.")
    return replace(request, messages=[*request.messages, demand])
