"""The words of a request, a tool or a passage, for comparing one with another."""

import re
import string
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import snowballstemmer

_FILLER = {
    *("a", "an", "the", "of", "for", "to", "in", "on", "and", "or", "is", "are", "be", "by", "with", "from", "that"),
    *("this", "it", "its", "as", "at", "me", "my", "you", "your", "what", "how", "can", "please", "could", "would"),
    *("do", "does", "will", "want", "need", "like", *string.ascii_lowercase),
}


@lru_cache(1 << 15)
def stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer cannot be shared by threads


def words_in(text: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower()
    # Scripts without spaces are taken a character at a time.
    found = re.findall(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]{1,30}", spaced)
    return [word for word in found if word not in _FILLER]


def prose_in(schema: Any) -> Iterator[str]:
    if isinstance(schema, str):
        yield schema
    elif isinstance(schema, list):
        yield from (text for item in schema for text in prose_in(item))
    elif isinstance(schema, dict):
        properties = schema.get("properties", {})
        yield from properties
        yield from prose_in(
            [*properties.values(), *(schema.get(it) for it in ("description", "enum", "items", "anyOf"))]
        )


def stems_in(text: str) -> set[str]:
    return set(map(stem, words_in(text)))


def folded(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def terms_in(text: str) -> list[str]:
    """What a passage is looked up by: the stems of its words, and its numbers."""
    plain = folded(text)
    return [*map(stem, words_in(plain)), *re.findall(r"\d+", plain)]
