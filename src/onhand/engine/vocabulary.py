"""Between text and tokens, in such a way that text from outside never becomes a marker token.

A marker is a token with a meaning of its own: a control token, or an added one such as `<tool_call>`.
A tokenizer has no way to keep the added ones out of a text. So `guard` puts `BREAK` inside each marker that
a text spells, the chat template passes it through, and `encode` tokenises the two sides apart.
"""

import codecs
import marshal
import re
from collections.abc import Container

import numpy as np

from onhand.backends.base import Pieces, Weights
from onhand.engine.snapshots import Snapshots

BREAK = "\ufdd0"  # a code point that Unicode reserves for a program's internal use
_UNMERGEABLE = "\x02"


def _pieces(weights: Weights, snapshots: Snapshots | None) -> Pieces:
    """Asking llama.cpp takes two calls for each token, which is a fifth of a start, so its answer is kept on disk."""
    if not snapshots or weights.backend != "llama.cpp":
        return weights.pieces()
    if (kept := snapshots.load([])) is not None:
        return Pieces(*marshal.loads(kept.data))
    pieces = weights.pieces()
    snapshots.save([], np.frombuffer(marshal.dumps(tuple(pieces), 4), np.uint8))
    return pieces


class Vocabulary:
    def __init__(self, weights: Weights, snapshots: Snapshots | None = None) -> None:
        self._weights = weights
        self.pieces, controls, added = _pieces(weights, snapshots)
        self.controls, special = set(controls), sorted({*controls, *added})
        # Other added tokens are ordinary words or runs of whitespace.
        self.markers = {
            text: token
            for token in special
            if len(text := self.text_of(token)) > 1 and (token in self.controls or text[0] in "<[｜")
        }
        self.reserved = self.controls | set(self.markers.values())
        self.ends = {token for token in {*special, weights.eos} if token >= 0 and weights.ends_generation(token)}
        self.longest_piece = max(map(len, self.pieces))
        self._lengths = sorted({len(marker) for marker in self.markers})
        self._openings = re.compile(f"(?={'|'.join({re.escape(it[:2]) for it in self.markers}) or '(?!)'})")
        adds_space = self.decode(weights.tokenize("a")) != "a"
        self._lead = _UNMERGEABLE * adds_space
        self._lead_tokens = len(weights.tokenize(self._lead))

    def text_of(self, token: int) -> str:
        return self.pieces[token].decode(errors="replace") if token >= 0 else ""

    def guard(self, text: str, before: str = "") -> str:
        """`text` with every marker broken, counting those that begin in the text `before` it."""
        whole = before + text
        ends = {
            end
            for opening in self._openings.finditer(whole)
            for length in self._lengths
            if len(before) < (end := opening.start() + length) <= len(whole)
            and whole[opening.start() : end] in self.markers
        }
        cuts = [len(before), *sorted(end - 1 for end in ends), len(whole)]
        return BREAK.join(whole[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1))

    def encode(self, guarded: str) -> list[int]:
        """The tokens of a whole prompt."""
        first, *rest = guarded.split(BREAK)
        tokens = self._weights.tokenize(first)
        for part in rest:
            tokens += self.encode_more(part)
        if self._weights.adds_bos and tokens[:1] != [self._weights.bos]:
            tokens.insert(0, self._weights.bos)
        return tokens

    def encode_more(self, text: str) -> list[int]:
        """The tokens of a text that continues another: SentencePiece must not put a space before it."""
        return self._weights.tokenize(self._lead + text)[self._lead_tokens :]

    def encode_text(self, text: str) -> list[int]:
        """Like `encode_more`, with any marker kept as plain text."""
        return [token for part in self.guard(text).split(BREAK) for token in self.encode_more(part)]

    def decode(self, tokens: list[int]) -> str:
        return b"".join(self.pieces[token] for token in tokens).decode(errors="ignore")


class Transcriber:
    """Turns generated tokens into guarded text, in which a marker is whole only if its token was generated."""

    def __init__(self, vocabulary: Vocabulary, meaningful: Container[int]) -> None:
        self._vocabulary = vocabulary
        self._meaningful = meaningful
        self._utf8 = codecs.getincrementaldecoder("utf-8")("replace")
        self._recent = ""

    def add(self, token: int) -> str:
        vocabulary = self._vocabulary
        if token in vocabulary.controls and token not in self._meaningful:
            return ""
        text = self._utf8.decode(vocabulary.pieces[token])
        if token in vocabulary.reserved:
            self._recent = ""
            return text
        guarded = vocabulary.guard(text, self._recent)
        self._recent = (self._recent + text)[-vocabulary.longest_piece :]
        return guarded
