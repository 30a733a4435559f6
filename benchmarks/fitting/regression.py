"""A conditional logit model: of the options at a choice, the one whose features score highest is likeliest."""

import numpy as np

FOLDS = 10


def chances(features, weights):
    scores = features @ weights
    raised = np.exp(scores - scores.max(1, keepdims=True))
    return raised / raised.sum(1, keepdims=True)


def fit(features, right, pull, prior, noise=0.0):
    """`features` is choices x options x weights, and `right` marks the options that would do.

    Each weight is drawn to its `prior` by its `pull`. `noise` is the share of choices taken to be mislabelled.
    """
    weights = np.array(prior, float)
    for _ in range(25):
        chance = chances(features, weights)
        total = (chance * right).sum(1, keepdims=True)
        residue = (chance * total - chance * right) / (total + noise + 1e-12)
        slope = np.einsum("co,cow->w", residue, features) + pull * (weights - prior)
        spread = (features - np.einsum("co,cow->cw", chance, features)[:, None]) * np.sqrt(chance)[..., None]
        spread = spread.reshape(-1, len(weights))
        weights -= 0.7 * np.linalg.solve(spread.T @ spread + np.diag(pull + 1e-3), slope)
    return weights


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
