"""Sends the training rows through every split that a saved run ever had, and compares each node's counts with its rows.

The search trusts a node's stats to describe the rows that reach it, and a reader trusts them to be the data's.
"""

from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Ints, Records, offsets, stretches
from engine.data.task import Task
from engine.errors import TooLarge
from engine.growth.dividing import branches, divide
from engine.growth.impurity import ABSOLUTE, CENTRE, SUM
from engine.growth.nodes import nodes_for, plant
from engine.growth.rows import Rows, rows_at
from engine.jobs import Job
from engine.tree.codes import SHARE
from engine.tree.events import require
from engine.tree_model import refusing_large_trees

if TYPE_CHECKING:
    from engine.tree.replaying import Replay

TOLERANCE = 1e-7  # relative: sums may have been taken in another order
BATCH_ROWS = 2_000_000
MOST_ROWS = 2_000_000_000  # over all splits: about a minute's work


def recount(replay: "Replay", task: Task, job: Job) -> None:
    training = task.training
    table = np.frombuffer(replay.splits, np.int64).reshape(-1, 4)
    table = table[np.argsort(table[:, 0], kind="stable")]
    roots, seed = table[table[:, 0] < 0, 3], plant(training)
    _compare(replay, roots, seed.nodes, seed.stats, task.regression)
    rows = rows_at(seed, training, np.array([0]))

    def splits_of(records: Ints, rows: Rows) -> list[tuple[Ints, Rows]]:
        """Those of the nodes that have these rows, in batches."""
        low, high = np.searchsorted(table[:, 0], records), np.searchsorted(table[:, 0], records, "right")
        found, owners = stretches(low, high - low), np.repeat(np.arange(len(records)), high - low)
        cuts = np.flatnonzero(np.diff(np.cumsum((rows.end - rows.start)[owners]) // BATCH_ROWS)) + 1
        batches = zip(np.split(found, cuts), np.split(owners, cuts), strict=True)
        return [(table[some], rows.only(theirs)) for some, theirs in batches if len(some)]

    waiting, room = splits_of(roots, rows.only(np.zeros(len(roots), np.int64))), MOST_ROWS
    while waiting:
        job.report("Checking the counts")
        batch, rows = waiting.pop()
        rows, splits = _apart(rows), replay.records.take(batch[:, 1])
        if (room := room - len(rows.row)) < 0:
            raise TooLarge("This run's history is too long to be checked. Fork it, and save the fork.")
        splits["first_route"], splits["first_child"] = batch[:, 2], offsets(splits["n_children"])[:-1]
        with refusing_large_trees(task):
            division = divide(rows, splits, branches(rows, splits, replay.routes, training.data.attributes), training)
        children = stretches(batch[:, 3], splits["n_children"])
        _compare(
            replay,
            children,
            *nodes_for(division.rows, training),
            task.regression,
        )
        shares = replay.records["share"][children]
        used = np.repeat((splits["missing"] == SHARE) | (splits["unseen"] == SHARE), splits["n_children"])
        require(
            ((shares >= 0) & (shares <= 1)).all() and _close(shares[used], division.share[used]), "a share is wrong"
        )
        waiting += splits_of(children, division.rows)

    again, first = np.array(replay.recounted, np.int64).reshape(-1, 2).T
    _compare(replay, again, replay.records.take(first), replay.stats[replay.counted[first]], task.regression)


def _apart(rows: Rows) -> Rows:
    """With positions of its own for each stretch, since one node may have had several splits."""
    positions, bounds = stretches(rows.start, rows.end - rows.start), offsets(rows.end - rows.start)
    size, weight = rows.size[positions], rows.weight[positions]
    return Rows(bounds[:-1], bounds[1:], rows.row[positions], size, weight, rows.y[positions])


def _compare(replay: "Replay", records: Ints, nodes: Records, stats: Floats, regression: bool) -> None:
    claimed, slack = replay.records.take(records), np.zeros_like(stats)
    if regression:  # these two may be nearly 0 by cancellation
        slack[:, SUM], slack[:, CENTRE] = stats[:, ABSOLUTE], stats[:, ABSOLUTE] / np.maximum(nodes["n"], 1)
    fits = _close(claimed["n"], nodes["n"]) and _close(replay.stats[replay.counted[records]], stats, slack)
    predictions = np.where(nodes["n"] > 0, nodes["prediction"], claimed["prediction"])
    if regression:
        fits = fits and _close(claimed["prediction"], predictions, slack[:, CENTRE])
    require(fits and (regression or (claimed["prediction"] == predictions).all()), "a node's counts are not its rows'")


def _close(claimed: Floats, found: Floats, slack: Floats | float = 0.0) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return bool((abs(claimed - found) <= TOLERANCE * (abs(found) + slack)).all())
