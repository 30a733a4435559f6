"""Reads the dates, times, durations and numbers in what a person typed, in any of seven languages.

Text is cut into tokens (`tokens`), one language's words give them meanings (`languages`, `lexicon`), and rules that
are the same for every language (`numbers`, `durations`, `clock`, `days`) combine the meanings on a `chart`.
"""

from onhand.reading.durations import DurationMention, read_durations
from onhand.reading.numbers import NumberMention, read_numbers
from onhand.reading.times import TimeMention, read_times, stated_now

__all__ = [
    "DurationMention",
    "NumberMention",
    "TimeMention",
    "read_durations",
    "read_numbers",
    "read_times",
    "stated_now",
]
