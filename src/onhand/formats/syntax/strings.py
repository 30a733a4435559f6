"""The two kinds of string: quoted with escapes, and raw between delimiters."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from onhand.formats.cursor import Cursor, Mismatch, Reader
from onhand.formats.patterns import EVERY, FORMATS, Ranges, subtract, translate, written_out_size
from onhand.formats.rules import Rules, either, escape, quote, without
from onhand.messages import Schema

_LONGEST_COUNTED = 100_000
_NEVER_ESCAPED = re.compile("[A-Za-z0-9 _-]")
_UNTIL = {'"': re.compile(r'[^"\\]*'), "'": re.compile(r"[^'\\]*")}
_SURROGATE = re.compile("[\ud800-\udfff]")
_HEX = re.compile("[0-9a-fA-F]*")
ESCAPES = {'"': '"', "'": "'", "\\": "\\", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def longest_forced(shape: Schema) -> int:
    """About the most characters of a string that its shape can leave the model no choice about."""
    if "enum" in shape:
        return max(map(len, shape["enum"]), default=0)
    if "pattern" in shape:
        return written_out_size(shape["pattern"]) + int(shape.get("minLength", 0))
    return 0


def _body(shape: Schema, spell: "_Spell", before: str = "", after: str = "") -> str:
    """A terminal's expression for the strings of a shape."""
    if "enum" in shape:
        spelled = ("".join(spell(((ord(it), ord(it)),)) for it in value) for value in shape["enum"])
        return f"/{before}(?:{'|'.join(spelled)}){after}/"
    patterns = (shape.get("pattern"), FORMATS.get(shape.get("format", "")))
    limits = [regex for pattern in patterns if pattern and (regex := translate(pattern, spell)) is not None]
    least = min(int(shape.get("minLength", 0)), _LONGEST_COUNTED)
    most = int(shape.get("maxLength", _LONGEST_COUNTED))
    if least or most < _LONGEST_COUNTED or not limits:
        limits.append(f"{spell(EVERY)}{{{least},{most if most < _LONGEST_COUNTED else ''}}}")
    return " & ".join(f"/{before}(?:{limit}){after}/" for limit in limits)


@dataclass(frozen=True)
class _Spell:
    """Gives a regular expression for every way to write one of some characters."""

    quote: str = ""
    escapes: tuple[tuple[str, str], ...] = ()
    python: bool = False

    @lru_cache(4096)  # noqa: B019
    def __call__(self, ranges: Ranges) -> str:
        # No encoder escapes a letter, and admitting that would leave nothing in an enum to force.
        fixed = len(ranges) == 1 and ranges[0][0] == ranges[0][1] and _NEVER_ESCAPED.match(chr(ranges[0][0]))
        if not self.quote or fixed:
            return _one_of(ranges)
        plain = subtract(ranges, [(0, 0x1F), (0x5C, 0x5C), (ord(self.quote), ord(self.quote))])
        letters = [it for it, meaning in self.escapes if any(low <= ord(meaning) <= high for low, high in ranges)]
        escapes = [escape(letter) for letter in letters]
        escapes += [f"u{_hex(*it, 4)}" for it in subtract(ranges, [(0x10000, 0x10FFFF)])]
        for low, high in subtract(ranges, [(0, 0xFFFF)]):
            (lead, trail), (last_lead, last_trail) = divmod(low - 0x10000, 1024), divmod(high - 0x10000, 1024)
            trail, last_trail = (trail, last_trail) if lead == last_lead else (0, 1023)
            leads, trails = (
                _hex(0xD800 + lead, 0xD800 + last_lead, 4),
                _hex(0xDC00 + trail, 0xDC00 + last_trail, 4),
            )
            escapes.append(f"u{leads}\\\\u{trails}")
        if self.python:
            escapes += [f"x{_hex(*it, 2)}" for it in subtract(ranges, [(0x100, 0x10FFFF)])]
            escapes += [f"U{_hex(*it, 8)}" for it in ranges]
        return f"(?:{_one_of(plain) + '|' if plain else ''}\\\\(?:{'|'.join(escapes)}))"


def _one_of(ranges: Ranges) -> str:
    if not ranges:
        raise LookupError("no character matches")
    return "[" + "".join(f"\\x{{{low:x}}}-\\x{{{high:x}}}" for low, high in ranges) + "]"


def _hex(low: int, high: int, width: int) -> str:
    """A regular expression for the numbers from `low` to `high`, in `width` hex digits of either case."""
    if not width:
        return ""
    unit = 16 ** (width - 1)
    tails: dict[tuple[int, int], str] = {}
    for digit in range(low // unit, high // unit + 1):
        tail = (max(low - digit * unit, 0), min(high - digit * unit, unit - 1))
        tails[tail] = tails.get(tail, "") + f"{digit:x}" + f"{digit:X}" * (digit > 9)
    return f"(?:{'|'.join(f'[{digits}]{_hex(*tail, width - 1)}' for tail, digits in tails.items())})"


@dataclass(frozen=True)
class Quoted:
    """Strings as JSON or Python has them. Either quote is read; the grammar admits those in `quotes`."""

    quotes: str = '"'
    escapes: Mapping[str, str] = field(default_factory=lambda: ESCAPES | {"/": "/"}, hash=False)
    python: bool = False
    openers = ('"', "'")

    def grammar(self, rules: Rules, shape: Schema) -> str:
        escapes = tuple(it for it in self.escapes.items() if it[0] != "'" or self.python)
        bodies = (_body(shape, _Spell(mark, escapes, self.python), mark, mark) for mark in self.quotes)
        return rules.terminal(either(bodies))

    def read(self, cursor: Cursor) -> Reader[str]:
        mark = yield from cursor.expect(*(('"""', "'''") if self.python else ()), *self.openers)
        parts = []
        while True:
            parts.append((yield from cursor.run(_UNTIL[mark[0]])))
            found = yield from cursor.take(mark, "\\", mark[0])
            if found == mark:
                break
            parts.append((yield from self._escaped(cursor)) if found == "\\" else found or cursor.fail())
        text = "".join(parts)
        if _SURROGATE.search(text):
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            if _SURROGATE.search(text):  # half of a pair is not text that a tool could store or send
                raise Mismatch
        return text

    def _escaped(self, cursor: Cursor) -> Reader[str]:
        letter = (yield from cursor.peek()) or cursor.fail()
        if letter in self.escapes:
            return self.escapes[cursor.advance(1)]
        width = ({"u": 4, "x": 2, "U": 8} if self.python else {"u": 4}).get(letter, 0)
        digits = (yield from cursor.peek(width + 1))[1:]
        if not width or len(digits) < width or not _HEX.fullmatch(digits):
            return "\\"  # not an escape, as in a Windows path or a regular expression
        if int(digits, 16) > 0x10FFFF:
            raise Mismatch
        return chr(int(cursor.advance(width + 1)[1:], 16))

    def write(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class Raw:
    """Strings in which everything up to the closer is data."""

    opener: str
    closer: str

    @property
    def openers(self) -> tuple[str, ...]:
        return (self.opener, '"', "'")

    def grammar(self, rules: Rules, shape: Schema) -> str:
        body = _body(shape, _Spell())
        first, *rest = rules.split(self.closer)
        if first in rules.markers or rest:
            # A marker token ends the value, and no text can be mistaken for that.
            text = "" if first in rules.markers else quote(first)
            value = f"{rules.terminal(f'({body}) {text}')} {rules.literal(self.closer[len(first) * bool(text) :])}"
        else:
            value = rules.terminal(f"({body}{without(first)}) {quote(first)}")
        return f"{rules.literal(self.opener)} {value}"

    def read(self, cursor: Cursor) -> Reader[str]:
        if not (yield from cursor.take(self.opener)):
            return (yield from Quoted().read(cursor))
        return (yield from cursor.through(self.closer))

    def write(self, text: str) -> str:
        return self.opener + text + self.closer
