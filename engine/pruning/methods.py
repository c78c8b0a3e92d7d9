"""Every pruning method, a line each, in the order in which they are offered."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.arrays import Floats
from engine.pruning import (
    auto,
    chi_square,
    collapse,
    cost_complexity,
    penalties,
    pessimistic,
    reduced_error,
    rule_list,
    tidy,
)
from engine.pruning.cuts import PruningMethod
from engine.tree.codes import Reason

METHODS: dict[str, PruningMethod] = {
    method.name: method
    for method in (
        reduced_error.REDUCED_ERROR,
        pessimistic.PESSIMISTIC,
        cost_complexity.COST_COMPLEXITY,
        rule_list.RULES,
        tidy.TIDY,
        auto.AUTO,
        collapse.COLLAPSE,
        chi_square.CHI_SQUARE,
        penalties.DESCRIPTION_LENGTH,
    )
}
BY_REASON = {each.reason: each for method in METHODS.values() for each in (method, *method.variants)}
VARIANT_OF = {variant.reason: method.reason for method in METHODS.values() for variant in method.variants}

if TYPE_CHECKING:  # which cannot follow a Literal that is worked out
    from engine.data.task import Task

    Method = str
    Pruning = str
else:
    Method = Literal[*METHODS]
    Pruning = Literal["none", *(name for name, method in METHODS.items() if method.follows_growth)]


def is_possible(reason: Reason, stored: Sequence[float], task: "Task") -> bool:
    """Whether a step from outside has figures that can be explained, if it is by one of the books' methods."""
    if reason < Reason.CHI_SQUARE:
        return True
    figures = named_figures(reason, np.array(stored))
    fits = 0 < figures.get("confidence", 0.5) <= 0.5 and 0 < figures.get("alpha_prune", 1) <= 1
    fits &= all(abs(figure) < np.inf for name, figure in figures.items() if name != "raised_estimate")
    fits &= reason == Reason.BOTTOM_UP or min(stored) >= 0  # costs may be negative
    return fits and not BY_REASON[VARIANT_OF.get(reason, reason)].obstacle(task)


def named_figures(reason: Reason, stored: Floats) -> dict[str, float]:
    """Those of a step. Only a method's cuts have any."""
    method = BY_REASON.get(reason)
    return dict(zip(method.figures, stored.tolist(), strict=False)) if method else {}
