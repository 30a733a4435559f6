from datetime import UTC, datetime

import pytest

from onhand.reading import read_times, stated_now

NOW = datetime(2027, 1, 4, 14, 30)  # a Monday


def short(day):
    return day.isoformat().removeprefix("2027-")


def readings(text, now=NOW):
    """Each mention as its dates, last date and times, with the year left out if it is 2027."""
    described = []
    for mention in read_times(text, now):
        words = [short(day) for day in mention.dates]
        if mention.last_date:
            words.append(f"..{short(mention.last_date)}")
        words += [f"{moment:%H:%M}" for moment in mention.times]
        described.append(" ".join(words))
    return "; ".join(described)


CASES = """
Book the dentist tomorrow at 3pm = 01-05 15:00
3pm tmrw = 01-05 15:00
tomorrow at 3 dentist = 01-05 15:00 03:00
the day after tomorrow = 01-06
what did I do yesterday? = 01-03
next Friday at 9 = 01-08 01-15 09:00 21:00
this Friday = 01-08
last Friday = 01-01
Monday = 01-11 01-04
next Monday = 01-11
a week on Friday = 01-15
Friday next week = 01-15
next week on Tuesday at 10am = 01-12 10:00
at 9am on thurs = 01-07 09:00
on sat = 01-09
sun 3pm = 01-10 15:00
Friday the 15th = 01-15
Friday, Jan 12 = 01-12 01-15
the 12th = 01-12
on the 3rd at noon = 02-03 12:00
the 3rd of next month = 02-03
the first of March = 03-01
March twenty-first = 03-21
Jan 12 = 01-12
book it for March 3 = 03-03
may 4th = 05-04
4 May = 05-04
12 January 2028 = 2028-01-12
January 12, 2028 at 9:15 a.m. = 2028-01-12 09:15
March 3 next year = 2028-03-03
29 February = 2028-02-29
2027-03-02 = 03-02
2027-03-02T08:00:00+02:00 = 03-02 08:00
2027-03-02 14:00 = 03-02 14:00
3/4 = 03-04 04-03
25/12/2027 = 12-25
12.01.2027 = 01-12
in two weeks = 01-18
in a month = 02-04
in 20 minutes = 01-04 14:50
in an hour and a half = 01-04 16:00
in 12 hours = 01-05 02:30
in 3 days at 5pm = 01-07 17:00
3 days ago = 01-01
two weeks from now = 01-18
two weeks from today = 01-18
two weeks from Friday = 01-22
for 3 days from Friday = 01-08 01-11
for 2 days on Friday = 01-08
end of the month = 01-31
by the end of next month = 02-28
next week = 01-11 ..01-17
this weekend = 01-09 ..01-10
last month = 2026-12-01 ..2026-12-31
in March = 03-01 ..03-31
at 3 = 15:00 03:00
at 9 with Sam = 09:00 21:00
tonight at 8 = 01-04 20:00
at 8 tonight = 01-04 20:00
8 in the evening = 20:00
tomorrow morning at 7 = 01-05 07:00
at 7 tomorrow evening = 01-05 19:00
15:30 = 15:30
07:30 = 07:30
12am = 00:00
930pm = 21:30
midnight = 00:00
Friday at midnight = 01-09 01-08 00:00
half past 3 = 15:30 03:30
quarter to 5 = 16:45 04:45
at ten to five = 16:50 04:50
at three thirty pm = 15:30
5 o'clock = 17:00 05:00
from 10 to 5pm = 10:00 22:00; 17:00
tomorrow from 2 to 4 = 01-05 14:00 02:00; 16:00 04:00
Friday 2-4pm = 01-08 14:00 02:00; 16:00
09:00-17:30 = 09:00; 17:30
Jan 12-15 = 01-12; 01-15
from 12 to 15 March = 03-12; 03-15
12 to 15 March = 03-12; 03-15
a room for 12 to 15 March = 03-12; 03-15
I'm off 23 and 24 December = 12-23; 12-24
the 16th and 17th of September = 09-16; 09-17
move ticket 4 to 15 March = 03-15
move it from Tuesday to Friday at 2pm = 01-05; 01-08 14:00
tomorrow at 2pm for 1h30 = 01-05 14:00
a table for 4 tomorrow at 7pm = 01-05 19:00
invoice due Friday = 01-08
book it for mañana = 01-05
at 3 and 5 = 15:00 03:00; 17:00 05:00
at 2 to 3 = 14:00 02:00; 15:00 03:00
tomorrow 9-10 = 01-05 09:00 21:00; 10:00 22:00
the last 3 days = 01-01 ..01-04
the next two weeks = 01-04 ..01-18
Termin 15.01. um 9 = 01-15 09:00 21:00
15h30 = 15:30
halb vier = 15:30 03:30
morgen um 15 Uhr = 01-05 15:00
heute Morgen = 01-04
Guten Morgen, was steht heute an? = 01-04
morgen früh um 8 = 01-05 08:00
übermorgen = 01-06
um 3 am Freitag = 01-08 15:00 03:00
Freitagabend um 8 = 01-08 20:00
am 12. März um 14.30 Uhr = 03-12 14:30
am 12.3. um Viertel vor 5 = 03-12 16:45 04:45
nächste Woche Dienstag = 01-12
vor drei Tagen = 01-01
in einer halben Stunde = 01-04 15:00
a las 6 de la tarde = 18:00
mañana por la mañana = 01-05
mañana a las 9 de la mañana = 01-05 09:00
pasado mañana a las cinco y media = 01-06 17:30 05:30
el jueves = 01-07
el 3 de marzo de 2028 = 2028-03-03
el 3/4 = 04-03 03-04
la semana que viene = 01-11 ..01-17
hace dos días = 01-02
vendredi prochain = 01-08 01-15
demain à 15h = 01-05 15:00
après-demain à 8 heures et demie du soir = 01-06 20:30
le 1er mars à midi = 03-01 12:00
dans un quart d'heure = 01-04 14:45
demain de 14h à 16h = 01-05 14:00; 16:00
qu'est-ce que j'ai fait hier = 01-03
domani alle 8 di sera = 01-05 20:00
tra due settimane = 01-18
venerdì alle 15:30 = 01-08 15:30
amanhã às 3 da tarde = 01-05 15:00
na quinta às 14h = 01-07 14:00
sexta-feira ao meio-dia = 01-08 12:00
morgen om half drie = 01-05 14:30 02:30
morgenavond om 8 uur = 01-05 20:00
over twee weken = 01-18
"""


@pytest.mark.parametrize(("text", "expected"), [line.split(" = ") for line in CASES.strip().splitlines()])
def test_readings(text, expected):
    assert readings(text) == expected


NO_DATES = """
ticket 4, we may | item 4 may be late | this may help | Guten Morgen | I sat in the sun | order A-1002 | version 1.2.3
1/2 cup | 3/4 of the cake | at 21 degrees | set it to 4 | keep it at 21 | at 5 Main Street | at 10% | at $5 | at 4.99
call 555-123-4567 | +49 30 12 10 20 | 06.12.34.56.78 | it costs 12.50 | https://example.com/2027/01/05?on=friday
report-2027-01-05.pdf | 2027-01-05.md | tomorrow.txt | friday@example.com | /logs/2027-01-05 | 192.168.1.10 | open 24/7
Wer ist hier? | por la mañana | the 3rd floor | the first one | the 2nd one | 31 February | 2027-02-31 | 25:61
in 99999999999 years | from 2 to 4 people | a 3 night stay | flights to Santo Domingo | il a 3 enfants | log 8h
um 2 Grad wärmer | good morning | look at one of them | el 20 por ciento | what is 3/4 + 1/8 | pages 3-5
"""


@pytest.mark.parametrize("text", NO_DATES.strip().replace("\n", " | ").split(" | "))
def test_what_only_looks_like_a_date(text):
    assert readings(text) == ""


@pytest.mark.parametrize(
    ("text", "past"),
    [("Friday", ["01-01"]), ("Jan 2", ["01-02"]), ("the 20th", ["2026-12-20"]), ("next Friday", []), ("today", [])],
)
def test_past_readings(text, past):
    [mention] = read_times(text, NOW)
    assert [short(day) for day in mention.past_dates] == past


@pytest.mark.parametrize(
    ("text", "span"),
    [("Lunch tomorrow at 3pm, please", "tomorrow at 3pm"), ("Show tomorrow's plan", "tomorrow's")],
)
def test_span(text, span):
    [mention] = read_times(text, NOW)
    assert text[mention.start : mention.end] == span


def test_a_month_later_stays_within_a_shorter_month():
    assert readings("in a month", datetime(2027, 1, 31, tzinfo=UTC)) == "02-28"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You help. Now it is Monday 2027-01-04 14:30.", datetime(2027, 1, 4, 14, 30)),
        ("Today is 12 May 2025", datetime(2025, 5, 12)),
        ("Current date: 2027-03-02", datetime(2027, 3, 2)),
        ("Current date: 2027-03-02\nCurrent time: 10:15", datetime(2027, 3, 2, 10, 15)),
        ("Today's date is Tuesday, March 2, 2027.", datetime(2027, 3, 2)),
        ("The current date and time is 2027-03-02T09:05:00Z", datetime(2027, 3, 2, 9, 5)),
        ("Hoy es martes, 2 de marzo de 2027", datetime(2027, 3, 2)),
        ("Heute ist der 2. März 2027", datetime(2027, 3, 2)),
        ("Nous sommes le 2 mars 2027", datetime(2027, 3, 2)),
        ("We were founded on 2019-03-04. Today is 2027-03-02.", datetime(2027, 3, 2)),
        ("We were founded on 2019-03-04", None),
        ("Order today. 2019-03-04 was our first day.", None),
        ("Today is Monday", None),
    ],
)
def test_stated_now(text, expected):
    assert stated_now(text) == expected
