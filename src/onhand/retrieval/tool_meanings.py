"""Shortlist tools by the embedding model. Words alone, in `catalog.py`, serve where that model cannot be had."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from onhand.messages import ToolDefinition
from onhand.retrieval.catalog import MOST_SHOWN, Catalog, Scores
from onhand.retrieval.embeddings import Vectors, embed, likeness

# These four were chosen on BFCL's fitted cases and half of the paraphrases in `benchmarks.catalogs`.
_WEIGHT_OF_WORDS = 0.2
_MARGIN = 0.7
"""A tool is kept if it is within this of the best, times what the best lacks of a perfect score."""
_PERFECT = 0.9
_WEIGHT_OF_WHOLE_MESSAGE = 0.3

_MOST_CLAUSES = 8
_FEWEST_WORDS_IN_A_CLAUSE = 3
_LONGEST_DESCRIPTION = 500
_CLAUSE_END = re.compile(r"[.?!;]\s+|,? (?:and|then|also) ")
_BETWEEN_WORDS = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")


class CatalogWithMeanings(Catalog):
    def __init__(self, tools: Sequence[ToolDefinition]) -> None:
        super().__init__(tools, None)
        self._meanings = np.array([_meaning_of(tool.name, tool.description) for tool in tools])

    def _pick(self, text: str, follows: bool) -> list[str]:
        evidence = self._evidence(self._words_of(text))
        shared_words = evidence.sum(1)
        scores = likeness(self._meanings, embed(text)) + _WEIGHT_OF_WORDS * shared_words / (shared_words.max() + 1)
        ranked = self._best_few(scores, follows)
        best = scores[ranked[0]]
        least = best - _MARGIN * (1 - min(best, _PERFECT))
        picks = [int(index) for index in ranked if scores[index] >= least]
        picks += self._best_for_each_clause(text, scores)
        picks += self._other_needs(evidence, explained=np.zeros(evidence.shape[1]), most=4)
        return [self._names[index] for index in dict.fromkeys(picks)][:MOST_SHOWN]

    def _best_for_each_clause(self, text: str, scores: Scores) -> Iterator[int]:
        """A message may ask for several things, so each of its clauses may add a tool."""
        clauses = [clause for clause in _CLAUSE_END.split(text) if len(clause.split()) >= _FEWEST_WORDS_IN_A_CLAUSE]
        for clause in clauses[:_MOST_CLAUSES] if len(clauses) > 1 else ():
            own = likeness(self._meanings, embed(clause)) + _WEIGHT_OF_WHOLE_MESSAGE * scores
            yield int(own.argmax())


def likeness_of_nearest(tools: Sequence[ToolDefinition], text: str) -> float:
    vector = embed(text)
    return max((float(_meaning_of(tool.name, tool.description) @ vector) for tool in tools), default=0)


@lru_cache(4096)
def _meaning_of(name: str, description: str) -> Vectors:
    return embed(f"{_BETWEEN_WORDS.sub(' ', name)}: {description[:_LONGEST_DESCRIPTION]}")
