"""Growing the optimal tree. A node takes its part of a solution above it, or else is solved afresh."""

from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from engine.commands import Command
from engine.jobs import Job
from engine.optimal.clock import Clock
from engine.optimal.problem import Problem
from engine.optimal.solution import Solution
from engine.optimal.solving import Solver
from engine.optimal.writing import decide, in_turn, optimum_at, quick_solution, reason_to_stop
from engine.tree.codes import Reason, State

if TYPE_CHECKING:
    from engine.tree_model import TreeModel


def grown(model: "TreeModel", count: int, job: Job, under: int | None) -> "TreeModel":
    """Once it is stopped, it takes its steps from the best tree so far, and leaves that model in the exception."""
    training, tree, known = model.task.training, model.tree.copy(), {each.problem: each for each in model.known}
    with Clock(model.task.settings.time_limit or 0, job) as clock:
        for node in islice(in_turn(tree, training, under), max(count, 0)):
            command, solutions = Command("grow", under), model.solutions
            if needs_search(model, node):
                problem = Problem(tree, training, node)
                solution = known.get(problem.digest) or Solver(problem, clock).solved()
                command, solutions = Command("solve", node, solution=solution), {node: solution}
            decide(tree, training, node, optimum_at(tree, solutions, node))
            model = model.after(command, tree.copy())
            clock.is_running()
    if clock.stop:
        clock.stop.so_far = model
        raise clock.stop
    return model


def needs_search(model: "TreeModel", node: int) -> bool:
    tree = model.tree
    is_open = tree.nodes["state"][node] == State.OPEN and not reason_to_stop(tree, model.task.training, node)
    return bool(is_open) and optimum_at(tree, model.solutions, node) is None


def foreseen(model: "TreeModel", node: int) -> "TreeModel | None":
    """With an undecided node decided, unless that takes a long search."""
    if not needs_search(model, node):
        return grown(model, 1, Job(), node)
    tree, training = model.tree, model.task.training
    if model.known and Problem(tree, training, node).digest in {each.problem for each in model.known}:
        return grown(model, 1, Job(), node)
    solution = model.remembered(("quick solution", node), lambda: quick_solution(tree, training, node))
    return grown(model.knowing([solution]), 1, Job(), node) if solution else None


def is_proven(model: "TreeModel") -> bool | None:
    """Whether every search that the tree follows ran to its end. None before the first."""
    if model.is_growing and not model.solutions:
        return None
    live, reasons = model.tree.live(ghosts=True), model.tree.nodes["reason"]
    followed = np.flatnonzero(live & (reasons != Reason.BY_HAND)).tolist()
    return all(model.solutions[node].proven for node in model.solutions.keys() & followed)


def solutions_to_repeat(model: "TreeModel") -> tuple[Solution, ...]:
    """All that growing it again asks for. The splits above one by hand are then given, so each side needs its own."""
    if not model.solutions:
        return ()
    tree, training = model.tree, model.task.training
    by_hand = np.flatnonzero(tree.live(ghosts=True) & (tree.nodes["reason"] == Reason.BY_HAND)).tolist()
    beside = {child for node in by_hand for above in tree.path(node)[:-1] for child in tree.children(above)}
    parts = (
        Solution(problem=Problem(tree, training, node).digest, proven=optimum.proven, tree=optimum.subtree)
        for node in sorted(beside - model.solutions.keys())
        if (optimum := optimum_at(tree, model.solutions, node))
    )
    return *model.solutions.values(), *parts
