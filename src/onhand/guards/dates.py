"""Dates are worked out by code. The model is shown what the user's words mean, and its calls are held to that."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from onhand.events import CallOdds
from onhand.guards.asking import leave_out_or_ask
from onhand.guards.context.date_notes import note_on_today, notes_on
from onhand.guards.context.exchanges import LONGEST_TEXT
from onhand.guards.context.moments import Moments, moments_meant
from onhand.guards.context.parameters import Parameter, arguments_of, parameters_of, takes_time
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import written_again
from onhand.messages import ToolCall
from onhand.models.base import Request
from onhand.reading import read_durations

_ISO_MOMENT = re.compile(
    r"(?=\d)(?P<date>\d{4}-\d\d-\d\d)?(?P<separator>[T ])?"
    r"(?:(?P<time>\d\d:\d\d)(?P<seconds>:\d\d(?:\.\d+)?)?(?P<offset>Z|[+-]\d\d:?\d\d)?)?"
)
_ZONE_GIVEN = re.compile(r"\b(?:UTC|GMT)\b|\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)")
_MOST_CHOICES = 64


class DatesGuard(Guard):
    name = "dates"
    guards_any_model = True

    def prepare(self, request: Request) -> Redirect | None:
        situation = self.situation
        # Among tools that have nothing to do with dates, a line about today makes needless calls likelier.
        if request.tools and not any(map(takes_time, request.tools)):
            return None
        messages = list(request.messages)
        places = [index for index, message in enumerate(messages) if message.role == "user" and request.tools]
        notes = []
        for index in places[-len(situation.open_exchanges) :]:
            if note := notes_on(situation, messages[index].typed[-LONGEST_TEXT:]):
                messages[index] = replace(messages[index], content=f"{messages[index].content}\n[{note}]")
                notes.append(note)
        reason = f"Read {'; '.join(notes)}." if notes and not situation.turn.steps else ""
        return Redirect(reason, replace(request, messages=messages, aside=note_on_today(situation)))

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        situation = self.situation
        # A read does no harm, and the model may know the day of an event that the user only named.
        if not situation.is_write(call) and not situation.times_asked and not situation.looking_for:
            return None
        for parameter, value in arguments_of(call, situation.tools[call.name]):
            written = _ISO_MOMENT.fullmatch(value) if isinstance(value, str) and not parameter.has_choices else None
            if written and (redirect := self._check_moment(request, call, parameter, written)):
                return redirect
        return None

    def _check_moment(
        self, request: Request, call: ToolCall, parameter: Parameter, written: re.Match[str]
    ) -> Redirect | None:
        situation = self.situation
        dates, times = self._choices(call, parameter, written)
        if dates and times:
            choices = [self._spelled(day, clock, parameter, written) for day in dates for clock in times]
            if written[0] in choices:
                return None
            reason = f"{parameter.name} is not what the user said."
            return Redirect(reason, written_again(request, call, parameter.name, choices[:_MOST_CHOICES]))
        if not situation.is_write(call):
            return None
        if not parameter.required:
            return leave_out_or_ask(situation, request, call, parameter)
        missing = " and ".join(part for part, found in (("date", dates), ("time", times)) if not found)
        question = f"What {missing} should I use?" if dates else f"When should that be? What {missing} should I use?"
        if situation.replies_to_question:  # the user may have answered in words that were not understood
            question += f" You can write it like {situation.now:%Y-%m-%d %H:%M}."
        return Redirect(f"Nobody gave the {missing}.", say=question)

    def _choices(self, call: ToolCall, parameter: Parameter, written: re.Match[str]) -> tuple[list[str], list[str]]:
        """The dates and the times that would do. Each is just what was written if that is one of them."""
        situation = self.situation
        parameters = parameters_of(situation.tools[call.name]).values()
        meant = moments_meant(situation, parameter.required, any(other.unit_seconds for other in parameters))
        if situation.looking_for and not situation.times_asked:
            meant += Moments([situation.now.date()], [])
        dates = [day.isoformat() for day in meant.dates]
        times = [f"{clock:%H:%M}" for clock in meant.times]
        day, clock = written["date"] or "", written["time"] or ""
        # "The day before" is not read as a date, and nor is every way of writing one with its year.
        neighbours = [
            str(known + timedelta(days)) for known in meant.dates if 1 < known.year < 9999 for days in (-1, 1)
        ]
        is_neighbour = day in neighbours and not situation.times_asked and not read_durations(situation.asked)
        has_unread_year = bool(re.search(rf"(?<!\d){day[:4]}(?!\d)", situation.asked_without_times))
        if not day or day in dates or is_neighbour or has_unread_year or self._has_unread_day(day, dates):
            dates = [day]
        if not clock or clock in times or not situation.is_write(call):
            times = [clock]
        return dates, times

    def _has_unread_day(self, day: str, dates: list[str]) -> bool:
        """In "book 10 to 14 August" the 10 may be an id, so it is not read as a day. The model may take it for one."""
        month, _, number = day.rpartition("-")
        is_in_a_month_given = any(known.startswith(month) for known in dates)
        asked = self.situation.asked
        openings = (asked[: mention.start] for mention in self.situation.times_asked)
        return is_in_a_month_given and any(re.search(rf"\b0?{int(number)} \S+ $", opening) for opening in openings)

    def _spelled(self, day: str, clock: str, parameter: Parameter, written: re.Match[str]) -> str:
        """A reading in the form that the model used, with an offset only if one was given or the schema demands it."""
        text = f"{day}{written['separator'] or ''}{clock}{written['seconds'] or ''}"
        if not written["offset"] or _ZONE_GIVEN.search(self.situation.everything):
            return text + (written["offset"] or "")
        if parameter.schema.get("format") not in ("date-time", "time"):
            return text
        return text + self._local_offset(day, clock)

    def _local_offset(self, day: str, clock: str) -> str:
        now = self.situation.now
        try:
            local = datetime.fromisoformat(f"{day or now.date()}T{clock}")
            aware = local.replace(tzinfo=now.tzinfo) if now.tzinfo else local.astimezone()
        except (ValueError, OverflowError, OSError):  # a day that the calendar or the system's zone table lacks
            aware = now if now.tzinfo else now.astimezone()
        offset = f"{aware:%z}"
        return f"{offset[:3]}:{offset[3:5]}"
