"""The readings of a day, and the calendar arithmetic that finds them."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from onhand.reading.clock import Clock
from onhand.reading.durations import MONTH, WEEK, YEAR, Length

LONGEST_GAP_BETWEEN_LEAP_YEARS = 8
ONE_DAY = timedelta(days=1)
ONE_WEEK = timedelta(weeks=1)


class Days(NamedTuple):
    dates: tuple[date, ...]
    past_dates: tuple[date, ...] = ()
    last_date: date | None = None
    clock: Clock | None = None
    period: str | None = None


def distinct(*dates: date) -> tuple[date, ...]:
    return tuple(dict.fromkeys(dates))


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def month_end(day: date) -> date:
    return month_start(day, 1) - ONE_DAY


def moved(moment: datetime, length: Length, direction: int) -> datetime:
    month = month_start(moment, direction * length.months)
    moment = moment.replace(month.year, month.month, min(moment.day, month_end(month).day))
    return moment + timedelta(seconds=direction * length.seconds_beyond_months)


def around(today: date, candidates: list[tuple[int, int, int]]) -> Days | None:
    """The first of these years, months and days that is not past, and the last that is."""
    dates = []
    for year, month, day in candidates:
        with suppress(ValueError):
            dates.append(date(year, month, day))
    coming = [day for day in dates if day >= today]
    past = [day for day in dates if day < today]
    if not coming:
        return None
    return Days(tuple(coming[:1]), tuple(past[-1:]))


def day_in_month(today: date, year: int | None, month: int, day: int) -> Days | None:
    if year is not None:
        return around(date.min, [(year, month, day)])
    reach = LONGEST_GAP_BETWEEN_LEAP_YEARS if (month, day) == (2, 29) else 1
    return around(today, [(today.year + step, month, day) for step in range(-reach, reach + 1)])


def coming_weekday(today: date, weekday: int) -> date:
    """The next such weekday, which may be today."""
    return today + timedelta((weekday - today.weekday()) % 7)


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def weekday_readings(today: date, weekday: int, shift: int | None) -> Days:
    coming = coming_weekday(today, weekday)
    latest = coming - ONE_WEEK
    in_this_week = monday_of(today) + timedelta(weekday)
    if shift == -1:
        return Days(distinct(latest, in_this_week - ONE_WEEK))
    if shift == 1:
        if coming == today:
            return Days((today + ONE_WEEK,))
        if coming == in_this_week or coming - today <= 2 * ONE_DAY:
            return Days((coming, coming + ONE_WEEK))
        return Days((coming,))
    if shift == 0 and coming == in_this_week:
        return Days((coming,))
    if coming == today:
        return Days((today + ONE_WEEK, today), (latest,))
    return Days((coming,), (latest,))


def with_day(days: Days, day: int) -> Days:
    """Another day of the same month."""
    dates = tuple(reading.replace(day=day) for reading in days.dates)
    return Days(dates, tuple(reading.replace(day=day) for reading in days.past_dates))


def unit_span(today: date, unit: int, shift: int) -> Days | None:
    if unit == WEEK:
        first = monday_of(today) + shift * ONE_WEEK
        return Days((first,), last_date=first + 6 * ONE_DAY)
    if unit == MONTH:
        first = month_start(today, shift)
        return Days((first,), last_date=month_end(first))
    if unit == YEAR:
        return Days((date(today.year + shift, 1, 1),), last_date=date(today.year + shift, 12, 31))
    return None
