"""Whether a reply, as far as it is written, can still become one that `onhand eval` counts as right.

Each matcher takes a place in the text and yields the places where it can end. Running out of text raises `_Open`.
"""

import json
import re
from contextlib import suppress

from onhand.evaluation.scoring import same

_STRING = re.compile(r'"((?:[^"\\]|\\.)*)("|\\?$)', re.DOTALL)
_NUMBER = re.compile(r"-?[\d.]*(e[+-]?\d*)?")


class _Open(Exception):
    pass


def can_be_right(text, expected, ended=False):
    """`text` is in Granite's format. With `ended`, it must be right as it stands."""
    try:
        return any(at == len(text) for at in _calls(text, 0, expected))
    except _Open:
        return not ended


def _literal(text, at, literal):
    if text.startswith(literal, at):
        yield at + len(literal)
    elif literal.startswith(text[at:]):
        raise _Open


def _calls(text, at, expected):
    if not expected:
        yield at
    for index, call in enumerate(expected):
        [(name, arguments)] = call.items()
        opener = "\n" * bool(at) + f'<tool_call>\n{{"name": "{name}", "arguments": {{'
        for start in _literal(text, at, opener):
            for end in _members(text, start, arguments, ""):
                for after in _literal(text, end, "}\n</tool_call>"):
                    yield from _calls(text, after, expected[:index] + expected[index + 1 :])


def _members(text, at, accepted, comma):
    if all("" in options for options in accepted.values()):
        yield from _literal(text, at, "}")
    for key, options in accepted.items():
        rest = {other: it for other, it in accepted.items() if other != key}
        for option in (it for it in options if it != ""):
            for start in _literal(text, at, f'{comma}"{key}": '):
                for end in _value(text, start, option):
                    yield from _members(text, end, rest, ", ")


def _items(text, at, items, comma):
    if not items:
        yield from _literal(text, at, "]")
        return
    for start in _literal(text, at, comma):
        for end in _value(text, start, items[0]):
            yield from _items(text, end, items[1:], ", ")


def _value(text, at, wanted):
    if at == len(text):
        raise _Open
    if isinstance(wanted, dict):
        accepted = {key: it if isinstance(it, list) else [it] for key, it in wanted.items()}
        yield from _members(text, at + 1, accepted, "") if text[at] == "{" else ()
    elif isinstance(wanted, list):
        yield from _items(text, at + 1, wanted, "") if text[at] == "[" else ()
    elif isinstance(wanted, str):
        yield from _string(text, at, wanted)
    elif type(wanted) in (int, float):
        yield from _number(text, at, wanted)
    else:
        yield from _literal(text, at, json.dumps(wanted))


def _string(text, at, wanted):
    if not (found := _STRING.match(text, at)):
        return
    with suppress(ValueError):
        written = json.loads(f'"{found[1]}"')
        if found[2] == '"':
            yield from [found.end()] * same(written, wanted, loose=True)
        # Loose matching ignores signs, so a run of them would never be ruled out.
        elif not re.search("[ ,./_*^-]{4}|[ ,_]{3}", written) and any(
            same(written, wanted[:length], loose=True) for length in range(len(wanted) + 1)
        ):
            raise _Open


def _number(text, at, wanted):
    written = _NUMBER.match(text, at)[0]
    if at + len(written) == len(text):
        spellings = (f"{wanted:.12f}".rstrip("0") + "000", repr(wanted), repr(wanted).replace("e-0", "e-"))
        # Digits come three to a token, so after fewer there will be no more.
        written += "." * (written.lstrip("-").isdigit() and len(written.lstrip("-")) % 3 != 0)
        if any(it.startswith(written) for it in (*spellings, f"{wanted:e}", repr(wanted).replace("e+", "e"))):
            raise _Open
        return
    with suppress(ValueError):
        yield from [at + len(written)] * (float(written) == wanted)
