"""Read text that is still arriving.

A reader is a generator that yields whenever it needs more text, so the same code serves a stream and a
finished text, and gives the same answer however the text is cut into chunks.
"""

import re
from collections.abc import Generator, Iterable
from typing import NoReturn, TypeVar

T = TypeVar("T")
Reader = Generator[None, None, T]

_SPACE = re.compile(r"\s*")


class Mismatch(Exception):
    """The text is not what the reader reads."""


class Cut(Mismatch):
    """The text ended too soon."""


class Cursor:
    def __init__(self, whole: str | None = None) -> None:
        self.text = whole or ""
        self.index = 0
        self.closed = whole is not None
        self._spent: list[str] = []  # text already read, set aside so that feeding does not copy it
        self._offset = 0

    def feed(self, chunk: str) -> None:
        if self.index:
            self._spent.append(self.text[: self.index])
        self._offset += self.index
        self.text, self.index = self.text[self.index :] + chunk, 0

    @property
    def position(self) -> int:
        return self._offset + self.index

    @property
    def end(self) -> int:
        """The position after the text that has arrived."""
        return self._offset + len(self.text)

    def seek(self, position: int) -> None:
        pieces = [self.text]
        while position < self._offset:
            pieces.append(self._spent.pop())
            self._offset -= len(pieces[-1])
        self.text, self.index = "".join(reversed(pieces)), position - self._offset

    def between(self, start: int, end: int) -> str:
        """The text from one position to another, where the cursor is left."""
        self.seek(start)
        return self.advance(end - start)

    def advance(self, count: int) -> str:
        self.index += count
        return self.text[self.index - count : self.index]

    def peek(self, count: int = 1) -> Reader[str]:
        """The next characters; fewer only at the end."""
        while len(self.text) - self.index < count and not self.closed:
            yield
        return self.text[self.index : self.index + count]

    def at(self, *literals: str) -> Reader[str]:
        """The first of the literals that comes next, or an empty string."""
        for literal in literals:
            while not self.closed and self._ends_within(literal):
                yield
            if self.text.startswith(literal, self.index):
                return literal
        return ""

    def take(self, *literals: str) -> Reader[str]:
        return self.advance(len((yield from self.at(*literals))))

    def expect(self, *literals: str) -> Reader[str]:
        """Take one of the literals, after any whitespace."""
        yield from self.skip_space()
        return (yield from self.take(*literals)) or self.fail(*literals)

    def fail(self, *expected: str) -> NoReturn:
        raise Cut if any(map(self._ends_within, (*expected, " "))) else Mismatch

    def run(self, characters: re.Pattern[str]) -> Reader[str]:
        """Take all that matches a pattern of the form `[...]*`."""
        parts = []
        while True:
            match = characters.match(self.text, self.index)
            parts.append(self.advance(len(match[0]) if match else 0))
            if self.index < len(self.text) or self.closed:
                return "".join(parts)
            yield

    def skip_space(self) -> Reader[str]:
        return self.run(_SPACE)

    def through(self, literal: str) -> Reader[str]:
        """Take everything through the next `literal`, and return what came before it."""
        parts = []
        while (found := self.text.find(literal, self.index)) < 0:
            if self.closed:
                self.index = len(self.text)
                raise Cut
            parts.append(self.advance(max(len(self.text) - self.index - len(literal), 0)))
            yield
        parts.append(self.advance(found - self.index))
        self.advance(len(literal))
        return "".join(parts)

    def _ends_within(self, literal: str) -> bool:
        return len(self.text) - self.index < len(literal) and literal.startswith(self.text[self.index :])


class Finder:
    """Finds the next of some markers, holding back text that may turn out to begin one."""

    def __init__(self, markers: Iterable[str]) -> None:
        ordered = sorted({it for it in markers if it}, key=len, reverse=True)
        self._whole = re.compile("|".join(map(re.escape, ordered)) or "(?!)")
        self._beginnings = {marker[:end] for marker in ordered for end in range(1, len(marker))}
        self._longest = len(ordered[0]) if ordered else 0

    def scan(self, cursor: Cursor) -> tuple[str, str]:
        """Take the text that is certain, and the marker after it if there is one."""
        text, end = cursor.text, len(cursor.text)
        if not cursor.closed:
            tail = range(max(cursor.index, end - self._longest), end)
            end = next((start for start in tail if text[start:] in self._beginnings), end)
        match = self._whole.search(text, cursor.index)
        if match and match.start() < end:
            return cursor.advance(match.start() - cursor.index), cursor.advance(len(match[0]))
        return cursor.advance(end - cursor.index), ""


def finish(reader: Reader[T]) -> T:
    """Run a reader whose cursor already has the whole text."""
    try:
        next(reader)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    raise AssertionError("the reader waited for text after the end")
