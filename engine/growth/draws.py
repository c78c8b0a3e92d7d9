"""The attributes that a random forest's tree may try at a node.

They follow from a hash of the seed, the member and the node's path from the root. So they do not depend on how the
steps were batched, nor on the order of growth, as the node's id does.
"""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Ints, Ints32, Records, int64, uint64
from engine.growth.entries import MISSING_RANK, Integer
from engine.growth.parameters import Missing
from engine.growth.rows import Rows
from engine.growth.training import Training
from engine.jit import brief, inlined, kernel

Hashes = NDArray[np.uint64]


def draw(training: Training, paths: Hashes, rows: Rows) -> Bools:
    """[attribute, node]: whether it is drawn."""
    params, ranks = training.params, training.columns.ranks
    return _draw(paths, rows, ranks, params.attributes_per_node, params.draws_on, params.missing == Missing.OWN_BRANCH)


def paths_to(ids: Ints, nodes: Records, training: Training) -> Hashes:
    """A path's hash is the sum of its tree's and its branches', so it can be taken from either end."""
    tree = np.random.SeedSequence(training.seed, spawn_key=(training.member, 0)).generate_state(1, np.uint64)
    paths: Hashes = tree + _paths_to(ids, nodes)
    return paths


@kernel
def _paths_to(ids: Ints, nodes: Records) -> Hashes:
    paths = np.zeros(len(ids), np.uint64)
    for i in range(len(ids)):
        at = ids[i]
        while at:
            parent = int64(nodes[at].parent)
            paths[i] += _branch(nodes[parent].depth, at - nodes[parent].first_child)
            at = parent
    return paths


@brief
def paths_below(paths: Hashes, splits: Records, parents: Ints) -> Hashes:
    """Those of the splits' children, which are numbered from 0."""
    below = np.empty(len(parents), np.uint64)
    for child, parent in enumerate(parents):
        below[child] = paths[parent] + _branch(splits[parent].depth, child - splits[parent].first_child)
    return below


@brief
def _draw(paths: Hashes, rows: Rows, ranks: Ints32, count: int, draws_on: bool, missing_is_a_value: bool) -> Bools:
    """A Fisher-Yates shuffle, as far as it is needed."""
    drawn, hat = np.zeros((len(ranks), len(paths)), np.bool_), np.empty(len(ranks), np.int64)
    for i, path in enumerate(paths):
        for attribute in range(len(hat)):
            hat[attribute] = attribute
        done, is_enough = 0, not draws_on
        while done < len(hat) and (done < count or not is_enough):
            at = done + int64(_mixed(path + uint64(done)) % uint64(len(hat) - done))
            attribute, hat[at], done = hat[at], hat[done], done + 1
            drawn[attribute, i] = True
            is_enough = is_enough or _varies(ranks, attribute, rows, i, missing_is_a_value)
    return drawn


@inlined
def _varies(ranks: Ints32, attribute: int, rows: Rows, i: int, missing_is_a_value: bool) -> bool:
    seen = -1
    for position in range(rows.start[i], rows.end[i]):
        rank = ranks[attribute, rows.row[position]]
        if missing_is_a_value or rank != MISSING_RANK:
            if 0 <= seen != rank:
                return True
            seen = rank
    return False


@inlined
def _branch(depth: Integer, branch: int) -> int:
    return _mixed(uint64(int64(depth) << 32 | branch))


@inlined
def _mixed(x: int) -> int:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    x += uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> uint64(27)) * uint64(0x94D049BB133111EB)
    return x ^ x >> uint64(31)
