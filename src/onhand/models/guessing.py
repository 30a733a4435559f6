"""Guess what a model will write next, from the conversation and from what it has written before.

A wrong guess costs a little time and nothing else. Each has a kind, and the engine learns how good each kind is.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from onhand.engine.constraint import Constraint
from onhand.engine.drafting import Guess
from onhand.engine.vocabulary import Vocabulary
from onhand.formats.layout import Layout
from onhand.messages import Message, ToolCall, ToolDefinition
from onhand.models.history import latest_request

Continuations = Iterator[tuple[bytes, object, float]]
"""Texts that may come next, each with its kind and the chance to assume until that is known."""

_REMEMBERED_BYTES = 32_000
_SOURCE_BYTES = 16_000
_GAP = b"\0"
# The chance that text goes on as it did elsewhere, by how many bytes of it have matched.
_MATCHES = ((32, 0.95), (16, 0.85), (9, 0.75), (5, 0.6), (2, 0.3))
# Parts of a request that tend to become arguments, and the chance that the first unused one does.
_SPANS = {
    "address": (rb"https?://\S+|\S+@\S+", 0.8),
    "name": (rb"(?<=[^\s.?!:\"] )[A-Z\xc3-\xf4][\w\x80-\xff-]+", 0.6),
    "quoted": (rb"(?<=[\"\x9c])[^\"]{2,}(?=\"|\xe2\x80\x9d)|(?<=: )[^\"\s].+", 0.65),
    "number": (rb"(?<![\w.-])\(*-?\d[\d.]*", 0.4),
}
_PARTICULAR = re.compile(rb"(?<=[ \"*(/])[A-Z0-9-][\w.:/-]*")


class Phrasebook:
    """What the model has written lately, less the names and numbers that it copied. Kept in memory only."""

    def __init__(self) -> None:
        self.text = b""

    def add(self, reply: bytes, source: bytes) -> None:
        general = _PARTICULAR.sub(lambda it: _GAP if it[0].rstrip(b".") in source else it[0], reply[:2000])
        self.text = (self.text + general + _GAP)[-_REMEMBERED_BYTES:]


class Spelling:
    """The fixed parts of a call in one layout, and the first token of a text."""

    def __init__(self, vocabulary: Vocabulary, layout: Layout) -> None:
        self.first_token = lru_cache(4096)(lambda text: vocabulary.encode_more(text.decode(errors="ignore"))[:1])
        self.junk = vocabulary.encode_more("~")
        self.before_name = layout.write([ToolCall("", "NAME")]).partition("NAME")[0].encode()
        self.trigger = layout.trigger.encode()
        self.after_name = layout.write([ToolCall("", "NAME", {"k": 1})]).partition("NAME")[2][:1].encode()
        samples = [layout.write([ToolCall("", "f", {"a": it, "b": it})]).encode().split(b"777") for it in ("777", 777)]
        self.onward = [parts[1].partition(b"b")[0] or parts[1] for parts in samples]
        self.closers = [parts[2] for parts in samples]


class Guesses:
    """A `Guesser` for one reply. `likely_tools` are tools with their scores for the request, best first."""

    def __init__(
        self,
        spelling: Spelling,
        phrasebook: Phrasebook,
        messages: Sequence[Message],
        likely_tools: Sequence[tuple[ToolDefinition, float]],
    ) -> None:
        self._spelling, self._phrasebook = spelling, phrasebook
        self._scores = {tool.name.encode(): score for tool, score in likely_tools}
        self._keys = {tool.name.encode(): list(tool.schema.get("properties", ()))[:16] for tool, _ in likely_tools}
        texts = (it.content[-_SOURCE_BYTES:] for it in messages[-8:] if it.role != "system")
        self._source = _GAP.join(text.encode(errors="replace") for text in texts)[-_SOURCE_BYTES:]
        asked = latest_request(messages)
        self._request = asked[-4000:].encode(errors="replace")
        self._answering = bool(messages) and messages[-1].role == "tool"
        called = next((it.tool_calls[0].name for it in reversed(messages) if it.tool_calls), "")
        # Stands before the reply, so that it is guessed to begin as others did after the same tool.
        self._cue = f"\x01{called[-12:]}\x01done\x01".encode(errors="replace") if self._answering else b""

    def remember(self, reply: bytes) -> None:
        self._phrasebook.add(self._cue + reply, self._source)

    def __call__(self, written: bytes, free: int, constraint: Constraint) -> Iterator[Guess]:
        for text, kind, prior in self._continuations(written, free, constraint):
            for token in self._spelling.first_token(text.partition(_GAP)[0][:24]):
                yield Guess(token, kind, prior)

    def _continuations(self, written: bytes, free: int, constraint: Constraint) -> Continuations:
        if not self._scores or self._spelling.trigger not in written:
            yield from self._in_prose(written)
        elif not constraint.may_end:
            yield from self._in_call(written, free, constraint)

    def _in_prose(self, written: bytes) -> Continuations:
        if not written and self._scores and not self._answering:
            is_clear = max(self._scores.values()) > 0
            yield self._spelling.before_name, ("open", is_clear), 0.92 if is_clear else 0.5
        yield from self._repetitions(written, "prose")

    def _in_call(self, written: bytes, free: int, constraint: Constraint) -> Continuations:
        spelling = self._spelling
        earlier, _, call = written.rpartition(spelling.trigger)
        call = spelling.trigger + call
        # A further call is to a tool not yet called, if another fits the request at all.
        for name in sorted(self._scores, key=lambda it: (self._scores[it] <= 0, it in earlier)):
            whole = spelling.before_name + name + spelling.after_name
            if whole.startswith(call) and whole != call:
                fits = self._scores[name] > 0
                yield whole[len(call) :], ("name", fits, free > 0), 0.9 if fits else 0.3
                return
        if not constraint.allows(spelling.junk):  # only some things may come here
            yield from self._choices(call, written, constraint)
        elif not free:
            unused = [span for span in self._spans if span[1][:12] not in written]
            for kind, text, prior in {span[0]: span for span in reversed(unused)}.values():
                is_next = text == unused[0][1]
                yield text, ("begin", kind, is_next), prior if is_next else prior / 2
        if free:
            yield from self._going_on(written[-free:])
        if not free or written[-free:] not in self._request:
            yield from self._repetitions(written, "value" if free else "choice")

    def _repetitions(self, written: bytes, place: str) -> Continuations:
        tail = (self._cue + written)[-64:]
        texts = {"conversation": self._source + _GAP + written[-4000:-1], "phrasebook": self._phrasebook.text}
        for origin, text in texts.items():
            for length, prior in _MATCHES:
                if len(tail) >= length and (at := text.rfind(tail[-length:], 0, -1)) >= 0:
                    rest = text[at + length : at + length + 24]
                    # The punctuation around a value in a result seldom comes along with it.
                    is_frame = rest[:1] in b'"}'
                    doubt = 3 if is_frame or place == "choice" else 1.4 if origin == "phrasebook" else 1
                    yield rest, (origin, place, length, is_frame), prior / doubt
                    break

    @cached_property
    def _spans(self) -> list[tuple[str, bytes, float]]:
        """In the order that the request has them."""
        found = ((it, kind, prior) for kind, (rule, prior) in _SPANS.items() for it in re.finditer(rule, self._request))
        return [(kind, it[0], prior) for it, kind, prior in sorted(found, key=lambda it: it[0].start())[:32]]

    def _choices(self, call: bytes, written: bytes, constraint: Constraint) -> Continuations:
        """A word of the request that the grammar admits very likely comes, and keys come in the schema's order."""
        quote, begun = self._spelling.closers[0][:1], re.findall(rb"\w*$", call[-40:])[0]
        words = [it.lower() for it in re.findall(rb"\d+(?:\.\d+)?|[^\W\d]{2,}", self._request)[:40]]
        keys = [key.encode(errors="replace") for name, listed in self._keys.items() if name in call for key in listed]
        for kind, options in (("key", keys), ("word", words)):
            for option in options:
                ending = b"" if option[:1].isdigit() else quote
                rest, is_new = option[len(begun) :], option + ending not in (call if kind == "key" else written)
                if rest and is_new and option.startswith(begun) and constraint.allows_text(rest + ending):
                    yield rest, kind, 0.9
                    return

    def _going_on(self, value: bytes) -> Continuations:
        """More of a value that is being copied from the request, or its end."""
        at = self._request.find(value)
        rest = self._request[at + len(value) :] if at >= 0 else b""
        if at < 0:
            where, goes_on = "not copied", 0.6
        elif re.match(rb"[.?!]?\s*$|\"|\xe2\x80\x9d", rest) or (b"://" in value and rest[:1] == b" "):
            where, goes_on = "at the end", 0.05
        elif re.match(rb"[^\s,;]*[\w\x80-\xff]", rest):
            where, goes_on = "in a word", 0.95
        elif value.count(b" ") > 1 or self._request[:at].endswith((b'"', b": ")):
            where, goes_on = "in a text", 0.96
        else:
            is_name = re.match(rb" [A-Z\xc3-\xf4*/+^-]", rest)
            where, goes_on = ("in a name", 0.8) if is_name else ("after a word", 0.15)
        yield rest, ("copy", where), goes_on
        # Whether enough of the request is left for another argument.
        more = len(re.findall(rb"\w+", rest)) > 1 and not re.match(rb",? (and|or) ", rest)
        for form in (0, 1) if value[-1:].isdigit() else (0,):
            yield self._spelling.closers[form], ("close", where, more), (1 - goes_on) * (0.3 if more else 0.9)
            yield self._spelling.onward[form], ("onward", where, more), (1 - goes_on) * (0.7 if more else 0.6)
