"""Joins the dates, times and parts of the day that stand together into mentions."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from onhand.reading.calendar import ONE_DAY, Days, with_day
from onhand.reading.chart import Chart
from onhand.reading.clock import CLOCKS, FIRST_EVENING_HOUR, Clock
from onhand.reading.days import DAYS
from onhand.reading.durations import DURATIONS
from onhand.reading.languages import TABLES
from onhand.reading.lexicon import likeliest_language, phrases
from onhand.reading.numbers import NUMBERS
from onhand.reading.tokens import Token, tokenize

JOINERS = ("COMMA", "OF", "THE", "JOINER")
MOST_JOINERS = 2
# A shorter name of a day may be an everyday word of the text's own language: "hier" is French for yesterday.
SHORTEST_BORROWED_WORD = 6
# Signs and small words between "today" and the date, as in "The current date and time is: ...".
MOST_LINKING_TOKENS = 6
LONGEST_STATEMENT = 24  # tokens
# Two presents that differ in every field, so that a date which is the same in both is stated in full.
PROBES = (datetime(2020, 1, 1), datetime(2030, 6, 15, 12, 30))


@dataclass(frozen=True)
class TimeMention:
    """A date, a time or both at `text[start:end]`.

    `dates` and `times` hold every reasonable reading, likeliest first, and are empty if that part was not said.
    `last_date` ends a span that begins on `dates[0]`. `past_dates` are the readings for a text about the past, where
    the words leave that open.
    """

    start: int
    end: int
    dates: tuple[date, ...]
    times: tuple[time, ...]
    last_date: date | None = None
    past_dates: tuple[date, ...] = ()


@dataclass
class Parts:
    """What has been read of one mention, which lies between the tokens `start` and `end`."""

    start: int
    end: int
    days: Days | None = None
    clock: Clock | None = None
    period: str | None = None
    is_sure: bool = False

    def missing_kinds(self) -> list[str]:
        kinds = []
        if self.days is None:
            kinds += ["DATE", "WEAK_DATE"]
        if self.clock is None:
            kinds += ["TIME", "WEAK_TIME"]
        if self.period is None:
            kinds.append("PERIOD")
        return kinds

    def take(self, kind: str, end: int, value: Any) -> None:
        self.end = end
        if kind == "PERIOD":
            self.period = value
        elif kind in ("TIME", "WEAK_TIME"):
            self.clock = value
        elif kind in ("DATE", "WEAK_DATE"):
            self.days = value
            self.clock = self.clock or value.clock
            self.period = self.period or value.period
        if kind in ("DATE", "TIME") or (self.clock and self.period):
            self.is_sure = True


def read_times(text: str, now: datetime) -> list[TimeMention]:
    """The dates and times in a text, in order and not overlapping."""
    tokens = tokenize(text)
    language = likeliest_language(tokens)
    now = now.replace(tzinfo=None)
    mentions = _mentions(text, _chart(tokens, language, now))
    for other_language, starts in _borrowed_days(tokens, language).items():
        taken = {offset for mention in mentions for offset in range(mention.start, mention.end)}
        for mention in _mentions(text, _chart(tokens, other_language, now)):
            offsets = range(mention.start, mention.end)
            if not starts.isdisjoint(offsets) and taken.isdisjoint(offsets):
                mentions.append(mention)
    return sorted(mentions, key=lambda mention: mention.start)


def stated_now(text: str) -> datetime | None:
    """The present, if the text states it with its year: "Today is 12 May 2025". The time is midnight unless given."""
    tokens = tokenize(text)
    for language in dict.fromkeys([likeliest_language(tokens), *TABLES]):
        plain_chart = Chart(tokens, language)
        for position in range(len(tokens)):
            introduction = plain_chart.longest(position, ["NOW_IS"])
            if introduction is None:
                continue
            following = tokens[introduction[1] : introduction[1] + LONGEST_STATEMENT]
            readings = {_stated_moment(_chart(following, language, probe)) for probe in PROBES}
            if len(readings) == 1 and None not in readings:
                return readings.pop()
    return None


def _stated_moment(chart: Chart) -> datetime | None:
    """The date that the tokens start with, and its time, which may also be stated apart from it."""
    days = None
    clock = None
    position = 0
    links = 0
    while position < len(chart.tokens) and links <= MOST_LINKING_TOKENS and not (days and clock):
        parts = _parts_at(chart, position)
        if parts.is_sure:
            days = days or parts.days
            if clock is None and parts.clock is not None:
                is_24_hour = parts.period is None
                clock = parts.clock._replace(certain=parts.clock.certain or is_24_hour).readings(parts.period)[0]
            position = parts.end
            links = 0
            continue
        link = chart.longest(position, ["IS", "NOW_IS"])
        key = chart.tokens[position].key
        if link is not None:
            position = link[1]
        elif key in (":", ",", "=", "-", "(", ")", '"') or (days and key in (".", "\n")):
            position += 1
        else:
            break
        links += 1
    if days is None or days.last_date is not None:
        return None
    return datetime.combine(days.dates[0], clock or time())


def _chart(tokens: list[Token], language: str, now: datetime) -> Chart:
    chart = Chart(tokens, language, now)
    chart.apply(NUMBERS, DURATIONS, CLOCKS, DAYS)
    return chart


def _borrowed_days(tokens: list[Token], language: str) -> dict[str, set[int]]:
    """Where the text names a day in another language, as in "book it for mañana", by language."""
    starts: dict[str, set[int]] = {}
    for token in tokens:
        if len(token.key) < SHORTEST_BORROWED_WORD or not token.text.islower() or token.key in phrases(language):
            continue
        for other_language in TABLES:
            if any(phrase.kind in ("DAY", "WEEKDAY") for phrase in phrases(other_language).get(token.key, ())):
                starts.setdefault(other_language, set()).add(token.start)
    return starts


def _mentions(text: str, chart: Chart) -> list[TimeMention]:
    mentions = []
    position = 0
    while position < len(chart.tokens):
        parts: Parts | None = _parts_at(chart, position)
        while parts is not None:
            position = max(parts.end, position + 1)
            if not parts.is_sure:
                break
            mentions.append(_mention(text, chart, parts))
            parts = _end_of_range(chart, parts)
    return mentions


def _parts_at(chart: Chart, start: int) -> Parts:
    parts = Parts(start, start)
    first = chart.longest(start, ["IGNORE", *parts.missing_kinds()])
    if first is None:
        return parts
    parts.take(*first)
    if first[0] == "IGNORE":
        return parts
    while found := _next_part(chart, parts):
        parts.take(*found)
    if not parts.is_sure and first[0] != "PERIOD":
        parts.end = start  # Something else may begin within these words, as in "at 5 March".
    return parts


def _next_part(chart: Chart, parts: Parts) -> tuple[str, int, Any] | None:
    position = parts.end
    for _ in range(MOST_JOINERS + 1):
        found = chart.longest(position, parts.missing_kinds())
        if found is not None:
            brings_second_clock = found[0] == "DATE" and found[2].clock and parts.clock
            return None if brings_second_clock else found
        joiner = chart.longest(position, JOINERS)
        if joiner is None:
            break
        position = joiner[1]
    return None


def _end_of_range(chart: Chart, first: Parts) -> Parts | None:
    """The bare number that ends "from 2pm to 4" or "Jan 12-15"."""
    until = chart.longest(first.end, ["UNTIL"])
    if until is None:
        return None
    start = until[1]
    if _parts_at(chart, start).is_sure:
        return None
    number = chart.longest(start, ["MARKED_CLOCK", "HOUR"] if first.clock else ["ORDINAL", "INTEGER"])
    if number is None or not chart.is_break(number[1]):
        return None
    _, end, value = number
    if first.clock is not None:
        return Parts(start, end, clock=value, is_sure=True)
    ends_in_day_number = chart.has(first.end - 1, "DIGITS", "ORDINAL_MARK")
    if first.days is not None and ends_in_day_number and value > first.days.dates[0].day:
        with suppress(ValueError, OverflowError):
            return Parts(start, end, days=with_day(first.days, value), is_sure=True)
    return None


def _mention(text: str, chart: Chart, parts: Parts) -> TimeMention:
    start = chart.tokens[parts.start].start
    end = chart.tokens[parts.end - 1].end
    if text[end : end + 2] in ("'s", "’s") and not text[end + 2 : end + 3].isalnum():
        end += 2
    days = parts.days or Days(())
    dates = days.dates
    times: tuple[time, ...] = ()
    if parts.clock is not None:
        times = parts.clock.readings(parts.period)
        is_small_hours = parts.period == "night" and times[0].hour < FIRST_EVENING_HOUR
        is_midnight = parts.clock.ends_day and times[0].hour == 0
        if (is_small_hours or is_midnight) and days.last_date is None:
            # "Friday at midnight" is most likely the first moment of Saturday.
            following = [day + ONE_DAY for day in dates if day < date.max]
            dates = tuple(dict.fromkeys([*following, *dates]))
    return TimeMention(start, end, dates, times, days.last_date, days.past_dates)
