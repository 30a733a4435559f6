"""Days and spans of days. A WEAK_DATE is a date only beside a time. A CALENDAR date has its day in figures."""

import re
from datetime import date, datetime, timedelta

from onhand.reading.calendar import (
    ONE_DAY,
    ONE_WEEK,
    Days,
    around,
    coming_weekday,
    day_in_month,
    distinct,
    monday_of,
    month_end,
    month_start,
    moved,
    unit_span,
    weekday_readings,
    with_day,
)
from onhand.reading.chart import COUNTED, Grammar, Match
from onhand.reading.clock import Clock
from onhand.reading.durations import DAY, WEEK

YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d{1,2})\2(\d{1,2})(?:t(\d\d):(\d\d)(?::(\d\d))?.*)?")
YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})(?:\2(\d{4}|\d\d))?")
YEARS = range(1900, 2200)
# A year in two digits is at most this far ahead. Otherwise it is in the last century.
YEARS_AHEAD = 30
LONGEST_OFFSET = 16  # tokens
FRIDAY = 4
SATURDAY = 5

DAYS = Grammar()


def _today(match: Match) -> date:
    return match.chart.now.date()


@DAYS.rule("IGNORE", "LABEL DIGITS")
def _labelled_number(match: Match) -> bool | None:
    if YEAR_FIRST.fullmatch(match["DIGITS"]) or ":" in match["DIGITS"] or match.followed_by("MERIDIEM"):
        return None
    return True


@DAYS.rule("IGNORE", "THE WEAK_WEEKDAY")
def _the_sun(match: Match) -> bool:
    return True


@DAYS.rule("MONTH", "WEAK_MONTH")
def _weak_month(match: Match) -> int | None:
    """Reads "4 May" and "4 may at noon", but not "4 may be"."""
    chart = match.chart
    is_capitalized = chart.tokens[match.start].text.istitle()
    is_followed_by_verb = match.followed_by("COMMON") or not match.ends_phrase()
    if is_capitalized or not is_followed_by_verb or match.followed_by("DIGITS", "ORDINAL_WORD"):
        return int(match["WEAK_MONTH"])
    return None


@DAYS.rule("YEAR", "DIGITS")
def _year(match: Match) -> int | None:
    if int(match["DIGITS"]) not in YEARS or match.followed_by(*COUNTED):
        return None
    return int(match["DIGITS"])


@DAYS.rule("ORDINAL", "INTEGER ORDINAL_MARK")
def _ordinal(match: Match) -> int | None:
    if match.chart.tokens[match.end - 2].end != match.chart.tokens[match.end - 1].start:
        return None
    return int(match["INTEGER"])


@DAYS.rule(
    "CALENDAR",
    "THE|DAY_MARK? INTEGER|ORDINAL|ORDINAL_WORD:day DOT|OF? MONTH",
    "THE|DAY_MARK? INTEGER|ORDINAL|ORDINAL_WORD:day DOT|OF? MONTH DOT|COMMA|OF|DASH? YEAR",
    "MONTH DOT|THE? INTEGER|ORDINAL|ORDINAL_WORD:day",
    "MONTH DOT|THE? INTEGER|ORDINAL|ORDINAL_WORD:day COMMA? YEAR",
)
def _day_and_month(match: Match) -> Days | None:
    month_is_first = match.chart.has(match.start, "MONTH")
    if month_is_first and "YEAR" not in match and match.followed_by(*COUNTED, "MERIDIEM", "OCLOCK"):
        return None
    if "DOT" in match and not month_is_first and "YEAR" not in match and match.chart.english_conventions:
        return None  # "Close ticket 4. May I ..."
    return day_in_month(_today(match), match.get("YEAR"), match["MONTH"], match["day"])


@DAYS.rule("CALENDAR", "DIGITS")
def _year_first(match: Match) -> Days | None:
    found = YEAR_FIRST.fullmatch(match["DIGITS"])
    if found is None or int(found[1]) not in YEARS:
        return None
    year, _, month, day, hour, minute, second = found.groups("0")
    moment = datetime(int(year), int(month), int(day), int(hour), int(minute), int(second))
    if found[5] is None:
        return Days((moment.date(),))
    return Days((moment.date(),), clock=Clock(moment.hour, moment.minute, moment.second, certain=True))


def _numeric(match: Match, found: re.Match[str]) -> Days | None:
    first, separator, second, year_digits = found.groups()
    today = _today(match)
    year = None
    if year_digits is not None:
        year = int(year_digits)
        if len(year_digits) == 2:
            latest = today.year + YEARS_AHEAD
            year = latest - (latest - year) % 100
        if year not in YEARS:
            return None
    months_and_days = [(int(second), int(first))]
    if separator != ".":
        months_and_days.append((int(first), int(second)))
    if match.chart.english_conventions:
        months_and_days.reverse()
    dates: list[date] = []
    past_dates: list[date] = []
    for month, day in months_and_days:
        if days := day_in_month(today, year, month, day):
            dates.extend(days.dates)
            past_dates.extend(days.past_dates)
    if not dates:
        return None
    return Days(distinct(*dates), distinct(*past_dates))


@DAYS.rule("CALENDAR", "DAY_MARK|DOTTED_DAY_MARK? DIGITS", "DOTTED_DAY_MARK? DIGITS DOT")
def _year_last(match: Match) -> Days | None:
    found = YEAR_LAST.fullmatch(match["DIGITS"])
    if found is None:
        return None
    first, separator, second, year = found.groups("")
    is_marked = "DOTTED_DAY_MARK" in match
    if "DOT" in match and (separator != "." or year):  # The dot ends the sentence.
        return None
    if separator == "/" and not year:
        is_date = match.ends_phrase() or match.followed_by("TIME")  # not "1/2 cup"
    elif separator == "/" or len(year) == 4:
        is_date = True
    elif year:
        is_date = is_marked or len(first + second) == 4  # not the version "1.2.10"
    else:
        is_before_time = "DOT" in match and match.followed_by("TIME") and not match.chart.english_conventions
        is_date = (is_marked or is_before_time) and not match.followed_by(*COUNTED)
    if not is_date:
        return None
    return _numeric(match, found)


@DAYS.rule("DAY_NUMBER", "THE ORDINAL:day", "ON THE ORDINAL_WORD:day", "DAY_MARK INTEGER:day")
@DAYS.rule("DAY_NUMBER", "DOTTED_DAY_MARK INTEGER:day DOT")
def _day_number(match: Match) -> int:
    return int(match["day"])


@DAYS.rule("CALENDAR", "FROM? THE? INTEGER|ORDINAL:day DOT? > UNTIL CALENDAR")
def _start_of_range(match: Match) -> Days | None:
    """Reads the first day of "from 12 to 15 January" and "16 and 17 May", but not of "move ticket 4 to 15 January"."""
    last = match["CALENDAR"]
    follows_no_noun = match.start == 0 or match.chart.is_break(match.start - 1)
    is_range = "FROM" in match or "THE" in match or match.followed_by("DASH", "AND") or follows_no_noun
    if not is_range or match["day"] >= last.dates[0].day:
        return None
    return with_day(last, match["day"])


@DAYS.rule("CALENDAR", "DAY_NUMBER:day", "ORDINAL:day > AT|AT_HOUR TIME")
def _day_of_any_month(match: Match) -> Days | None:
    if not match.ends_phrase() and not match.followed_by("TIME"):  # "the 3rd floor"
        return None
    today = _today(match)
    months = [month_start(today, step) for step in range(-2, 3)]
    return around(today, [(month.year, month.month, match["day"]) for month in months])


@DAYS.rule("SPAN", "THE? SHIFT UNIT", "THE? UNIT SHIFT", "THE UNIT AFTER_NEXT")
def _shifted_unit(match: Match) -> Days | None:
    today = _today(match)
    shift = match.get("SHIFT", 2)
    if _shift_is_misplaced(match):
        return None
    return unit_span(today, match["UNIT"], shift)


@DAYS.rule("SPAN", "THE? SHIFT DURATION")
def _days_either_side(match: Match) -> Days | None:
    """Reads "the last 3 days" and "the next two weeks", from or up to today."""
    if match["SHIFT"] == 0 or match["DURATION"].unit < DAY:
        return None
    far_end = moved(match.chart.now, match["DURATION"], match["SHIFT"]).date()
    first, last = sorted([_today(match), far_end])
    return Days((first,), last_date=last)


def _shift_is_misplaced(match: Match) -> bool:
    """Whether a "next" after the noun belongs to the following words, as in "Friday next week"."""
    chart = match.chart
    if not chart.has(match.end - 1, "SHIFT"):
        return False
    return match.get("SHIFT") == 0 or chart.english_conventions or match.followed_by("UNIT", "WEEKDAY")


@DAYS.rule("SPAN", "THE? SHIFT WEEKEND", "THE|ON WEEKEND SHIFT?")
def _weekend(match: Match) -> Days | None:
    if _shift_is_misplaced(match):
        return None
    today = _today(match)
    shift = match.get("SHIFT", 0)
    saturday = monday_of(today) + timedelta(SATURDAY)
    saturdays = [saturday + shift * ONE_WEEK]
    if shift == 1 and today < saturday:
        saturdays.append(saturday)
    return Days(tuple(saturdays), last_date=saturdays[0] + ONE_DAY)


@DAYS.rule("SPAN", "IN_MONTH? MONTH OF? YEAR", "IN_MONTH|SHIFT MONTH")
def _whole_month(match: Match) -> Days | None:
    if match.chart.has(match.end - 1, "CALENDAR"):  # "for March 3"
        return None
    return _month_span(match)


def _month_span(match: Match) -> Days:
    today = _today(match)
    first = date(match.get("YEAR", today.year), match["MONTH"], 1)
    shift = match.get("SHIFT")
    past_dates: tuple[date, ...] = ()
    if shift == -1 and first.month >= today.month:
        first = month_start(first, -12)
    elif shift == 1 and first.month <= today.month:
        first = month_start(first, 12)
    elif shift is None and "YEAR" not in match:
        if first.month < today.month:
            first = month_start(first, 12)
        past_dates = (month_start(first, -12),)
    return Days((first,), past_dates, month_end(first))


@DAYS.rule("DATE", "THE? EDGE OF? THE? UNIT", "THE? EDGE OF? SPAN", "THE? EDGE OF? MONTH YEAR?")
def _edge(match: Match) -> Days | None:
    span: Days | None = match.get("SPAN")
    if "UNIT" in match:
        span = unit_span(_today(match), match["UNIT"], 0)
    elif "MONTH" in match:
        span = _month_span(match)
    if span is None or span.last_date is None:
        return None
    first = span.dates[0]
    if match["EDGE"] == "first":
        return Days((first,), span.past_dates)
    if span.last_date - first == 6 * ONE_DAY:  # The working week ends before the week does.
        return Days((first + timedelta(FRIDAY), span.last_date))
    return Days((span.last_date,), tuple(month_end(day) for day in span.past_dates))


@DAYS.rule("DATE", "DAY_NUMBER|ORDINAL:day OF? SPAN", "THE ORDINAL_WORD:day OF SPAN")
def _day_of_span(match: Match) -> Days | None:
    span = match["SPAN"]
    if span.last_date != month_end(span.dates[0]) or span.dates[0].day != 1:
        return None
    return with_day(span, match["day"])


@DAYS.rule("DATE", "CALENDAR OF? SPAN")
def _day_of_year(match: Match) -> Days | None:
    first = match["SPAN"].dates[0]
    if (match["SPAN"].last_date - first).days < 364:
        return None
    return Days(tuple(day.replace(year=first.year) for day in match["CALENDAR"].dates))


@DAYS.rule("DATE", "THE? DAY")
def _named_day(match: Match) -> Days | None:
    if "THE" in match and abs(match["DAY"]) < 2:
        return None
    return Days((_today(match) + timedelta(match["DAY"]),))


@DAYS.rule("DATE", "DAY_PERIOD")
def _named_day_and_period(match: Match) -> Days:
    days_later, period = match["DAY_PERIOD"]
    return Days((_today(match) + timedelta(days_later),), period=period)


@DAYS.rule("DATE", "SHIFT? WEEKDAY_PERIOD")
def _weekday_and_period(match: Match) -> Days:
    weekday, period = match["WEEKDAY_PERIOD"]
    return weekday_readings(_today(match), weekday, match.get("SHIFT"))._replace(period=period)


@DAYS.rule("DATE", "WEEKDAY|WEAK_WEEKDAY:weekday OF|COMMA? SPAN", "SPAN COMMA? ON|THE? WEEKDAY|WEAK_WEEKDAY:weekday")
def _weekday_of_week(match: Match) -> Days | None:
    first = match["SPAN"].dates[0]
    if first != monday_of(first) or match["SPAN"].last_date - first != 6 * ONE_DAY:
        return None
    return Days((first + timedelta(match["weekday"]),))


@DAYS.rule(
    "DATE",
    "SHIFT? WEEKDAY:weekday",
    "SHIFT|ON WEAK_WEEKDAY:weekday",
    "WEEKDAY|WEAK_WEEKDAY:weekday SHIFT",
)
def _shifted_weekday(match: Match) -> Days | None:
    is_noun_phrase = match.chart.has(match.end - 1, "WEAK_WEEKDAY") and not match.ends_phrase()  # "on sun cream"
    if _shift_is_misplaced(match) or is_noun_phrase or match.followed_by("SPAN"):
        return None
    return weekday_readings(_today(match), match["weekday"], match.get("SHIFT"))


@DAYS.rule("DATE", "WEEKDAY", "WEEKDAY AFTER_NEXT")
def _plain_weekday(match: Match) -> Days:
    if "AFTER_NEXT" in match:
        return Days(tuple(day + ONE_WEEK for day in weekday_readings(_today(match), match["WEEKDAY"], 1).dates))
    return weekday_readings(_today(match), match["WEEKDAY"], None)


@DAYS.rule("WEAK_DATE", "WEAK_WEEKDAY")
def _weak_weekday(match: Match) -> Days:
    return weekday_readings(_today(match), match["WEAK_WEEKDAY"], None)


@DAYS.rule("DATE", "ON|SHIFT? WEEKDAY|WEAK_WEEKDAY:weekday DOT? COMMA? CALENDAR")
def _weekday_and_date(match: Match) -> Days:
    """The weekday picks among the readings of the date. If it fits none, either of the two may be the slip."""
    days: Days = match["CALENDAR"]
    for readings in (days.dates, days.past_dates):
        fitting = tuple(day for day in readings if day.weekday() == match["weekday"])
        if fitting:
            return days._replace(dates=fitting, past_dates=())
    nearest = coming_weekday(days.dates[0] - 3 * ONE_DAY, match["weekday"])
    return days._replace(dates=(*days.dates, nearest))


@DAYS.rule("DATE", "CALENDAR|SPAN:days")
def _calendar_or_span(match: Match) -> Days:
    days: Days = match["days"]
    return days


@DAYS.rule("DATE", "IN|BACK DURATION", "IN? DURATION LATER|AGO")
def _from_now(match: Match) -> Days:
    length = match["DURATION"]
    direction = -1 if "BACK" in match or "AGO" in match else 1
    moment = moved(match.chart.now, length, direction)
    if length.unit >= DAY and (length.seconds >= WEEK or length.seconds % DAY == 0):
        return Days((moment.date(),))
    second = moment.second if length.seconds % 60 else 0
    return Days((moment.date(),), clock=Clock(moment.hour, moment.minute, second, certain=True))


@DAYS.rule("DATE", "WEEKDAY IN DURATION", "IN DURATION ON WEEKDAY")
def _weekday_in_weeks(match: Match) -> Days | None:
    if match["DURATION"].unit != WEEK or match["DURATION"].seconds % WEEK:
        return None
    later = _today(match) + timedelta(seconds=match["DURATION"].seconds)
    return Days(distinct(monday_of(later) + timedelta(match["WEEKDAY"]), coming_weekday(later, match["WEEKDAY"])))


@DAYS.rule("DATE", "FOR|IN? DURATION AFTER|BEFORE DATE", "DURATION WEEKS_ON DATE")
def _from_date(match: Match) -> Days | None:
    length = match["DURATION"]
    days = match["DATE"]
    if length.seconds % DAY or length.unit < DAY or ("WEEKS_ON" in match and length.seconds % WEEK):
        return None
    if days.last_date is not None or match.end - match.start > LONGEST_OFFSET:
        return None
    direction = -1 if "BEFORE" in match else 1
    dates = [moved(datetime(day.year, day.month, day.day), length, direction).date() for day in days.dates]
    if "FOR" in match and "AFTER" in match:  # "for 3 days from Friday" may well start on Friday.
        dates = [*days.dates, *dates]
    return Days(distinct(*dates), period=days.period)
