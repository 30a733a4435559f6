"""The things in a request that tend to become arguments, and which of them the calls have used."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from onhand.models.review.grounding import folded
from onhand.models.review.unfinished import Value
from onhand.models.words import stems_in, words_in

_MOST = 200
_MAGNITUDES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_NUMBER = re.compile(
    rf"(?<![\w.^])(?<!\n(?=\d\. ))((?:\d{{1,3}}(?:,\d{{3}}){{1,5}}(?!\d)|\d{{1,18}})(?:\.\d{{1,18}})?)"
    rf"(?: ?({'|'.join(_MAGNITUDES)})\b|(%| percent))?"
)
_NAME = re.compile(r"""(?<!\w)['"‘“]([^'"’”\n]{1,60})['"’”](?!\w)|(?<=[\w,] )([A-Z]\w+(?: [A-Z]\w+)*)""")
_REFUSED = re.compile(r"(\b(no|not|never|without|except)|n['’]t)( \w+){1,3}", re.IGNORECASE)


class Number(NamedTuple):
    at: int
    readings: set[float]
    """15% may be passed as 15 or as 0.15, but 2 million is not 2."""
    digits: float


class Used:
    """What some values have taken from the request."""

    def __init__(self, values: Iterable[Value]) -> None:
        self.values = list(values)
        self.text = " | ".join(folded(it.text) for it in self.values)

    @cached_property
    def numbers(self) -> set[float]:
        return set(map(float, re.findall(r"\d+(?:\.\d+)?", self.text)))

    @cached_property
    def stems(self) -> set[str]:
        return stems_in(self.text)


class Mentions:
    def __init__(self, request: str) -> None:
        self._request, self._folded = request, folded(request)
        self.numbers = [_number(it) for it in _NUMBER.finditer(self._folded)][:_MOST]
        self._names = [(it.start(), folded(it[1] or it[2])) for it in _NAME.finditer(request)][:_MOST]
        self._sentences = [it.end() for it in re.finditer(r"[.?!]\s|\n", request)]
        self.refused = stems_in(" ".join(it[0] for it in _REFUSED.finditer(request)))

    def share(self, text: str, among: Collection[str]) -> float:
        """How many of a text's words are among these stems. One with no words, such as a number, is looked up whole."""
        if not (stems := stems_in(text)):
            return bool(text and re.search(rf"(?<!\w){re.escape(text.lower())}(?!\w)", self._folded))
        return sum(any(_alike(it, other) for other in among) for it in stems) / len(stems)

    def unused_numbers(self, used: Used) -> list[int]:
        return [it.at for it in self.numbers if not it.readings & used.numbers]

    def unused_names(self, used: Used) -> list[int]:
        """Quoted texts count as names."""
        return [at for at, name in self._names if name not in used.text and not stems_in(name) & used.stems]

    def any_beside(self, places: list[int], used: Used) -> bool:
        """Whether one of the places is in a sentence that the values come from."""
        sentences = {bisect_right(self._sentences, at) for at in self._places(used)}
        return any(bisect_right(self._sentences, at) in sentences or not sentences for at in places)

    def words_after(self, used: Used) -> int:
        return len(words_in(self._request[max(places) :])) if (places := self._places(used)) else 0

    def _places(self, used: Used) -> list[int]:
        texts = (self._folded.find(folded(it.text)) for it in used.values if it.is_string and len(it.text) > 1)
        numbers = (Used([it]).numbers for it in used.values if not it.is_string)
        firsts = (next((it.at for it in self.numbers if it.readings & number), -1) for number in numbers)
        return [at for at in (*texts, *firsts) if at >= 0]


def _number(found: re.Match[str]) -> Number:
    digits = float(found[1].replace(",", ""))
    if found[2]:
        return Number(found.start(), {round(digits * _MAGNITUDES[found[2]], 6)}, digits)
    return Number(found.start(), {digits, round(digits / 100, 9)} if found[3] else {digits}, digits)


def _alike(a: str, b: str) -> bool:
    return a == b or (min(len(a), len(b)) >= 4 and (a.startswith(b) or b.startswith(a)))
