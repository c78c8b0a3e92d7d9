"""A tree's answers for many rows, as a few groups: the rows of one class at one leaf all get the same answer."""

import numpy as np

from engine.data.matrix import Matrix
from engine.evaluation.metrics import Answers
from engine.predictors import Predictor
from engine.tree.codes import State
from engine.tree.log import Tree

FEW_CELLS = 4000  # rows times classes: grouping them would take longer than it saves


def grouped_answers(predictor: Predictor, tree: Tree, data: Matrix) -> Answers:
    """With probabilities, which one row of each group is asked for. A row that ends at no leaf is a group by itself."""
    if len(data) * data.n_classes <= FEW_CELLS:
        return Answers.of(data, predictor.predict(data.attributes, True))
    node, width = predictor.predict(data.attributes).node.astype(np.int64), data.n_classes + 1
    group, count = node * width + data.target.astype(np.int64) + 1, len(tree.nodes) * width
    apart = np.flatnonzero((tree.nodes["state"] == int(State.SPLIT))[node])
    group[apart] = count + np.arange(len(apart))
    if count > 8 * len(data):  # most would be empty
        group = np.unique(group, return_inverse=True)[1]
    size = np.bincount(group, data.size if len(data.size) else None)
    example = np.empty(len(size), np.int64)
    example[group] = np.arange(len(data))
    used = np.flatnonzero(size)
    some = data.take(example[used])
    return Answers.of(some, predictor.predict(some.attributes, True))._replace(size=size[used].astype(np.float64))
