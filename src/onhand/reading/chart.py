"""Holds every meaning found at each token, and applies rules that combine meanings into larger ones.

A rule's pattern is a row of kinds. `A|B` is either kind, `A?` may be missing, `A:name` gives the value a name other
than its kind, and everything after `>` must follow but is no part of the result. Patterns have no repetition, so the
work is linear in the length of the text.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from onhand.reading.languages import ENGLISH_CONVENTIONS
from onhand.reading.lexicon import cardinal, ordinal, phrases_at
from onhand.reading.tokens import Token

LONGEST_NUMBER_IN_WORDS = 16
# A number before one of these counts something, as in "at 21 degrees".
COUNTED = ("MEASURE", "UNIT")
# Words of these kinds can follow a complete date or time.
FUNCTION_WORDS = frozenset(
    {"COMMON", "IS", "AT", "AT_HOUR", "AT_UNIT", "ON", "IN", "IN_MONTH", "FOR", "AND", "UNTIL", "THE", "SHIFT"}
    | {"DAY", "DAY_PERIOD", "WEEKDAY", "PERIOD"}
)


class Chart:
    def __init__(self, tokens: list[Token], language: str, now: datetime = datetime.min) -> None:
        self.tokens = tokens
        self.language = language
        self.english_conventions = language in ENGLISH_CONVENTIONS
        self.now = now
        # By first token, then by kind, then by the position after the last token.
        self.meanings: list[dict[str, dict[int, Any]]] = [{} for _ in range(len(tokens) + 1)]
        keys = [token.key for token in tokens]
        for position, key in enumerate(keys):
            for phrase in phrases_at(keys, position, language):
                self.add(position, phrase.kind, position + len(phrase.words), phrase.value)
            if key[:1].isdecimal():
                self.add(position, "DIGITS", position + 1, key)
            elif key == ",":
                self.add(position, "COMMA", position + 1, True)
        for position, key in enumerate(keys):
            if key.isalpha():
                self._add_number_words(position)

    def add(self, start: int, kind: str, end: int, value: Any) -> None:
        """Record a meaning, unless the same tokens already have one of this kind."""
        self.meanings[start].setdefault(kind, {}).setdefault(end, value)

    def has(self, position: int, *kinds: str) -> bool:
        return not self.meanings[position].keys().isdisjoint(kinds)

    def longest(self, position: int, kinds: Sequence[str]) -> tuple[str, int, Any] | None:
        """The kind, end and value of the longest meaning that starts here. The earlier kind wins a tie."""
        best = None
        for kind in kinds:
            for end, value in self.meanings[position].get(kind, {}).items():
                if best is None or end > best[1]:
                    best = (kind, end, value)
        return best

    def scan(self, *kinds: str) -> Iterator[tuple[str, int, int, Any]]:
        """The kind, first and last character offsets and value of the longest meanings, left to right."""
        position = 0
        while position < len(self.tokens):
            found = self.longest(position, kinds)
            if found is None:
                position += 1
                continue
            kind, end, value = found
            yield kind, self.tokens[position].start, self.tokens[end - 1].end, value
            position = end

    def is_break(self, position: int) -> bool:
        """Whether a phrase can end before this token, so that a number before it counts or ranks nothing."""
        if self.has(position, *COUNTED):
            return False
        if position == len(self.tokens) or not self.tokens[position].text[0].isalnum():
            return True
        return self.has(position, *FUNCTION_WORDS)

    def apply(self, *grammars: "Grammar") -> None:
        """Apply the rules in order, from the last token back, so that a rule sees everything to its right."""
        for start in reversed(range(len(self.tokens))):
            kinds_here = self.meanings[start].keys()
            if not kinds_here:
                continue
            for grammar in grammars:
                for rule in grammar.rules:
                    if not kinds_here.isdisjoint(rule.first_kinds):
                        self._apply_rule(rule, start)

    def _apply_rule(self, rule: "Rule", start: int) -> None:
        for end, values in self._match(rule.elements, start):
            end = values.get(">", end)
            try:
                value = rule.read(Match(self, start, end, values))
            except (ValueError, OverflowError):  # 31 February, 25 o'clock, a million years from now
                continue
            if value is not None:
                self.add(start, rule.kind, end, value)

    def _match(self, elements: list["Element"], start: int) -> list[tuple[int, dict[str, Any]]]:
        paths: list[tuple[int, dict[str, Any]]] = [(start, {})]
        for element in elements:
            longer_paths = []
            for position, values in paths:
                if element.name == ">":
                    longer_paths.append((position, {**values, ">": position}))
                meanings = self.meanings[position]
                for kind in element.kinds:
                    if kind in meanings:
                        for end, value in meanings[kind].items():
                            longer_paths.append((end, {**values, element.name or kind: value}))
                if element.optional:
                    longer_paths.append((position, values))
            paths = longer_paths
            if not paths:
                break
        return paths

    def _add_number_words(self, start: int) -> None:
        words: list[str] = []
        for position in range(start, min(start + LONGEST_NUMBER_IN_WORDS, len(self.tokens))):
            if not self.tokens[position].key.isalpha():
                return
            words.append(self.tokens[position].text)
            if position > start and self.has(position, "AND"):
                continue
            value = cardinal(" ".join(words), self.language)
            if value is None:
                rank = ordinal(" ".join(words), self.language)
                if rank is not None:
                    self.add(start, "ORDINAL_WORD", position + 1, rank)
                return
            is_article = position == start and self.has(start, "ARTICLE")
            if not is_article:
                self.add(start, "NUMERAL", position + 1, value)


@dataclass
class Match:
    """The tokens that fit a pattern, and the values of their meanings by name."""

    chart: Chart
    start: int
    end: int
    values: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def followed_by(self, *kinds: str) -> bool:
        return self.chart.has(self.end, *kinds)

    def ends_phrase(self) -> bool:
        return self.chart.is_break(self.end)


class Element(NamedTuple):
    kinds: list[str]
    name: str
    optional: bool


Reader = Callable[[Match], Any]


class Rule(NamedTuple):
    kind: str
    elements: list[Element]
    first_kinds: set[str]
    read: Reader


class Grammar:
    def __init__(self) -> None:
        self.rules: list[Rule] = []

    def rule(self, kind: str, *patterns: str) -> Callable[[Reader], Reader]:
        """Register a function that gives the value of a match, or None if the match is no `kind` after all."""

        def register(read: Reader) -> Reader:
            for pattern in patterns:
                elements = [_element(word) for word in pattern.split()]
                self.rules.append(Rule(kind, elements, _first_kinds(elements), read))
            return read

        return register


def _element(word: str) -> Element:
    if word == ">":
        return Element([], ">", False)
    kinds, _, name = word.removesuffix("?").partition(":")
    return Element(kinds.split("|"), name, word.endswith("?"))


def _first_kinds(elements: list[Element]) -> set[str]:
    kinds = set()
    for element in elements:
        kinds.update(element.kinds)
        if not element.optional:
            break
    return kinds
