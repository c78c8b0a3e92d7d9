"""Counting votes for classes."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import kernel

TIE = 1e-9  # closer scores are tied: they are shares or log odds, and sums in another order differ in their last digits


@kernel
def add_votes(scores: Floats, labels: Floats, weights: Floats) -> None:
    """Each row's class gets its weight."""
    for row in range(len(labels)):
        scores[row, int(labels[row])] += weights[row]


@kernel
def add_shares(scores: Floats, shares: Floats, weights: Floats) -> None:
    """Each row's weight is shared among the classes. Like `means`, it is a kernel as numpy is slow on short rows."""
    for row in range(len(shares)):
        for label in range(shares.shape[1]):
            scores[row, label] += weights[row] * shares[row, label]


@kernel
def means(scores: Floats, votes: Floats, prior: Floats) -> Floats:
    """A row without votes gets the prior."""
    found = np.empty_like(scores)
    for row in range(len(scores)):
        for label in range(len(prior)):
            found[row, label] = scores[row, label] / votes[row] if votes[row] > 0 else prior[label]
    return found


@kernel
def winners(scores: Floats, order: Ints) -> Floats:
    """For each row, the first class in `order` that has the highest score or ties with it."""
    won, backwards = np.empty(len(scores)), order[::-1].astype(np.uint64)
    for row in range(len(scores)):
        highest, first = -np.inf, backwards[0]
        for label in backwards:
            highest = max(highest, scores[row, label])
        for label in backwards:
            first = label if scores[row, label] >= highest - TIE else first
        won[row] = first
    return won


def softmax(scores: Floats) -> Floats:
    return np.ascontiguousarray(softmax_by_class(scores).T)


def softmax_by_class(scores: Floats) -> Floats:
    """[class, row], which numpy works out ten times as fast."""
    powers = scores.T.copy()
    powers -= powers.max(axis=0)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return powers
