"""Each argument between tags, with strings as raw text and anything else as JSON."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from onhand.formats.cursor import Cursor, Mismatch, Reader, finish
from onhand.formats.rules import Rules, quote
from onhand.formats.shapes import admits, member_schema, shapes
from onhand.formats.syntax.strings import Raw
from onhand.formats.syntax.value_grammar import ValueGrammar
from onhand.formats.syntax.values import Notation
from onhand.messages import Schema

# Templates write a lone boolean or null as Python does.
_VALUES = Notation(constants=("true", "false", "null", "True", "False", "None"), bare_words=False)
_KEY = re.compile(r"[^<>\n]*")


@dataclass(frozen=True)
class Tagged:
    before_key: str
    before_value: str
    after_value: str
    ends: tuple[str, ...]
    """What follows the last argument. Without it, more might have come, so the call counts as cut."""

    def grammar(self, rules: Rules, schema: Schema) -> str | None:
        values = ValueGrammar(rules, _VALUES, schema)

        def closed(shape: Schema) -> str | None:
            if shape["type"] == "string":
                return Raw("", self.after_value).grammar(rules, shape)
            value = values.shape(shape)
            return value and f"{value} {rules.literal(self.after_value)}"

        def member(key: str | None, value_schema: Any) -> str | None:
            options = values.shapes(value_schema)
            # Free text already covers every other spelling.
            value = values.any_of([closed(it) for it in [it for it in options if it == {"type": "string"}] or options])
            name = r"/[^<>\n]+/" if key is None else quote(key)
            return value and f"{rules.literal(self.before_key)} {name} {rules.literal(self.before_value)} {value}"

        return values.arguments(lambda shape: values.members(shape, member, ""))

    def read(self, cursor: Cursor, schema: Schema) -> Reader[dict[str, Any]]:
        arguments: dict[str, Any] = {}
        objects = shapes(schema, schema)
        opener = self.before_key.strip()
        while True:
            yield from cursor.skip_space()
            if (yield from cursor.at(*self.ends)):
                return arguments
            (yield from cursor.take(opener)) or cursor.fail(opener, *self.ends)
            key = yield from cursor.run(_KEY)
            for tag in re.findall(r"[^>\s]*>", self.before_value):
                yield from cursor.expect(tag)
            options = shapes(member_schema(objects, key), schema)
            arguments[key] = yield from self._read_value(cursor, options)

    def _read_value(self, cursor: Cursor, options: list[Schema]) -> Reader[Any]:
        closer = self.after_value.strip()
        start = cursor.position
        if not any(option["type"] == "string" for option in options):
            # Read as JSON first, so that a closer inside one of its strings is data.
            with suppress(Mismatch):
                value = yield from _VALUES.read_value(cursor)
                yield from cursor.expect(closer)
                return value
            cursor.seek(start)
        parts = [(yield from cursor.through(closer))]
        while True:
            # A closer that neither an argument nor the end follows is part of the value.
            space = yield from cursor.skip_space()
            if not (yield from cursor.peek()) or (yield from cursor.at(self.before_key.strip(), *self.ends)):
                break
            parts += [closer, space, (yield from cursor.through(closer))]
        text = "".join(parts)
        if self.before_value.endswith("\n"):
            text = text.removeprefix("\n").removesuffix("\n")
        return _typed(text, options)

    def write(self, arguments: dict[str, Any]) -> str:
        texts = {key: it if isinstance(it, str) else _VALUES.write_value(it) for key, it in arguments.items()}
        return "".join(self.before_key + key + self.before_value + it + self.after_value for key, it in texts.items())


def _typed(text: str, options: list[Schema]) -> Any:
    """Text is a string, unless it spells a value of another type that the schema admits."""
    if any(text in option.get("enum", ()) for option in options):
        return text
    cursor = Cursor(text + "\n")
    with suppress(Mismatch):
        value = finish(_VALUES.read_value(cursor))
        fits = any(admits(option["type"], value) for option in options)
        if fits and not isinstance(value, str) and text.lstrip()[0] != "(" and not text[cursor.index :].strip():
            return value
    return text
