"""End a reply's prose before the first of some texts."""

from collections.abc import Iterable, Iterator, Sequence

from onhand.events import ReplyEvent, TextDelta
from onhand.formats.cursor import Cursor, Finder


class StopTexts:
    def __init__(self, texts: Sequence[str]) -> None:
        self._finder = Finder(texts)
        self._cursor = Cursor()
        self.reached = ""
        """The text that has been reached, if any."""

    def pass_on(self, events: Iterable[ReplyEvent], last: bool = False) -> Iterator[ReplyEvent]:
        for event in events:
            if isinstance(event, TextDelta):
                self._cursor.feed(event.text)
                yield from self._certain(False)
            elif not self.reached:
                yield from self._certain(True)
                yield event
        yield from self._certain(last)

    def _certain(self, closed: bool) -> Iterator[TextDelta]:
        """The prose so far that cannot be the start of a stop text."""
        if self.reached:
            return
        self._cursor.closed = closed
        text, self.reached = self._finder.scan(self._cursor)
        if text:
            yield TextDelta(text)
