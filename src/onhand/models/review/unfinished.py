"""Read JSON calls that are still being written, each value beside its schema."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from onhand.formats.shapes import shapes
from onhand.messages import Schema, ToolDefinition

_HEAD = re.compile(r'\s*\{"name": "([^"]*)(")?(?:, "arguments": )?')
_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)(")?|[\w.+-]+|[{}\[\],]', re.DOTALL)


@dataclass
class Value:
    key: str
    schema: Schema
    text: str
    is_string: bool
    whole: bool


@dataclass
class Group:
    """An object or an array."""

    key: str
    schema: Schema
    is_object: bool
    keys: list[str] = field(default_factory=list)
    next_key: str | None = None
    """The start of a key that is due."""
    closed: bool = False


@dataclass
class Unfinished:
    name: str = ""
    named: bool = False
    """Whether the name is whole."""
    values: list[Value] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)


def read(text: str, tools: Mapping[str, ToolDefinition]) -> Unfinished:
    """`text` is what follows a call's opener."""
    if not (head := _HEAD.match(text)):
        return Unfinished()
    call = Unfinished(head[1], bool(head[2]))
    root = tools[call.name].schema if call.named and call.name in tools else {}
    stack: list[Group] = []
    for token in _TOKEN.finditer(text, head.end()):
        group, is_string = stack[-1] if stack else None, token[1] is not None
        if token[0] in "{[":
            key, schema = _slot(group, root) if group else ("", plain(root, root))
            stack.append(Group(key, schema, token[0] == "{"))
            call.groups.append(stack[-1])
        elif not group:
            continue
        elif token[0] in "}]":
            stack.pop().closed = True
        elif token[0] == ",":
            group.next_key = "" if group.is_object else None
        elif is_string and group.is_object and (group.next_key is not None or not group.keys):
            group.next_key = None if token[2] else token[1]
            group.keys += [token[1]] * bool(token[2])
        else:
            whole = bool(token[2]) if is_string else token.end() < len(text)
            call.values.append(
                Value(*_slot(group, root), _unescaped(token[1]) if is_string else token[0], is_string, whole)
            )
    return call


def plain(schema: object, root: Schema) -> Schema:
    """The first shape that is not null, with what the schema says about it."""
    if not isinstance(schema, dict):
        return {}
    return schema | next((it for it in shapes(schema, root) if it["type"] != "null"), {})


def _slot(group: Group, root: Schema) -> tuple[str, Schema]:
    if not group.is_object:
        return group.key, plain(group.schema.get("items"), root)
    key = group.keys[-1] if group.keys else ""
    return key, plain(group.schema.get("properties", {}).get(key), root)


def _unescaped(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{text}"'))
    return text
