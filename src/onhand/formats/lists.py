"""Lists of calls that no marker announces. Only their place and their tools' names tell them from an answer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from onhand.formats.cursor import Cursor, Cut, Mismatch, Reader
from onhand.formats.layout import Layout
from onhand.messages import Schema, ToolCall, ToolDefinition, new_call_id

_FENCE = re.compile(r"`{3,}|~{3,}")
_CODE_INDENTS = ("    ", "\t")
_SENTENCE_END = re.compile(r"\w(?:[.:!?…]+ +|[。：！？] *)$")
_KEPT_OF_A_LINE = 8  # characters at each end, which is enough to see an indent or the end of a sentence


class Prose:
    """Follows the text of an answer, to know whether a list that comes next stands apart from it."""

    def __init__(self) -> None:
        self._open_fence = ""
        self._line: list[str] = []
        self._line_start = ""
        self._line_end = ""

    def add(self, text: str) -> None:
        *ended, unfinished = text.split("\n")
        for piece in ended:
            self._follow_fences("".join(self._line) + piece)
            self._line = []
            self._line_start = ""
            self._line_end = ""
        self._line.append(unfinished)
        self._line_start = (self._line_start + unfinished)[:_KEPT_OF_A_LINE]
        self._line_end = (self._line_end + unfinished)[-_KEPT_OF_A_LINE:]

    def _follow_fences(self, line: str) -> None:
        if not self._open_fence:
            fences = _FENCE.findall(line)
            if len(fences) % 2:
                self._open_fence = fences[-1]
        elif line.rstrip().endswith(self._open_fence):
            self._open_fence = ""

    @property
    def is_at_a_break(self) -> bool:
        """Whether the text so far ends a line or a sentence, outside any block of code."""
        if self._open_fence or self._line_start.startswith(_CODE_INDENTS):
            return False
        return not self._line_start.strip() or bool(_SENTENCE_END.search(self._line_end))


class _Collector:
    """Holds calls back until their whole list is known to be calls."""

    constrained = False

    def __init__(self, tools: Mapping[str, ToolDefinition]) -> None:
        self._tools = tools
        self.calls: list[ToolCall] = []

    def json_arguments_begin(self) -> None:
        """Nothing is streamed, since the list may yet turn out to be text."""

    def named(self, name: str) -> Schema:
        if name not in self._tools:
            raise Mismatch
        return self._tools[name].schema

    def ready(self, name: str, arguments: dict[str, Any]) -> None:
        self.named(name)
        self.calls.append(ToolCall(new_call_id(), name, arguments))


def read_list(cursor: Cursor, layouts: Sequence[Layout], tools: Mapping[str, ToolDefinition]) -> Reader[list[ToolCall]]:
    """Read from just after a `[`. Gives no calls unless every item is a call to one of the tools.

    The cursor is left after the list, or else at the furthest point that was read.
    """
    start = cursor.position
    furthest = start
    for layout in layouts:
        cursor.seek(start)
        collector = _Collector(tools)
        try:
            yield from _read_items(cursor, layout, collector)
            return collector.calls
        except Cut:
            if collector.calls:
                cursor.seek(cursor.end)  # the unfinished call is dropped
                return collector.calls
        except Mismatch:
            pass
        furthest = max(furthest, cursor.position)
    cursor.seek(furthest)
    return []


def _read_items(cursor: Cursor, layout: Layout, collector: _Collector) -> Reader[None]:
    while True:
        yield from cursor.skip_space()
        if (yield from cursor.take("]")):
            return
        yield from layout.read_call(cursor, collector)
        if (yield from cursor.expect(",", "]")) == "]":
            return
