"""Smoothing by the m-estimate (Cestnik and Bratko 1991), from the root down.

A node answers as if it had m more rows, which all give its parent's smoothed answer. So a small leaf, whose own rows
say little, leans on the larger nodes above it. The step covers the nodes that are in the tree. One that is restored or
made later answers from its own rows, until the tree is smoothed again.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Records
from engine.growth.impurity import CENTRE
from engine.growth.training import Training
from engine.tree.codes import Action, Reason
from engine.tree.log import Tree, new_steps

SMOOTHING = 2  # the place of m among the step's figures, which are Auto's


def smoothed(nodes: Records, stats: Floats, m: float, training: Training) -> Floats:
    """The row of stats that each of a tree's nodes then answers from. They are in order of id."""
    rule, is_number = training.rule, not training.data.n_classes
    answers = stats[:, [CENTRE]] if is_number else rule.probabilities(stats)
    n, parents = nodes["n"], np.searchsorted(nodes["id"], nodes["parent"])
    pull = np.divide(m, n + m, out=np.ones(len(n)), where=n > 0)[:, None]
    order, ends = np.argsort(nodes["depth"]), np.bincount(nodes["depth"]).cumsum()
    for level in np.split(order, ends[:-1])[1:]:
        answers[level] += (answers[parents[level]] - answers[level]) * pull[level]
    rows = stats.copy()
    if is_number:
        rows[:, CENTRE] = answers[:, 0]
    else:
        rows[1:] = (answers * np.where(n > 0, n + m, 1)[:, None] * (1 if rule.weights is None else rule.weights))[1:]
    return rows


def predictions_from(rows: Floats, training: Training) -> Floats:
    return training.rule.predictions(rows) if training.data.n_classes else rows[:, CENTRE]


def smooth(tree: Tree, m: float, training: Training) -> None:
    """As one step, unless that would change nothing. An m of 0 takes smoothing back."""
    ids = np.flatnonzero(tree.live())
    records = tree.nodes.take(ids)
    if len(ids) == 1 or not (m or _has_own_answer(records).any()):
        return
    rows = smoothed(records, tree.stats[records["stats"]], m, training)
    if _has_own_answer(records[0]) and np.array_equal(rows, tree.stats[records["answer"]]):
        return
    records["answer"], records["prediction"] = len(tree.stats) + np.arange(len(ids)), predictions_from(rows, training)
    step = new_steps(ids[:1], Action.SMOOTH, Reason.AUTO)
    step["records_end"] = step["stats_end"] = len(ids)
    step["figures"][0, : SMOOTHING + 1] = np.nan, np.nan, m
    tree.write(step, records, rows)


class Smoothing(NamedTuple):
    """How one node came by its answer. Each is the classes' probabilities, or one number."""

    m: float
    own: Floats
    parent: Floats
    answer: Floats


def smoothing_at(tree: Tree, node: int, training: Training) -> Smoothing | None:
    """None if the node answers from its own rows, or has none."""
    record = tree.nodes[node]
    if not (node and _has_own_answer(record)):
        return None
    step = int(np.searchsorted(tree.steps["stats_end"], record["answer"], "right"))
    steps, records, *_ = tree.log(step, step)
    parent = records[np.searchsorted(records["id"], record["parent"])]
    rows = tree.stats[[record["stats"], parent["answer"], record["answer"]]]
    answers = training.rule.probabilities(rows) if training.data.n_classes else rows[:, [CENTRE]]
    return Smoothing(m, *answers) if (m := float(steps["figures"][0, SMOOTHING])) else None


def _has_own_answer(records: Records) -> Bools:
    """Whether smoothing wrote a row for each. An empty node borrows its parent's anyway."""
    found: Bools = (records["answer"] != records["stats"]) & (records["n"] > 0)
    return found
