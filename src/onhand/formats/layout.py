"""Where a call's name and arguments stand among a family's markers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Protocol

from onhand.formats.cursor import Cursor, Mismatch, Reader, finish
from onhand.formats.rules import Rules, either, quote
from onhand.formats.syntax import Syntax
from onhand.formats.syntax.values import JSON, Notation
from onhand.messages import Schema, ToolCall, ToolDefinition

_NAME = re.compile(r"[\w./:-]*")
# The pieces of a format's text, which any spacing may part. A last word keeps its space, which parts it from a name.
_ATOM = re.compile(r"<[^<>\s]*>?|\[[A-Z_]+\]|```|\w+ $|\w+[.:=]?|\S")
_NAME_KEYS = ("name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input")
_IGNORED_KEYS = ("type", "id", "tool_call_id")


class Slot(Enum):
    NAME = "name"
    ARGUMENTS = "arguments"
    ID = "/[a-zA-Z0-9]{9}/"
    INDEX = "/[0-9]{1,4}/"


class Usual(str):
    """Text that is written, but that the reader can do without."""


class Tolerated(Usual):
    """Text that is never written, but that the reader skips."""


Part = str | Slot


class Listener(Protocol):
    constrained: bool
    """Whether the text is known to follow the layout to the letter."""

    def json_arguments_begin(self) -> None: ...

    def named(self, name: str) -> Schema:
        """Hear that a call to this tool has begun, and give its schema. May raise `Mismatch`."""

    def ready(self, name: str, arguments: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class Layout:
    """A block is `opener lead call (comma call)* closer`, and blocks may repeat with `gap` between them."""

    opener: str
    call: tuple[Part, ...]
    syntax: Syntax = JSON
    lead: str = ""
    comma: str | None = None
    closer: str = ""
    gap: str | None = None
    name_suffix: str = ""
    """Text after a tool's name that is no part of it, as in `search.call(…)`."""
    declines: tuple[str, ...] = ()
    """Names that a model calls to say that it needs no tool."""

    @property
    def parallel(self) -> bool:
        return self.comma is not None or self.gap is not None

    @property
    def bare(self) -> bool:
        """With no opener, a call can only be the start of a reply, and is known by its tool's name."""
        return not self.opener

    @cached_property
    def trigger(self) -> str:
        """The text that commits a reply to a call."""
        return self.opener or self.lead + (self.call[0] if isinstance(self.call[0], str) else "")

    @cached_property
    def texts(self) -> list[str]:
        return [self.opener, self.lead, self.closer, *(it for it in self.call if isinstance(it, str))]

    @cached_property
    def _is_json(self) -> bool:
        """Whether the whole call, with its name, is one JSON object."""
        return isinstance(self.call[0], str) and self.call[0].lstrip().startswith("{")

    def write(self, calls: Sequence[ToolCall]) -> str:
        def written(index: int, call: ToolCall) -> str:
            slots = {Slot.NAME: call.name, Slot.ID: call.id, Slot.INDEX: str(index)}
            slots[Slot.ARGUMENTS] = self.syntax.write(call.arguments)
            return "".join(slots[it] if isinstance(it, Slot) else it for it in self._written)

        bodies = [written(index, call) for index, call in enumerate(calls)]
        blocks = bodies if self.comma is None else [self.comma.join(bodies)]
        return (self.gap or "").join(self.opener + self.lead + body + self.closer for body in blocks)

    @cached_property
    def _written(self) -> list[Part]:
        return [part for part in self.call if not isinstance(part, Tolerated)]

    def grammar(self, rules: Rules, tools: Sequence[ToolDefinition], parallel: bool, begun: int) -> str:
        """An expression for calls to `tools`, less the first `begun` characters of the trigger."""

        def spelled(parts: Sequence[Part], tool: ToolDefinition | None = None) -> Iterator[str]:
            text = ""
            for part in parts:
                if isinstance(part, str):
                    text += part
                    continue
                yield rules.literal(text)
                text = ""
                if tool and part is Slot.NAME:
                    yield quote(tool.name)
                elif tool and part is Slot.ARGUMENTS:
                    # No arguments can meet some schemas. Validation tells the model so.
                    yield self.syntax.grammar(rules, tool.schema) or self.syntax.grammar(rules, {}) or ""
                else:
                    yield part.value
            yield rules.literal(text)

        split = self._written.index(Slot.NAME)
        head = self._written[:split]
        named = rules.rule(either(" ".join(spelled(self._written[split:], tool)) for tool in tools))
        tail = named
        if parallel and self.comma is not None:
            tail += f" ({' '.join(spelled([self.comma, *head]))} {named})*"
        tail = rules.rule(f"{tail} {rules.literal(self.closer)}")
        opening = [self.opener + self.lead + str(head[0]), *head[1:]] if head else [self.opener + self.lead]
        first = f"{' '.join(spelled([str(opening[0])[begun:], *opening[1:]]))} {tail}"
        if parallel and self.gap is not None:
            return f"{first} ({' '.join(spelled([self.gap, *opening]))} {tail})*"
        return first

    def read(self, cursor: Cursor, listener: Listener) -> Reader[int]:
        """Read a block from just after its opener. Returns the position where the block's own text ends.

        The cursor may be left further on, past text that began like another call and turned out not to be.
        """
        yield from _skip(cursor, self.lead, required=not self._is_json)
        if self.lead:
            yield from cursor.skip_space()
        if self._is_json:
            yield from _skip(cursor, "[")
        if not self.bare and (yield from _skip(cursor, "]")):
            yield from _skip(cursor, self.closer)
            return cursor.position
        yield from self.read_call(cursor, listener)
        while True:
            while (yield from _skip(cursor, "}")) or (yield from _skip(cursor, "]")):
                pass
            if (yield from _skip(cursor, self.closer)) or (self.comma is None and not self._is_json):
                return cursor.position
            end = cursor.position
            try:
                (yield from _skip(cursor, ",")) or (yield from _skip(cursor, ";"))
                yield from cursor.skip_space()
                yield from self.read_call(cursor, listener)
            except Mismatch:
                return end

    def read_call(self, cursor: Cursor, listener: Listener) -> Reader[None]:
        if self._is_json and not listener.constrained:
            listener.ready(*(yield from self._read_json_call(cursor, listener)))
            return
        name, schema, whole = "", {}, False
        for part in self.call:
            if part is Slot.NAME:
                name = yield from cursor.run(_NAME)
                if not re.match(r"\w", name) or not (yield from cursor.peek()):
                    cursor.fail()
                schema = listener.named(name)
            elif part is Slot.ARGUMENTS:
                if isinstance(self.syntax, Notation) and not self.syntax.bare_keys:
                    listener.json_arguments_begin()
                listener.ready(name, (yield from self.syntax.read(cursor, schema)))
                whole = True
            elif isinstance(part, Slot):
                yield from cursor.run(_NAME)
            elif (yield from _skip(cursor, part, required=not whole and not isinstance(part, Usual))) and not whole:
                yield from cursor.skip_space()

    def _read_json_call(self, cursor: Cursor, listener: Listener) -> Reader[tuple[str, dict[str, Any]]]:
        members: dict[str, Any] = {}
        last_end = 0

        def keep(key: str, value: Any) -> None:
            nonlocal last_end
            if key in _NAME_KEYS and isinstance(value, str) and not _first(members, _NAME_KEYS):
                listener.named(value)
            members[key], last_end = value, cursor.position

        yield from cursor.expect("{")
        yield from _skip(cursor, "{")
        try:
            yield from JSON.read_members(cursor, keep)
        except Mismatch:
            # Only the outer brace may be missing, and only where nothing more could have been meant.
            if not members or not _first(members, _ARGUMENT_KEYS):
                raise
            if cursor.between(last_end, cursor.position).strip() or (yield from cursor.peek()) in ('"', "'"):
                raise
        if isinstance(members.get("function"), dict):
            members = members["function"]
        name_key, arguments_key = _first(members, _NAME_KEYS), _first(members, _ARGUMENT_KEYS)
        name = members.get(name_key)
        if not isinstance(name, str) or not name or not _NAME.fullmatch(name):
            raise Mismatch
        if self.bare and "description" in members:  # a tool's definition
            raise Mismatch
        if arguments_key:
            return name, as_arguments(members[arguments_key])
        beside = {key: value for key, value in members.items() if key not in (name_key, *_IGNORED_KEYS)}
        if self.bare and beside:
            raise Mismatch
        is_in_bare_list = self.bare and bool(self.lead)
        if is_in_bare_list and listener.named(name).get("required"):  # a list of the tools' names
            raise Mismatch
        return name, beside


def _first(members: dict[str, Any], keys: Sequence[str]) -> str:
    return next((key for key in keys if key in members), "")


def as_arguments(value: Any) -> dict[str, Any]:
    """Arguments given as an object, as the text of one, or not at all. Raises `Mismatch`."""
    if isinstance(value, str) and value.strip():
        cursor = Cursor(value)
        try:
            arguments = finish(JSON.read(cursor, {}))
        except Mismatch:
            raise Mismatch from None  # the string ended too soon, not the reply
        if not value[cursor.index :].strip():
            return arguments
    elif isinstance(value, dict) or value in (None, "", []):
        return value or {}
    raise Mismatch


def _skip(cursor: Cursor, text: str, required: bool = False) -> Reader[bool]:
    """Pass over a format's own text, however it is spaced. Returns whether its last piece was there."""
    found = False
    for atom in _ATOM.findall(text):
        start = cursor.position
        yield from cursor.skip_space()
        if not (found := bool((yield from cursor.take(atom)))):
            if required:
                cursor.fail(atom)
            cursor.seek(start)
    return found
