"""The steps between two trees, as Decisions. They are about a whole member, so they have no candidates."""

from collections.abc import Sequence

import numpy as np

from engine.decisions import Decision
from engine.ensembles.adaboost import AdaBoost
from engine.ensembles.bagging import Bagging
from engine.ensembles.gradient_boosting import GradientBoosting
from engine.ensembles.member import ROUNDS, SCORE, Member
from engine.ensembles.method import Method
from engine.growth.impurity import impurity
from engine.growth.parameters import Criterion
from engine.tree.codes import Action, Reason
from engine.tree.routing import Arrivals, arrivals


def decision_between(method: Method, member: Member, step: int) -> Decision:
    """For one of the member's own steps. The node is its root."""
    taken, stats = member.tree.steps[step], member.tree.stats_of(0)
    action, has_classes = Action(taken["action"]), method.vote != "value"
    criterion = Criterion.VARIANCE if method.on_residuals else method.task.training.params.criterion
    return Decision(
        node=0,
        step=member.first_step + step,
        member=member.number,
        action=action.name.lower(),
        reason=Reason(taken["reason"]).name.lower(),
        attribute=None,
        n=member.tree.nodes["n"].item(0),
        entropy=impurity(stats, Criterion.ENTROPY) if has_classes else None,
        gini=impurity(stats, Criterion.GINI) if has_classes else None,
        impurity=impurity(stats, criterion),
        similarity=None,
        candidates=[],
        drawn=None,
        best_undrawn=None,
        split=None,
        surrogates=[],
        average_gain=None,
        tested_p_value=None,
        outdated=False,
        swayed=None,
        half_space=None,
        figures=_figures(method, member, action),
        other=None,
    )


def rows_at_leaves(method: Method, member: Member, leaves: Sequence[int]) -> Arrivals:
    """The rows that a member drew and that end in these leaves. A part is times the row's class weight here."""
    assert isinstance(method, GradientBoosting)
    drawn, weight = method.counts(member.number), method.task.training.weight
    row, leaf, part = arrivals(member.tree, method.data.attributes, np.array(leaves), size=drawn)
    return Arrivals(row, leaf, part * weight[row] if len(weight) else part)


def _figures(method: Method, member: Member, action: Action) -> dict[str, float | None]:
    if action == Action.KEEP:
        figures = member.tree.steps["figures"][-1].tolist()
        return {"rounds": figures[ROUNDS], "score": figures[SCORE]}
    if isinstance(method, Bagging):
        counts, inside = method.bag(member.number)
        return {"drawn": float(counts.sum()), "out_of_bag": float((method.data.sizes - inside).sum())}
    if action == Action.START:
        return {}
    if isinstance(method, AdaBoost):
        return {"error": member.error, "weight": member.weight}
    return {"learning_rate": member.weight}
