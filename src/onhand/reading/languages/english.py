"""English words for dates, times and amounts."""

WORDS = {
    "DAY": {
        -2: "day before yesterday",
        -1: "yesterday",
        0: "today",
        1: "tomorrow, tomorrows, tmrw, tmr, tmw, tomorow, tommorow, tommorrow",
        2: "day after tomorrow, day after tmrw",
    },
    "DAY_PERIOD": {
        (0, "morning"): "this morning",
        (0, "afternoon"): "this afternoon, this evening",
        (0, "night"): "tonight, tonite",
        (-1, "night"): "last night",
    },
    "WEEKDAY": {
        0: "monday",
        1: "tuesday, tue, tues",
        2: "wednesday, weds",
        3: "thursday, thu, thur, thurs",
        4: "friday, fri",
        5: "saturday",
        6: "sunday",
    },
    "WEAK_WEEKDAY": {0: "mon", 2: "wed", 5: "sat", 6: "sun"},
    "MONTH": {
        1: "january, jan",
        2: "february, feb",
        4: "april, apr",
        6: "june, jun",
        7: "july, jul",
        8: "august, aug",
        9: "september, sep, sept",
        10: "october, oct",
        11: "november, nov",
        12: "december, dec",
    },
    "WEAK_MONTH": {3: "march, mar", 5: "may"},
    "UNIT": {
        1: "second, seconds",
        60: "minute, minutes",
        3600: "hour, hours, hr, hrs",
        86400: "day, days",
        604800: "week, weeks, wk, wks",
        1209600: "fortnight, fortnights",
        2592000: "month, months",
        31536000: "year, years, yr, yrs",
    },
    "WEEKEND": "weekend",
    "SHIFT": {-1: "last, past, previous, this past", 0: "this, current", 1: "next, coming, this coming, upcoming"},
    "AFTER_NEXT": "after next",
    "PERIOD": {
        "morning": "morning, in the morning",
        "afternoon": "afternoon, evening, in the afternoon, in the evening",
        "night": "night, at night",
    },
    "NAMED_HOUR": {12: "noon, midday, 12 noon", 0: "midnight, 12 midnight"},
    "AT": "at, at about, at around",
    "OCLOCK": "o clock, oclock",
    "PAST": "past, after",
    "TO": "to, till, before",
    "HALF": "half",
    "QUARTER": "quarter, quarters",
    "ARTICLE": "a, an",
    "THE": "the",
    "OF": "of",
    "JOINER": "on",
    "ON": "on, by, until, till, for, from, to, every",
    "AND": "and",
    "IN": "in, within",
    "IN_MONTH": "in, during, for",
    "AGO": "ago",
    "LATER": "from now, from today",
    "AFTER": "from, after",
    "WEEKS_ON": "on",
    "BEFORE": "before",
    "FOR": "for",
    "FROM": "from, between",
    "UNTIL": "to, until, till, through, and",
    "EDGE": {"first": "start, beginning, first day", "last": "end, last day"},
    "ORDINAL_MARK": "st, nd, rd, th",
    "NUMERAL": {2: "couple, a couple, couple of, a couple of"},
    "SCALE": {12: "dozen", 1000: "thousand, grand", 1000000: "million", 1000000000: "billion, bn"},
    "MINUS": "minus, negative",
    "POINT": "point",
    "MEASURE": (
        "degrees, percent, dollars, pounds, cents, bucks, people, guests, times, cup, cups, inch, inches, miles, "
        "stars, each, per, items"
    ),
    "LABEL": "order, room, number, rated, score, page, chapter, size",
    "IGNORE": "the last day, the next day, usa today, black friday",
    "NOW_IS": (
        "today, today s date, todays date, now, current date, current time, current datetime, current day, "
        "current local time, current local date, the date is, the time is, it is currently"
    ),
    "IS": "is, it, s, and, time, date, the, currently",
    "COMMON": (
        "i, you, we, he, she, they, it, me, my, our, your, us, is, are, was, be, will, would, can, could, should,"
        " do, does, have, has, what, when, where, how, which, who, that, with, about, or, but, if, so, then, not,"
        " please, pls, thanks, instead, sharp, called, titled, named, works, ok, okay, again, too, as, because"
    ),
    "FRIEND": (
        "due, once, elf, otto, seize, cent, mil, dos, set, out, tag, ore, want, die, van, come, per, add, book, "
        "call, send, show"
    ),
}
