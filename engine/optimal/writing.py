"""A solution becomes a tree's steps, one node at a time."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from engine.growth.growing import grow
from engine.growth.nodes import stop_early
from engine.growth.parameters import Order
from engine.growth.splitter import Splitter
from engine.growth.training import Training
from engine.jobs import Job
from engine.optimal.clock import Clock
from engine.optimal.problem import Problem
from engine.optimal.solution import Optimum, Solution
from engine.optimal.solving import Solver
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree, new_steps

Solutions = Mapping[int, Solution]  # by the node that was solved


def optimum_at(tree: Tree, solutions: Solutions, node: int) -> Optimum | None:
    """None if it has not been searched, as under a split by hand."""
    if solution := solutions.get(node):
        return Optimum(solution.tree, solution.proven)
    parent = tree.nodes[tree.nodes["parent"][node]]
    above = optimum_at(tree, solutions, int(parent["id"])) if node and parent["reason"] == Reason.BEST else None
    if not above or len(above.subtree.branches) != parent["n_children"]:
        return None
    return above._replace(subtree=above.subtree.branches[node - parent["first_child"]])


def in_turn(tree: Tree, training: Training, under: int | None = None) -> Iterator[int]:
    """The undecided nodes, each of which the caller decides before it asks for the next."""
    waiting = tree.having(State.OPEN).tolist() if under is None else [under]
    direction = -1 if training.params.order == Order.DEPTH_FIRST else 1
    while waiting:
        depths = direction * tree.nodes["depth"][waiting]
        yield (node := waiting.pop(int(depths.argmin())))
        waiting.extend(tree.children(node))


def reason_to_stop(tree: Tree, training: Training, node: int) -> Reason:
    """NONE if it takes a search to tell."""
    record = tree.nodes.take([node])
    record["reason"] = Reason.NONE
    stop_early(record, tree.stats[record["stats"]], tree.stats[0], training.params._replace(min_split=0.0))
    return Reason(record["reason"].item())


def decide(tree: Tree, training: Training, node: int, optimum: Optimum | None) -> None:
    reason = reason_to_stop(tree, training, node)
    if not reason and optimum and (test := optimum.subtree.test):
        splitter = Splitter(tree, training, node)
        split = splitter.given(test.attribute, list(test.values), list(test.branches), test.exact, test.missing)
        if split.branching and split.branching.sizes.all():  # a saved run may say otherwise
            splitter.apply(split, tree, Reason.BEST)
            return
    record, step = tree.nodes.take([node]), new_steps(np.array([node]), Action.LEAF, reason or Reason.NO_GAIN)
    record["state"], record["reason"], step["records_end"] = State.LEAF, step["reason"], 1
    tree.write(step, record)


def quick_solution(tree: Tree, training: Training, node: int) -> Solution | None:
    """For searches that nobody has asked for: None unless it takes but a moment."""
    if reason_to_stop(tree, training, node) or not (problem := Problem(tree, training, node)).is_quick:
        return None
    with Clock(math.inf, Job()) as clock:
        return Solver(problem, clock).solved()


def grow_quickly(tree: Tree, training: Training) -> Iterator[object]:
    """Optimally wherever that is quick, and otherwise greedily. So it is the same tree every time."""
    for top in tree.having(State.OPEN).tolist():
        if solution := quick_solution(tree, training, top):
            for node in in_turn(tree, training, top):
                decide(tree, training, node, optimum_at(tree, {top: solution}, node))
                yield node
    yield from grow(tree, training)
