"""What ensembles ask of one tree: a limit on leaves, XGBoost's similarity, drawn attributes, weights of any scale."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.matrix import Kind, Matrix
from engine.decisions import Decision, candidate_of
from engine.growth import splitter
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.parameters import Criterion, Order, Parameters
from engine.growth.rivals import every_split
from engine.growth.search import screening
from engine.growth.splitter import Splitter
from engine.growth.training import Training
from engine.tree.codes import Reason, State
from engine.tree.routing import predict
from engine.tree_model import TreeModel
from tests.engine.growth import twins
from tests.engine.growth.test_training import tree_of
from tests.engine.models import planted, planted_at_random

RULES = [
    {},
    {"algorithm": "id3"},
    {"algorithm": "c45", "min_leaf": 1},
    {"classes": 0, "missing": "own_branch"},
    {"classes": 0, "criterion": "absolute_error"},
    {"alpha_split": 0.3},
]


def with_rules(training, **params):
    return training.varied(params=training.params._replace(**params))


def model_of(task, training):
    """Planted on the task's columns, but grown from this training."""
    task = copy(task)
    vars(task)["training"] = training
    return TreeModel.planted(task)


def numbers(rows, classes, columns=4):
    random = np.random.default_rng(3)
    x = random.normal(size=(columns, rows)).astype(np.float32).astype(float)
    y = x[0] + x[1] * x[2] + random.normal(size=rows) / 2
    return Matrix(x, (Kind.NUMERIC,) * columns, classes, np.digitize(y, [-0.5, 1]).astype(float) if classes else y)


def assert_same_as(theirs, data, weight=None, **params):
    criterion = Criterion.GINI if data.n_classes else Criterion.VARIANCE
    tree = tree_of(Training(data, Parameters(criterion=criterion, **params), row_weight=weight))
    theirs.set_params(random_state=0).fit(data.attributes.T, data.target, weight)
    seen = slice(None) if weight is None else weight > 0
    assert sorted(tree.nodes["n"]) == sorted(theirs.tree_.n_node_samples)
    assert predict(tree, data.attributes, data.n_classes).value[seen] == pytest.approx(
        theirs.predict(data.attributes.T)[seen]
    )


@pytest.mark.parametrize(("leaves", "depth"), [(2, 9), (3, 9), (8, 3), (8, 9), (12, 3), (20, 9)])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_limit_on_leaves_gives_scikit_learns_tree(leaves, depth, classes):
    theirs = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_leaf_nodes=leaves, max_depth=depth)
    assert_same_as(theirs, numbers(800, classes), max_leaves=leaves, max_depth=depth, order=Order.BEST_FIRST)


@pytest.mark.parametrize("settings", RULES, ids=str)
@pytest.mark.parametrize("leaves", [1, 5, 12])
def test_steps_of_any_size_stop_at_the_same_leaves(settings, leaves):
    training = with_rules(
        planted_at_random(1, rows=90, **settings).task.training, max_leaves=leaves, order=Order.BEST_FIRST
    )
    whole = tree_of(training)
    assert len(whole.leaves()) <= leaves
    assert Reason.MAX_LEAVES in whole.nodes["reason"]
    for batch in (1, 3):
        tree = tree_of(training, batch)
        assert (tree.step, tree.agrees_with(whole)) == (whole.step, True)


def test_a_split_with_too_many_branches_is_passed_over():
    """Under `a`, the better split has three branches and the other has two."""
    rows = ["l,p,u,A", "l,q,u,B", "l,r,u,C"] * 2 + ["r,p,u,D", "r,p,v,E", "r,q,u,D", "r,q,v,E", "r,r,u,D"]
    training = planted("\n".join(["a,b,c,y", *rows, *["r,r,u,D"] * 3]), algorithm="id3").task.training
    tree = tree_of(with_rules(training, max_leaves=3, order=Order.BEST_FIRST))
    assert tree.steps["node"][1:4].tolist() == [0, 1, 2]
    assert tree.nodes["reason"].tolist() == [Reason.BEST, Reason.MAX_LEAVES, Reason.BEST, Reason.PURE, Reason.PURE]


def test_a_split_by_hand_counts_and_may_pass_the_limit():
    training = Training(numbers(200, 3), Parameters(max_leaves=3, order=Order.BEST_FIRST))
    tree = plant(training)
    for leaves in (3, 4):
        at = Splitter(tree, training, int(tree.leaves()[0]))
        at.apply(at.trial(3), tree)
        list(grow(tree, training))
        assert len(tree.leaves()) == leaves
        assert set(tree.nodes["reason"][tree.leaves()]) - {Reason.PURE} == {Reason.MAX_LEAVES}


def test_a_few_leaves_take_a_few_searches(monkeypatch):
    searched, search = [], screening.search
    monkeypatch.setattr(
        screening, "search", lambda at, stats, *rest: searched.append(len(stats)) or search(at, stats, *rest)
    )
    tree_of(Training(numbers(5000, 0), Parameters(Criterion.VARIANCE, max_leaves=16, order=Order.BEST_FIRST)))
    assert 15 < sum(searched) < 60


def dosage(l2):
    task = planted("Dosage,y\n10,-10.5\n20,6.5\n25,7.5\n35,-7.5", columns={"y": "numeric"}).task
    return model_of(task, with_rules(task.training, criterion=Criterion.SIMILARITY, l2=l2, max_depth=3))


@pytest.mark.parametrize(
    ("l2", "similarities", "gains", "leaves"),
    [
        (0, [4, 110.25, 14.083333], [120.333333, 4, 56.333333], [-10.5, -7.5, 6.5, 7.5]),
        (1, [3.2, 55.125, 10.5625], [62.4875, 2.133333, 27.9875], [-5.25, 4.666667, -3.75]),
    ],
)
def test_the_dosage_example(l2, similarities, gains, leaves):
    model = dosage(l2).stepped()
    decision, at = Decision.of(model.task, model.step_of(0)), model.splitter_at(0)
    assert [decision.similarity, *(each.similarity for each in decision.split.branches)] == pytest.approx(similarities)
    assert (decision.split.gain, at.scores[0], model.tree.nodes["gain"][0]) == pytest.approx([gains[0]] * 3)
    assert [each.gain for each in every_split(at, at.applied)] == pytest.approx(gains)
    assert at.curve(0).gains == pytest.approx(gains)
    assert model.tree.nodes["prediction"][model.tree.leaves()] == pytest.approx(leaves)


def test_a_similarity_may_fall_and_then_only_a_person_splits():
    model = dosage(1).stepped()
    at = model.splitter_at(3)
    assert (at.reason, at.outdated) == (Reason.NO_GAIN, False)
    tried = candidate_of(model.task, at, at.trial(0, 22.5))
    assert (tried.gain, at.scores[0], *at.curve(0).gains) == pytest.approx([-16.083333] * 3)
    training = model.task.training
    assert [tree_of(with_rules(training, min_gain=least)).step for least in (62, 63)] == [5, 1]


@pytest.mark.parametrize("missing", ["most_common", "fractional", "own_branch", "surrogate"])
@pytest.mark.parametrize("algorithm", ["cart", "id3"])
@pytest.mark.parametrize("l2", [0, 0.7])
def test_similarity_finds_what_trying_every_division_does(algorithm, missing, l2):
    if (algorithm, missing) == ("id3", "surrogate"):
        missing = "most_common"
    task = planted_at_random(2, rows=40, classes=0, algorithm=algorithm, missing=missing).task
    data, hessian = task.training.data, np.random.default_rng(0).random(40) / 4
    residual, hessian[0] = data.target - 1, 1e-16 if l2 else 0.01
    data = replace(data, target=residual / hessian)
    training = Training(data, task.training.params._replace(criterion=Criterion.SIMILARITY, l2=l2), row_weight=hessian)
    rows = [(values, row, 1.0) for row, (values, _, _) in enumerate(twins.rows_of(data))]

    def similarity(rows):
        here = [row for _, row, _ in rows]
        return residual[here].sum() ** 2 / (hessian[here].sum() + l2)

    at = Splitter(plant(training), training, 0)
    for candidate, column in zip(at.candidates, task.attributes, strict=True):
        divisions = twins.divisions(rows, candidate.attribute, column.kind, algorithm == "id3", missing, False)
        best = max(sum(map(similarity, parts)) - similarity(sum(parts, [])) for parts in divisions)  # noqa: RUF017
        assert (candidate.score, candidate.gain) == pytest.approx((best, best))
    assert at.tree.nodes["prediction"][0] == pytest.approx(residual.sum() / (hessian.sum() + l2))
    tree = tree_of(training)
    assert tree.nodes["gain"][tree.having(State.SPLIT)].min() > 0
    assert tree.agrees_with(tree_of(training, 1))


@pytest.mark.parametrize("draws_on", [False, True])
@pytest.mark.parametrize("settings", RULES[:4], ids=str)
def test_a_node_explains_itself_by_the_attributes_that_it_drew(settings, draws_on):
    task = planted_at_random(1, rows=50, **settings).task
    model, beaten = model_of(task, with_rules(task.training, attributes_per_node=2, draws_on=draws_on)), 0
    while model.is_growing and model.step < 25:
        model = model.grown(1)
        decision = model.decision(model.step)
        assert decision == Decision.of(model.task, TreeModel(model.task, model.tree).step_at(model.step))
        assert not decision.outdated
        assert len(decision.drawn) == 2 or draws_on
        assert [each.attribute for each in decision.candidates if each.refused != "not_drawn"] == decision.drawn
        assert decision.attribute in [*decision.drawn, None]
        at, free = model.splitter_at(decision.node), Splitter(model.tree, task.training, decision.node)
        if free.best is not None and not at.drawn[free.best] and not at.params.average_gain:
            assert decision.best_undrawn == task.attributes[free.best].name
            assert at.best_undrawn.gain == free.candidates[free.best].gain
            overruled = model.split_at(decision.node, at.trial(free.best))
            assert overruled.decision_at(decision.node).split.attribute == decision.best_undrawn
            beaten += 1
    assert beaten or at.params.average_gain


def test_explaining_a_step_searches_only_what_growth_did_not(monkeypatch):
    task, searched, search = planted_at_random(1).task, [], splitter.search
    model = model_of(task, with_rules(task.training, attributes_per_node=2)).grown(1)
    monkeypatch.setattr(splitter, "search", lambda *given: searched.append(given[4].sum()) or search(*given))
    model.decision(1)
    assert searched == [3]


def test_drawing_goes_on_past_constant_attributes_to_the_first_that_varies():
    data = numbers(60, 3, columns=10)
    data.attributes[2:] = 1
    training = Training(data, Parameters(attributes_per_node=2))
    assert Reason.NO_CANDIDATE in tree_of(training).nodes["reason"]
    on = with_rules(training, draws_on=True)
    tree, counts = tree_of(on), set()
    assert set(tree.nodes["reason"]) == {Reason.BEST, Reason.PURE}
    for node in tree.having(State.SPLIT).tolist():
        first, drawn = (Splitter(tree, each, node).drawn for each in (training, on))
        assert (drawn == first).all() if first[:2].any() else (drawn[first].all() and drawn[:2].sum() == 1)
        counts.add(drawn.sum())
    assert len(counts) > 2


@pytest.mark.parametrize("settings", RULES, ids=str)
@pytest.mark.parametrize("limits", [{}, {"max_leaves": 12, "order": Order.BEST_FIRST}], ids=str)
def test_the_scale_of_the_weights_changes_nothing(settings, limits):
    training = with_rules(planted_at_random(2, rows=120, **settings).task.training, **limits)
    weight = np.random.default_rng(0).integers(1, 4, 120) / 10
    usual, *scaled = (tree_of(training.varied(row_weight=weight * scale)) for scale in (1, 1e-9, 1e9, 1e-30))
    assert usual.step > 6
    for tree in scaled:
        assert (
            tree.routes[["value", "attribute", "branch"]].tolist()
            == usual.routes[["value", "attribute", "branch"]].tolist()
        )
        assert tree.nodes["reason"].tolist() == usual.nodes["reason"].tolist()
        assert tree.nodes["prediction"] == pytest.approx(usual.nodes["prediction"])


@pytest.mark.parametrize("classes", [0, 3])
def test_a_bootstraps_counts_and_adaboosts_weights_give_scikit_learns_tree(classes):
    random, kind = np.random.default_rng(1), DecisionTreeClassifier if classes else DecisionTreeRegressor
    boosted = np.maximum(np.exp(random.normal(size=600) * 2) / 5000, 2.2e-16)
    boosted[:50] = 2.2e-16
    for weight in (np.bincount(random.integers(600, size=600), minlength=600).astype(float), boosted / boosted.sum()):
        theirs = kind(max_depth=3, min_samples_leaf=20)
        assert_same_as(theirs, numbers(600, classes), weight, max_depth=3, min_leaf=20)
