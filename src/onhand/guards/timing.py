"""A call must take the time that the user gave, and a read must not need one that nobody gave."""

from onhand.events import CallOdds
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.parameters import Parameter, arguments_of, needs_time, parameters_of
from onhand.guards.context.records import roots_of
from onhand.guards.effects import is_read_only
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, held_to
from onhand.messages import ToolCall
from onhand.models.base import Request

# The log-probabilities above which another tool's name was a real candidate. Acting too soon is the worse fault.
_PLAUSIBLE_READ = -6.0
_PLAUSIBLE_WRITE = -8.0


class TimingGuard(Guard):
    name = "timing"
    _has_redirected = False

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        if self._has_redirected or situation.calls_written > 1:
            return None
        if situation.is_write(call):
            redirect = self._check_write(request, call)
        elif situation.times_asked:
            redirect = self._check_read_takes_the_day(request, call)
        else:
            redirect = self._check_read_needs_no_day(request, call)
        self._has_redirected = redirect is not None
        return redirect

    def _check_write(self, request: Request, call: ToolCall) -> Redirect | None:
        """What was asked for later must not be done now, if this tool or one like it can take the time."""
        situation = self.situation
        timed = [parameter for parameter in parameters_of(situation.tools[call.name]).values() if parameter.takes_time]
        if any(call.arguments.get(parameter.name) for parameter in timed) or not self._leaves_out_a_time(call):
            return None
        reason = "The call leaves out the time that the user gave."
        if len(timed) == 1:
            return Redirect(reason, self._requiring(request, call, timed[0]))
        alike = [tool for tool in situation.writes if parameters_of(tool).keys() & call.arguments.keys()]
        rivals = [tool for tool in alike if needs_time(tool)]
        if not timed and rivals and situation.likeliest_name(request, rivals) > _PLAUSIBLE_WRITE:
            return Redirect(reason, among(request, rivals))
        return None

    def _leaves_out_a_time(self, call: ToolCall) -> bool:
        """A time that is part of a message's text, as in "see you at 8", has been used."""
        situation = self.situation
        typed, written = situation.turn.typed, text_of_arguments(call).casefold()
        for mention in situation.times_in(typed):
            is_later = bool(mention.times) or mention.dates[0] > situation.now.date()
            if is_later and not mention.last_date and typed[mention.start : mention.end].casefold() not in written:
                return True
        return False

    def _requiring(self, request: Request, call: ToolCall, parameter: Parameter) -> Request:
        schema = self.situation.tools[call.name].schema
        not_null = {keyword: value for keyword, value in parameter.schema.items() if keyword not in ("anyOf", "oneOf")}
        schema["properties"] = schema["properties"] | {parameter.name: not_null}
        schema["required"] = [*schema.get("required", ()), parameter.name]
        return held_to(request, call.name, schema)

    def _check_read_takes_the_day(self, request: Request, call: ToolCall) -> Redirect | None:
        """A question about a day goes to a read that takes one, if this call has nothing else from the request."""
        situation = self.situation
        if not call.arguments or situation.turn.steps or situation.withheld:
            return None
        takes_time = any(parameter.takes_time for parameter in parameters_of(situation.tools[call.name]).values())
        is_from_request = bool(roots_of(text_of_arguments(call)) & roots_of(situation.asked_without_times))
        has_day = any(mention.dates for mention in situation.times_asked)
        by_day = [tool for tool in request.callable_tools if is_read_only(tool) and needs_time(tool)]
        if by_day and has_day and not takes_time and not is_from_request:
            return Redirect("The call leaves out the day that the user gave.", among(request, by_day))
        return None

    def _check_read_needs_no_day(self, request: Request, call: ToolCall) -> Redirect | None:
        situation = self.situation
        arguments = arguments_of(call, situation.tools[call.name])
        days = [str(value)[:10] for parameter, value in arguments if parameter.takes_time and parameter.required]
        known = f"{situation.everything} {situation.now.date()}" if days else ""
        if all(day in known or not day[:4].isdecimal() or day[:4] in situation.asked for day in days):
            return None
        others = [tool for tool in request.callable_tools if is_read_only(tool) and not needs_time(tool)]
        if others and situation.likeliest_name(request, others) > _PLAUSIBLE_READ:
            return Redirect("Nobody gave the date.", among(request, others))
        return None
