"""Logistic regression, and folds for cross-validating it."""

import numpy as np

FOLDS = 10


def folds(groups):
    """For each fold, which rows are held out. A group's rows stay together."""
    numbers = {group: number % FOLDS for number, group in enumerate(dict.fromkeys(groups))}
    return [np.array([numbers[it] == fold for it in groups]) for fold in range(FOLDS)]


def fit_logistic(values, outcomes, pull, shares):
    """An offset, then a weight for each column. The pull is on columns of unit spread."""
    middle, spread = values.mean(0), values.std(0)
    scaled, pulls = np.c_[np.ones(len(values)), (values - middle) / spread], np.r_[1e-3, pull]
    weights = np.zeros(scaled.shape[1])
    for _ in range(10):
        chances = chances_of(scaled[:, 1:], weights)
        slope = scaled.T @ (shares * (chances - outcomes)) + pulls * weights
        weights -= np.linalg.solve(scaled.T * (shares * chances * (1 - chances)) @ scaled + np.diag(pulls), slope)
    return np.r_[weights[0] - (weights[1:] * middle / spread).sum(), weights[1:] / spread]


def chances_of(values, weights):
    return 1 / (1 + np.exp(-weights[0] - values @ weights[1:]))
