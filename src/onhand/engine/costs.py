"""What a batch costs on this machine, fitted to the batches that were run."""

import numpy as np

from onhand.backends.base import BatchCosts

_MEMORY = 200
"""About how many batches back the fit looks."""
_LARGEST_FITTED = 64
"""Drafts never make a batch longer than this, and longer ones cost less for each token."""
_LONGEST_SURPRISE = 1.5
"""A batch that took longer than this times its estimate was paused for something else."""
_PULL_TO_USUAL = np.diag([1.0, 1, 30, 30])


class Costs:
    def __init__(self, usual: BatchCosts) -> None:
        self._usual = np.array(usual)
        self._fitted = usual
        self._moments = np.zeros((4, 4))
        self._totals = np.zeros(4)
        self._seconds_per_unit = 0.0
        self.sharers = 1
        """How many sequences the next batch is likely to have."""

    def of(self, tokens: int, rows: int) -> float:
        """One sequence's share of the next batch."""
        if self.sharers == 1:
            return self._of_whole_batch(tokens, rows)
        fitted = self._fitted
        return fitted.batch / self.sharers + tokens * fitted.token + rows * fitted.row

    def record(self, tokens: int, rows: int, seconds: float) -> None:
        if tokens > _LARGEST_FITTED:
            return
        rows = max(rows, 1)
        features = np.array([1.0, 0, 0, 0] if tokens == 1 else [0, 1.0, tokens, rows - 1])
        if self._seconds_per_unit:
            seconds = min(seconds, _LONGEST_SURPRISE * self._of_whole_batch(tokens, rows))
            self._seconds_per_unit += (seconds / (features @ self._usual) - self._seconds_per_unit) / 5
        else:
            self._seconds_per_unit = seconds / (features @ self._usual)
        keep = 1 - 1 / _MEMORY
        self._moments = keep * self._moments + np.outer(features, features)
        self._totals = keep * self._totals + features * seconds
        usual_seconds = self._usual * self._seconds_per_unit
        fitted = np.linalg.solve(self._moments + _PULL_TO_USUAL, self._totals + _PULL_TO_USUAL @ usual_seconds)
        self._fitted = BatchCosts(*np.maximum(fitted, 0).tolist())

    def _of_whole_batch(self, tokens: int, rows: int) -> float:
        fitted = self._fitted
        if tokens == 1:
            return fitted.lone
        return fitted.batch + tokens * fitted.token + (rows - 1) * fitted.row
