"""Notice an answer that is really a call without its markers. Its text is held back for as long as it may be one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from onhand.events import ParseEvent, TextDelta
from onhand.formats.families import BARE_CALLS
from onhand.messages import ToolCall, ToolDefinition

FIRST_CHARACTERS = "{["
_NAME = "NAME"
_UP_TO_ARGUMENTS = re.compile(rf".*{_NAME}[^{{(]*[{{(]")


class BareCallWatch:
    def __init__(self, tools: Sequence[ToolDefinition]) -> None:
        self._tools = tools
        self._held = ""
        self.is_prose = not tools
        """Whether the answer has turned out to be no call."""
        self.name = ""
        """The tool that it has turned out to call."""

    def pass_on(self, events: Iterable[ParseEvent], last: bool) -> Iterator[ParseEvent]:
        for event in events:
            if isinstance(event, TextDelta) and not self.is_prose:
                self._held += event.text
                self._judge()
            else:
                yield from self._released()
                yield event
        if self.is_prose or last:
            yield from self._released()

    def _judge(self) -> None:
        text = _squeezed(self._held)
        openings = self._openings if text[:1] in FIRST_CHARACTERS else {}
        self.name = next((name for opening, name in openings.items() if text.startswith(opening)), "")
        self.is_prose = not self.name and not any(opening.startswith(text) for opening in openings)

    def _released(self) -> Iterator[TextDelta]:
        if self._held and not self.name:
            self.is_prose = True
            yield TextDelta(self._held)
            self._held = ""

    @cached_property
    def _openings(self) -> dict[str, str]:
        """Each way to begin a call, as far as the bracket before its arguments, with its tool's name."""
        written = [_squeezed(layout.write([ToolCall("", _NAME)])) for layout in BARE_CALLS]
        forms = [start[0] for text in written if (start := _UP_TO_ARGUMENTS.match(text))]
        return {form.replace(_NAME, tool.name): tool.name for form in forms for tool in self._tools}


def _squeezed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
