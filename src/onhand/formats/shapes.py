"""Flatten a JSON Schema into the few shapes that a grammar can hold a value to.

Whatever does not fit is dropped, never tightened: a shape may admit values that the schema forbids,
and those are caught when the arguments are validated.
"""

import json
import re
from functools import reduce
from typing import Any
from urllib.parse import unquote

from onhand.messages import Schema

TYPES = ("string", "number", "boolean", "null", "array", "object")
_MOST_SHAPES = 256
_MOST_STEPS = 2_000
_HANDLED = ("$ref", "allOf", "anyOf", "oneOf", "const")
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


def shapes(schema: Any, root: Schema) -> list[Schema]:
    """Alternatives that together admit every valid value. Each has one `type`, and no references or unions.

    The schemas of properties and items are left as they are, so recursion costs nothing here.
    """
    found = []
    for flat in _Flattener(root).flatten(schema, ()):
        for kind in _types(flat) or TYPES:
            shape = flat | {"type": kind}
            if "enum" in flat:
                shape["enum"] = [value for value in flat["enum"] if admits(kind, value)]
            if shape.get("enum", True):
                found.append(shape)
    return found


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


class _Flattener:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._steps = 0

    def flatten(self, schema: Any, references: tuple[str, ...]) -> list[Schema]:
        self._steps += 1
        if schema is False or (isinstance(schema, dict) and schema.get("not") in ({}, True)):
            return []
        if not isinstance(schema, dict) or self._steps > _MOST_STEPS:
            return [{}]
        own = {keyword: value for keyword, value in standardised(schema).items() if keyword not in _HANDLED}
        if "const" in schema:
            own["enum"] = [schema["const"]]
        groups = [[own], *(self.flatten(part, references) for part in schema.get("allOf", ()))]
        if (reference := schema.get("$ref")) and reference not in references:
            groups.append(self.flatten(self._resolve(reference), (*references, reference)))
        for union in (schema[keyword] for keyword in ("anyOf", "oneOf") if keyword in schema):
            groups.append([flat for branch in union for flat in self.flatten(branch, references)])
        conditional = [schema.get(keyword) for keyword in ("if", "then", "else")]
        for keyword in ("dependentSchemas", "dependencies"):
            conditional += schema.get(keyword, {}).values()
        # A key that only a conditional part declares must stay writable.
        keys = [key for it in conditional if it for flat in self.flatten(it, references) for key in _keys(flat)]
        if keys:
            groups.append([{"properties": dict.fromkeys(keys, True)}])
        return reduce(_product, groups)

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


def _keys(schema: Schema) -> list[str]:
    return [*schema.get("properties", ()), *schema.get("required", ())]


def _product(these: list[Schema], those: list[Schema]) -> list[Schema]:
    if len(these) > 1 and len(these) * len(those) > _MOST_SHAPES:
        keys = dict.fromkeys((key for it in those for key in _keys(it)), True)
        those = [{"properties": keys} if keys else {}]
    return [both for a in these for b in those if (both := _merged(a, b)) is not None]


def _merged(a: Schema, b: Schema) -> Schema | None:
    """A schema for values that meet both, or None if there are none."""
    both = a | b
    for keyword in a.keys() & b.keys():
        ours, theirs = a[keyword], b[keyword]
        if keyword == "type":
            pairs = [{x, y} for x in _types(a) for y in _types(b)]
            both["type"] = [min(it) for it in pairs if len(it) == 1 or it == {"integer", "number"}]
            if not both["type"]:
                return None
        elif keyword == "enum":
            both["enum"] = [value for value in ours if value in theirs]
        elif keyword == "required":
            both["required"] = [*ours, *theirs]
        elif keyword in ("properties", "patternProperties"):
            both[keyword] = ours | theirs | {key: _all_of(ours[key], theirs[key]) for key in ours.keys() & theirs}
        elif keyword == "items" and not any("prefixItems" in it or type(it["items"]) is list for it in (a, b)):
            both["items"] = _all_of(ours, theirs)
        elif keyword in _TIGHTER:
            both[keyword] = _TIGHTER[keyword](ours, theirs)
    return both


def _all_of(a: Any, b: Any) -> Any:
    return a if json.dumps(a) == json.dumps(b) else {"allOf": [a, b]}
