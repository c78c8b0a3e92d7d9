"""Every pruning method, a line each, in the order in which they are offered."""

from typing import TYPE_CHECKING, Literal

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
    Method = str
    Pruning = str
else:
    Method = Literal[*METHODS]
    Pruning = Literal["none", *(name for name, method in METHODS.items() if method.follows_growth)]


def named_figures(reason: Reason, stored: Floats) -> dict[str, float]:
    """Those of a step. Only a method's cuts have any."""
    method = BY_REASON.get(reason)
    return dict(zip(method.figures, stored.tolist(), strict=False)) if method else {}
