"""Lengths of time."""

from dataclasses import dataclass
from typing import NamedTuple

from onhand.reading.chart import Chart, Grammar, Match
from onhand.reading.lexicon import likeliest_language
from onhand.reading.numbers import NUMBERS
from onhand.reading.tokens import tokenize

SECOND = 1
MINUTE = 60
HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 30 * DAY
YEAR = 365 * DAY
MONTHS_IN = {MONTH: 1, YEAR: 12}
LONGEST_SUM = 20  # tokens

DURATIONS = Grammar()


@dataclass(frozen=True)
class DurationMention:
    """A length of time at `text[start:end]`.

    `months` is set for whole months and years. `seconds` counts a month as 30 days and a year as 365.
    """

    start: int
    end: int
    seconds: float
    months: int | None


class Length(NamedTuple):
    seconds: float
    unit: int
    """The smallest unit that was named, in seconds."""
    months: int = 0
    """How much of the length is whole calendar months."""
    seconds_beyond_months: float = 0


def read_durations(text: str) -> list[DurationMention]:
    """The lengths of time in a text, in order."""
    tokens = tokenize(text)
    chart = Chart(tokens, likeliest_language(tokens))
    chart.apply(NUMBERS, DURATIONS)
    mentions = []
    for kind, start, end, length in chart.scan("HOUR_OF_DAY", "DURATION"):
        if kind != "DURATION":
            continue
        months = None
        if length.months and not length.seconds_beyond_months:
            months = length.months
        mentions.append(DurationMention(start, end, length.seconds, months))
    return mentions


def _length(count: float, unit: int) -> Length:
    seconds = float(count * unit)
    months = float(count * MONTHS_IN.get(unit, 0))
    if months and months.is_integer():
        return Length(seconds, unit, months=int(months))
    return Length(seconds, unit, seconds_beyond_months=seconds)


@DURATIONS.rule("HOUR_OF_DAY", "AT|AT_HOUR|AT_UNIT INTEGER|ARTICLE HOUR_MARK")
def _hour_of_day(match: Match) -> bool:
    """Keeps "à 3 heures" from being read as three hours."""
    return True


@DURATIONS.rule("LENGTH", "PLAIN UNIT")
def _counted(match: Match) -> Length:
    return _length(match["PLAIN"].values[0], match["UNIT"])


@DURATIONS.rule("LENGTH", "PLAIN OF? ARTICLE? UNIT")
def _part_of_unit(match: Match) -> Length | None:
    count = match["PLAIN"].values[0]
    if count >= 1 or not (match["PLAIN"].in_words or "OF" in match):  # "$0.50 an hour" is a rate.
        return None
    return _length(count, match["UNIT"])


@DURATIONS.rule("LENGTH", "QUARTER OF? ARTICLE? UNIT")
def _quarter_of_unit(match: Match) -> Length:
    return _length(0.25, match["UNIT"])


@DURATIONS.rule("LENGTH", "ARTICLE UNIT")
def _one_unit(match: Match) -> Length | None:
    if match["UNIT"] == SECOND and not match.ends_phrase():  # "a second meeting"
        return None
    return _length(1, match["UNIT"])


@DURATIONS.rule("LENGTH", "INTEGER|ARTICLE? UNIT AND ARTICLE? HALF|QUARTER")
def _and_a_half(match: Match) -> Length | None:
    if match.followed_by("UNIT"):
        return None
    count = match.get("INTEGER", 1)
    if "HALF" in match:
        return _length(count + 0.5, match["UNIT"])
    return _length(count + 0.25, match["UNIT"])


@DURATIONS.rule("LENGTH", "INTEGER H|HOUR_MARK INTEGER:minutes M?")
def _hours_and_minutes(match: Match) -> Length | None:
    if match["minutes"] >= 60 or match.followed_by("UNIT", "MEASURE"):
        return None
    return _length(match["INTEGER"] * 60 + match["minutes"], MINUTE)


@DURATIONS.rule("DURATION", "LENGTH", "LENGTH AND|COMMA? DURATION")
def _sum(match: Match) -> Length | None:
    first: Length = match["LENGTH"]
    if "DURATION" not in match:
        return first
    rest = match["DURATION"]
    if rest.seconds >= first.unit or rest.unit >= first.unit or match.end - match.start > LONGEST_SUM:
        return None
    beyond_months = first.seconds_beyond_months + rest.seconds_beyond_months
    return Length(first.seconds + rest.seconds, rest.unit, first.months + rest.months, beyond_months)
