"""How much each attribute matters to a tree."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints, stretches
from engine.data.matrix import Matrix
from engine.evaluation.losses import row_losses
from engine.growth.impurity import total_impurities, weights_of
from engine.tree.codes import State
from engine.tree.log import Tree
from engine.tree.routing import predict

BATCH_CELLS = 100_000  # small tables are shuffled several times over for one prediction


def impurity_importance(tree: Tree, criterion: int, n_attributes: int) -> Floats:
    """Each attribute's share of all the impurity that the splits remove. All 0 if they remove none."""
    live, nodes = np.flatnonzero(tree.live()), tree.nodes
    stats, parent = tree.stats[nodes["stats"][live]], nodes["parent"][live[1:]]
    total, weight = total_impurities(stats, int(criterion)), weights_of(stats, int(criterion))
    left, passed_on = (np.bincount(parent, part[1:], len(nodes))[live] for part in (total, weight))
    split = nodes["state"][live] == State.SPLIT
    fall = total[split] * (passed_on[split] / weight[split]) - left[split]  # rows that stay behind were not split
    sums = np.bincount(nodes["attribute"][live][split], fall.clip(min=0), n_attributes).astype(np.float64)
    return sums / sums.sum() if sums.sum() > 1e-12 * total[0] else np.zeros(n_attributes)


def attributes_read(tree: Tree, n_attributes: int) -> Ints:
    """Those that a prediction may look at, for a split or a surrogate."""
    splits = tree.having(State.SPLIT)
    routes = stretches(tree.nodes["first_route"][splits], tree.nodes["n_routes"][splits])
    return np.flatnonzero(np.bincount(tree.routes["attribute"][routes], minlength=n_attributes)[:n_attributes])


def shuffled_losses(tree: Tree, data: Matrix, repeats: int, seed: int) -> Iterator[tuple[int, Floats]]:
    """For each attribute that the tree reads, the mean loss after each shuffle of its values (Breiman 2001)."""
    random, n = np.random.default_rng(seed), len(data)
    at_once = repeats if data.values.size * repeats <= BATCH_CELLS else 1
    values = np.tile(data.attributes, at_once)
    orders = [np.concatenate([random.permutation(n) for _ in range(at_once)]) for _ in range(repeats // at_once)]
    for attribute in attributes_read(tree, len(values)).tolist():
        intact, means = values[attribute].copy(), []
        for order in orders:
            values[attribute] = intact[order]
            predicted = predict(tree, values, data.n_classes).value.reshape(at_once, n)
            means.append(row_losses(predicted, data.target, data.n_classes).mean(axis=1))
        values[attribute] = intact
        yield attribute, np.concatenate(means)
