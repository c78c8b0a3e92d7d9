"""Cut-offs, costs and real shares."""

import numpy as np
import pytest

import engine
from engine import Pruner
from engine.tree.codes import Action, State
from engine.tree.deciding import DecisionRule
from tests.engine.models import planted_at_random

COSTS = {"0": {"1": 4, "2": 2.5}, "1": {"1": -1, "2": 3}}
RULES = [(2, {"cutoff": 0.25, "positive": "1"}), (2, {"cutoff": 0.8, "positive": "0"}), (3, {"costs": COSTS})]
MODELS = [
    {"algorithm": "c45", "min_leaf": 3},
    {"algorithm": "c45", "min_leaf": 3, "pruning": "rules"},
    {"algorithm": "id3", "max_depth": 2, "class_weight": {"0": 3}},
    {"convention": "rpart", "class_weight": {"0": 3}},
    {"missing": "fractional", "min_leaf": 5, "class_weight": "balanced"},
    {"ensemble": "forest", "trees": 4},
    {"ensemble": "adaboost", "trees": 4, "convention": "sklearn"},
    {"ensemble": "gradient_boosting", "trees": 4, "class_weight": {"0": 3}},
]


def decided(task, probabilities):
    """The slow, obvious rule."""
    if task.settings.cutoff is not None:
        return task.positive if probabilities[task.positive] >= task.settings.cutoff - 1e-12 else 1 - task.positive
    return int((probabilities @ task.costs[:-1]).round(10).argmin())


def cost(model, part):
    data = model.task.parts[part]
    return model.task.costs[data.target.astype(int), model.predicted(part).astype(int)].sum()


@pytest.mark.parametrize(("classes", "rule"), RULES, ids=str)
@pytest.mark.parametrize("settings", MODELS, ids=str)
def test_every_answer_follows_from_its_probabilities(classes, rule, settings):
    model = planted_at_random(1, 150, classes, validation=0.3, **rule, **settings).finish()
    for part in ("train", "validation"):
        data = model.task.parts[part]
        value, _, probabilities = model.route(data.attributes, True)
        assert value.tolist() == model.predicted(part).tolist() == [decided(model.task, p) for p in probabilities]
        assert model.score(part) == pytest.approx(np.mean(value == data.target))
    for node in model.member().walk():
        shares = np.array(list((node.probabilities or {}).values()))
        if model.kind != "ensemble":
            assert node.value == decided(model.task, shares)
        elif len(shares):
            assert node.value == shares.argmax()


def test_a_raised_subtree_follows_the_rule():
    models = [
        planted_at_random(seed, 150, 2, algorithm="c45", convention="weka", cutoff=0.3).finish() for seed in (8, 9)
    ]
    assert any(Action.RAISE in model.tree.steps["action"] for model in models)
    for model in models:
        assert all(node.value == decided(model.task, list(node.probabilities.values())) for node in model.walk())


@pytest.mark.parametrize("pruning", ["pessimistic", "reduced_error", "cost_complexity"])
def test_every_cut_off_has_the_same_tree(pruning):
    plain, *others = (
        planted_at_random(2, 150, 2, algorithm="c45", validation=0.3, pruning=pruning, cutoff=cutoff).finish()
        for cutoff in (None, 0.1, 0.9)
    )
    assert plain.step > plain.last_grown
    assert all(other.tree.steps.tobytes() == plain.tree.steps.tobytes() for other in others)


def test_the_textbooks_costs_make_the_rare_class_cheaper_above_1_in_102():
    costs = {"pos": {"pos": -1, "neg": 100}, "neg": {"pos": 1, "neg": 0}}
    table = {"x": list("aabbcc"), "n": [100, 1, 101, 1, 102, 1], "y": ["neg", "pos"] * 3}
    model = engine.start(table, columns={"n": "weight"}, algorithm="id3", costs=costs).finish()
    assert model.probabilities({"x": ["b"]})[0, 1] == 1 / 102
    assert model.predict({"x": list("abc")}) == ["pos", "neg", "neg"]  # the tie goes to the earlier class


@pytest.mark.parametrize("positive", [0, 1])
def test_the_cut_off_itself_is_positive(positive):
    for rows in range(1, 60):
        stats = np.column_stack((np.arange(rows + 1.0), np.arange(rows + 1.0)[::-1]))
        for count in range(rows + 1):
            found = DecisionRule(cutoff=count / rows, positive=positive).predictions(stats)
            assert ((found == positive) == (stats[:, positive] >= count)).all()


def test_reduced_error_pruning_takes_the_cut_that_saves_most_cost():
    model = full = planted_at_random(3, 120, validation=0.4, missing="fractional", min_leaf=3, costs=COSTS).finish()
    while True:
        after = {int(node): cost(model.pruned_at(node), "validation") for node in model.tree.having(State.SPLIT)}
        if not after or min(after.values()) > cost(model, "validation"):
            break
        model = model.pruned_at(min(after, key=after.get))
    pruned = full.pruned((Pruner(method="reduced_error"),))
    assert pruned.tree.steps["node"].tolist() == model.tree.steps["node"].tolist()
    assert cost(pruned, "validation") < cost(full, "validation")


@pytest.mark.parametrize("method", ["collapse", "pessimistic", "cost_complexity", "reduced_error", "rules", "tidy"])
def test_pruners_keep_a_split_that_saves_cost_though_not_errors(method):
    table = {"x": ["a"] * 100 + ["b"] * 100, "y": ["no"] * 170 + ["yes"] * 30}
    settings = {"algorithm": "id3", "validation_dataset": table}
    plain, costly = (
        engine.start(table, **settings, costs=costs).finish().pruned((Pruner(method=method),))
        for costs in (None, {"yes": {"no": 10}})
    )
    assert plain.predict({"x": ["a", "b"]}) == ["no", "no"]
    assert costly.predict({"x": ["a", "b"]}) == ["no", "yes"]


@pytest.mark.parametrize("validation", [0, 0.3])
def test_a_pruned_rule_gives_the_real_shares_of_the_rows_that_it_answers_for(validation):
    settings = {"class_weight": "balanced", "pruning": "rules", "validation": validation}
    model = planted_at_random(4, 300, 2, min_leaf=3, **settings).finish()
    data = model.task.parts["train"]
    _, nodes, shares = model.route(data.attributes, True)
    assert model.kind == "rules"
    for node, value, share in {
        *zip(nodes.tolist(), model.predicted("train").tolist(), shares[:, 1].tolist(), strict=True)
    }:
        rows = np.bincount(data.target[nodes == node].astype(int), minlength=2)
        agrees = (rows * model.task.training.class_weight).argmax() == value
        assert share == (rows[1] / rows.sum() if agrees else model.node(node).probabilities[model.task.classes[1]])
    assert model.measure("train", "auc") >= 0.5


def test_class_weights_leave_the_real_shares_and_the_heaviest_class():
    model = planted_at_random(4, 300, gaps=0, class_weight={"0": 3.3, "1": 0.7}, min_leaf=7).finish()
    data = model.task.parts["train"]
    for node in model.walk():
        rows = np.bincount(data.target[node.rows()[0]].astype(int), minlength=3)
        assert list(node.probabilities.values()) == (rows / rows.sum()).tolist()  # to the bit
        assert node.value == node.stats.argmax()
    _, nodes, shares = model.route(data.attributes, True)
    assert shares.tolist() == [list(model.node(node).probabilities.values()) for node in nodes]


def test_real_shares_leave_a_blended_rows_class_as_it_was():
    model = planted_at_random(5, 200, 2, gaps=0.3, missing="fractional", min_leaf=9, class_weight={"0": 4}).finish()
    values = model.task.parts["train"].attributes
    value, _, shares = model.route(values, True)
    assert value.tolist() == model.route(values).value.tolist() != shares.argmax(axis=1).tolist()


@pytest.mark.parametrize("settings", [{}, {"ensemble": "gradient_boosting"}, {"ensemble": "bagging"}], ids=str)
@pytest.mark.parametrize(("convention", "share"), [("textbook", 0.1), ("sklearn", 0.5)])
def test_only_the_textbook_takes_the_class_weights_out(settings, convention, share):
    table = {"x": range(10), "y": ["yes"] + ["no"] * 9}
    model = engine.start(table, class_weight="balanced", convention=convention, **settings)
    assert model.probabilities(table)[0, 0] == pytest.approx(share)
