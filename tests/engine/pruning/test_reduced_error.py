import numpy as np
import pytest

from engine.data.matrix import row_losses
from engine.pruning import reduced_error
from engine.pruning.plan import Pruner
from engine.pruning.reduced_error import validation_errors
from engine.tree.codes import State
from engine.tree_model import TreeModel
from tests.engine.models import grown

PRUNERS = (Pruner(method="reduced_error"),)


def errors(model, weighted=True):
    held, weights = model.task.parts["validation"], model.task.training.class_weight
    wrong = row_losses(model.route(held.attributes).value, held.target, held.n_classes)
    return wrong @ weights[held.target.astype(int)] if weighted and held.n_classes else wrong.sum()


def real_gains(model):
    now = errors(model)
    return {int(node): round(now - errors(model.pruned_at(node)), 9) for node in model.tree.having(State.SPLIT)}


def test_the_previewed_change_is_the_real_one(overgrown):
    for model in (overgrown, overgrown.pruned(PRUNERS, 2)):
        gains = validation_errors(model).gain
        for node, gain in real_gains(model).items():
            assert gains[node] == pytest.approx(gain, abs=1e-8)
            cut = model.toggled_at(node)
            assert cut.losses("validation")[-1] == pytest.approx(errors(cut, weighted=False), abs=1e-8)


def test_it_takes_the_best_cut_until_any_would_do_harm(overgrown):
    model, cuts = overgrown, []
    while (gains := real_gains(model)) and gains[best := max(gains, key=gains.get)] >= 0:
        model = model.pruned_at(best)
        cuts.append((best, gains[best]))
    pruned = overgrown.pruned(PRUNERS)
    steps = [pruned.step_at(number + 1) for number in range(overgrown.step, pruned.step)]
    assert [step.node for step in steps] == [node for node, _ in cuts]
    gains = [step.figures["subtree_errors"] - step.figures["leaf_errors"] for step in steps]
    assert gains == pytest.approx([gain for _, gain in cuts], abs=1e-8)
    assert (np.diff([errors(pruned.at(step)) for step in range(overgrown.step, pruned.step + 1)]) <= 1e-9).all()


def test_slices_change_nothing(overgrown, monkeypatch):
    whole = overgrown.pruned(PRUNERS).tree
    monkeypatch.setattr(reduced_error, "SLICE", 1)
    sliced = TreeModel(overgrown.task, overgrown.tree).pruned(PRUNERS).tree
    assert sliced.step == whole.step
    assert sliced.agrees_with(whole)


def test_it_wins_back_what_the_noise_cost():
    full = grown("noisy", validation=0.3)
    pruned = full.pruned(PRUNERS)
    assert pruned.metric("validation").accuracy > full.metric("validation").accuracy + 0.05
    assert pruned.leaves < full.leaves / 3
