"""A passage of a document, and how a document's text is cut into them."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

_LONGEST_PASSAGE = 300
"""In characters. A small model answers better from a few short passages, and reads them sooner."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n")


@dataclass(frozen=True)
class Passage:
    text: str
    path: Path = Path()
    page: int | None = None
    """Only a PDF has pages. The first is 1."""
    section: str = ""
    """The heading that it stands under, or its row in a CSV file."""
    likeness: float = 0
    """Of its meaning to that of the query that found it, at most 1."""

    @property
    def source(self) -> str:
        """As an answer cites it, such as `lease.pdf, page 3`."""
        place = f"page {self.page}" if self.page else self.section
        return f"{self.path.name}, {place}" if place else self.path.name


def cut(parts: Iterable[Passage]) -> Iterator[Passage]:
    """Short passages of whole sentences. Each begins with the last sentence of the one before, if that is short."""
    for part in parts:
        sentences: list[str] = []
        length = 0
        for sentence in _sentences_in(part.text):
            if sentences and length + len(sentence) > _LONGEST_PASSAGE:
                yield replace(part, text="".join(sentences).strip())
                last = sentences[-1]
                sentences = [last] if len(last) < _LONGEST_PASSAGE // 3 else []
                length = sum(map(len, sentences))
            sentences.append(sentence)
            length += len(sentence)
        if sentences:
            yield replace(part, text="".join(sentences).strip())


def _sentences_in(text: str) -> Iterator[str]:
    """Each with the space or the line break that follows it."""
    for line in text.splitlines():
        pieces: list[str] = []
        for sentence in _SENTENCE_END.split(" ".join(line.split())):
            if len(sentence) > _LONGEST_PASSAGE:
                pieces += _pieces_of(sentence)
            elif sentence:
                pieces.append(sentence)
        for number, piece in enumerate(pieces, 1):
            yield piece + ("\n" if number == len(pieces) else " ")


def _pieces_of(sentence: str) -> Iterator[str]:
    block = 100 * _LONGEST_PASSAGE  # `wrap` takes quadratic time over one endless word
    for start in range(0, len(sentence), block):
        yield from textwrap.wrap(sentence[start : start + block], _LONGEST_PASSAGE)
