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
def winners(scores: Floats, order: Ints) -> Floats:
    """For each row, the first class in `order` that has the highest score or ties with it."""
    won = np.empty(len(scores))
    for row in range(len(scores)):
        highest = -np.inf
        for label in order:
            highest = max(highest, scores[row, label])
        for label in order[::-1]:
            won[row] = label if scores[row, label] >= highest - TIE else won[row]
    return won


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=1, keepdims=True)
    return shares
