"""Looks words up in the languages' tables, and tells which language a text is in."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from typing import Any, NamedTuple

from text_to_num import alpha2digit, text2num

from onhand.reading.languages import SHARED, TABLES
from onhand.reading.tokens import Token, fold

CACHED_WORDS = 4096
# Shorter words are too often something else: text2num takes "o" for zero.
SHORTEST_NUMBER_WORD = 3
WRITTEN_ORDINAL = re.compile(r"(\d{1,2})[^\d\s]+")


class Phrase(NamedTuple):
    words: list[str]
    kind: str
    value: Any


@cache
def phrases(language: str) -> dict[str, list[Phrase]]:
    """A language's phrases, by their first word."""
    index: dict[str, list[Phrase]] = {}
    for kind, entry in [*TABLES[language].items(), *SHARED.items()]:
        if isinstance(entry, str):
            entry = {True: entry}
        for value, listed in entry.items():
            for phrase in fold(listed).split(","):
                words = phrase.split()
                index.setdefault(words[0], []).append(Phrase(words, kind, value))
    for weekday, names in TABLES[language]["WEEKDAY"].items():
        for period, endings in TABLES[language].get("COMPOUND_PERIOD", {}).items():
            for ending in endings.split(", "):
                word = names.split(",")[0] + ending
                index[word] = [Phrase([word], "WEEKDAY_PERIOD", (weekday, period))]
    return index


def phrases_at(keys: list[str], position: int, language: str) -> list[Phrase]:
    found = []
    for phrase in phrases(language).get(keys[position], ()):
        if keys[position : position + len(phrase.words)] == phrase.words:
            found.append(phrase)
    return found


@lru_cache(CACHED_WORDS)
def cardinal(words: str, language: str) -> int | None:
    if len(words) < SHORTEST_NUMBER_WORD:
        return None
    try:
        return int(text2num(unicodedata.normalize("NFC", words.lower()), language))
    except ValueError:
        return None


@lru_cache(CACHED_WORDS)
def ordinal(words: str, language: str) -> int | None:
    written = WRITTEN_ORDINAL.fullmatch(alpha2digit(words.lower(), language, 0))
    if written is None:
        return None
    return int(written[1])


def likeliest_language(tokens: list[Token]) -> str:
    """The language that knows the most of these words."""
    keys = [token.key for token in tokens]
    scores: Counter[str] = Counter()
    for language in TABLES:
        known_until = 0
        for position, token in enumerate(tokens):
            for phrase in phrases_at(keys, position, language):
                known_until = max(known_until, position + len(phrase.words))
            if token.key.isalpha() and (position < known_until or cardinal(token.text, language) is not None):
                scores[language] += 1
    return max(TABLES, key=lambda language: scores[language])
