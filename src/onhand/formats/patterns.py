"""Turn a schema's `pattern` or `format` into a regular expression for the string as a model writes it."""

import re
from collections.abc import Callable, Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Ranges = tuple[tuple[int, int], ...]
"""A set of characters, as inclusive ranges of code points."""

EVERY: Ranges = ((0, 0xD7FF), (0xE000, 0x10FFFF))

_DATE = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"
_SECONDS = r":([0-5]\d|60)(\.\d+)?"
_ZONE = rf"([Zz]|[+-]{_CLOCK})"
FORMATS = {
    "date": f"^{_DATE}$",
    "time": f"^{_CLOCK}{_SECONDS}{_ZONE}$",
    "date-time": f"^{_DATE}[Tt]{_CLOCK}{_SECONDS}{_ZONE}$",
    "iso-time": f"^{_CLOCK}({_SECONDS})?{_ZONE}?$",
    "iso-date-time": f"^{_DATE}[Tt ]{_CLOCK}({_SECONDS})?{_ZONE}?$",
    "duration": r"^-?P[\d.YMWDTHS]+$",
    "uuid": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
    "ipv4": r"^\d{1,3}(\.\d{1,3}){3}$",
}

_CATEGORIES: dict[str, Ranges] = {
    "DIGIT": ((48, 57),),
    "WORD": ((48, 57), (65, 90), (95, 95), (97, 122)),
    "SPACE": (
        *((9, 13), (0x2000, 0x200A), (0x2028, 0x2029)),
        *((it, it) for it in (32, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000, 0xFEFF)),
    ),
}
# Python's parser reads these differently from JSON Schema's dialect, or warns about them.
_DIVERGENT = re.compile(r"\[\^?\]|\[\[|\[:|--|&&|\|\||~~|\\u[dD][89a-fA-F]|\(\?[a-z-]")

# A count in braces, an escape, a class, or any other one character.
_PIECE = re.compile(
    r"\{(?P<counts>[0-9, ]+)\}|\\[pPux]\{[^}]*\}?|\\.|\[(?:\\.|[^\]\\])*\]?|.",
    re.DOTALL,
)
# Compiled, these take about this many times the memory and the time of one letter.
_UNICODE_PROPERTY, _SIZE_OF_A_PROPERTY = re.compile(r"\\[pP]"), 400
_WIDE_SET, _SIZE_OF_A_WIDE_SET = re.compile(r"^\.|^\[\^|\\[sSWD]"), 10
_HUGE = 10**12


def written_out_size(pattern: str) -> int:
    """About how many letters a pattern is worth, with each counted repeat written out. It need not be valid."""
    open_groups = [0]  # the size so far of each group that is open, the whole pattern first
    last = 0  # the size of what a count would repeat
    for piece in _PIECE.finditer(pattern):
        text = piece.group()
        if text == "(":
            open_groups.append(0)
            last = 0
        elif text == ")" and len(open_groups) > 1:
            last = max(open_groups.pop(), 1)
            open_groups[-1] += last
        elif piece["counts"]:
            counts = [int(digits[:12]) for digits in re.findall("[1-9][0-9]*", piece["counts"])]
            repeated = min(last * max(counts, default=1), _HUGE)
            open_groups[-1] += repeated - last
            last = repeated
        else:
            last = _size_of_piece(text)
            open_groups[-1] += last
    return sum(open_groups)


def _size_of_piece(text: str) -> int:
    size = 1 + len(text.encode(errors="replace")) // 4
    size += _SIZE_OF_A_PROPERTY * len(_UNICODE_PROPERTY.findall(text))
    if _WIDE_SET.search(text):
        size += _SIZE_OF_A_WIDE_SET
    return size


def subtract(ranges: Iterable[tuple[int, int]], removed: Iterable[tuple[int, int]]) -> Ranges:
    kept = list(ranges)
    for first, last in removed:
        pieces = [it for low, high in kept for it in ((low, min(high, first - 1)), (max(low, last + 1), high))]
        kept = [(low, high) for low, high in pieces if low <= high]
    return tuple(kept)


def translate(pattern: str, spell: Callable[[Ranges], str]) -> str | None:
    """`pattern` with each character replaced by its spellings, or None if it cannot be followed.

    Lookarounds and word boundaries are dropped, which only admits more.
    """

    def sequence(items: list[Any], open_start: bool, open_end: bool) -> str:
        """A pattern matches anywhere, so an end that has no anchor is open to any text."""
        parts = [item(str(kind), value, open_start and not i, open_end and i == len(items) - 1)
                 for i, (kind, value) in enumerate(items)]  # fmt: skip
        return "".join(parts) if parts else anything * (open_start or open_end)

    def item(kind: str, value: Any, open_start: bool, open_end: bool) -> str:
        if kind in ("SUBPATTERN", "BRANCH"):
            branches = value[1] if kind == "BRANCH" else [value[3]]
            return f"(?:{'|'.join(sequence(list(it), open_start, open_end) for it in branches)})"
        if kind == "AT" and str(value).startswith("AT_BEGINNING"):
            body, open_start = "", False
        elif kind == "AT" and str(value).startswith("AT_END"):
            body, open_end = "", False
        elif kind in ("AT", "ASSERT", "ASSERT_NOT", "FAILURE"):
            body = ""
        elif kind.endswith("_REPEAT"):
            least, most, repeated = value
            bounds = f"{least},{'' if most == _parser.MAXREPEAT else most}"
            body = f"(?:{sequence(list(repeated), False, False)}){{{bounds}}}"
        else:
            body = spell(_characters(kind, value))
        return anything * open_start + body + anything * open_end

    if _DIVERGENT.search(pattern):
        return None
    anything = f"{spell(EVERY)}*"
    try:
        return sequence(list(_parser.parse(pattern)), True, True)
    except (re.error, LookupError, OverflowError, RecursionError):
        return None


def _characters(kind: str, value: Any) -> Ranges:
    if kind == "IN":
        negated = str(value[0][0]) == "NEGATE"
        members = [it for part, inner in value[negated:] for it in _characters(str(part), inner)]
        return subtract(EVERY, members if negated else subtract(EVERY, members))
    if kind == "CATEGORY":
        category = _CATEGORIES[str(value).rsplit("_", 1)[1]]
        return subtract(EVERY, category) if "NOT" in str(value) else category
    if kind == "NOT_LITERAL":
        return subtract(EVERY, [(value, value)])
    return {"ANY": EVERY, "RANGE": (value,), "LITERAL": ((value, value),)}[kind]
