"""How good is greedy? Compare, between CART and the optimal tree of the same depth."""

from dataclasses import dataclass

from pydantic import Field

from app.errors import Refusal
from app.evaluation import compare
from app.evaluation.studies_api import TreeChoice, comparison
from app.runs.view import View
from engine import DEEPEST_OPTIMAL, Input, Task, TreeModel

USUAL_DEPTH = 3


class GreedyPlan(Input):
    depth: int = Field(USUAL_DEPTH, ge=1, le=DEEPEST_OPTIMAL)


@dataclass(frozen=True)
class Gap(compare.ComparedTrees):
    errors: list[float]  # greedy's and the optimal tree's, by weight, if each leaf predicts its majority
    proven: bool


def usual_plan(task: Task) -> GreedyPlan:
    """At the run's own depth, unless that may take long."""
    depth = task.settings.max_depth or USUAL_DEPTH
    return GreedyPlan(depth=depth if task.settings.is_optimal or 1 < depth < USUAL_DEPTH else USUAL_DEPTH)


def gap(view: View, plan: GreedyPlan) -> Gap:
    if view.task.regression:
        raise Refusal("The optimal tree has the fewest wrong classes, and this run predicts a number.")
    own = view.task.settings
    both = {
        "criterion": "entropy" if own.criterion in ("entropy", "gain_ratio") else "gini",
        "max_depth": plan.depth,
        "missing": "own_branch",
        "order": "breadth_first",
        "class_weight": own.class_weight,
    }
    variants = [
        TreeChoice.checked(both | one)
        for one in ({"algorithm": "cart"}, {"algorithm": "optimal", "time_limit": own.time_limit})
    ]
    model = TreeModel.planted(view.task) if view.ensemble else view.model
    found = comparison(view.app, model, variants, view.job)
    shown = compare.shown(found, compare.ComparePlan(variants=variants))
    return Gap(**vars(shown), errors=list(map(_errors, found.finished)), proven=bool(found.finished[1].proven))


def _errors(model: TreeModel) -> float:
    return float(sum(leaf.stats.sum() - leaf.stats.max() for leaf in model.walk(model.tree.leaves())))
