"""A write must take the time that the user gave."""

from onhand.events import CallOdds
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.parameters import Parameter, needs_time, parameters_of
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import among, held_to
from onhand.messages import ToolCall
from onhand.models.base import Request

_PLAUSIBLE_WRITE = -8.0
"""The log-probability above which another tool's name was a candidate. It is low, as acting too soon is worse."""


class TimingGuard(Guard):
    name = "timing"
    _has_redirected = False

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        if self._has_redirected or situation.calls_written > 1 or not situation.is_write(call):
            return None
        redirect = self._check_write(request, call)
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
