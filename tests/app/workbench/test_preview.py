"""The foretold score at each step's own node, against making the change."""

import pytest

from app.workbench.toolbar import toggled
from engine import Override, Pruner
from tests.app.models import planted_at_random


@pytest.mark.parametrize("classes", [3, 0])
@pytest.mark.parametrize("missing", ["fractional", "surrogate"])
@pytest.mark.parametrize("method", ["reduced_error", "cost_complexity", "auto"])
def test_taking_the_last_step_back_gives_what_toggling_does(classes, missing, method):
    grown = planted_at_random(len(method), 90, classes, validation=0.3, missing=missing).stepped()
    by_hand = grown.split_at(0, Override(attribute=grown.node(0).attribute)).stepped()
    model = by_hand.pruned((Pruner(method=method),)).stepped()
    after_rules = grown.pruned((Pruner(method="rules"),)).pruned_at(0)
    checked = 0
    for then in [*map(model.at, range(1, model.step + 1)), after_rules]:
        if then.node(node := then.step_at(then.step).node).children:
            after, checked = then.toggled_at(node), checked + 1
            assert toggled(then, node) == (pytest.approx(after.scores("validation")[-1]), after.leaves)
    assert checked > 10
