"""A number in a call is the user's, or is worked out from one. A length of time is converted by code."""

import math
import re
from functools import cached_property
from typing import Any

from onhand.events import CallOdds
from onhand.guards.asking import leave_out_or_ask
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.parameters import SECONDS_IN, Parameter, arguments_of, parameters_of, takes_time
from onhand.guards.context.records import numbers_in
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import written_again
from onhand.messages import ToolCall
from onhand.models.base import Request
from onhand.reading import NumberMention, read_durations, read_numbers

_SURE = -0.3
"""The log-probability above which the model had no doubt of a number."""
_CALENDAR_TOLERANCE = 0.04
"""A month may be taken for 30 days or for 31."""


class AmountsGuard(Guard):
    name = "amounts"

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        for parameter, value in arguments_of(call, self.situation.tools[call.name]):
            if not _is_number(value) or parameter.has_choices or parameter.identifies(value):
                continue
            if parameter.unit_seconds and read_durations(self.situation.asked):
                redirect = self._check_duration(request, call, parameter, value)
            else:
                redirect = self._check_amount(request, call, parameter, value, sum(odds.arguments[parameter.name]))
            if redirect:
                return redirect
        return None

    def _check_duration(self, request: Request, call: ToolCall, parameter: Parameter, value: float) -> Redirect | None:
        situation = self.situation
        tool = situation.tools[call.name]
        # "In two hours" says when, for a tool that takes a time. For one that does not, it says how long.
        text = situation.asked_without_times if takes_time(tool) else situation.turn.typed
        durations = read_durations(text)
        if len(durations) != 1 or situation.calls_written > 1:
            return None
        [duration] = durations
        if value in numbers_in(f"{text[: duration.start]} ; {text[duration.end :]}"):
            return None
        seconds = duration.seconds
        for other in parameters_of(tool).values():  # such as `hours` beside `minutes`
            if other.name != parameter.name and _is_number(call.arguments.get(other.name)):
                seconds -= call.arguments[other.name] * other.unit_seconds
        right = seconds / parameter.unit_seconds
        if duration.months and parameter.unit_seconds >= SECONDS_IN["months"]:
            right = duration.months / round(parameter.unit_seconds / SECONDS_IN["months"])
        if right < 0 or not _fits(parameter, right) or math.isclose(value, right, rel_tol=_CALENDAR_TOLERANCE):
            return None
        reason = f"{parameter.name} is not the length of time that the user gave."
        return Redirect(reason, written_again(request, call, parameter.name, [_plain(right)]))

    def _check_amount(
        self, request: Request, call: ToolCall, parameter: Parameter, value: float, chance: float
    ) -> Redirect | None:
        situation = self.situation
        if any(value in number.values for number in self._said):
            return None
        used = numbers_in(text_of_arguments(call))
        unused = [number for number in self._said if not used & set(number.values)]
        if len(unused) == 1 and situation.calls_written == 1 and parameter.required:
            said = unused[0].values[0]
            if _fits(parameter, said) and self._is_miscopied(value, unused[0]):
                reason = f"{parameter.name} is not the number that the user gave."
                return Redirect(reason, written_again(request, call, parameter.name, [_plain(said)]))
        # With a number left over, the value may have been worked out from it, as in a conversion of units.
        if unused or not situation.is_write(call) or value in self._known or _is_implied(parameter, value, chance):
            return None
        return leave_out_or_ask(situation, request, call, parameter)

    def _is_miscopied(self, value: float, said: NumberMention) -> bool:
        """Whether the value is a piece of the number that was said, or of a date, and not worked out from it."""
        if value == 1:
            return True
        amount = said.values[0]
        if any(value in (known + amount, known - amount, known * amount) for known in (1, *self._known)):
            return False
        situation = self.situation
        pieces = situation.asked_without_times[said.start : said.end].replace(",", " ").split()
        for mention in situation.times_asked:
            pieces += re.findall(r"\d+", situation.asked[mention.start : mention.end])
        return value in numbers_in(" ; ".join(pieces))

    @cached_property
    def _said(self) -> list[NumberMention]:
        """The numbers in the request, other than those in its dates and clock times."""
        return read_numbers(self.situation.asked_without_times)

    @cached_property
    def _known(self) -> set[float]:
        situation = self.situation
        return numbers_in(situation.without_times(f"{situation.system}\n{situation.at_hand}"))


def _is_implied(parameter: Parameter, value: float, chance: float) -> bool:
    """The schema gives it, or it goes without saying: "add milk" is 1, and "lights off" is 0."""
    if value in [parameter.schema.get(keyword) for keyword in ("default", "minimum", "maximum")]:
        return True
    goes_without_saying = value in (0, 100) or (value == 1 and not parameter.is_plural)
    return goes_without_saying and chance > _SURE and parameter.schema.get("default") is None


def _fits(parameter: Parameter, number: float) -> bool:
    return parameter.schema.get("type") != "integer" or number % 1 == 0


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _plain(number: float) -> float:
    return number if number % 1 else int(number)
