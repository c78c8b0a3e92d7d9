"""The attributes that a random forest's tree may try at a node.

They are a hash of the seed, the member and the node's path from the root. So they do not depend on how the steps
were batched, nor on the order of growth, as the node's id does.
"""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Ints, Records
from engine.growth.rows import SortedRows
from engine.growth.search.attributes import varying
from engine.growth.training import Training

Hashes = NDArray[np.uint64]


def draw(training: Training, paths: Hashes, at: SortedRows | None = None) -> Bools:
    """[attribute, node]: the `attributes_per_node` with the lowest hashes. `draws_on` needs the nodes' rows."""
    lots = _mixed(paths + np.arange(len(training.data.kinds), dtype=np.uint64)[:, None])
    last = training.params.attributes_per_node - 1
    highest = np.partition(lots, last, axis=0)[last]
    if training.params.draws_on:
        assert at
        first_varying = lots.min(axis=0, initial=2**64 - 1, where=varying(*at, training.params))
        highest = np.maximum(highest, first_varying)
    drawn: Bools = lots <= highest
    return drawn


def paths_to(ids: Ints, nodes: Records, training: Training) -> Hashes:
    """A path's hash is the sum of its tree's and its branches', so it can be taken from either end."""
    tree = np.random.SeedSequence(training.seed, spawn_key=(training.member, 0)).generate_state(1, np.uint64)
    paths, ids = np.full(len(ids), tree[0], np.uint64), ids.copy()
    while len(below := np.flatnonzero(ids)):
        parents = nodes["parent"][ids[below]]
        paths[below] += _branch(nodes["depth"][parents], ids[below] - nodes["first_child"][parents])
        ids[below] = parents
    return paths


def paths_below(paths: Hashes, splits: Records, parents: Ints) -> Hashes:
    """Those of the splits' children, which are numbered from 0."""
    return paths[parents] + _branch(splits["depth"][parents], np.arange(len(parents)) - splits["first_child"][parents])


def _branch(depth: Ints, branch: Ints) -> Hashes:
    return _mixed((depth.astype(np.int64) << 32 | branch).view(np.uint64))


def _mixed(x: Hashes) -> Hashes:
    """SplitMix64 (Steele, Lea and Flood 2014), in place."""
    x += 0x9E3779B97F4A7C15
    x ^= x >> 30
    x *= 0xBF58476D1CE4E5B9
    x ^= x >> 27
    x *= 0x94D049BB133111EB
    x ^= x >> 31
    return x
