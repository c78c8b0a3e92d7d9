"""Collapse and pessimistic pruning, against published figures and a recursive twin."""

import numpy as np
import pytest

from engine.jobs import Job
from engine.pruning import pessimistic
from engine.pruning.collapse import collapse
from engine.pruning.cuts import make_cuts
from engine.pruning.pessimistic import Confidence, extra_errors, pessimistic_cuts
from engine.tree.codes import Action, State
from tests.engine.models import grown, planted_at_random

QUARTER = Confidence.of(0.25)


@pytest.mark.parametrize(("n", "rate"), [(6, 0.206), (9, 0.143), (1, 0.750)])
def test_quinlans_limits_for_leaves_without_errors(n, rate):
    assert extra_errors(float(n), 0.0, QUARTER) / n == pytest.approx(rate, abs=5e-4)


def test_the_limit_solves_the_normal_approximation():
    p = (5 + extra_errors(14.0, 5.0, QUARTER)) / 14
    assert (p - 5.5 / 14) / np.sqrt(p * (1 - p) / 14) == pytest.approx(0.6744897501960817)


def test_contact_lenses_as_in_witten_and_frank():
    model = grown("contact-lenses", algorithm="c45")
    assert (model.leaves, model.nodes, model.losses("train")[-1]) == (4, 7, 2)


def nested(tree, node=0):
    """(attribute, its routes, children), or None for a leaf."""
    record = tree.nodes[node]
    if record["state"] != State.SPLIT:
        return None
    routes = tree.routes[record["first_route"] :][: record["n_routes"]]
    test = tuple(zip(routes["value"].tolist(), routes["branch"].tolist(), strict=True))
    return int(record["attribute"]), test, [nested(tree, child) for child in tree.children(node)]


def divided(split, weights, data):
    attribute, test, children = split
    values = data.attributes[attribute]
    branch = np.array([next((branch for end, branch in test if value <= end), -1) for value in values])
    known = np.array([weights * (branch == number) for number in range(len(children))])
    shares = known.sum(axis=1) / known.sum() if known.sum() else np.full(len(children), 1 / len(children))
    return known + np.outer(shares, weights * np.isnan(values))


def estimate(split, weights, data, confidence=QUARTER):
    if split:
        parts = zip(split[2], divided(split, weights, data), strict=True)
        return sum(estimate(child, part, data, confidence) for child, part in parts)
    n = weights.sum()
    errors = n - np.bincount(data.target.astype(int), weights).max()
    return errors + (extra_errors(n, errors, confidence) if confidence and n >= 1e-6 else 0)


def slowly_collapsed(split, weights, data):
    if not split or estimate(split, weights, data, None) >= estimate(None, weights, data, None) - 1e-3:
        return None
    parts = zip(split[2], divided(split, weights, data), strict=True)
    return *split[:2], [slowly_collapsed(child, part, data) for child, part in parts]


def slowly_pruned(split, weights, data, raising):
    if not split:
        return None
    parts = divided(split, weights, data)
    split = *split[:2], [slowly_pruned(child, part, data, raising) for child, part in zip(split[2], parts, strict=True)]
    heaviest = split[2][np.flatnonzero(parts.sum(axis=1) > parts.sum(axis=1).max() - 1e-6)[-1]]
    leaf, subtree, raised = (estimate(option, weights, data) for option in (None, split, heaviest))
    if leaf <= min(subtree, raised if raising else np.inf) + 0.1:
        return None
    return slowly_pruned(heaviest, weights, data, raising) if raising and raised <= subtree + 0.1 else split


@pytest.mark.parametrize("raising", [True, False])
def test_against_the_recursive_twins(raising):
    raised = 0
    for seed in range(10):
        model = planted_at_random(seed, rows=100, gaps=0.1 * (seed % 2), algorithm="c45", pruning="none").stepped()
        tree = model.tree.at(np.flatnonzero(model.tree.steps["action"] <= Action.LEAF)[-1])
        data, ones = model.task.parts["train"], np.ones(100)
        expected = slowly_collapsed(nested(tree), ones, data)
        make_cuts(tree, collapse(tree), Job())
        assert nested(tree) == expected
        make_cuts(tree, pessimistic_cuts(tree, model.task.training, 0.25, raising), Job())
        assert nested(tree) == slowly_pruned(expected, ones, data, raising)
        raised += (tree.steps["action"] == Action.RAISE).sum()
    assert (raised > 0) == raising


def test_slices_change_nothing(monkeypatch):
    for seed in range(4):
        model = planted_at_random(seed, rows=300, gaps=0.1 * (seed % 2), algorithm="c45", pruning="none").stepped()
        whole, sliced = model.tree.copy(), model.tree.copy()
        few = list(pessimistic_cuts(model.tree, model.task.training, 0.25))
        with monkeypatch.context() as patch:
            patch.setattr(pessimistic, "SLICE", 1)
            many = list(pessimistic_cuts(model.tree, model.task.training, 0.25))
        make_cuts(whole, few, Job())
        make_cuts(sliced, many, Job())
        assert (sliced.step, sliced.agrees_with(whole), len(many) > len(few) + 2) == (whole.step, True, True)
