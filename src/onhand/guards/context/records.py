"""The things that a conversation has shown, such as an event or a contact, each with the words that describe it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from onhand.guards.context.exchanges import Exchange, Step
from onhand.guards.effects import words_of_name
from onhand.reading import read_numbers
from onhand.retrieval.words import folded, stems_in
from onhand.tools.builtin import documents

_ROOT_LETTERS = 5
_LONGEST_RESULT = 100_000


def stems_of(text: str) -> set[str]:
    return stems_in(folded(text))


def stems_of_name(name: str) -> set[str]:
    return stems_of(" ".join(words_of_name(name)))


def roots_of(text: str) -> set[str]:
    """Words that begin alike count as one, which joins some across languages, such as "priority" and "prioridad"."""
    return {stem[:_ROOT_LETTERS] for stem in stems_of(text)}


def facts_in(text: str) -> set[str]:
    words = {stem for stem in stems_of(text) if len(stem) > 2}
    return words | {number.lstrip("0") for number in re.findall(r"\d+", text)}


def numbers_in(text: str) -> set[float]:
    return {value for number in read_numbers(text) for value in number.values}


def mentions(text: str, value: Any) -> bool:
    """Whether a text holds a value as a whole, however its parts are spaced or punctuated."""
    characters = [character for character in folded(str(value)) if character.isalnum()]
    if not characters or len(characters) > 500:
        return False
    gap = r"\W{0,3}" if len(characters) > 4 else r"[-_ ]?"
    pattern = rf"(?<![^\W_])(?<!\d[-:.]){gap.join(map(re.escape, characters))}(?![^\W_])(?![-:.]\d)"
    return bool(re.search(pattern, folded(text)))


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    """Empty for a line of text."""
    text: str
    tool: str

    @property
    def line(self) -> str:
        """For the user to read."""
        named = [f"{key}: {value}" for key, value in self.fields.items() if key and value is not None]
        return ", ".join(named) or self.text.removesuffix(" | ")

    @cached_property
    def roots(self) -> set[str]:
        return roots_of(re.sub(r"https?://\S+", "", self.text))


def records_in(step: Step) -> list[Record]:
    """One for each object or line of a result. A lone one is also described by the arguments that fetched it."""
    if step.failed:
        return []
    result = step.result[:_LONGEST_RESULT]
    try:
        found = [(fields, _text_of(fields)) for fields in _objects_in(json.loads(result))]
    except (ValueError, RecursionError):
        found = []
    if not found:
        # An indented line belongs to the one above it.
        found = [({}, line) for line in re.split(r"\n(?![ \t])", result) if line.strip()]
    if len(found) == 1:
        fields, text = found[0]
        found = [(fields and step.call.arguments | fields, f"{text} | {_text_of(step.call.arguments)}")]
    return [Record(fields, text, step.call.name) for fields, text in found]


def passages_in(exchange: Exchange) -> list[Record]:
    """What its searches of documents found, if it did nothing else."""
    if any(step.call.name != documents.NAME for step in exchange.steps):
        return []
    return [record for step in exchange.steps for record in records_in(step) if "source" in record.fields]


def _text_of(fields: dict[str, Any]) -> str:
    return " | ".join(str(value) for value in fields.values() if value is not None)


def _objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """The plain members of each object, at any depth. An object under a key may have that key for its id."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from _objects_in(item)
            else:
                yield {"": item}
    elif isinstance(value, dict):
        if plain := {key: inner for key, inner in value.items() if not isinstance(inner, dict | list)}:
            yield plain
        for key, inner in value.items():
            is_keyed = isinstance(inner, dict) and any(character.isdigit() for character in key)
            for fields in _objects_in(inner):
                yield {"id": key} | fields if is_keyed else fields
