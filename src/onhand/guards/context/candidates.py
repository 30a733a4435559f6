"""The values that a conversation has shown for a parameter, and which of them some words describe."""

import re
from collections import Counter
from typing import Any

from onhand.guards.context.exchanges import Exchange
from onhand.guards.context.lookups import subject_of
from onhand.guards.context.parameters import CODE, Parameter, parameters_of
from onhand.guards.context.records import Record, mentions, records_in, roots_of, stems_of, stems_of_name
from onhand.guards.context.situation import Situation
from onhand.guards.effects import words_of_name

_SHORTEST_PART = 5
_SHORTEST_COMPOUND = 8
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_URL = re.compile(r"https?://[^\s)>\]\"]+")


class Candidates:
    """`example` is what the model wrote, which shows the type and form of the values."""

    def __init__(self, situation: Situation, parameter: Parameter, example: Any) -> None:
        self._parameter, self._example = parameter, example
        every_parameter = [found for tool in situation.tools.values() for found in parameters_of(tool).values()]
        self._subjects = {stem for found in every_parameter for stem in subject_of(found)}
        self._long_words = {stem for stem in stems_of(situation.known_before) if len(stem) >= _SHORTEST_COMPOUND}
        self.described: dict[Any, set[str]] = {}
        """Each value, with the roots of the words that came with it."""
        for exchange in situation.exchanges:
            for value in self.values_in(Record({}, exchange.user.content, "")):
                self.described.setdefault(value, set())
            for record in _records_of(exchange):
                for value in self.values_in(record):
                    self.described.setdefault(value, set()).update(record.roots)

    def best_for(self, words: str, ignored: set[str]) -> list[Any]:
        """Those that the words describe best. A word that describes many says little."""
        wanted = roots_of(words)
        for word in stems_of(words):  # "the chair" is the armchair
            compounds = [whole for whole in self._long_words if len(word) >= _SHORTEST_PART and whole.endswith(word)]
            wanted |= roots_of(" ".join(compounds))
        wanted -= ignored
        spread = Counter(root for roots in self.described.values() for root in roots)
        scores = {value: sum(1 / spread[root] for root in roots & wanted) for value, roots in self.described.items()}
        best = max(scores.values(), default=0)
        return [value for value, score in scores.items() if score == best > 0]

    def shown_in(self, exchange: Exchange) -> set[Any]:
        records = [Record({}, exchange.user.content, ""), *_records_of(exchange)]
        return {value for record in records for value in self.values_in(record)}

    def values_in(self, record: Record) -> list[Any]:
        parameter, example = self._parameter, self._example
        if self._is_about_another_kind(record):
            return []
        found, other_ids = [], []
        for key, value in record.fields.items():
            words = words_of_name(key)
            is_own_id = parameter.takes_id and words in (["id"], parameter.words[-1:])
            if (words == parameter.words or is_own_id) and isinstance(value, str | int):
                found.append(value)
            elif words[-1:] == ["id"] and subject_of(parameter):
                other_ids.append(value)
        if not found and parameter.has_the_form(example) and mentions(record.text, example):
            found.append(example)
        if not found and isinstance(example, str) and (shape := self._shape):
            found += shape.findall(record.text)
        kind = type(example)
        return [kind(value) for value in found if value not in other_ids and (kind is str or str(value).isdecimal())]

    def _is_about_another_kind(self, record: Record) -> bool:
        """The `id` in a result of `list_reminders` is no `event_id`, where other tools take a `reminder_id`."""
        own, about = subject_of(self._parameter), stems_of_name(record.tool)
        return bool(own and "id" in record.fields and not own & about and about & self._subjects)

    @property
    def _shape(self) -> re.Pattern[str] | None:
        """How to find other values of the same kind in text."""
        if self._parameter.takes_id:
            return CODE
        if "@" in self._example or "email" in self._parameter.words:
            return _EMAIL
        return _URL if "://" in self._example else None


def _records_of(exchange: Exchange) -> list[Record]:
    return [record for step in exchange.steps for record in records_in(step)]
