"""Logistic regression in three forms, and folds for cross-validating it."""

import numpy as np


def folds(groups, count=10):
    """For each fold, which rows are held out. A group's rows stay together."""
    numbers = {group: number % count for number, group in enumerate(dict.fromkeys(groups))}
    return [np.array([numbers[it] == fold for it in groups]) for fold in range(count)]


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


def softmax(scores):
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def fit_softmax(values, labels, pull):
    """A column of weights and an offset for each label. Each step uses a fixed bound on the curvature."""
    middle = values.mean(0)
    centred, wanted = values - middle, np.eye(labels.max() + 1)[labels]
    step = np.linalg.inv(centred.T @ centred / 4 + pull * np.eye(len(middle)))
    weights, offsets = np.zeros((len(middle), wanted.shape[1])), np.zeros(wanted.shape[1])
    for _ in range(120):
        errors = softmax(centred @ weights + offsets) - wanted
        weights -= step @ (centred.T @ errors + pull * weights)
        offsets -= 2 * errors.mean(0)
    return weights, offsets - middle @ weights


def fit_choice(options, chosen, pull):
    """Weights under which the chosen row of each matrix of options tends to score highest."""
    weights = np.zeros(options[0].shape[1])
    for _ in range(12):
        slope, curvature = pull * weights, pull * np.eye(len(weights))
        for rows, right in zip(options, chosen, strict=True):
            chances = softmax(rows @ weights)
            spread = rows - chances @ rows
            slope -= spread[right]
            curvature += spread.T @ (spread * chances[:, None])
        weights -= np.linalg.solve(curvature, slope)
    return weights
