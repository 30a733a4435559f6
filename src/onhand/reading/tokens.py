"""Cuts text into words, runs of digits and signs, and keeps addresses, file names and ids whole."""

import re
import unicodedata
from typing import NamedTuple

# A longer run without a space is no date and no number. The limit also bounds the work of the patterns below.
LONGEST_CHUNK = 64

CHUNK = re.compile(r"""(?:https?://|www\.)\S+|[^\s"“”«»()\[\]{};!?¿¡<>*`|=]+|[^\s*`]|\n""")
NAME = re.compile(
    r"""
      :// | \w@\w | _ | \\              # an address or an identifier
    | (?:[^\W\d]|\d{3}|-\d\d|[^\W\d]\d\d?) \. [a-z][a-z0-9]{1,4} \b  # a file name or a domain
    | ^[~.]*/\w | [^\W\d]/.*/ | [^\W\d]/\d  # a path
    | ^\#\w | ^[^\W\d]+-?\d             # an id such as #12, A-1002 or v2
    | ^\+\d{6} | ^\+?\d{3}-\d{3}-\d     # a phone number
    """,
    re.VERBOSE,
)
PIECE = re.compile(
    r"""
      \d{4}-\d\d-\d\d T \d\d:\d\d (?::\d\d(?:\.\d+)?)? (?:Z|[+-]\d\d:?\d\d)?
    | \d{1,4}-\d{1,2}-\d{1,4} (?![\d:])
    | \d{1,3} (?:,\d{2,3})* ,\d{3} (?:\.\d+)? (?!\d)
    | (?<!\d,) \d+ (?:\.\d{3})* ,\d+ (?![,:/]?\d)
    | \d+ (?:[.:/]\d+)*
    | (?:[^\W\d]|[\u0300-\u036f])+
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
# These only join words, as in "twenty-five", "30-minute" and "aujourd'hui".
JOINING_SIGN = re.compile(r"['’]|(?<=\w)-(?=[^\W\d])")
ACCENT = re.compile(r"[\u0300-\u036f]")


class Token(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    """What is looked up in a language's words. It is empty for an address, a file name or an id."""


def fold(text: str) -> str:
    """Drop case and accents, which people leave out when they type fast."""
    if text.isascii():
        return text.lower()
    return ACCENT.sub("", unicodedata.normalize("NFD", text.lower()))


def tokenize(text: str) -> list[Token]:
    tokens = []
    for chunk in CHUNK.finditer(text):
        if len(chunk[0]) > LONGEST_CHUNK or NAME.search(chunk[0]):
            tokens.append(Token(chunk.start(), chunk.end(), chunk[0], ""))
            continue
        for piece in PIECE.finditer(text, chunk.start(), chunk.end()):
            if not JOINING_SIGN.match(text, piece.start()):
                tokens.append(Token(piece.start(), piece.end(), piece[0], fold(piece[0])))
    return tokens
