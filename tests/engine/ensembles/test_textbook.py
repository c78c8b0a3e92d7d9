"""The published worked examples, to the figures that exact arithmetic gives on their tables."""

import numpy as np
import pytest

from engine import Override
from tests.engine.models import candidates, frame, grown, planted


def approx(figures):
    return pytest.approx(figures, abs=1e-6)


def trees(ensemble):
    return [ensemble.member(number) for number in range(len(ensemble.members))]


def cuts(ensemble):
    return [split.threshold if (split := tree.decision_at(0).split) else None for tree in trees(ensemble)]


def leaves(tree):
    return [node.value for node in tree.walk(tree.preorder()) if not node.is_split]


def answers(tree):
    return tree.predicted("train").tolist()


def signs(ensemble):
    """[member, row]: +1 or -1, which are the two classes of these tables."""
    return np.array([tree.predict(frame_of(ensemble)) for tree in trees(ensemble)])


def frame_of(model):
    return {"x": model.task.parts["train"].attributes[0]}


def test_li_hangs_adaboost():
    """Statistical Learning Methods (2012), example 8.1."""
    model = grown("adaboost-ten-points", ensemble="adaboost", trees=3)
    alphas = np.array([member.weight for member in model.members])
    assert cuts(model) == [2.5, 8.5, 5.5]
    assert signs(model)[:, 0].tolist() == [1, 1, -1]
    assert [member.error for member in model.members] == approx([3 / 10, 3 / 14, 2 / 11])
    assert alphas == approx([0.423649, 0.649641, 0.752039])
    weights = {1: (1 / 14, 1 / 14, 1 / 6), 2: (1 / 22, 1 / 6, 7 / 66), 3: (1 / 8, 11 / 108, 7 / 108)}
    for rounds, three in weights.items():
        assert model.sums("train", rounds).weights == approx([*np.repeat(three, 3), three[0]])
    assert model.curve("train")[1:] == approx([0.7, 0.7, 1])
    assert (alphas @ signs(model))[::3] == approx([0.321252, -0.526046, 0.978031, -0.321252])


def test_li_hangs_adaboost_in_scikit_learn():
    model = grown("adaboost-ten-points", ensemble="adaboost", convention="sklearn", trees=3)
    assert cuts(model) == [2.5, 8.5, 5.5]
    assert [member.weight for member in model.members] == approx([0.847298, 1.299283, 1.504077])
    assert model.probabilities({"x": [0, 3, 6, 9]})[:, 0] == approx([0.587101, 0.359765, 0.744905, 0.412899])


@pytest.mark.parametrize(("start", "first"), [(0, [6.236667, 8.9125]), (None, [-1.070333, 1.6055])])
def test_li_hangs_boosting_tree(start, first):
    """Example 8.2. At a learning rate of 1, the start changes only the first tree's leaves."""
    settings = {"trees": 6, "learning_rate": 1, "max_depth": 1, "initial_prediction": start}
    model = grown("boosting-tree", ensemble="gradient_boosting", **settings)
    tried = [model.member(0).try_split(0, Override(attribute="x", threshold=cut + 1.5)) for cut in range(9)]
    assert [10 * split.weighted_impurity for split in tried] == approx(
        [15.723089, 12.083388, 8.365638, 5.775475, 3.911320, 1.930008, 8.009810, 11.735400, 15.738600]
    )
    assert cuts(model) == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    later = [-0.513333, 0.22, 0.146667, -0.22, -0.160833, 0.107222, 0.071481, -0.107222, -0.150648, 0.037662]
    assert [value for tree in trees(model) for value in leaves(tree)] == approx(first + later)
    assert 10 * model.curve("train")[1:] ** 2 == approx([1.930008, 0.800675, 0.478008, 0.305559, 0.228915, 0.172178])
    assert model.predict({"x": [1, 3, 4, 5, 7]}) == approx([5.63, 5.818310, 6.551644, 6.819699, 8.950162])


TANS_SAMPLES = [
    [1, 2, 2, 3, 4, 4, 5, 6, 9, 9],
    [1, 2, 3, 4, 5, 8, 9, 10, 10, 10],
    [1, 2, 3, 4, 4, 5, 7, 7, 8, 9],
    [1, 1, 2, 4, 4, 5, 5, 7, 8, 9],
    [1, 1, 2, 5, 6, 6, 6, 10, 10, 10],
    [2, 4, 5, 6, 7, 7, 7, 8, 9, 10],
    [1, 4, 4, 6, 7, 8, 9, 9, 9, 10],
    [1, 2, 5, 5, 5, 7, 7, 8, 9, 10],
    [1, 3, 4, 4, 6, 7, 7, 8, 10, 10],
    [1, 1, 1, 1, 3, 3, 8, 8, 9, 9],
]


def tans_bagging(**settings):
    return grown("bagging-ten-points", ensemble="bagging", samples=TANS_SAMPLES, max_depth=1, **settings)


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_tans_bagging(criterion):
    """Tan, Steinbach and Kumar, Introduction to Data Mining."""
    model = tans_bagging(criterion=criterion)
    assert model.single_tree()["train"] == approx(0.7)
    assert cuts(model) == [0.35, 0.65, 0.35, 0.3, 0.35, 0.75, 0.75, 0.75, 0.75, None]
    assert signs(model)[1].tolist() == [1] * 10
    sums = model.sums()
    assert (sums.scores @ [1, -1]).tolist() == signs(model).sum(axis=0).tolist() == [2, 2, 2, -6, -6, -6, -6, 2, 2, 2]
    assert model.score("train") == 1
    assert sums.out_of_bag.votes.tolist() == [1, 3, 5, 3, 3, 5, 4, 2, 2, 4]
    assert (sums.out_of_bag.scores @ [1, -1]).tolist() == [-1, -1, -1, -1, -1, -1, 0, -2, 0, -2]


def test_tans_bagging_with_soft_votes():
    model = tans_bagging(criterion="entropy", convention="sklearn")
    expected = np.repeat([0.651429, 0.384762, 0.424762, 0.733333], [3, 3, 1, 3])
    assert model.probabilities(frame_of(model))[:, 0] == approx(expected)
    assert (model.out_of_bag.n, model.out_of_bag.accuracy) == (10, 0.4)


def test_starmers_body_weights():
    """StatQuest, "Gradient Boost Part 1"."""
    model = grown("body-weight", ensemble="gradient_boosting", trees=2, max_leaves=4)
    first, second = trees(model)
    assert model.method.initial == approx([71.166667])
    assert first.task.training.data.target == approx([16.833333, 4.833333, -15.166667, 1.833333, 5.833333, -14.166667])
    assert answers(first) == approx([16.833333, 4.833333, -14.666667, 3.833333, 3.833333, -14.666667])
    assert model.sums("train", 1).scores[0] == approx([72.85])
    assert second.task.training.data.target == approx([15.15, 4.35, -13.70, 1.45, 5.45, -12.70])
    assert model.predict(frame("body-weight")) == approx([74.365, 72.085, 68.380, 71.895, 71.895, 68.380])
    assert [node.attribute for node in first.walk() if node.is_split] == ["Gender", "Height", "FavoriteColor"]


def test_starmers_troll_2():
    """StatQuest, "Gradient Boost Part 3". The video rounds 2/3 to 0.7, so its own figures are far off."""
    model = grown("troll-2", ensemble="gradient_boosting", trees=2, max_leaves=3, learning_rate=0.8)
    first, second = trees(model)
    table, once = frame("troll-2"), model.at(model.step_after(1))
    assert model.task.classes == ("Yes", "No")
    assert (model.method.initial[0], model.at(0).probabilities(table)[0, 0]) == approx((0.693147, 0.666667))
    assert answers(first) == approx([1.5, -0.75, -0.75, -3, 1.5, 1.5])
    assert once.sums().scores[:2, 0] == approx([1.893147, 0.093147])
    assert once.probabilities(table)[:2, 0] == approx([0.869114, 0.523270])
    assert answers(second) == approx([0.507341, 1.911059, -2.097623, 0.507341, 0.507341, 0.507341])
    assert model.sums().scores[:4, 0] == approx([2.299020, 1.621995, -1.584951, -1.300980])
    assert model.probabilities(table)[0, 0] == approx(0.908796)
    tests = [[tree.decision_at(node.id).split for node in tree.walk() if node.is_split] for tree in (first, second)]
    assert [[(test.attribute, test.threshold) for test in own] for own in tests] == [
        [("FavoriteColor", None), ("Age", 38)],
        [("Age", 65.5), ("Age", 38)],
    ]


def dosage(l2, **settings):
    fixed = {"trees": 1, "max_depth": 2, "learning_rate": 0.3, "initial_prediction": 0.5}
    return planted("dosage", ensemble="gradient_boosting", l2=l2, **fixed | settings).finish()


def gains(tree, node, *thresholds):
    return [tree.try_split(node, Override(attribute="Dosage", threshold=at)).gain for at in thresholds]


def similarities(tree):
    root = tree.decision_at(0)
    return [root.similarity, *(branch.similarity for branch in root.split.branches)]


def test_starmers_dosage():
    """StatQuest, "XGBoost Part 1"."""
    model = dosage(0)
    tree = model.member()
    assert similarities(tree) == approx([4, 110.25, 14.083333])
    assert gains(tree, 0, 15, 22.5, 30) == approx([120.333333, 4, 56.333333])
    assert gains(tree, 2, 22.5, 30) == approx([28.166667, 140.166667])
    assert leaves(tree) == approx([-10.5, 7, -7.5])
    assert model.predict({"Dosage": [10]}) == approx([-2.65])


def test_starmers_dosage_with_lambda_1():
    tree = dosage(1).member()
    assert similarities(tree) == approx([3.2, 55.125, 10.5625])
    assert [candidates(tree, node)["Dosage"].gain for node in (0, 2)] == approx([62.4875, 82.895833])
    assert gains(tree, 3, 22.5) == approx([-16.083333])
    assert leaves(tree) == leaves(dosage(1, max_depth=None).member()) == approx([-5.25, 4.666667, -3.75])
