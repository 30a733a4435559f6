"""Choose the few tools of a large catalog that a conversation is likely to need."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onhand.messages import Message, ToolDefinition
from onhand.retrieval.words import prose_in, stem, words_in

Scores = NDArray[np.floating[Any]]

MOST_SHOWN = 24
_MOST_FOR_A_MESSAGE = 16
_MOST_FOR_A_FOLLOW_UP = 4
_MESSAGES_CONSIDERED = 8
_MOST_WORDS = 200
# A tool is kept if it scores this share of the best, less the margin. A weak best therefore keeps many.
_SHARE, _MARGIN = 0.5, 0.8
_ANOTHER_NEED = 0.8


class Catalog:
    """Ranks tools by the words that they share with a message (BM25), and by words of similar meaning."""

    def __init__(self, tools: Sequence[ToolDefinition], vector: Callable[[str], Scores] | None) -> None:
        self._names = [tool.name for tool in tools]
        self._tools, self._vector = tools, vector
        self._counts: dict[str, Counter[int]] = {}
        salience: list[dict[str, float]] = []
        lengths = np.ones(len(tools))
        for index, tool in enumerate(tools):
            salience.append({})
            for text, weight in ((" ".join(prose_in(tool.schema)), 1), (tool.description, 3), (tool.name, 4)):
                for word in words_in(text)[:_MOST_WORDS]:
                    self._counts.setdefault(stem(word), Counter())[index] += weight
                    salience[index][word] = min(weight / 3, 1)
                    lengths[index] += weight
        self._saturation = 3 * (0.6 + 0.4 * lengths / lengths.mean())
        # Each tool's words stand in one run, after a place that matches nothing so that no run is empty.
        ids = {word: id for id, word in enumerate(dict.fromkeys(word for it in salience for word in it))}
        self._word_ids = np.array([id for it in salience for id in (0, *map(ids.get, it))])
        self._weights = np.array([weight for it in salience for weight in (0, *it.values())], np.float32)
        self._starts = np.cumsum([0, *(len(it) + 1 for it in salience[:-1])])
        self._vectors = np.array([vector(word) for word in ids]) if vector and ids else None
        self._picks = lru_cache(256)(self._pick)

    def shortlist(self, messages: Sequence[Message], named: Sequence[str] = ()) -> list[str]:
        """In the order that the conversation came to need them, so that the cached prompt stays of use.

        If the request has `named` the tools that may be called, nothing is guessed.
        """
        used = {call.name for message in messages for call in message.tool_calls}
        asked = [index for index, message in enumerate(messages) if message.role == "user"][-_MESSAGES_CONSIDERED:]
        order: list[str] = []
        for index, message in enumerate(messages):
            order += [call.name for call in message.tool_calls if call.name in self._names]
            if index in asked and not named:
                text = message.typed or message.content
                order += self._picks(text if len(text) < 4000 else f"{text[:2000]} {text[-2000:]}", bool(order))
        newest = [name for name in dict.fromkeys(reversed(order)) if name not in used]
        kept = {*used, *newest[: max(MOST_SHOWN - len(used), _MOST_FOR_A_MESSAGE)]}
        return list(dict.fromkeys([*(name for name in order if name in kept), *named]))

    def ranked(self, text: str) -> list[tuple[ToolDefinition, float]]:
        totals = self._evidence(list(dict.fromkeys(words_in(text)))[-_MOST_WORDS:]).sum(1)
        return [(self._tools[index], float(totals[index])) for index in np.argsort(-totals, kind="stable")]

    def _pick(self, text: str, follows: bool) -> list[str]:
        evidence = self._evidence(self._words_of(text))
        totals = evidence.sum(1)
        ranked = self._best_few(totals, follows)
        picks = [int(index) for index in ranked if totals[index] >= _SHARE * totals[ranked[0]] - _MARGIN]
        picks += self._other_needs(evidence, explained=evidence[ranked[0]], most=3)
        return [self._names[index] for index in dict.fromkeys(picks)]

    def _best_few(self, scores: Scores, follows: bool) -> NDArray[np.intp]:
        return np.argsort(-scores, kind="stable")[: _MOST_FOR_A_FOLLOW_UP if follows else _MOST_FOR_A_MESSAGE]

    def _other_needs(self, evidence: Scores, explained: Scores, most: int) -> list[int]:
        """The tools for words that are not explained yet. Of several needs, the wordiest would crowd out the rest."""
        found = []
        for _ in range(most):
            rest = np.maximum(evidence - explained, 0).sum(1)
            if rest.max() < _ANOTHER_NEED:
                break
            found.append(int(rest.argmax()))
            explained = np.maximum(explained, evidence[found[-1]])
        return found

    def _words_of(self, text: str) -> list[str]:
        return list({stem(word): word for word in words_in(text)}.values())[-_MOST_WORDS:]

    def _evidence(self, words: list[str]) -> Scores:
        """For each tool and each word, how much the word speaks for the tool."""
        counts = np.zeros((len(self._names), len(words)))
        for column, word in enumerate(words):
            found = self._counts.get(stem(word), Counter())
            counts[list(found), column] = list(found.values())
        having = (counts > 0).sum(0)
        rarity = np.log(1 + (len(self._names) - having + 0.5) / (having + 0.5))
        evidence: Scores = 0.3 * rarity * counts / (counts + self._saturation[:, None])
        if self._vector and self._vectors is not None and words:
            # Not `@`, whose threads would go on spinning while the model starts to run.
            likeness = np.einsum("td,wd->tw", self._vectors, np.array([self._vector(word) for word in words]))
            nearest = np.maximum.reduceat(likeness[self._word_ids] * self._weights[:, None], self._starts)
            unusual = np.maximum(nearest - nearest.mean(0), 0)
            evidence = evidence + unusual / np.sqrt(unusual.sum(0) + 1)
        return evidence
