"""Flatten a JSON Schema into the few shapes that a grammar can hold a value to.

Whatever does not fit is dropped, never tightened: a shape may admit values that the schema forbids,
and those are caught when the arguments are validated.
"""

import json
import re
from functools import reduce
from itertools import product
from typing import Any
from urllib.parse import unquote

from onhand.messages import Schema

TYPES = ("string", "number", "boolean", "null", "array", "object")
_MOST_SHAPES = 256
_MOST_STEPS = 2_000
# Effort is counted in characters of schema handled. Real schemas take a few times their own size.
_BASE_EFFORT = 2_000_000
_EFFORT_PER_CHARACTER = 20
_EFFORT_OF_A_STEP = 100
_COMPARISONS_PER_EFFORT = 100
_HANDLED = ("$ref", "$defs", "definitions", "allOf", "anyOf", "oneOf", "const")
_EXACT = {"type", "enum", "const", "properties", "required", "additionalProperties", "items", "anyOf", "$defs", "$ref"}
_EXACT |= {"minLength", "maxLength", "title", "description", "default", "examples", "$schema"}
_EXACT_FOR_INTEGERS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_TIGHTER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), min),
}


def type_of(value: Any) -> str:
    kinds = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return kinds.get(type(value), "null")


def admits(kind: str, value: Any) -> bool:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return kind == type_of(value) or (whole and kind in ("integer", "number"))


def standardised(schema: Schema) -> Schema:
    """One level of a schema, with two common liberties rewritten: OpenAPI's `nullable`, and `[\\w-.]` in a pattern."""
    if schema.get("nullable") is True and isinstance(schema.get("type"), str):
        members = {"enum": [*schema["enum"], None]} if isinstance(schema.get("enum"), list) else {}
        schema = schema | {"type": list({schema["type"]: 0, "null": 0}), **members}
    if isinstance(schema.get("pattern"), str):
        schema = schema | {"pattern": re.sub(r"(?<!\\)(\\[wds])-", r"\1\\-", schema["pattern"])}
    return schema


class Effort:
    """What may still be spent on one schema. Products of unions are exponential, so the work needs an end."""

    def __init__(self, root: Schema) -> None:
        self._left = _BASE_EFFORT + _EFFORT_PER_CHARACTER * len(json.dumps(root, default=str))

    @property
    def is_spent(self) -> bool:
        return self._left <= 0

    def spend(self, characters: int) -> None:
        self._left -= characters


def shapes(schema: Any, root: Schema, effort: Effort | None = None) -> list[Schema]:
    """Alternatives that together admit every valid value. Each has one `type`, and no references or unions.

    The schemas of properties and items are left as they are, so recursion costs nothing here. A schema that
    takes more than the `effort` gets the shapes of any value.
    """
    try:
        return _Flattener(root, effort or Effort(root)).shapes(schema)
    except _TooMuchWork:
        return [{"type": kind} for kind in TYPES]


def is_held_exactly(schema: Any) -> bool:
    """Whether a value that the grammar admits is sure to be valid. Errs towards no."""
    if not isinstance(schema, dict):
        return schema is True
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    inner += [schema.get("items", True), schema.get("additionalProperties") or True]
    known = _EXACT | (_EXACT_FOR_INTEGERS if schema.get("type") == "integer" else set())
    if "properties" in schema and schema.get("additionalProperties"):
        return False  # a listed key could be written as one of the others
    return schema.keys() <= known and len(inner) < 64 and all(map(is_held_exactly, inner))


def member_schema(objects: list[Schema], key: str) -> Any:
    """The schema that the shapes of an object give to one of its keys."""
    declared = [it["properties"][key] for it in objects if key in it.get("properties", ())]
    return {"anyOf": declared or [others_schema(it) for it in objects] or [True]}


def others_schema(shape: Schema) -> Any:
    """The schema of the keys that an object's `properties` do not list."""
    others = shape.get("additionalProperties", not shape.get("patternProperties"))
    return {"anyOf": [others, *shape.get("patternProperties", {}).values()]}


def _types(schema: Schema) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


class _TooMuchWork(Exception):
    pass


class _Flattener:
    def __init__(self, root: Schema, effort: Effort) -> None:
        self._root = root
        self._effort = effort
        self._steps = 0

    def shapes(self, schema: Any) -> list[Schema]:
        found = []
        for flat in self._flatten(schema, ()):
            self._spend(_size(flat))
            for kind in _types(flat) or TYPES:
                shape = flat | {"type": kind}
                if "enum" in flat:
                    shape["enum"] = [value for value in flat["enum"] if admits(kind, value)]
                if shape.get("enum", True):
                    found.append(shape)
        return found

    def _spend(self, characters: int) -> None:
        self._effort.spend(_EFFORT_OF_A_STEP + characters)
        if self._effort.is_spent:
            raise _TooMuchWork

    def _flatten(self, schema: Any, references: tuple[str, ...]) -> list[Schema]:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _TooMuchWork
        if schema is False or (isinstance(schema, dict) and schema.get("not") in ({}, True)):
            return []
        if not isinstance(schema, dict):
            return [{}]
        self._spend(len(schema))
        own = {keyword: value for keyword, value in standardised(schema).items() if keyword not in _HANDLED}
        if "const" in schema:
            own["enum"] = [schema["const"]]

        # A value must meet one alternative of each group.
        groups = [[own]]
        for part in schema.get("allOf", ()):
            groups.append(self._flatten(part, references))
        reference = schema.get("$ref")
        if reference and reference not in references:
            groups.append(self._flatten(self._resolve(reference), (*references, reference)))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                groups.append(self._flatten_each(schema[keyword], references))

        # A key that only a conditional part declares must stay writable.
        conditional = [schema[keyword] for keyword in ("if", "then", "else") if keyword in schema]
        for keyword in ("dependentSchemas", "dependencies"):
            conditional += schema.get(keyword, {}).values()
        if conditional:
            groups.append([self._keys_only(self._flatten_each(conditional, references))])
        return reduce(self._product, groups)

    def _flatten_each(self, branches: list[Any], references: tuple[str, ...]) -> list[Schema]:
        alternatives = []
        for branch in branches:
            alternatives += self._flatten(branch, references)
        return alternatives

    def _keys_only(self, alternatives: list[Schema]) -> Schema:
        """A schema that lists every key of the alternatives, and asks nothing of them."""
        properties: Schema = {}
        for alternative in alternatives:
            keys = [*alternative.get("properties", ()), *alternative.get("required", ())]
            self._spend(len(keys))
            properties |= dict.fromkeys(keys, True)
        return {"properties": properties} if properties else {}

    def _product(self, these: list[Schema], those: list[Schema]) -> list[Schema]:
        if len(these) > 1 and len(these) * len(those) > _MOST_SHAPES:
            those = [self._keys_only(those)]
        alternatives = []
        for ours, theirs in product(these, those):
            self._spend(_effort_to_merge(ours, theirs))
            both = _merged(ours, theirs)
            if both is not None:
                alternatives.append(both)
        return alternatives

    def _resolve(self, reference: str) -> Any:
        if not reference.startswith("#/") and reference != "#":
            return True
        target: Any = self._root
        try:
            for part in unquote(reference).split("/")[1:]:
                key = part.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, ValueError, TypeError):
            return True
        return target


def _size(value: Any) -> int:
    return len(json.dumps(value, default=str))


def _effort_to_merge(a: Schema, b: Schema) -> int:
    effort = len(a) + len(b)
    for keyword in a.keys() & b.keys():
        effort += _size([a[keyword], b[keyword]])
    comparisons = len(a.get("enum", ())) * len(b.get("enum", ()))
    return effort + comparisons // _COMPARISONS_PER_EFFORT


def _merged(a: Schema, b: Schema) -> Schema | None:
    """A schema for values that meet both, or None if there are none."""
    both = a | b
    for keyword in a.keys() & b.keys():
        ours, theirs = a[keyword], b[keyword]
        if keyword == "type":
            pairs = [{x, y} for x in _types(a) for y in _types(b)]
            common = [min(pair) for pair in pairs if len(pair) == 1 or pair == {"integer", "number"}]
            both["type"] = list(dict.fromkeys(common))
            if not both["type"]:
                return None
        elif keyword == "enum":
            both["enum"] = [value for value in ours if value in theirs]
        elif keyword == "required":
            both["required"] = list(dict.fromkeys([*ours, *theirs]))
        elif keyword in ("properties", "patternProperties"):
            both[keyword] = ours | theirs | {key: _all_of(ours[key], theirs[key]) for key in ours.keys() & theirs}
        elif keyword == "items" and not any("prefixItems" in it or type(it["items"]) is list for it in (a, b)):
            both["items"] = _all_of(ours, theirs)
        elif keyword in _TIGHTER:
            both[keyword] = _TIGHTER[keyword](ours, theirs)
    return both


def _all_of(a: Any, b: Any) -> Any:
    return a if json.dumps(a) == json.dumps(b) else {"allOf": [a, b]}
