"""Which cuts come next.

A pruner works out all its cuts at once, on a copy: the plan. Stepping takes them from the plan one by one.
A plan is always made from the tree as it was before its first cut, so a restart cannot change what follows.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from app.errors import Refusal
from app.services.jobs import Job
from app.services.settings import Settings, Strength
from app.services.study import Study
from engine.codes import Action, Reason, State
from engine.pruning.collapse import collapse
from engine.pruning.complexity import cut_links, weakest_links
from engine.pruning.pessimistic import prune_pessimistically
from engine.tree import Tree

if TYPE_CHECKING:
    from app.services.model import Model

Method = Literal["collapse", "pessimistic", "cost_complexity"]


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
    return bool(len(model.study.parts["validation"]) and advised.any())


def plan(study: Study, tree: Tree, pruners: Pruners, job: Job) -> Tree:
    """The tree with all the cuts that these pruners still have to make."""
    base = int(np.flatnonzero(~np.isin(tree.steps["reason"], _reasons(pruners)))[-1])
    planned = _pruned(study, tree.at(base), pruners, job)
    if base < tree.step and not (
        planned.step >= tree.step and planned.agrees_with(tree)
    ):  # the cuts so far were made with another strength
        return _pruned(study, tree.copy(), pruners, job)
    return planned


def _reasons(pruners: Pruners) -> list[Reason]:
    return [Reason[pruner.method.upper()] for pruner in pruners]


def _pruned(study: Study, tree: Tree, pruners: Pruners, job: Job) -> Tree:
    for pruner in pruners:
        job.report("Pruning")
        match pruner.method:
            case "collapse" | "pessimistic" if study.regression:
                raise Refusal(
                    f"The {pruner.method} method counts wrong classes. Use cost_complexity for a numeric target."
                )
            case "collapse":
                collapse(tree)
            case "pessimistic":
                confidence = pruner.confidence or study.settings.confidence or 0.25
                prune_pessimistically(tree, study.training, confidence, pruner.raising is not False)
            case "cost_complexity":
                links = weakest_links(tree, study.training.rules, by_impurity=pruner.ccp_alpha is not None)
                if pruner.ccp_alpha:  # at 0, scikit-learn cuts nothing
                    cut_links(tree, links, links.up_to(pruner.ccp_alpha))
                elif pruner.cp is not None:
                    cut_links(tree, links, links.up_to(pruner.cp * links.root_risk))
    return tree
