"""Growing a tree, as the textbooks have it:

    while a node is undecided:
        score each attribute's best split of the node's rows
        choose the best of them, or a reason to stop
        divide the rows among new children

A node's decision depends only on its rows, so each line works on a whole batch of nodes, on all cores.
"""

from collections.abc import Iterator

import numpy as np

from engine.growth.draft import Draft
from engine.growth.parameters import NO_LIMIT
from engine.growth.search.attributes import search
from engine.growth.search.choosing import choose
from engine.growth.splitting import Batch, Splits, split
from engine.growth.training import Training
from engine.tree.codes import State
from engine.tree.log import Tree


def grow(tree: Tree, training: Training, limit: int = NO_LIMIT, under: int | None = None) -> Iterator[range]:
    """Decide up to `limit` open nodes, or only the node `under` and those below it.

    Yields the numbers of the steps just added to the tree, as many at a time as are ready (which may be none).
    The generator owns nothing that the tree lacks: to resume after a prune, an undo or a restart, call it again.
    """
    draft = Draft(tree, training, tree.having(State.OPEN) if under is None else np.array([under]), limit)
    while not draft.is_finished:
        if batch := draft.next_undecided():
            draft.add(batch.numbers, batch.at, decide(batch, training))
        yield draft.write()


def decide(batch: Batch, training: Training) -> Splits:
    scores = search(batch.at, batch.stats, training, training.params, batch.drawn)
    best, reasons = choose(scores, batch.stats, training, training.params)
    return split(batch, scores, best, reasons, training)
