"""Whether a value comes from the conversation, or was made up."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from onhand.messages import Message
from onhand.models.words import stems_in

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
_SUM = re.compile(r"[\d ().+*/^%-]+")
_OPERATORS = str.maketrans("×÷−", "*/-")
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
        is_reply = asked > 0 and "?" in messages[asked - 1].content[-200:] and not self._is_pleasantry
        earlier = " ".join(it.content[-1000:] for it in messages[max(asked - 2, 0) : asked]) if is_reply else ""
        self.topic = stems_in(f"{earlier} {self.request}")

    @property
    def _is_pleasantry(self) -> bool:
        return bool(re.match(r"\W*(no\b|thank|cheers|bye|goodbye|never ?mind)", self.request, re.IGNORECASE))

    @cached_property
    def folded(self) -> str:
        return folded(self.text)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.folded))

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

    def as_written(self, value: str) -> str:
        """A value with the brackets or accents that it has in the request, if it differs from that in nothing else."""
        return self._with_accents(self._with_brackets(value)) if 3 <= len(value) <= 200 else value

    def _with_brackets(self, value: str) -> str:
        if not _SUM.fullmatch(value):
            return value
        plain = self.request.translate(_OPERATORS)
        sums = [it.strip().rstrip(". ") for it in _SUM.findall(plain.replace("^", "**") if "**" in value else plain)]
        # If the request has the same figures twice, bracketed differently, there is no telling which is meant.
        alike = {it for it in sums if _bare(it) == _bare(value)}
        written = alike.pop() if len(alike) == 1 else value
        has_more = written.count("(") == written.count(")") > min(value.count("("), value.count(")"))
        # Only brackets that an operator touches change a sum. Others are those of an aside or a telephone number.
        return written if has_more and re.search(r"[+*/^%-] *\(|\) *[+*/^%-]", written) else value

    def _with_accents(self, value: str) -> str:
        if self.request.isascii() or value.lower() in self.request.lower():
            return value
        if (at := folded(self.request).find(folded(value))) < 0:
            return value
        pairs = zip(value, self.request[at : at + len(value)], strict=True)
        return "".join(ours if (ours + theirs).isascii() else theirs for ours, theirs in pairs)


def _bare(expression: str) -> str:
    return re.sub("[ ()]", "", expression)


def _initials(letters: str) -> str:
    return r"\w* ".join(letters)
