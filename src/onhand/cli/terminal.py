"""Write text from models and tools to a terminal without letting it control the terminal."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def write(text: str, stream: TextIO | None = None) -> None:
    """Control characters are shown as JSON would escape them, so JSON stays valid."""
    stream = stream or sys.stdout
    visible = _CONTROLS.sub(lambda it: f"\\u{ord(it[0]):04x}", text.replace("\r\n", "\n"))
    stream.write(visible.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
    stream.flush()


def say(line: str) -> None:
    write(line + "\n")


def note(line: str) -> None:
    """For everything but the answer, so that the answer alone can be piped on."""
    write(line + "\n", sys.stderr)


@contextmanager
def diverted() -> Iterator[TextIO]:
    """Send to standard error what tools print, and the programs that they start. Gives the real standard output."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding) as real, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield real
        finally:
            os.dup2(real.fileno(), 1)


def ask_user(question: str) -> str:
    write(question, sys.stderr)
    return sys.stdin.readline().strip().lower()


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=2, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf")))


def say_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
