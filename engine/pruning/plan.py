"""Which cuts come next.

A pruner works out all its cuts at once, on a copy: the plan. Stepping takes them from the plan one by one.
A plan is always made from the tree as it was before its first cut, so a restart cannot change what follows.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from engine.data.task import Task
from engine.errors import Refusal, TooLarge
from engine.jobs import Job
from engine.pruning import selection as complexity
from engine.pruning.collapse import collapse
from engine.pruning.complexity import cut_links
from engine.pruning.pessimistic import Confidence, prune_pessimistically
from engine.pruning.reduced_error import prune_by_reduced_error
from engine.pruning.rule_list import Judge, prune_rules
from engine.pruning.tidy import tidy
from engine.pruning.tuning import prune_as_tried
from engine.settings import Settings, Strength
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree

if TYPE_CHECKING:
    from engine.model import Model

Method = Literal["reduced_error", "pessimistic", "cost_complexity", "rules", "tidy", "auto", "collapse"]

CONFIDENCE = 0.25
MOST_RULE_CHECKS = 20_000_000_000


class Pruner(Strength):
    method: Method = Field(description="How to prune.")


Pruners = tuple[Pruner, ...]


def after_growth(settings: Settings) -> Pruners:
    """What the settings say follows growth. C4.5 collapses even an unpruned tree."""
    strength = {name: getattr(settings, name) for name in Strength.model_fields}
    first = (Pruner(method="collapse"),) if settings.algorithm == "c45" else ()
    return first if settings.pruning == "none" else (*first, Pruner(method=settings.pruning, **strength))


def is_due(tree: Tree, pruners: Pruners) -> bool:
    """Whether pruning is still to follow growth. It runs once, and not against a person's later edits."""
    if not pruners or len(tree.having(State.OPEN)):
        return False
    grown = np.flatnonzero(tree.steps["action"] <= Action.LEAF)[-1]
    since = tree.steps[grown + 1 :]
    own = np.isin(since["reason"], _reasons(pruners))
    return bool(own[-1] if own.any() else not (since["action"] == Action.RESTORE).any())


def steered(model: "Model") -> bool:
    """Whether validation rows had a say in this tree or its rules, which makes their score optimistic.

    A person who prunes or restores by hand has their score in sight, so that counts too.
    """
    steps = model.tree.steps
    advised = (steps["action"] >= Action.PRUNE) & np.isin(
        steps["reason"], (Reason.REDUCED_ERROR, Reason.RULES, Reason.BY_HAND)
    )
    return bool(len(model.task.parts["validation"]) and advised.any())


def obstacle(task: Task, method: Method) -> str | None:
    """Why a method cannot be used on this run, if it cannot."""
    validates = len(task.parts["validation"]) > 0
    if task.regression and method in ("collapse", "pessimistic"):
        return f"The {method} method counts wrong classes. Use cost_complexity for a numeric target."
    if not validates and (method == "reduced_error" or (method == "rules" and task.regression)):
        name = "Reduced-error pruning" if method == "reduced_error" else "Pruning the rules of a numeric target"
        return f"{name} needs validation rows. Start a run with validation above 0, or choose another method."
    return None


def judge_of_rules(task: Task) -> Judge:
    """The validation rows if there are any, or else the training rows, pessimistically."""
    train = task.parts["train"]
    if task.regression:
        return Judge(task.parts[task.judged_on], variance=float(train.target.var()))
    if len(task.parts["validation"]):
        return Judge(task.parts["validation"])
    return Judge(train, Confidence.of(task.settings.confidence or CONFIDENCE))


def check_pruners(task: Task, pruners: Pruners) -> None:
    for pruner in pruners:
        if why := obstacle(task, pruner.method):
            raise Refusal(why)
        if pruner.cp is not None and pruner.ccp_alpha is not None:
            raise Refusal("cp and ccp_alpha are two scales for one strength. Give only one.")


def plan(task: Task, tree: Tree, pruners: Pruners, job: Job) -> Tree:
    """The tree with all the cuts that these pruners still have to make."""
    check_pruners(task, pruners)
    reasons = tree.steps["reason"]
    first = int(np.flatnonzero(~np.isin(reasons, _reasons(pruners)))[-1])
    for base in first + np.flatnonzero(np.diff(reasons[first:])):  # wherever the latest cuts may have begun
        planned = _pruned(task, tree.at(int(base)), pruners, job)
        if planned.agrees_with(tree):
            return planned if planned.step > tree.step else tree
    return _pruned(task, tree.copy(), pruners, job)


def _reasons(pruners: Pruners) -> list[Reason]:
    reasons = [Reason[pruner.method.upper()] for pruner in pruners]
    return reasons + [Reason.COLLAPSE, Reason.PESSIMISTIC, Reason.COST_COMPLEXITY] * (Reason.AUTO in reasons)


def _pruned(task: Task, tree: Tree, pruners: Pruners, job: Job) -> Tree:
    def tick(share: float) -> None:
        job.report("Pruning")

    for pruner in pruners:
        tick(0)
        match pruner.method:
            case "collapse":
                collapse(tree)
            case "tidy":
                tidy(tree)
            case "pessimistic":
                confidence = pruner.confidence or task.settings.confidence or CONFIDENCE
                prune_pessimistically(tree, task.training, confidence, pruner.raising is not False, tick)
            case "reduced_error":
                prune_by_reduced_error(tree, task.parts["validation"], tick)
            case "cost_complexity":
                _cut_weakest_links(task, tree, pruner, job)
            case "rules":
                _check_rule_work(tree, judge := judge_of_rules(task))
                prune_rules(tree, judge, lambda share: job.report("Pruning the rules", share))
            case "auto":
                if found := complexity.tuning(task, tree, job):
                    prune_as_tried(tree, task.training, found.trials[found.chosen], tick)
    return tree


def _cut_weakest_links(task: Task, tree: Tree, strength: Strength, job: Job) -> None:
    impurity = complexity.by_impurity(task, strength)
    path = complexity.path_of(task, tree, impurity, strength)
    if strength.cross_validation or (strength.cp is None and strength.ccp_alpha is None):
        found = complexity.estimates(task, tree, path, impurity, job) if len(path.cuts) > 1 else None
        rule = strength.cross_validation or task.settings.cross_validation or "one_se"
        cut_links(tree, path.links, path.cuts[found.choice(rule) if found else 0])
    elif strength.ccp_alpha != 0:  # at 0, scikit-learn cuts nothing
        cut_links(tree, path.links, path.cuts[0])


def _check_rule_work(tree: Tree, judge: Judge) -> None:
    leaves = tree.leaves()
    if int(tree.nodes["depth"][leaves].sum()) * len(judge.data) > MOST_RULE_CHECKS:
        raise TooLarge(
            f"{len(leaves):,} rules are too many to prune on {len(judge.data):,} rows: the limit is "
            f"{MOST_RULE_CHECKS:,} conditions times rows. Prune the tree first, then its rules."
        )
