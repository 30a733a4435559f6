"""The grammar of the values that a schema admits, in a given notation."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from onhand.formats.rules import Rules, either, quote
from onhand.formats.shapes import Effort, others_schema, shapes
from onhand.formats.syntax.strings import longest_forced
from onhand.messages import Schema

if TYPE_CHECKING:
    from onhand.formats.syntax.values import Notation

Member = Callable[[str | None, Any], str | None]
"""From a key (None for any unlisted one) and its schema to an expression, or None if no value fits."""

_TRACKED = 64  # a rule's parameter has one bit for each key already written
_LONGEST_COUNTED = 1000
_DEEPEST = 24
_MOST_RULES = 5000
_LONGEST_FORCED = 20_000
_STRING_CHARACTERS_PER_EFFORT = 10  # a string's expression spells out every escape, and is quick to write
_ANNOTATIONS = ("title", "description", "default", "examples")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_INTEGER = "-?(0|[1-9][0-9]*)"
BARE_KEY = r"""/[^\s:=,{}\[\]()<"']([^\n:=,{}\[\]()<"']*[^\s:=,{}\[\]()<"'])?/"""


class ValueGrammar:
    def __init__(self, rules: Rules, notation: Notation, root: Schema) -> None:
        self.rules, self.notation, self.root = rules, notation, root
        self._known: dict[str, str | None] = {}
        # About the most characters that can be forced: by the value being built, and by each finished one.
        self._forced = 0
        self._forced_by: dict[str, int] = {}
        self._depth = 0
        self._effort = Effort(root)
        pad = r"(\n *)?" if notation.indented else ""
        self._comma = r"/,( |\n *)/" if notation.indented else quote(notation.comma)
        self._open = {it: f"/\\{it}{pad}/" for it in "{["}
        self._close = {it: f"/{pad}\\{it}/" for it in "}]"}

    def shapes(self, schema: Any) -> list[Schema]:
        """Once the effort for the whole schema is spent, the shapes of any value. Validation does the rest."""
        return shapes(schema, self.root, self._effort)

    def arguments(self, build: Callable[[Schema], str | None]) -> str | None:
        """The expression for a tool's arguments, given one for each of their shapes."""
        objects = [shape for shape in self.shapes(self.root) if shape["type"] == "object"]
        # At the top, listing no properties means that the tool takes none.
        closed = ({"additionalProperties": False} | it if "properties" in it else it for it in objects)
        return self.any_of([build(shape) for shape in closed])

    def any_of(self, options: list[str | None]) -> str | None:
        possible = list(dict.fromkeys(option for option in options if option is not None))
        return self.rules.rule(" | ".join(possible)) if possible else None

    def value(self, schema: Any, times: int = 1) -> str | None:
        """The expression for a value, which must be written at least this many `times` in a row."""
        if self._depth > _DEEPEST or len(self._known) > _MOST_RULES or self._effort.is_spent:
            schema = True
        if isinstance(schema, dict):
            # Fields that differ only in how they are described share one rule.
            schema = {keyword: given for keyword, given in schema.items() if keyword not in _ANNOTATIONS}
        key = json.dumps(schema)
        if key not in self._known:
            self._define(key, schema)
        name = self._known[key]
        if name is None:
            return None

        # llguidance works out all the text up to the next choice in one step, which nothing can interrupt.
        # Where that text could be huge or endless, an optional space gives it a choice to stop at.
        is_recursive = key not in self._forced_by
        if is_recursive or self._forced + times * self._forced_by[key] > _LONGEST_FORCED:
            return self.rules.rule(f'" "? {name}')
        self._forced += times * self._forced_by[key]
        return name

    def _define(self, key: str, schema: Any) -> None:
        # Named before it is built, so that a schema can refer to itself.
        name = self._known[key] = self.rules.name()
        forced_outside = self._forced
        self._forced = 1
        self._depth += 1
        body = self.any_of([self.shape(shape) for shape in self.shapes(schema)])
        self._depth -= 1
        self._forced_by[key] = self._forced
        self._forced = forced_outside
        self.rules.define(name, body or '"null"')
        if body is None:
            self._known[key] = None

    def shape(self, shape: Schema) -> str | None:
        kind = shape["type"]
        if self._effort.is_spent:
            shape = {"type": kind}
        if kind == "string":
            return self._string(shape)
        if "enum" in shape:
            return self.any_of([self._constant(value) for value in shape["enum"]])
        if kind in ("boolean", "null"):
            return self.any_of([self._constant(it) for it in ((True, False) if kind == "boolean" else (None,))])
        if kind == "array":
            return self._array(shape)
        return self.object(shape) if kind == "object" else self._number(shape)

    def _string(self, shape: Schema) -> str:
        size_before = self.rules.size
        expression = self.notation.strings.grammar(self.rules, shape)
        self._effort.spend((self.rules.size - size_before) // _STRING_CHARACTERS_PER_EFFORT)
        self._forced += longest_forced(shape)
        return expression

    def _constant(self, value: Any) -> str | None:
        if isinstance(value, dict):
            members = {key: {"const": it} for key, it in value.items()}
            return self.object({"properties": members, "required": list(value), "additionalProperties": False})
        if isinstance(value, list):
            return self._array({"prefixItems": [{"const": it} for it in value], "minItems": len(value), "items": False})
        if value is None or isinstance(value, bool):
            return either(map(quote, self.notation.spellings(value)))
        return rf"/{int(value)}(\.0)?/" if value == int(value) else quote(json.dumps(value))

    def _number(self, shape: Schema) -> str:
        bounds = {it: shape[it] for it in _BOUNDS if type(shape.get(it)) in (int, float)}
        whole = shape["type"] == "integer"
        if not bounds or not (bounded := _bounded(json.dumps(bounds | {"type": shape["type"]}))):
            return f"/{_INTEGER}/" if whole else rf"/{_INTEGER}(\.[0-9]+)?([eE][+-]?[0-9]+)?/"
        low = max(bounds.get(it, -1) for it in ("minimum", "exclusiveMinimum"))
        high = min(bounds.get(it, 1) for it in ("maximum", "exclusiveMaximum"))
        # llguidance's bounds admit no exponent, so a model that meant 1e-05 would be stopped at 1.
        tiny = r" | /[1-9](\.[0-9]+)?[eE]-[0-9]+/" if not whole and low < 0.001 and high > 0 else ""
        return self.rules.rule(self.rules.rule(bounded) + tiny)

    def _array(self, shape: Schema) -> str | None:
        leading, rest = shape.get("prefixItems", []), shape.get("items", True)
        if isinstance(rest, list):
            leading, rest = rest, shape.get("additionalItems", True)
        least, most = int(shape.get("minItems", 0)), int(shape.get("maxItems", _LONGEST_COUNTED))
        least = min(least, _LONGEST_COUNTED)
        leading = (leading or [rest])[:most]
        tail: str | None = "" if least <= len(leading) else None
        if most > len(leading) and (item := self.value(rest, times=max(least, 1))):
            upper = most - len(leading) if most < _LONGEST_COUNTED else ""
            tail = f"({self._comma} {item}){{{max(least - len(leading), 0)},{upper}}}"
        for index, schema in reversed(list(enumerate(leading))):
            item = self.value(schema)
            written = f"{self._comma if index else ''} {item} {tail}" if item and tail is not None else None
            tail = self.any_of([written, '""' if index >= least else None])
        return None if tail is None else f"{self._open['[']} {tail} {self._close[']']}"

    def object(self, shape: Schema) -> str | None:
        notation = self.notation

        def member(key: str | None, schema: Any) -> str | None:
            if key is None:
                name = notation.strings.grammar(self.rules, {})
                name = either([name, BARE_KEY]) if notation.bare_keys else name
            elif (written := notation.write_key(key)) == key or written[0] == '"':
                name = quote(written)
            else:
                name = notation.strings.grammar(self.rules, {"enum": [key]})
            self._forced += len(key or "")
            value = self.value(schema)
            return value and f"{name} {quote(notation.colon)} {value}"

        members = self.members(shape, member, self._comma)
        return members and f"{self._open['{']} {members} {self._close['}']}"

    def members(self, shape: Schema, member: Member, comma: str) -> str | None:
        """Each listed key at most once and each required key once, in any order.

        A schema that lists keys and is silent on others gets only those it lists: nothing else would mean
        anything to the tool, and it is what lets keys be forced.
        """
        listed, required = shape.get("properties", {}), dict.fromkeys(shape.get("required", ()))
        written = {key: member(key, listed.get(key, others_schema(shape))) for key in required | listed}
        if not all(written[key] for key in required):
            return None
        options = [self.rules.rule(it) for it in written.values() if it]
        tracked, free = options[:_TRACKED], options[_TRACKED:]
        is_open = not listed or shape.get("patternProperties") or "additionalProperties" in shape
        if is_open and (other := member(None, others_schema(shape))):
            free.append(self.rules.rule(other))
        if not tracked:
            return self.rules.rule(f'"" | {free[0]} ({comma} {free[0]})*' if free else '""')
        needed = min(len(required), _TRACKED)
        rest = self.rules.name()
        more = [f'"" %if is_ones([0:{needed}])' if needed else '""']
        more += [f"{comma} {it} {rest}::set_bit({bit}) %if bit_clear({bit})" for bit, it in enumerate(tracked)]
        more += [f"{comma} {it} {rest}::_" for it in free]
        self.rules.define(f"{rest}::_", "\n | ".join(more))
        first = [f"{it} {rest}::{1 << bit:#x}" for bit, it in enumerate(tracked)]
        first += [f"{it} {rest}::0x0" for it in free]
        return self.rules.rule(" | ".join(first if needed else ['""', *first]))


@lru_cache(1024)
def _bounded(schema: str) -> str | None:
    """llguidance's own grammar for a bounded number, if it can make one."""
    from llguidance import LLMatcher

    body = f"%json {json.dumps(json.loads(schema) | {'x-guidance': {'whitespace_flexible': False}})}"
    return None if LLMatcher.validate_grammar(LLMatcher.grammar_from_lark(f"start: {body}")) else body
