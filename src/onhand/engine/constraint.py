"""Hold generation to a grammar, through llguidance."""

import logging
from collections.abc import Collection
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
from llguidance import LLMatcher, LLParserLimits, LLTokenizer, TokenizerWrapper
from numpy.typing import NDArray

from onhand.engine.vocabulary import Vocabulary

_LIMITS = LLParserLimits(
    max_items_in_row=20_000,
    initial_lexer_fuel=5_000_000,
    step_lexer_fuel=2_000_000,
    step_max_items=500_000,
    precompute_large_lexemes=False,
    verbose_errors=False,
)
_log = logging.getLogger("onhand")


class GrammarError(Exception):
    pass


class Constraint:
    """A place in a grammar.

    If llguidance gives up part-way, it would allow only an end token, which looks like a normal finish.
    Instead everything is allowed from there on: what is written is still validated before it is used.
    """

    def __init__(self, matcher: LLMatcher, tokenizer: LLTokenizer) -> None:
        self._matcher = matcher
        self._tokenizer = tokenizer

    @property
    def finished(self) -> bool:
        return self._matcher.is_stopped() and not self._matcher.is_error()

    @property
    def may_end(self) -> bool:
        return self._matcher.is_accepting()

    def allows(self, tokens: list[int]) -> bool:
        return self._matcher.validate_tokens(tokens) == len(tokens) or self._matcher.is_error()

    def allows_text(self, text: bytes) -> bool:
        return self.allows(self._tokenizer.tokenize_bytes(text))

    def copy(self) -> "Constraint":
        return Constraint(self._matcher.deep_copy(), self._tokenizer)

    def allowed(self) -> NDArray[np.bool_]:
        """For each token, whether it may come next."""
        mask = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8, self._tokenizer.vocab_size) > 0
        return np.ones_like(mask) if self._matcher.is_error() else mask

    def forced(self) -> list[int]:
        """The tokens that must come next."""
        return self._matcher.compute_ff_tokens()

    def likely(self) -> list[int]:
        """Tokens for punctuation that must come next, but that could also be the start of a longer token."""
        text = self._matcher.compute_ff_bytes()
        if text.endswith(b"{") and self.allows_text(text + b'"'):
            text += b'"'  # an object is seldom empty
        starts_a_word = text[-1:].isalnum() or text[-1:] in b"_-."
        return [] if starts_a_word or b"\xff" in text else self._tokenizer.tokenize_bytes(text)

    def accept(self, token: int) -> None:
        if not self._matcher.is_error() and not self._matcher.consume_token(token):
            _log.warning("The rest of this reply is not constrained: %s", self._matcher.get_error())


class _Tokenizer(SimpleNamespace):
    def __call__(self, text: str) -> list[int]:
        return self.encode(text)  # type: ignore[no-any-return]


class Grammars:
    """Compiles Lark grammars for one vocabulary, and remembers the recent ones."""

    def __init__(self, vocabulary: Vocabulary, ends: Collection[int]) -> None:
        # llguidance knows a token that no text can spell by a leading 0xFF.
        reserved = vocabulary.reserved | set(ends)
        tokens = [b"\xff" + it if id in reserved else it for id, it in enumerate(vocabulary.pieces)]
        source = _Tokenizer(tokens=tokens, eos_token_id=min(ends), bos_token_id=None, encode=vocabulary.encode_text)
        # Slices speed up whole masks at a cost in start-up time, and few masks are ever computed.
        self._tokenizer = LLTokenizer(TokenizerWrapper(source), eos_token=sorted(ends), slices=[])
        self._compiled = lru_cache(32)(self._compile)

    def start(self, grammar: str) -> Constraint:
        return Constraint(self._compiled(grammar).deep_copy(), self._tokenizer)

    def _compile(self, grammar: str) -> LLMatcher:
        matcher = LLMatcher(self._tokenizer, LLMatcher.grammar_from_lark(grammar), log_level=0, limits=_LIMITS)
        if matcher.is_error():
            raise GrammarError(matcher.get_error())
        return matcher
