"""Every date and time that a request could mean."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from onhand.guards.context.parameters import takes_time
from onhand.guards.context.situation import Situation
from onhand.guards.effects import words_of_name
from onhand.messages import ToolDefinition
from onhand.reading import DurationMention, TimeMention, read_durations, read_numbers

_LONGEST_SPAN_DAYS = 62
_RECENT_DAYS = 120
_WORDS_OF_RECORDS = {"log", "logs", "logged", "record", "recorded", "history", "past", "last", "was", "were", "spent"}
_MOST_SHIFTED = 8


@dataclass(frozen=True)
class Moments:
    """The likeliest first."""

    dates: list[date]
    times: list[time]

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(list(dict.fromkeys(self.dates + other.dates)), list(dict.fromkeys(self.times + other.times)))


def moments_meant(situation: Situation, may_be_today: bool, takes_duration: bool) -> Moments:
    """What the request leaves unsaid may come from what it refers to, as the day does in "make it 4pm".

    Args:
        may_be_today: Whether a time with no day can be taken for today or tomorrow.
        takes_duration: Whether the tool has a parameter for a length of time, which then need not be a shift.
    """
    today = situation.now.date()
    mentions = _mentions_in_request(situation)
    said = _moments_of(mentions, situation)
    known = _moments_of(situation.times_in(situation.at_hand), situation)
    meant = Moments(said.dates or known.dates, said.times or known.times)
    if said.times and not said.dates and (may_be_today or not known.dates):
        meant += Moments([today, today + timedelta(days=1)], [])
    if not said.times:
        meant += Moments([], bare_hours(situation))
    durations = read_durations(situation.asked_without_times)
    if not durations:
        return meant
    shifted = _shifted(meant if said.dates else meant + Moments([today], []), durations)
    return meant + shifted if mentions or takes_duration else shifted


def recent_past(mention: TimeMention, situation: Situation) -> list[date]:
    """To a calendar, "Tuesday" is the coming one. To tools that keep a record of what happened, it may be the last."""
    if not mention.past_dates or not any(_looks_back(tool) for tool in situation.request.tools):
        return []
    return [day for day in mention.past_dates if (situation.now.date() - day).days < _RECENT_DAYS]


def _looks_back(tool: ToolDefinition) -> bool:
    words = words_of_name(f"{tool.name} {tool.description[:200]}")
    return bool(_WORDS_OF_RECORDS.intersection(words)) and takes_time(tool)


def _mentions_in_request(situation: Situation) -> list[TimeMention]:
    """The latest first. "Yes" to a day that was offered counts as saying it."""
    mentions = situation.times_asked
    if situation.replies_to_question and not situation.times_in(situation.turn.typed):
        mentions = mentions + situation.times_in(situation.exchanges[-2].answer)
    return mentions[::-1]


def _moments_of(mentions: list[TimeMention], situation: Situation) -> Moments:
    dates: list[date] = []
    times: list[time] = []
    for mention in mentions:
        dates += [*mention.dates, *recent_past(mention, situation)]
        times += mention.times
        if mention.last_date:
            length = min((mention.last_date - mention.dates[0]).days, _LONGEST_SPAN_DAYS)
            dates += [mention.dates[0] + timedelta(days) for days in range(length)]
            dates.append(mention.last_date)
    return Moments(list(dict.fromkeys(dates)), list(dict.fromkeys(times)))


def bare_hours(situation: Situation) -> list[time]:
    """As in "make it 4"."""
    numbers = read_numbers(situation.without_times(situation.turn.typed))
    hours = [int(number.values[0]) for number in numbers if number.values[0] in range(24)]
    afternoons = [hour + 12 for hour in hours if hour < 12]
    return [time(hour) for hour in hours + afternoons]


def _shifted(start: Moments, durations: list[DurationMention]) -> Moments:
    """Both "an hour earlier" and "for three nights" count from a moment that is known."""
    moved = []
    for duration in durations[:_MOST_SHIFTED]:
        for day in start.dates[:_MOST_SHIFTED]:
            for clock in start.times[:_MOST_SHIFTED] or [time(12)]:
                with suppress(OverflowError):
                    moment, shift = datetime.combine(day, clock), timedelta(seconds=duration.seconds)
                    moved += [moment + shift, moment - shift]
    times = [moment.time() for moment in moved] if start.times else []
    return Moments([], []) + Moments([moment.date() for moment in moved], times)
