"""Stopping on the validation score."""

import numpy as np
import pytest

import engine
from engine import Job, Override, Reason, State, TreeModel
from engine.data.matrix import row_losses
from engine.evaluation.comparing import Variant, compared
from engine.evaluation.resampling import FoldPlan, cross_validation
from engine.tree.routing import predict
from tests.engine.models import grown, planted_at_random, shape
from tests.engine.pruning.test_methods import same

SHAPES = [
    {},
    {"algorithm": "c45", "convention": "textbook", "pruning": "none"},
    {"missing": "most_common_in_class"},
    {"algorithm": "chaid", "alpha_split": 0.9, "min_leaf": 2},
    {"convention": "rpart", "min_split": 4, "cp": None, "pruning": "none"},
    {"missing": "fractional", "class_weight": {"0": 1.3}, "alpha_split": 0.3},
    {"classes": 2, "costs": {"0": {"1": 2}}},
    {"classes": 0},
    {"classes": 0, "missing": "fractional"},
]


def stopping(**settings):
    return planted_at_random(4, rows=500, validation=0.5, validation_stop=True, **settings)


def errors_at(model, node):
    """Of the validation rows that reach a node, each by its part, as predicted from there on."""
    task, tree = model.task, model.tree.copy()
    rows, parts = model.node(node).rows("validation")
    held = task.parts["validation"].take(rows)
    tree.nodes[0] = tree.nodes[node]
    predicted = predict(tree, held.attributes, held.n_classes, rule=task.rule).value
    if len(prices := task.training.prices):
        return prices[held.target.astype(int), predicted.astype(int)] @ parts
    return row_losses(predicted, held.target, held.n_classes) @ parts


@pytest.mark.parametrize("settings", SHAPES, ids=str)
def test_a_split_is_made_just_where_it_saves_validation_errors(settings):
    model = stopping(**settings).grown()
    slow = planted_at_random(4, rows=500, validation=0.5, **settings)
    while slow.is_growing:
        node, after = slow.next_node, slow.grown(1)
        is_split = after.node(node).is_split
        slow = after.pruned_at(node) if is_split and errors_at(after, node) > errors_at(slow, node) - 1e-9 else after
    assert shape(model) == shape(slow)
    assert model.leaves > 2
    steps = [model.step_at(number) for number in range(1, model.step + 1)]
    assert Reason.NO_VALIDATION_GAIN in {step.reason for step in steps}
    assert not any(step.splitter.outdated for step in steps)
    engine.verify_events([engine.event_of(model)], model.task, Job())


@pytest.mark.parametrize("settings", SHAPES[:2], ids=str)
def test_neither_the_size_of_the_steps_nor_their_order_changes_the_tree(settings):
    model = start = stopping(**settings)
    while model.is_growing:
        model = TreeModel(model.task, model.tree).grown(2)
    assert same(model, start.grown())
    for order in ("depth_first", "best_first"):
        assert shape(stopping(order=order, **settings).grown()) == shape(model)
    assert stopping(max_leaves=4, **settings).grown().leaves <= 4


def test_every_split_raises_the_score_and_the_cut_off_has_no_say():
    model = stopping(classes=2).grown()
    splits = np.flatnonzero(model.tree.steps["action"] == engine.Action.SPLIT)
    assert (np.diff(model.scores("validation"))[splits - 1] > 0).all()
    assert np.array_equal(stopping(classes=2, cutoff=0.1).grown().tree.nodes["n"], model.tree.nodes["n"])


def test_a_split_by_hand_is_made_whatever_it_does():
    model = stopping().grown()
    leaves = model.tree.having(State.LEAF)
    stopped = int(leaves[model.tree.nodes["reason"][leaves] == Reason.NO_VALIDATION_GAIN][0])
    assert model.split_at(stopped, Override(attribute="smooth")).grown().node(stopped).is_split


def test_each_fold_stops_by_rows_of_its_own():
    model = grown("noisy", validation=0.3, validation_stop=True)
    found = cross_validation(model, FoldPlan(folds=3), Job())
    assert found.notes[0] == "Each fold sets 30% of its own training rows aside to stop by."
    assert max(fold.leaves for fold in found.folds) < grown("noisy", validation=0.3).leaves / 3
    assert engine.forest_like(model, engine.ForestPlan()).task.training.held is None


def test_compare_takes_each_book_as_a_change():
    model = grown("noisy", algorithm="c45", convention="textbook", validation=0.3)
    changes = [{"estimate": "witten_frank"}, {"prune_order": "bottom_up"}, {"validation_stop": True}]
    found = compared(model, [Variant(**each) for each in changes], Job(), lambda key, make: make())
    for each, finished in zip(changes, found.finished, strict=True):
        assert shape(finished) == shape(grown("noisy", algorithm="c45", convention="textbook", validation=0.3, **each))
    assert [found.is_optimistic(*pair) for pair in enumerate(found.finished)] == [False, True, True]
