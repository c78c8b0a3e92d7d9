"""Growing a tree, as the textbooks have it:

    while a node is undecided:
        score each attribute's best split of the node's rows, or see that it cannot win
        choose the best of them, or a reason to stop
        divide the rows among new children

A node's decision depends only on its rows, so each line works on a whole batch of nodes, on all cores.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Records
from engine.growth.draft import Draft
from engine.growth.parameters import NO_LIMIT, Order
from engine.growth.rows import SortedRows, sort
from engine.growth.search.attributes import search
from engine.growth.search.choosing import choose
from engine.growth.search.screening import search_contenders
from engine.growth.splitting import Batch, Splits, split
from engine.growth.training import Training
from engine.growth.validating import ValidationStop
from engine.tree.codes import State
from engine.tree.log import Tree

KEPT_CELLS = 250_000  # a larger node's rows are sorted again rather than held


class NodeSearch(NamedTuple):
    """What growth found at a node, so that explaining the step need not search it again."""

    scores: Records  # [attribute, 1]: of those that were drawn
    at: SortedRows | None

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + (self.at.entries.nbytes + 3 * self.at.rows.row.nbytes if self.at else 0)


Searches = dict[int, NodeSearch]  # by node


def grow(
    tree: Tree,
    training: Training,
    limit: int = NO_LIMIT,
    under: int | None = None,
    searches: Searches | None = None,
    at_once: bool = False,
) -> Iterator[int]:
    """Decide up to `limit` open nodes, or only the node `under` and those below it.

    After each batch it adds the steps that are ready, if any, and yields how many nodes have been made in all.
    The generator owns nothing that the tree lacks: to resume after a prune, an undo or a restart, call it again.
    A single step leaves its search in `searches`. `at_once` adds none until all are decided, which is quicker.
    """
    nodes = tree.having(State.OPEN) if under is None else np.array([under])
    draft = Draft(tree, training, nodes, limit, at_once)
    stop = ValidationStop(tree, training, nodes) if training.held else None
    while not draft.is_finished:
        if batch := draft.next_undecided():
            splits = decide(batch, training, searches if limit == 1 else None)
            if stop:
                stop.judge(batch.numbers, batch.stats, splits, len(draft.nodes))
            draft.add(batch.numbers, splits)
        draft.write()
        yield len(tree.nodes) + len(draft.nodes) - draft.born


def decide(batch: Batch, training: Training, searches: Searches | None = None) -> Splits:
    if searches is not None and len(batch.nodes) == 1:  # the step will be explained, losers and all
        at = batch.at if batch.at.has_entries else sort(batch.at.rows, training)
        scores = search(at, batch.stats, training, training.params, batch.drawn)
        searches[batch.nodes["id"].item()] = NodeSearch(scores, at if at.entries.size <= KEPT_CELLS else None)
    else:
        at, scores = search_contenders(batch.at, batch.stats, batch.nodes["depth"].item(0), training, batch.drawn)
    best, reasons = choose(scores, batch.stats, training, training.params)
    return split(batch._replace(at=at), scores, best, reasons, training)


def next_in_turn(tree: Tree, training: Training) -> int:
    """The node that the next step decides. Only the best-first order takes a search to tell."""
    if training.params.order != Order.BEST_FIRST:
        draft = Draft(tree, training, tree.having(State.OPEN), 1)
        return int(draft.nodes.array["id"][draft.frontier[0]])
    ahead = tree.copy()
    for _ in grow(ahead, training, 1):
        pass
    return int(ahead.steps["node"][-1])
