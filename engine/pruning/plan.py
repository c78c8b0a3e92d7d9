"""Which cuts come next.

A plan is a copy of the tree with all the cuts that some pruners make. Stepping takes them from it one by one.
A plan is always made from the tree as it was before its first cut, so a restart cannot change what follows.
"""

import numpy as np
from pydantic import Field

from engine.arrays import Bools, Ints
from engine.data.task import Task
from engine.errors import Refusal
from engine.growth.moving import MOVED
from engine.jobs import Job
from engine.pruning.cuts import Context, make_cuts
from engine.pruning.methods import METHODS, Method
from engine.settings import Settings, Strength, misplaced, two_scales
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree


# A method and its strength, which can be repeated on any rows
class Pruner(Strength):
    method: Method = Field(description="How to prune.")


Pruners = tuple[Pruner, ...]

REASONS = max(Reason) + 1


def after_growth(settings: Settings) -> Pruners:
    """What the settings say follows growth. C4.5 collapses even an unpruned tree, but Auto decides that itself."""
    strength = {name: getattr(settings, name) for name in Strength.model_fields}
    first = (Pruner(method="collapse"),) if settings.algorithm == "c45" and settings.pruning != "auto" else ()
    return first if settings.pruning == "none" else (*first, Pruner(method=settings.pruning, **strength))


def is_due(tree: Tree, pruners: Pruners) -> bool:
    """Whether pruning is still to follow growth. It runs once, and not against a person's later edits."""
    if not pruners or len(tree.having(State.OPEN)):
        return False
    steps = tree.steps  # a moved threshold keeps the pruning under it, so it is no new growth
    since = steps[np.flatnonzero((steps["action"] <= int(Action.LEAF)) & (steps["other"] != MOVED))[-1] + 1 :]
    own = _among(since["reason"], _reasons(pruners))
    return bool(own[-1] if own.any() else not (since["action"] == int(Action.RESTORE)).any())


def tuned_on_validation(task: Task, tree: Tree) -> bool:
    """A person who prunes or restores by hand has the validation score in sight, so that counts too."""
    reasons = tree.steps["reason"][tree.steps["action"] >= int(Action.PRUNE)]
    if task.judged_on != "validation":
        return False
    advised = [reason for method in METHODS.values() if method.reads_validation for reason in method.reasons]
    return bool((task.training.held and tree.step) or _among(reasons, [Reason.BY_HAND, *advised]).any())


def check_pruners(task: Task, pruners: Pruners) -> None:
    for pruner in pruners:
        if why := METHODS[pruner.method].obstacle(task) or two_scales(pruner) or misplaced(pruner, pruner.method):
            raise Refusal(why)


def plan(task: Task, tree: Tree, pruners: Pruners, job: Job) -> Tree:
    """The tree with all the cuts that these pruners still have to make."""

    def planned_from(step: int) -> Tree:
        planned = tree.at(step)
        for method, context in zip(methods, contexts, strict=True):
            job.report("Pruning")
            make_cuts(planned, method.cuts(planned, context), job)
        return planned

    check_pruners(task, pruners)
    contexts = [Context(task, pruner, job) for pruner in pruners]
    methods = [METHODS[pruner.method].variant(context) for pruner, context in zip(pruners, contexts, strict=True)]
    reasons, own = tree.steps["reason"], [each.reason for method in methods for each in (method, *method.uses)]
    first = int(np.flatnonzero(~_among(reasons, own))[-1])
    for step in first + np.flatnonzero(np.diff(reasons[first:])):  # wherever the latest cuts may have begun
        if (planned := planned_from(int(step))).agrees_with(tree):
            return planned if planned.step > tree.step else tree
    return planned_from(tree.step)


def _among(reasons: Ints, wanted: list[Reason]) -> Bools:
    """As np.isin, which takes many times as long on a short log."""
    is_wanted = np.zeros(REASONS, np.bool_)
    is_wanted[list(map(int, wanted))] = True
    return is_wanted.take(reasons, mode="wrap")


def _reasons(pruners: Pruners) -> list[Reason]:
    return [reason for pruner in pruners for reason in METHODS[pruner.method].reasons]
