"""Which numbers and names in an answer come from the conversation, and what a strange one is a miscopy of."""

import difflib
import math
import re
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from onhand.guards.context.exchanges import LONGEST_TEXT
from onhand.guards.context.situation import Situation
from onhand.reading import read_numbers
from onhand.retrieval.words import folded

_NUMBER = re.compile(r"(?<![\w.,:/-])\d{1,30}(?:[,.\u202f]\d{1,30}){0,10}(?![\w:/-])")
_NAME = re.compile(r"[A-Z][^\W\d_]{3,}")
_NAME_IN_A_SENTENCE = re.compile(rf"(?<=[\w,*] ){_NAME.pattern}")
_FEWEST_DIGITS = 3
"""Shorter numbers are counts, days and hours, which are rightly derived in too many ways to check."""
_MOST_OPERANDS = 12
_MOST_PLACES = 10
_ALIKE = 0.8


class Slip(NamedTuple):
    start: int
    written: str
    right: str


class Figures:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._verdicts: dict[str, str] = {}  # by number or name: what it should be, or nothing

    def unknown_numbers(self, text: str) -> list[re.Match[str]]:
        return [found for found in _NUMBER.finditer(text) if not self._is_known(found[0])]

    def first_slip(self, text: str, start: int = 0) -> Slip | None:
        """The first number or name from `start` on that is not in the conversation, and is like one in the results."""
        found = [*_NUMBER.finditer(text, start), *_NAME_IN_A_SENTENCE.finditer(text, start)]
        for match in sorted(found, key=lambda match: match.start()):
            written = match[0]
            if written not in self._verdicts:
                check = self._number_meant if written[0].isdigit() else self._name_meant
                self._verdicts[written] = check(written)
            if self._verdicts[written]:
                return Slip(match.start(), written, self._verdicts[written])
        return None

    def _name_meant(self, written: str) -> str:
        if folded(written)[:-1] in self._conversation:  # it may be inflected
            return ""
        # Another language's word for a thing in the results is near it too, but seldom of the same length.
        names = [name for name in self._names if len(name) == len(written)]
        return next(iter(difflib.get_close_matches(written, names, 1, _ALIKE)), "")

    def _number_meant(self, written: str) -> str:
        """The number in the results that has nearly its digits, or else the only one there, if that is as long."""
        if self._is_known(written) or self._is_derived(written):
            return ""
        digits = _digits_of(written)
        asked = self._situation.asked.replace(",", "")
        new = [number for number in dict.fromkeys(self._result_numbers) if number not in asked]
        for number in new:
            if difflib.SequenceMatcher(None, digits, _digits_of(number)).ratio() >= _ALIKE:
                return number
        is_as_long = len(new) == 1 and len(_digits_of(new[0].partition(".")[0])) == len(digits) > _FEWEST_DIGITS
        return new[0] if is_as_long else ""

    def _is_known(self, written: str) -> bool:
        """Whether the conversation has it, or it is a rounding of a number there."""
        if len(_digits_of(written)) < _FEWEST_DIGITS or written in self._conversation:
            return True
        return _is_rounding_of(written, self._numbers)

    def _is_derived(self, written: str) -> bool:
        derived = [sum(_values_of(number)[0] for number in self._result_numbers if _values_of(number))]
        for first, second in permutations(self._numbers[-_MOST_OPERANDS:], 2):
            derived += [first + second, first - second, first * second, first * 100]
        return _is_rounding_of(written, derived)

    @cached_property
    def _results(self) -> str:
        return "\n".join(step.result[:LONGEST_TEXT] for step in self._situation.turn.steps if not step.failed)

    @cached_property
    def _result_numbers(self) -> list[str]:
        return [number for number in _NUMBER.findall(self._results) if len(_digits_of(number)) >= _FEWEST_DIGITS]

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(_NAME.findall(self._results)))

    @cached_property
    def _conversation(self) -> str:
        return folded(f"{self._situation.everything} {self._situation.now.year}")

    @cached_property
    def _numbers(self) -> list[float]:
        return [value for number in read_numbers(self._situation.everything) for value in number.values]


def _digits_of(written: str) -> str:
    return re.sub(r"\D", "", written)


def _values_of(written: str) -> tuple[float, ...]:
    numbers = read_numbers(written.replace("\u202f", ""))
    return numbers[0].values if len(numbers) == 1 else ()


def _is_rounding_of(written: str, numbers: list[float]) -> bool:
    """To any number of decimal places, or to tens, hundreds and so on with at least two digits left."""
    for value in _values_of(written):
        for number in map(abs, numbers):
            if not 0 < number < math.inf:
                continue
            coarsest = min(0, 1 - math.floor(math.log10(number)))
            for places in range(coarsest, _MOST_PLACES + 1):
                if abs(number - value) >= 10**-places:
                    break
                if round(value, places) == value:
                    return True
    return False
