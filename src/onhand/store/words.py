"""The words by which a message is found."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from onhand.messages import Message

_ACCENTS = re.compile("[\u0300-\u036f]")
# What Unicode does not take apart, though people type it in its plain form.
_PLAIN_FORMS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "‘": "'", "“": '"', "”": '"'}
)
_MARKDOWN_MARK = re.compile(
    r"""
      \\(?P<escaped>[^\w\s]|_)
    | \]\([^\s()]*\)                    # the end of a link, with its address
    | (?<![^\W_])_ | _(?![^\W_])        # an underscore that is not inside a name
    | [*`~\[]
    """,
    re.VERBOSE,
)


def storable(text: str) -> str:
    """SQLite refuses half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def fold(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", storable(text)).casefold()
    plain = _ACCENTS.sub("", decomposed).translate(_PLAIN_FORMS)
    return unicodedata.normalize("NFC", plain)


def searchable_text(message: Message, details: Mapping[str, Any]) -> str:
    """Each word once, folded. A word with Markdown marks is there both as it was written and as it is shown."""
    written = fold("\n".join(_texts(message, details)))
    shown = _MARKDOWN_MARK.sub(r"\g<escaped>", written)
    words = dict.fromkeys(written.split() + shown.split())
    return " ".join(words)


def searchable_text_of_row(message: str | bytes, details: str | bytes) -> str:
    """The same, from the two columns of a stored message."""
    return searchable_text(Message.from_dict(json.loads(message)), json.loads(details))


def _texts(message: Message, details: Mapping[str, Any]) -> Iterator[str]:
    yield message.content
    yield message.reasoning
    for call in message.tool_calls:
        yield call.name
        yield json.dumps(call.arguments, ensure_ascii=False)
    for withheld in details.get("withheld", ()):
        yield withheld["name"]
        yield json.dumps(withheld["arguments"], ensure_ascii=False)
        yield withheld["reason"]
    yield from details.get("notices", ())
    yield from details.get("checks", ())
    yield details.get("error", "")
