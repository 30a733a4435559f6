"""Write a grammar in llguidance's dialect of Lark."""

import json
from collections.abc import Iterable, Mapping

ANYTHING = "(?s:.*)"


def escape(text: str) -> str:
    """A regular expression for exactly this text."""
    return "".join(it if it.isascii() and it.isalnum() else f"\\x{{{ord(it):x}}}" for it in text)


def quote(text: str) -> str:
    """A grammar expression for exactly this text, as text."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def either(options: Iterable[str]) -> str:
    return f"({' | '.join(options)})"


def without(text: str) -> str:
    """Follows a terminal's expression, to keep `text` out of what it matches."""
    return f" & ~/{ANYTHING}{escape(text)}{ANYTHING}/"


class Rules:
    def __init__(self, markers: Mapping[str, int]) -> None:
        self.markers = markers
        """The vocabulary's marker tokens, which a grammar can match only by id."""
        self.size = 0
        """The characters written so far."""
        self._lines: list[str] = []
        self._names: dict[tuple[str, str], str] = {}
        self._count = 0

    def name(self, prefix: str = "r") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def define(self, head: str, body: str) -> None:
        self._lines.append(f"{head}: {body}")
        self.size += len(body)

    def rule(self, body: str, options: str = "") -> str:
        return self._named("r", body, options)

    def terminal(self, body: str) -> str:
        """One lexeme, which is much faster than a rule, but cannot hold a marker token."""
        return self._named("T", body, "")

    def _named(self, prefix: str, body: str, options: str) -> str:
        key = (prefix + options, body)
        if key not in self._names:
            self._names[key] = self.name(prefix)
            self.define(self._names[key] + options, body)
        return self._names[key]

    def split(self, text: str) -> list[str]:
        """`text` as markers and the runs of plain text between them."""
        parts, start, index = [], 0, 0
        while index < len(text):
            end = next((end for end in range(len(text), index, -1) if text[index:end] in self.markers), None)
            if end:
                parts += [text[start:index], text[index:end]]
                start = end
            index = end or index + 1
        return [part for part in (*parts, text[start:]) if part]

    def literal(self, text: str) -> str:
        """An expression for a format's own text, in which a marker is its token."""
        return " ".join(f"<[{self.markers[it]}]>" if it in self.markers else quote(it) for it in self.split(text))

    def grammar(self, start: str) -> str:
        return "\n".join([f"start: {start}", *self._lines])
