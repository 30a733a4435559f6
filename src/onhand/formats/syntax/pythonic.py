"""Arguments as Python keywords: `(city="Oslo", days=2)`."""

from typing import Any

from onhand.formats.cursor import Cursor, Reader
from onhand.formats.rules import Rules, quote
from onhand.formats.syntax.strings import ESCAPES, Quoted
from onhand.formats.syntax.value_grammar import BARE_KEY, ValueGrammar
from onhand.formats.syntax.values import Notation, is_bare
from onhand.messages import Schema

_PYTHON = Notation(
    Quoted("\"'", ESCAPES | {"a": "\a", "v": "\v"}, python=True),
    constants=("True", "False", "None", "true", "false", "null"),
    bare_words=False,
)


def _keyword(key: str) -> str:
    return key if is_bare(key) else _PYTHON.write_key(key)


class Pythonic:
    def grammar(self, rules: Rules, schema: Schema) -> str | None:
        values = ValueGrammar(rules, _PYTHON, schema)

        def member(key: str | None, schema: Any) -> str | None:
            name = f"({BARE_KEY} | {_PYTHON.strings.grammar(rules, {})})" if key is None else quote(_keyword(key))
            value = values.value(schema)
            return value and f'{name} "=" {value}'

        members = values.arguments(lambda shape: values.members(shape, member, '", "'))
        return members and f'"(" {members} ")"'

    def read(self, cursor: Cursor, schema: Schema) -> Reader[dict[str, Any]]:
        arguments: dict[str, Any] = {}
        (yield from cursor.take("(")) or cursor.fail()
        yield from _PYTHON.read_members(cursor, arguments.__setitem__, closer=")", colon="=")
        return arguments

    def write(self, arguments: dict[str, Any]) -> str:
        return f"({', '.join(f'{_keyword(key)}={_PYTHON.write_value(it)}' for key, it in arguments.items())})"


PYTHONIC = Pythonic()
