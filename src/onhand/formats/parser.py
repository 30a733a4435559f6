"""Split a model's output into prose, reasoning and calls, as it arrives."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import Any

from onhand.events import ArgumentsDelta, CallReady, CallStarted, ParseEvent, ReasoningDelta, Restart, TextDelta
from onhand.formats.cursor import Cursor, Cut, Finder, Mismatch, Reader
from onhand.formats.families import END_MARKERS, FAMILIES, READ_ONLY, REASONINGS, UNMARKED_LISTS, Family, Reasoning
from onhand.formats.layout import Layout
from onhand.formats.lists import Prose, read_list
from onhand.messages import ParsedToolCall, Schema, ToolCall, ToolDefinition, new_call_id

_AROUND_A_MENTION = " `'\""
_LIST_OPENER = "["
_BLANKS = re.compile(r"[ \t\r]*")


class Forms:
    """What a parser looks for."""

    def __init__(
        self,
        families: Sequence[Family],
        reasonings: Sequence[Reasoning],
        extra: Sequence[Layout] = (),
        lists: Sequence[Layout] = (),
        reads_bare: bool = True,
    ) -> None:
        self.lists = lists
        self.layouts: dict[str, list[Layout]] = {}
        self.bare: list[Layout] = []
        for family in families:
            for layout in family.layouts:
                if layout.bare and not reads_bare:
                    continue
                # Where prose has an opener of its own, a call can begin with ordinary text, but only at the start.
                first_only = layout.bare or (family.answer_opener and layout.opener[0] != "<")
                (self.bare if first_only else self.layouts.setdefault(layout.opener, [])).append(layout)
        for layout in extra:
            self.layouts.setdefault(layout.opener, []).append(layout)
        self.reasonings = {it.opener: (it, Finder([it.closer])) for it in reasonings}
        self.closers = {it.closer for it in reasonings if not it.then}
        self.silent = {it for family in families for it in (*family.silent, *family.stops, family.answer_opener)}
        if extra:
            self.silent |= set(END_MARKERS)
        markers = [*self.layouts, *self.reasonings, *self.closers, *self.silent]
        if lists:
            markers.append(_LIST_OPENER)
        self.markers = Finder(markers)


@cache
def every_form() -> Forms:
    return Forms(FAMILIES, REASONINGS, READ_ONLY, UNMARKED_LISTS)


class Parser:
    """Feed it text, and get events. How the text is cut into chunks changes only how text events are cut.

    A marker only starts a call. If no call follows it, it is prose. A call that is cut off is dropped.

    `constrained` says that a grammar holds the text to these forms, so a call is announced once it is named.
    `reasoning` is the reasoning that the prompt has already opened.
    """

    def __init__(
        self,
        forms: Forms,
        tools: Sequence[ToolDefinition] | None = None,
        *,
        constrained: bool = False,
        reasoning: Reasoning | None = None,
    ) -> None:
        self._forms, self.constrained = forms, constrained
        self._tools = None if tools is None else {tool.name: tool for tool in tools}
        self.in_call = False
        self.in_reasoning = reasoning is not None
        self._cursor = Cursor()
        self._events: list[ParseEvent] = []
        self._arguments_from: int | None = None  # where the part of the arguments not yet emitted begins
        self._spoken: dict[type, list[str]] = {}  # by kind of text: the whitespace held back since its last word
        self._last = ""
        self._layout: Layout | None = None
        self._begun: CallStarted | None = None
        self._block_start = 0
        self._prose = Prose()
        self._lists_tried_to = -1  # no list is looked for twice in the same text, so that time stays linear
        self._reader = self._read(reasoning)

    def feed(self, chunk: str) -> list[ParseEvent]:
        self._cursor.feed(chunk)
        next(self._reader, None)
        self._emit_arguments()
        events, self._events = self._events, []
        return events

    def keep_opening_space(self) -> None:
        """For text that goes on from other text."""
        self._spoken[TextDelta] = []

    def close(self) -> list[ParseEvent]:
        self._cursor.closed = True
        return self.feed("")

    def _emit(self, event: ParseEvent) -> None:
        self._events.append(event)

    def _emit_arguments(self) -> None:
        start, end = self._arguments_from, self._cursor.position
        if self._begun and start is not None and start < end:
            self._emit(ArgumentsDelta(self._begun.id, self._cursor.between(start, end)))
            self._arguments_from = end

    def _say(self, text: str, kind: type[TextDelta] | type[ReasoningDelta] = TextDelta) -> None:
        """Emit text, less the whitespace at the start and end of all of its kind."""
        self._last = text[-1:] or self._last
        if kind is TextDelta:
            self._prose.add(text)
        if words := text.rstrip():
            held = self._spoken.get(kind)
            self._emit(kind(words.lstrip() if held is None else "".join(held) + words))
            self._spoken[kind] = [text[len(words) :]]
        elif kind in self._spoken:
            self._spoken[kind].append(text)

    def _read(self, reasoning: Reasoning | None) -> Reader[None]:
        forms = self._forms
        if reasoning:
            yield from self._read_reasoning(reasoning.opener)
        while True:
            if forms.bare and TextDelta not in self._spoken:
                yield from self._read_bare()
            marker = yield from self._read_until(forms.markers, TextDelta)
            if not marker:
                return
            if marker in forms.layouts:
                yield from self._read_block(marker, forms.layouts[marker])
            elif marker == _LIST_OPENER:
                yield from self._read_unmarked_list()
            elif marker in forms.silent:
                continue
            elif (yield from self._is_mentioned()):
                self._say(marker)
            elif marker in forms.reasonings:
                yield from self._read_reasoning(marker)
            elif not self.constrained:  # a closer with no opener: the prompt had opened the reasoning
                self._emit(Restart())
                self._spoken.pop(TextDelta, None)
                self._prose = Prose()

    def _read_until(self, markers: Finder, kind: type[TextDelta] | type[ReasoningDelta]) -> Reader[str]:
        while True:
            text, marker = markers.scan(self._cursor)
            self._say(text, kind)
            if marker or self._cursor.closed:
                return marker
            yield

    def _is_mentioned(self) -> Reader[bool]:
        """Whether the marker just read stands in a sentence, as a word."""
        if TextDelta not in self._spoken or self._last not in _AROUND_A_MENTION:
            return False
        return (yield from self._cursor.peek()) in _AROUND_A_MENTION + ".,;:)"

    def _read_reasoning(self, opener: str) -> Reader[None]:
        self.in_reasoning = True
        yield from self._read_until(self._forms.reasonings[opener][1], ReasoningDelta)
        self.in_reasoning = False

    def _read_bare(self) -> Reader[None]:
        cursor = self._cursor
        yield from cursor.skip_space()
        layouts = []
        for layout in self._forms.bare:
            start = (layout.trigger if self.constrained or layout.opener else layout.trigger[0]).lstrip()
            if (yield from cursor.at(start)):
                layouts.append(layout)
        if layouts and not (yield from cursor.at(*self._forms.layouts, *self._forms.reasonings)):
            yield from self._read_block("", layouts)

    def _read_unmarked_list(self) -> Reader[None]:
        """Read what follows a `[`: a list of calls that stands apart from the prose, or else more prose."""
        cursor = self._cursor
        start = cursor.position
        is_new = start - len(_LIST_OPENER) > self._lists_tried_to
        if self._tools and is_new and self._prose.is_at_a_break:
            calls = yield from read_list(cursor, self._forms.lists, self._tools)
            self._lists_tried_to = cursor.position
            if calls and (yield from self._is_at_line_end()):
                for call in calls:
                    self._emit(CallStarted(call.id, call.name))
                    self._emit(CallReady(call))
                yield from cursor.take("</s>")
                return
            cursor.seek(start)
        self._say(_LIST_OPENER)

    def _is_at_line_end(self) -> Reader[bool]:
        cursor = self._cursor
        yield from cursor.run(_BLANKS)
        if not (yield from cursor.peek()):
            return True
        return bool((yield from cursor.at("\n", "</s>", *END_MARKERS)))

    def _read_block(self, opener: str, layouts: list[Layout]) -> Reader[None]:
        cursor = self._cursor
        start = prose_start = furthest = self._block_start = cursor.position
        dropped = False
        self.in_call, self._begun = self.constrained, None
        for self._layout in layouts:
            cursor.seek(start)
            try:
                if not opener:
                    yield from cursor.take(self._layout.opener.lstrip())
                prose_start = yield from self._layout.read(cursor, self)
                opener, furthest = "", cursor.position
                dropped = self._begun is not None and not (yield from cursor.peek())
                yield from self._pass_end_marker(prose_start)
                break
            except Cut:
                dropped |= self._begun is not None
                furthest = cursor.end
            except Mismatch:
                furthest = max(furthest, cursor.position)
                self._begun = self._begun if self.constrained else None
            finally:
                self._emit_arguments()
                self._arguments_from = None
        else:
            if not opener and not dropped:
                furthest = start
        self.in_call = False
        # What a reader got through is not scanned again: a marker in it was data, and time stays linear.
        prose = opener + cursor.between(max(prose_start, self._block_start), max(furthest, self._block_start))
        if not dropped and not (self.constrained and cursor.closed):
            self._say(prose)
        self._say("\n" if not prose and self._last != "\n" else "")

    def _pass_end_marker(self, block_end: int) -> Reader[None]:
        """`</s>` is also HTML, so it is an end-of-turn token only straight after a call."""
        if not self.constrained:
            position = self._cursor.position
            self._cursor.seek(block_end)
            if (yield from self._cursor.take("</s>")):
                self._block_start = self._cursor.position
            self._cursor.seek(max(position, self._cursor.position))

    def _tool_name(self, written: str) -> str:
        """Where the layout puts a suffix after names, one without it is code, unless it is a tool's whole name."""
        suffix = self._layout.name_suffix if self._layout else ""
        if not suffix or self._is_offered(written):
            return written
        if not written.endswith(suffix):
            raise Mismatch
        return written.removesuffix(suffix)

    def _is_offered(self, name: str) -> bool:
        return self._tools is not None and name in self._tools

    def named(self, name: str) -> Schema:
        name = self._tool_name(name)
        tool = self._tools.get(name) if self._tools else None
        if self._layout and self._layout.bare and not tool and not self._is_named_as_a_tool():
            raise Mismatch
        if not self._begun or self._begun.name != name:  # another layout may have read the name already
            self._begun = CallStarted(new_call_id(), name)
            if self.constrained:
                self.in_call = True
                self._emit(self._begun)
        return tool.schema if tool else {}

    def json_arguments_begin(self) -> None:
        self._arguments_from = self._cursor.position if self.constrained else None

    def _is_named_as_a_tool(self) -> bool:
        """With no tools to check against, unmarked JSON is a call only if it has the key `tool`."""
        start = self._cursor.between(self._block_start, self._cursor.position) if self._tools is None else ""
        return bool(re.match(r"""\{\s*["']tool["']\s*:\s*["'][^"']*["']$""", start))

    def ready(self, name: str, arguments: dict[str, Any]) -> None:
        if not self._begun or self._begun.name != name:
            self.named(name)
        assert self._begun and self._layout
        name = self._begun.name
        if name in self._layout.declines and not self._is_offered(name) and not self.constrained:
            self._begun = None
            return
        if not self.constrained:
            self._emit(self._begun)
        self._emit_arguments()
        self._arguments_from = None
        self._emit(CallReady(ToolCall(self._begun.id, name, arguments)))
        self._begun, self.in_call = None, False


def parse(text: str, tools: Sequence[ToolDefinition] | None = None) -> ParsedToolCall:
    parser = Parser(every_form(), tools)
    events = [*takewhile(lambda it: not isinstance(it, Restart), reversed(parser.feed(text) + parser.close()))][::-1]
    calls = [event.call for event in events if isinstance(event, CallReady)]
    prose = "".join(event.text for event in events if isinstance(event, TextDelta))
    return ParsedToolCall(calls[0] if calls else None, calls, prose)
