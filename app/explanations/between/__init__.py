"""An ensemble's steps between trees: what a tree starts from, how it joins, and why a round is kept."""

from app.explanations import nodes
from app.explanations.arithmetic.digits import PLACES
from app.explanations.between.adaboost import AdaBoostSteps
from app.explanations.between.bagging import BaggingSteps
from app.explanations.between.gradient_boosting import GradientBoostingSteps
from app.explanations.between.steps import Steps, own_steps
from engine import AdaBoost, Bagging, Ensemble, GradientBoosting, Model

BY_METHOD: dict[type, type[Steps]] = {
    Bagging: BaggingSteps,
    AdaBoost: AdaBoostSteps,
    GradientBoosting: GradientBoostingSteps,
}


def steps_of(ensemble: Ensemble, member: int, places: int = PLACES, rows: range = range(1)) -> Steps:
    """`rows` are the training rows to list. The first is worked out."""
    return BY_METHOD[type(ensemble.method)](ensemble, member, places, rows)


def step_text(model: Model) -> str:
    """The latest step of any model in a few words, for a screen reader."""
    if not isinstance(model, Ensemble):
        return nodes.step_text(model.member())
    newest = model.newest
    if kind := own_steps(newest).get(newest.tree.step):
        return steps_of(model, newest.number).headline(kind)
    return f"Tree {newest.number + 1:,}: {nodes.step_text(model.member())}"
