"""Whether a value comes from the conversation, or was made up."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from onhand.messages import Message
from onhand.retrieval.words import stems_in

_RECENT_CHARACTERS = 12_000
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBER_WORDS = {word: number for number, word in enumerate(f"{_COUNTING} seventeen eighteen nineteen".split())}
_NUMBER_WORDS |= {word: 10 * tens for tens, word in enumerate("twenty thirty forty fifty sixty".split(), 2)}  # noqa: SIM905
_NUMBER_WORDS |= {
    "a": 1,
    "an": 1,
    "single": 1,
    "twice": 2,
    "both": 2,
    "couple": 2,
    "dozen": 12,
    "half": 30,
    "hundred": 100,
}
_NUMBER_WORDS |= {"week": 7, "month": 30, "year": 365, "hour": 60}
_SCALES = (1, 100, 0.01, 1e3, 1e-3, 1e6, 1e9, 60, 12, 7)


def folded(text: str) -> str:
    """In lower case and without accents, one character for each."""
    return (
        "".join(unicodedata.normalize("NFD", it)[0].lower()[0] for it in text) if not text.isascii() else text.lower()
    )


class Evidence:
    def __init__(self, messages: Sequence[Message]) -> None:
        self.text = "\n".join(it.content[-_RECENT_CHARACTERS:] for it in (*messages[:1], *messages[1:][-12:]))
        asked = max((index for index, it in enumerate(messages) if it.role == "user"), default=0)
        self.request = messages[asked].content[-_RECENT_CHARACTERS:] if messages else ""
        # A reply to the assistant's question carries on the request before it.
        is_reply = asked > 0 and "?" in messages[asked - 1].content[-200:]
        earlier = " ".join(it.content[-1000:] for it in messages[max(asked - 2, 0) : asked]) if is_reply else ""
        self.topic = stems_in(f"{earlier} {self.request}")

    @cached_property
    def folded(self) -> str:
        return folded(self.text)

    @cached_property
    def _stems(self) -> set[str]:
        return {it[:5] for it in stems_in(self.folded)}

    @cached_property
    def numbers(self) -> set[float]:
        digits = re.findall(r"\d{1,18}(?:\.\d{1,18})?", f"{self.folded} {self.folded.replace(',', '')}")
        spelled = (_NUMBER_WORDS[word] for word in re.findall("[a-z]+", self.folded) if word in _NUMBER_WORDS)
        return {round(float(it) * scale, 9) for it in {*digits, *spelled} for scale in _SCALES}

    def share(self, value: Any) -> float | None:
        """How much of a value is in the conversation. None for one that could not be, such as a boolean."""
        if isinstance(value, dict | list):
            shares = [self.share(it) for it in (value.values() if isinstance(value, dict) else value)]
            known = [it for it in shares if it is not None]
            return sum(known) / len(known) if known else None
        if isinstance(value, bool) or value is None:
            return None
        if not isinstance(value, str):
            return float(abs(value) < 1e30 and round(abs(value), 9) in self.numbers)
        text = folded(value[:_RECENT_CHARACTERS])
        if text.strip() and re.search(rf"(?<![a-z]){re.escape(text)}", self.folded):
            return 1.0
        if value.isupper() and value.isalpha() and 1 < len(value) < 4 and re.search(_initials(value), self.text):
            return 1.0
        found = [it[:5] in self._stems for it in stems_in(text)]
        found += [float(it) in self.numbers for it in re.findall(r"\d{1,18}(?:\.\d{1,18})?", text)]
        return sum(found) / len(found) if found else 0.0


def _initials(letters: str) -> str:
    return r"\w* ".join(letters)
