"""Nested values in JSON and in the notations that differ from it only in spelling."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from onhand.formats.cursor import Cursor, Mismatch, Reader
from onhand.formats.rules import Rules
from onhand.formats.syntax.strings import Quoted, Raw
from onhand.formats.syntax.value_grammar import ValueGrammar
from onhand.messages import Schema

DEEPEST = 64
_WORD = re.compile(r"[\w.+-]*")
_BARE_KEY = re.compile(r"""[^:=,{}\[\]()<"'\n]*""")
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}


@dataclass(frozen=True)
class Notation:
    """As a call's syntax, this writes the arguments as one object.

    The reader forgives loose quoting and trailing commas, but never guesses at a value.
    """

    strings: Quoted | Raw = field(default_factory=Quoted)
    comma: str = ", "
    colon: str = ": "
    constants: tuple[str, ...] = ("true", "false", "null")
    """The first three are written; the grammar admits all."""
    bare_keys: bool = False
    bare_words: bool = True
    """Whether an unquoted word is read as a string."""
    indented: bool = False

    def grammar(self, rules: Rules, schema: Schema) -> str | None:
        values = ValueGrammar(rules, self, schema)
        return values.arguments(values.object)

    def read(self, cursor: Cursor, schema: Schema) -> Reader[dict[str, Any]]:
        arguments: dict[str, Any] = {}
        yield from cursor.expect("{")
        yield from self.read_members(cursor, arguments.__setitem__)
        return arguments

    def write(self, arguments: dict[str, Any]) -> str:
        return self.write_value(arguments)

    def read_value(self, cursor: Cursor, depth: int = 0) -> Reader[Any]:
        yield from cursor.skip_space()
        if depth > DEEPEST:
            raise Mismatch
        if (yield from cursor.at(*self.strings.openers)):
            return (yield from self.strings.read(cursor))
        bracket = yield from cursor.take("{", "[", "(")
        if bracket == "{":
            members: dict[str, Any] = {}
            yield from self.read_members(cursor, members.__setitem__, depth=depth + 1)
            return members
        if bracket:
            closer, items = "]" if bracket == "[" else ")", []
            while not (yield from _closes(cursor, closer)):
                items.append((yield from self.read_value(cursor, depth + 1)))
                if (yield from cursor.expect(",", closer)) == closer:
                    return items[0] if closer == ")" and len(items) == 1 else items
            return items
        word = yield from cursor.run(_WORD)
        return self._meaning(word) if word and (yield from cursor.peek()) else cursor.fail(*self.strings.openers)

    def read_members(
        self,
        cursor: Cursor,
        keep: Callable[[str, Any], None],
        closer: str = "}",
        colon: str = ":",
        depth: int = 0,
    ) -> Reader[None]:
        """Read keys and values from just after the opening bracket through the closing one."""
        while not (yield from _closes(cursor, closer)):
            if (yield from cursor.at(*self.strings.openers)):
                key = yield from self.strings.read(cursor)
            else:
                key = (yield from cursor.run(_BARE_KEY)).strip() or cursor.fail()
            yield from cursor.expect(colon)
            keep(key, (yield from self.read_value(cursor, depth)))
            if (yield from cursor.expect(",", closer)) == closer:
                return

    def _meaning(self, word: str) -> Any:
        if word in _CONSTANTS:
            return _CONSTANTS[word]
        if number := _NUMBER.fullmatch(word):
            if not number.lastindex and len(word) <= 4000:
                return int(word)
            if math.isfinite(float(word)):
                return float(word)
        elif self.bare_words and word[0].isalpha() and word not in ("NaN", "Infinity", "undefined"):
            return word
        raise Mismatch

    def write_value(self, value: Any) -> str:
        if isinstance(value, str):
            return self.strings.write(value)
        if isinstance(value, dict):
            members = (self.write_key(key) + self.colon + self.write_value(it) for key, it in value.items())
            return f"{{{self.comma.join(members)}}}"
        if isinstance(value, list | tuple):
            return f"[{self.comma.join(map(self.write_value, value))}]"
        if value is None or isinstance(value, bool):
            return self.spellings(value)[0]
        return json.dumps(value)

    def write_key(self, key: str) -> str:
        return key if self.bare_keys and is_bare(key) else self.strings.write(key)

    def spellings(self, constant: bool | None) -> list[str]:
        return [word for word in self.constants if _CONSTANTS[word] is constant]


def is_bare(key: str) -> bool:
    """Whether a key reads back the same without quotes."""
    return bool(key) and key == key.strip() and bool(_BARE_KEY.fullmatch(key))


def _closes(cursor: Cursor, closer: str) -> Reader[str]:
    yield from cursor.skip_space()
    return (yield from cursor.take(closer))


JSON = Notation()
