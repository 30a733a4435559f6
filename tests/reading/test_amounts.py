import pytest

from onhand.reading import read_durations, read_numbers

HOUR = 3600
DAY = 24 * HOUR


@pytest.mark.parametrize(
    ("text", "seconds", "months"),
    [
        ("three years", 3 * 365 * DAY, 36),
        ("a year and a half", 1.5 * 365 * DAY, 18),
        ("2 months", 60 * DAY, 2),
        ("a quarter of an hour", 900, None),
        ("three quarters of an hour", 2700, None),
        ("an hour and a half", 5400, None),
        ("two and a half hours", 9000, None),
        ("2 hours and 15 minutes", 8100, None),
        ("a couple of days", 2 * DAY, None),
        ("90 min", 5400, None),
        ("45-minute", 2700, None),
        ("1h30", 5400, None),
        ("1h30m", 5400, None),
        ("1.5 hours", 5400, None),
        ("half a day", DAY / 2, None),
        ("a fortnight", 14 * DAY, None),
        ("zwei Wochen", 14 * DAY, None),
        ("anderthalb Stunden", 5400, None),
        ("media hora", 1800, None),
        ("hora y media", 5400, None),
        ("une demi-heure", 1800, None),
        ("mezz'ora", 1800, None),
        ("meia hora", 1800, None),
        ("een kwartier", 900, None),
    ],
)
def test_durations(text, seconds, months):
    [mention] = read_durations(text)
    assert (text[mention.start : mention.end], mention.seconds, mention.months) == (text, seconds, months)


@pytest.mark.parametrize("text", ["a second meeting", "demain à 15h30", "om 3 uur", "quarter to 5", "next week"])
def test_no_duration(text):
    assert read_durations(text) == []


@pytest.mark.parametrize(
    ("text", "values", "in_words"),
    [
        ("1,250.50", (1250.5,), False),
        ("1.250,50", (1250.5,), False),
        ("1.250", (1.25, 1250), False),
        ("1,250", (1250, 1.25), False),
        ("1,000,000", (1e6,), False),
        ("2k", (2000,), False),
        ("-5", (-5,), False),
        ("1 1/2", (1.5,), False),
        ("3 million", (3e6,), True),
        ("twenty-five", (25,), True),
        ("a dozen", (12,), True),
        ("half a dozen", (6,), True),
        ("a couple", (2,), True),
        ("half", (0.5,), True),
        ("a hundred", (100,), True),
        ("two hundred and fifty", (250,), True),
        ("two point five", (2.5,), True),
        ("veinte", (20,), True),
        ("treinta y dos", (32,), True),
        ("dreiundzwanzig", (23,), True),
        ("quatre-vingt-dix", (90,), True),
        ("vinte e três", (23,), True),
    ],
)
def test_numbers(text, values, in_words):
    [mention] = read_numbers(text)
    assert (text[mention.start : mention.end], mention.values, mention.in_words) == (text, values, in_words)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a table", []),
        ("un café", []),
        ("eine Lampe", []),
        ("it is due once", []),
        ("order A-1002", []),
        ("send $40 to two people", [40, 2]),
        ("between five and ten", [5, 10]),
        ("pages 3-5", [3, 5]),
        ("1,2,3", [1, 2, 3]),
        ("10 minus 3", [10, 3]),
    ],
)
def test_numbers_in_a_sentence(text, values):
    assert [mention.values[0] for mention in read_numbers(text)] == values
