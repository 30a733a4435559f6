"""Times of day. A CLOCK may be a time, a WEAK_TIME is one beside a date or a part of the day, and a TIME is one."""

import re
from datetime import time
from typing import NamedTuple

from onhand.reading.chart import COUNTED, Grammar, Match
from onhand.reading.durations import MINUTE

WITH_COLON = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?")
WITH_DOT = re.compile(r"(\d{1,2})(?:\.(\d\d))?")
WITHOUT_SIGN = re.compile(r"(\d{1,2})(\d\d)")
# People more often mean the afternoon by an earlier hour, and "2h30" is then more often a duration.
FIRST_MORNING_HOUR = 7
FIRST_EVENING_HOUR = 6
MINUTES_IN_A_DAY = 24 * 60

CLOCKS = Grammar()


class Clock(NamedTuple):
    hour: int
    minute: int = 0
    second: int = 0
    certain: bool = False
    """Whether the hour counts to 24, even if it is a small one."""
    shift: int = 0
    """Minutes to add once morning or afternoon is settled: "quarter to 1" is 15 minutes before 13:00."""
    ends_day: bool = False

    def readings(self, period: str | None = None) -> tuple[time, ...]:
        readings = []
        for hour in self._hours(period):
            minutes = (hour * 60 + self.minute + self.shift) % MINUTES_IN_A_DAY
            readings.append(time(minutes // 60, minutes % 60, self.second))
        return tuple(readings)

    def _hours(self, period: str | None) -> tuple[int, ...]:
        if self.certain or not 1 <= self.hour <= 12:
            return (self.hour,)
        early = self.hour % 12
        late = early + 12
        if period == "morning" and self.hour == 12:
            return (late, early)
        if period in ("am", "morning"):
            return (early,)
        if period in ("pm", "afternoon"):
            return (late,)
        if period == "night":
            return (early,) if early < FIRST_EVENING_HOUR else (late,)
        likeliest_first = (late, early) if early < FIRST_MORNING_HOUR else (early, late)
        if period == "midday":
            return likeliest_first[:1]
        return likeliest_first


def _valid(clock: Clock) -> Clock | None:
    if clock.hour > 24 or clock.minute > 59 or clock.second > 59:
        return None
    return clock._replace(ends_day=clock.hour == 24)


def _written(pattern: re.Pattern[str], digits: str) -> Clock | None:
    found = pattern.fullmatch(digits)
    if found is None:
        return None
    hour, minute, *second = [int(group) for group in found.groups("0")]
    return _valid(Clock(hour, minute, sum(second), certain=digits.startswith("0")))


@CLOCKS.rule("MINUTES", "HALF", "ARTICLE? QUARTER", "INTEGER UNIT?")
def _minutes(match: Match) -> int | None:
    if "HALF" in match:
        return 30
    if "QUARTER" in match:
        return 15
    if match["INTEGER"] > 59 or match.get("UNIT", MINUTE) != MINUTE:
        return None
    return int(match["INTEGER"])


@CLOCKS.rule("HOUR", "DIGITS|NUMERAL|NAMED_HOUR")
def _hour(match: Match) -> Clock | None:
    if "DIGITS" in match:
        return _written(WITH_DOT, match["DIGITS"]) or _written(WITH_COLON, match["DIGITS"])
    if "NAMED_HOUR" in match:
        return Clock(match["NAMED_HOUR"], certain=True, ends_day=match["NAMED_HOUR"] == 0)
    if not isinstance(match["NUMERAL"], int):
        return None
    return _valid(Clock(match["NUMERAL"]))


def _with_minutes(match: Match) -> Clock:
    clock: Clock = match.get("HOUR", Clock(1))
    minutes = match.get("MINUTES", 0)
    if "TO" in match or "LESS" in match:
        minutes = -minutes
    if "HALF_TO" in match:
        minutes -= 30
    return clock._replace(shift=minutes)


@CLOCKS.rule("CLOCK", "HOUR", "HOUR AND|LESS MINUTES", "MINUTES PAST|TO HALF_TO? HOUR", "HALF_TO HOUR")
def _clock(match: Match) -> Clock | None:
    lists_two_hours = "AND" in match and match.chart.english_conventions  # "at 3 and 5"
    is_range = "TO" in match and match["MINUTES"] % 5 != 0  # "at 2 to 3"
    if lists_two_hours or is_range:
        return None
    return _with_minutes(match)


@CLOCKS.rule("CLOCK", "HOUR MINUTES")
def _spoken(match: Match) -> Clock | None:
    if match["MINUTES"] < 10 or match.chart.has(match.end - 1, "UNIT"):
        return None
    return _with_minutes(match)


@CLOCKS.rule("MARKED_CLOCK", "HOUR|ARTICLE HOUR_MARK AND|LESS? MINUTES?")
def _marked(match: Match) -> Clock | None:
    if match.followed_by("MEASURE") or ("MINUTES" not in match and ("AND" in match or "LESS" in match)):
        return None
    return _with_minutes(match)


@CLOCKS.rule("TIME", "CLOCK MERIDIEM", "DIGITS MERIDIEM")
def _with_meridiem(match: Match) -> Clock | None:
    clock: Clock | None = match.get("CLOCK") or _written(WITHOUT_SIGN, match["DIGITS"])
    last = match.chart.tokens[match.end - 1]
    is_preposition = match.chart.has(match.end - 1, "ON") and match.chart.tokens[match.end - 2].end < last.start
    if clock is None or is_preposition or _may_be_range(match):  # German "um 3 am Freitag"
        return None
    [reading] = clock._replace(certain=False).readings(match["MERIDIEM"])
    return Clock(reading.hour, reading.minute, reading.second, certain=True)


def _may_be_range(match: Match) -> bool:
    """Whether this starts like "10 to 5pm" or "2 and 4", which are two times."""
    chart = match.chart
    return chart.has(match.start, "DIGITS") and chart.has(match.start + 1, "UNTIL") and chart.english_conventions


@CLOCKS.rule("TIME", "CLOCK OCLOCK")
def _oclock(match: Match) -> Clock | None:
    if _may_be_range(match):
        return None
    clock: Clock = match["CLOCK"]
    return clock


@CLOCKS.rule("TIME", "HOUR|ARTICLE OCLOCK MINUTES?", "ONE_OCLOCK AND|LESS MINUTES", "ONE_OCLOCK")
def _oclock_and_minutes(match: Match) -> Clock | None:
    if "MINUTES" in match and not match.ends_phrase():
        return None
    return _with_minutes(match)


@CLOCKS.rule("TIME", "DIGITS HOUR_MARK?")
def _with_colon(match: Match) -> Clock | None:
    if match.followed_by(*COUNTED):
        return None
    return _written(WITH_COLON, match["DIGITS"])


@CLOCKS.rule("TIME", "HOUR H MINUTES")
def _with_h(match: Match) -> Clock | None:
    names_minutes = match.chart.has(match.end - 1, "UNIT") or match.followed_by("UNIT", "M")
    if match["HOUR"].hour < FIRST_MORNING_HOUR or names_minutes:
        return None
    return _with_minutes(match)


@CLOCKS.rule("TIME", "CLOCK")
def _plainly_a_time(match: Match) -> Clock | None:
    """Reads "noon", "half past 3" and "halb vier", which need no "at"."""
    chart = match.chart
    clock: Clock = match["CLOCK"]
    if chart.has(match.start, "NAMED_HOUR"):
        return clock
    starts_with_fraction = chart.has(match.start, "HALF", "QUARTER", "HALF_TO")
    is_past = chart.has(match.start + 1, "PAST") and chart.has(match.start, "NUMERAL")
    if (starts_with_fraction or is_past) and not match.followed_by(*COUNTED):
        return clock
    return None


@CLOCKS.rule("TIME", "AT|AT_HOUR|AT_UNIT TIME|MARKED_CLOCK:clock")
def _at_time(match: Match) -> Clock:
    clock: Clock = match["clock"]
    return clock


@CLOCKS.rule("WEAK_TIME", "AT|AT_HOUR CLOCK")
def _at_number(match: Match) -> Clock | None:
    if match.followed_by(*COUNTED, "MONTH", "K", "SCALE"):
        return None
    clock: Clock = match["CLOCK"]
    return clock


@CLOCKS.rule("WEAK_TIME", "CLOCK > OF? PERIOD")
def _before_period(match: Match) -> Clock | None:
    """Reads "8 in the evening" and "8 abends", but not "3 night stay"."""
    period = match.chart.longest(match.end + ("OF" in match), ["PERIOD"])
    if period is None or match.followed_by("DAY") or not match.chart.is_break(period[1]) or _may_be_range(match):
        return None
    if match.chart.english_conventions and period[1] == match.end + 1:
        return None
    clock: Clock = match["CLOCK"]
    return clock


@CLOCKS.rule("TIME", "AT|AT_HOUR CLOCK")
def _at_hour(match: Match) -> Clock | None:
    clock: Clock | None = _at_number(match)
    if clock is None or "AT_HOUR" in match:
        return clock
    is_other_number = match.chart.english_conventions and (clock.hour > 12 or clock.hour == 0)
    if is_other_number or not match.ends_phrase() or clock.minute % 5:  # "at 21", "at 3 shops", "at 4.49"
        return None
    return clock


@CLOCKS.rule("WEAK_TIME", "MARKED_CLOCK")
def _marked_without_at(match: Match) -> Clock | None:
    clock: Clock = match["MARKED_CLOCK"]
    if clock.hour < FIRST_MORNING_HOUR:
        return None
    return clock


@CLOCKS.rule("WEAK_TIME", "FROM HOUR > UNTIL HOUR:last", "HOUR > DASH HOUR:last")
def _from_hour(match: Match) -> Clock | None:
    if match.chart.has(min(match.end + 2, len(match.chart.tokens)), *COUNTED, "MONTH"):
        return None
    clock: Clock = match["HOUR"]
    return clock


@CLOCKS.rule("TIME", "FROM HOUR|MARKED_CLOCK:first > UNTIL TIME|MARKED_CLOCK", "HOUR:first > DASH TIME")
def _start_of_range(match: Match) -> Clock:
    clock: Clock = match["first"]
    return clock


@CLOCKS.rule("IGNORE", "FOR DURATION")
def _for_a_duration(match: Match) -> bool | None:
    """Keeps "for 8h30" from being read as a time."""
    if match.followed_by("LATER", "AGO", "AFTER", "BEFORE"):
        return None
    return True
