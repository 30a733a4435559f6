"""Notice when a reply has fallen into a loop."""

from collections import Counter, deque

_PHRASE_TOKENS = 8
_STALE_AFTER = 2
"""A phrase is stale once it has been written this often. A text and one corrected copy of it is no loop."""
_LONGEST_EXACT_LOOP = 512
"""In tokens. There is room for a short line that was asked for fifty times."""
_LONGEST_COUNTING_LOOP = 1024
"""For a loop in which only the numbers change, as in "feature 1", "feature 2". Real tables look like this too."""


class _StaleRun:
    """Counts how many tokens in a row have ended a stale phrase."""

    def __init__(self) -> None:
        self._phrase: deque[str] = deque(maxlen=_PHRASE_TOKENS)
        self._counts: Counter[tuple[str, ...]] = Counter()
        self.length = 0

    def add(self, text: str) -> None:
        self._phrase.append(text)
        phrase = tuple(self._phrase)
        self._counts[phrase] += 1
        self.length = self.length + 1 if self._counts[phrase] > _STALE_AFTER else 0


class LoopDetector:
    def __init__(self) -> None:
        self._exact = _StaleRun()
        self._words_only = _StaleRun()
        self._since_a_word = 0
        self._in_stale_words = 0

    def add(self, text: str) -> None:
        """Take the text of one token."""
        self._exact.add(text)
        self._since_a_word += 1
        if any(character.isalpha() for character in text):
            self._words_only.add(text)
            self._in_stale_words = self._in_stale_words + self._since_a_word if self._words_only.length else 0
            self._since_a_word = 0

    @property
    def is_looping(self) -> bool:
        return self._exact.length >= _LONGEST_EXACT_LOOP or self._in_stale_words >= _LONGEST_COUNTING_LOOP
