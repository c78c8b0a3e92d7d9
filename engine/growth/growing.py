"""The generator that grows a tree."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Bools, Ints
from engine.growth.draft import Draft
from engine.growth.parameters import NO_LIMIT, Order
from engine.growth.rows import Division, SortedRows, partition, rows_at, sort
from engine.growth.splitting import Splits, decide
from engine.growth.training import Training
from engine.jit import THREADS
from engine.tree.codes import State
from engine.tree.log import Tree

LARGE_BYTES, BLOCKS = 64_000_000, 16
MANY_STATS = 2_000_000  # nodes times classes


def grow(tree: Tree, training: Training, limit: int = NO_LIMIT, under: int | None = None) -> Iterator[range]:
    """Decide up to `limit` open nodes, or only the node `under` and those below it.

    Yields the numbers of the steps just added to the tree, as many at a time as are ready (which may
    be none); `explain` gives the full decision behind any of them. The generator owns nothing that the
    tree lacks: to resume after a prune, an undo or a restart, call it again.
    """
    params, random = training.params, np.random.default_rng(training.seed)
    draft = Draft(tree, training, tree.having(State.OPEN) if under is None else np.array([under]))
    room, goal = params.max_nodes - int(tree.live().sum()) + len(draft.nodes), tree.step + limit
    in_hand = np.zeros(0, np.int64)  # the children of the last decisions, whose rows are a partition away
    parents: tuple[SortedRows, Splits] | None = None
    held, at_once = False, MANY_STATS // draft.stats.width + 1
    draft.hand_out(0)
    while len(draft.frontier) and tree.step < goal:
        if held or len(draft.undecided(draft.frontier[:1])):
            if parents and (held or (len(in_hand) and in_hand[0] <= draft.frontier[0] <= in_hand[-1])):
                nodes, at = draft.undecided(in_hand), _handed_down(parents[0], parents[1].division)
                at, parents = at._replace(rows=at.rows.only(nodes - in_hand[0])), None
            else:
                nodes = draft.undecided(
                    draft.frontier[: None if params.order == Order.BEST_FIRST else goal - tree.step]
                )
                at = sort(rows_at(tree, training, draft.nodes.array["id"][nodes]), training)
            drawn = _draw(random, params.attributes_per_node, len(at.entries), nodes)
            splits = decide(
                at, draft.nodes.array.take(nodes), draft.stats.take(nodes), training, room - len(draft.nodes), drawn
            )
            in_hand, parents = draft.add(nodes, splits), (at, splits)
        before = tree.step
        # The tree's stats are dense and the draft's sparse, so a large tree stays a draft until it is known to fit.
        held = at_once < len(draft.nodes) <= goal - before and len(draft.undecided(in_hand)) > 0
        if not held:
            draft.hand_out(min(goal - before, at_once))
        yield range(before + 1, tree.step + 1)


def _handed_down(parents: SortedRows, division: Division) -> SortedRows:
    """A partition that uses up the parents' entries: large ones are overwritten, a block of attributes at a time."""
    old, width = parents.entries, len(division.rows.row)
    if old.nbytes < LARGE_BYTES or width > old.shape[1]:
        return partition(parents, division)
    new = old.reshape(-1)[: len(old) * width].reshape(len(old), width)
    block = THREADS * -(-len(old) // (BLOCKS * THREADS))
    for first in range(0, len(old), block):
        new[first : first + block] = partition(parents._replace(entries=old[first : first + block]), division).entries
    return SortedRows(division.rows, new)


def _draw(random: np.random.Generator, count: int, attributes: int, nodes: Ints) -> Bools | None:
    """A random forest's attributes for each node."""
    if count >= attributes:
        return None
    return random.permuted(np.tile(np.arange(attributes)[:, None] < count, len(nodes)), axis=0)
