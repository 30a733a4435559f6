"""One reply under the guards: the model writes, the guards check, and where one objects the model is asked again."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from onhand.errors import MissingCallError
from onhand.events import (
    ArgumentsDelta,
    CallOdds,
    CallReady,
    CallStarted,
    Opening,
    ReplyEnd,
    ReplyEvent,
    ReplyStart,
    Restart,
    TextDelta,
)
from onhand.guards.context.situation import Situation
from onhand.guards.guard import Guard, Redirect
from onhand.guards.registry import chosen_guards
from onhand.guards.requests import in_prose
from onhand.messages import Echo, Intervention, ToolCall, Usage
from onhand.models.base import Guardable, Model, Request, Steerable

Events = Generator[ReplyEvent, None, None]

_MOST_REDIRECTS = 7
"""In a row, for one call or answer. Each guard asks once for the same thing, so this is seldom reached."""
_MOST_REMOTE_REDIRECTS = 3
"""An endpoint may ignore what it is asked, and each attempt costs money."""
_GIVING_UP = "I have not done that, because I could not work out how. Could you put it another way?"


def guarded_reply(model: Model, request: Request) -> Events:
    """Like `model.reply`."""
    if guards := _guards_for(model, request):
        yield from _GuardedReply(model, request, guards).events()
        return
    with closing(model.reply(request)) as events:
        for event in events:
            if not isinstance(event, Opening | CallOdds):
                yield event


def prepared(model: Model, request: Request) -> Request:
    """The request as the model will first be asked it, for reading ahead."""
    guards = _guards_for(model, request)
    return _GuardedReply(model, request, guards).prepare()[0] if guards else request


def _guards_for(model: Model, request: Request) -> list[type[Guard]]:
    guards = chosen_guards(request.guards)
    if not isinstance(model, Guardable) or not model.review or request.is_raw:
        return []
    return guards if isinstance(model, Steerable) else [guard for guard in guards if guard.guards_any_model]


@dataclass
class _WrittenCall:
    events: list[ReplyEvent]
    odds: CallOdds = field(default_factory=lambda: CallOdds([], {}))
    call: ToolCall | None = None
    """None if it was cut off."""


@dataclass
class _Attempt:
    text: str = ""
    calls: list[_WrittenCall] = field(default_factory=list)
    turned: tuple[Guard, Redirect] | None = None
    """Set if a guard ended it at its first token."""


class _GuardedReply:
    def __init__(self, model: Model, request: Request, guards: Sequence[type[Guard]]) -> None:
        self._model = model
        self._is_steerable = isinstance(model, Steerable)
        self._request = request
        self._situation = Situation(model, request)
        self._guards = [guard(self._situation) for guard in guards]
        self._shown = ""
        self._started = False
        self._has_answered = False
        self._end = ReplyEnd("stop", Usage())

    def prepare(self) -> tuple[Request, list[Intervention]]:
        request, reports = self._request, []
        for guard in self._guards:
            if (redirect := guard.prepare(request)) and redirect.request:
                request = redirect.request
                if redirect.reason:
                    reports.append(Intervention(guard.name, redirect.reason))
        return request, reports

    def events(self) -> Events:
        request, reports = self.prepare()
        yield from self._write(request, 0)
        yield from reports
        usage = self._end.usage
        yield replace(self._end, usage=replace(usage, steps=usage.steps + self._situation.extra_steps))

    def _write(self, request: Request, depth: int) -> Events:
        attempt = yield from self._attempt(request)
        if attempt.turned:
            guard, redirect = attempt.turned
            yield Intervention(guard.name, redirect.reason)
            yield from self._follow(redirect, depth)
        elif self._end.finish_reason == "cancelled":
            yield from self._show(attempt.text)
        elif attempt.calls:
            yield from self._show(attempt.text)
            yield from self._check_calls(request, attempt.calls, depth)
        else:
            yield from self._check_answer(request, attempt.text, depth)

    def _attempt(self, request: Request) -> Generator[ReplyEvent, None, _Attempt]:
        """Run the model once. Prose is shown as far as no guard holds it, and calls are kept back."""
        attempt = _Attempt()
        with closing(self._model.reply(request)) as events:
            for event in events:
                match event:
                    case ReplyStart():
                        if not self._started:
                            self._started = True
                            yield event
                    case Opening():
                        self._situation.note_opening(event)
                        attempt.turned = self._check_opening(request, event)
                        if attempt.turned:
                            break
                    case TextDelta(text):
                        attempt.text += text
                        if not any(guard.holds(request, attempt.text) for guard in self._guards):
                            yield from self._show(attempt.text)
                    case Restart():
                        attempt = _Attempt()
                        self._shown = ""
                        yield event
                    case CallStarted():
                        attempt.calls.append(_WrittenCall([event]))
                    case ArgumentsDelta():
                        attempt.calls[-1].events.append(event)
                    case CallOdds():
                        attempt.calls[-1].odds = event
                    case CallReady(call):
                        attempt.calls[-1].events.append(event)
                        attempt.calls[-1].call = call
                    case ReplyEnd():
                        self._add_end(event)
                    case _:
                        yield event
        return attempt

    def _add_end(self, end: ReplyEnd) -> None:
        """The prompt is counted once, and a reply that was cut stays so when one of its calls is written again."""
        earlier = self._end.usage
        if not self._is_steerable:  # an endpoint charges for every attempt
            self._end = replace(end, usage=earlier + end.usage, echo=self._echo_with(end.echo))
            return
        if not earlier.prompt_tokens:
            self._end = end
            return
        written = max(earlier.completion_tokens, end.usage.completion_tokens)
        usage = replace(earlier, completion_tokens=written, steps=earlier.steps + end.usage.steps)
        stays_cut = end.finish_reason == "stop" and self._situation.accepted
        self._end = replace(self._end if stays_cut else end, usage=usage)

    def _echo_with(self, later: Echo | None) -> Echo | None:
        """The calls of one reply may come from several attempts."""
        earlier = self._end.echo
        if not earlier or not later:
            return earlier or later
        return replace(later, call_fields=earlier.call_fields | later.call_fields)

    def _check_opening(self, request: Request, opening: Opening) -> tuple[Guard, Redirect] | None:
        for guard in self._guards if request.tool_choice == "auto" else ():
            if redirect := guard.check_opening(request, opening):
                return guard, redirect
        return None

    def _check_calls(self, request: Request, calls: list[_WrittenCall], depth: int) -> Events:
        situation = self._situation
        situation.calls_written = situation.calls_written or len(calls)
        answers: list[Redirect] = []  # these are wanted only if no call is made
        for written in calls:
            objection = written.call and self._objection(request, written.call, written.odds)
            if not written.call or not objection:
                situation.accepted += filter(None, [written.call])
                yield from written.events
                continue
            guard, redirect = objection
            situation.withheld.append(written.call)
            yield Intervention(guard.name, redirect.reason, written.call)
            if redirect.request and redirect.request.call_required:
                yield from self._follow(redirect, depth)
            else:
                answers.append(redirect)
        if answers and not situation.accepted and not self._has_answered:
            yield from self._follow(answers[0], depth)
        elif questions := [redirect.say for redirect in answers if redirect.say]:
            situation.plan.question = questions[0]

    def _objection(self, request: Request, call: ToolCall, odds: CallOdds) -> tuple[Guard, Redirect] | None:
        if call.name not in self._situation.tools or not isinstance(call.arguments, dict):
            return None  # an endpoint wrote it, and it will fail with its reason
        for guard in self._guards:
            redirect = guard.check_call(request, call, odds)
            wants_a_call = bool(redirect and redirect.request and redirect.request.call_required)
            # A caller who requires a call is never overruled.
            if redirect and (wants_a_call or not self._request.call_required):
                return guard, redirect
        return None

    def _check_answer(self, request: Request, text: str, depth: int) -> Events:
        is_whole = self._end.finish_reason == "stop"
        for guard in self._guards if is_whole else ():
            if redirect := guard.check_answer(request, self._shown, text):
                yield Intervention(guard.name, redirect.reason)
                yield from self._follow(redirect, depth)
                return
        yield from self._show(text)
        self._has_answered = True

    def _follow(self, redirect: Redirect, depth: int) -> Events:
        most_redirects = _MOST_REDIRECTS if self._is_steerable else _MOST_REMOTE_REDIRECTS
        if redirect.request and depth < most_redirects:
            with suppress(MissingCallError):
                yield from self._write(redirect.request, depth + 1)
                return
        if self._situation.accepted or self._has_answered:
            return
        if self._request.call_required or self._request.answer_schema is not None:
            # Fixed words would break the form that the caller asked for, so the model has the last word.
            self._guards = []
            yield from self._write(self._request if self._request.call_required else in_prose(self._request), depth)
        else:
            self._has_answered = True
            self._end = replace(self._end, finish_reason="stop")
            yield from self._show(f"{self._shown.rstrip()} {redirect.say or _GIVING_UP}".lstrip())

    def _show(self, text: str) -> Iterator[TextDelta]:
        if not text.startswith(self._shown):  # a new attempt, after prose that led into a withheld call
            if self._shown.startswith(text):
                return
            self._shown = ""
            yield TextDelta("\n\n")
        if rest := text[len(self._shown) :]:
            self._shown = text
            yield TextDelta(rest)
