import random
from datetime import datetime

import pytest

from onhand.reading import read_durations, read_numbers, read_times, stated_now
from onhand.reading.languages import TABLES
from onhand.reading.lexicon import phrases

ODD_PIECES = [
    *["0", "1", "3", "12", "24", "31", "60", "2027", "9" * 30, "9" * 5000, "1/0", "3/4", "31.02.", "24:00", "1.250"],
    *["9999-12-31", "2027-01-05T99:99", "٣", "²", "İ", "\ud800", "\0", "\n", ",", "'s", "one", "zero", "million"],
]


@pytest.mark.parametrize("language", TABLES)
def test_any_text_gives_ordered_mentions_and_no_error(language):
    generator = random.Random(language)
    by_kind = {}
    for listed in phrases(language).values():
        for phrase in listed:
            by_kind.setdefault(phrase.kind, []).append(" ".join(phrase.words))
    pools = [*by_kind.values(), *[ODD_PIECES] * 25]
    for _ in range(500):
        text = ""
        for _ in range(generator.randint(0, 10)):
            text += generator.choice(generator.choice(pools)) + generator.choice(["", " ", " ", " ", " "])
        now = generator.choice([datetime(2028, 2, 29, 23, 59), datetime.min, datetime.max])
        times = read_times(text, now)
        assert all(mention.dates or mention.times for mention in times), text
        for mentions in (times, read_durations(text), read_numbers(text)):
            end = 0
            for mention in mentions:
                assert end <= mention.start < mention.end <= len(text), text
                end = mention.end
        assert isinstance(stated_now(text), datetime | None)
