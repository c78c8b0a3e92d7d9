"""An ensemble's regions, contributions and importance, against plain prediction and scikit-learn."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier

import engine
from engine import Job, Stopped, contributions, importances, predictions_of, regions
from engine.ensembles import dependence
from engine.evaluation import importance
from engine.evaluation.regions import SHADED_CELLS
from engine.tree.codes import State
from tests.engine.ensembles.test_scikit_learn import classes, fitted, numbers, table
from tests.engine.models import grown

KINDS = [
    ("bagging", 3, {}),
    ("forest", 3, {"convention": "sklearn"}),
    ("forest", 0, {}),
    ("adaboost", 3, {}),
    ("adaboost", 2, {"convention": "sklearn"}),
    ("gradient_boosting", 0, {"subsample": 0.7}),
    ("gradient_boosting", 2, {"l2": 1}),
    ("gradient_boosting", 3, {}),
]
each_kind = pytest.mark.parametrize(("method", "count", "settings"), KINDS)


def planted(method, count, settings, columns=6, **more):
    x, y = classes(count, 120) if count else numbers(120)
    asked = {"ensemble": method, "trees": 6, "max_depth": 2, "validation": 0} | settings | more
    return engine.start(table(x[:, :columns]) | {"y": y}, **asked)


def cells(found):
    return np.array(np.meshgrid(found.x.values, found.y.values)).reshape(2, -1)


@each_kind
def test_over_its_only_attributes_each_cell_is_the_prediction_after_every_tree(method, count, settings):
    model = planted(method, count, settings, columns=2)
    while model.is_growing:
        model = model.completed(1)
        found = regions(model, "x0", "x1")
        assert found.is_exact
        assert found.grid.settled.all()
        inside = cells(found) - [[np.diff(found.x.edges).min() / 2], [np.diff(found.y.edges).min() / 2]]
        for values in (cells(found), inside):
            assert found.grid.prediction.ravel() == pytest.approx(model.route(values).value)


def reached(tree, point, node=0, part=1.0):
    record = tree.nodes[node]
    if record["state"] != State.SPLIT:
        return [(node, part)]
    if record["attribute"] in point:
        is_right = point[record["attribute"]] > tree.routes[record["first_route"]]["value"]
        return reached(tree, point, record["first_child"] + is_right, part)
    return [
        end for child in tree.children(node) for end in reached(tree, point, child, part * tree.nodes[child]["share"])
    ]


@each_kind
def test_with_other_attributes_it_is_the_members_partial_dependence(method, count, settings):
    model = planted(method, count, settings).finish()
    found, rule = regions(model, "x0", "x3"), model.method
    sums, settled = rule.start(found.grid.settled.size), []
    for cell, (x, y) in enumerate(cells(found).T):
        ends = [(member, *end) for member in model.members for end in reached(member.tree, {0: x, 3: y})]
        settled.append(len(ends) == len(model.members))
        for member, node, part in ends:
            value, stats, weight = (
                member.tree.nodes[node]["prediction"],
                member.tree.stats_of(node),
                member.weight * part,
            )
            if rule.vote == "value":
                sums.scores[cell, rule.column_of(member.number)] += weight * value
            else:
                sums.scores[cell] += weight * (
                    np.eye(count)[int(value)] if rule.vote == "class" else stats / stats.sum()
                )
            sums.votes[cell] += weight
    assert found.grid.settled.ravel().tolist() == settled
    assert found.grid.prediction.ravel() == pytest.approx(rule.predicted(sums))
    if count:
        shares = rule.probabilities(sums) if method == "gradient_boosting" else rule.scores(sums)
        assert found.grid.shares.reshape(-1, count) == pytest.approx(shares)


def test_a_step_adds_only_the_newest_tree_even_as_the_cells_turn_coarse(monkeypatch):
    asked, blocks = [], dependence.blocks
    monkeypatch.setattr(dependence, "blocks", lambda tree, *axes: asked.append(tree) or blocks(tree, *axes))
    model, exact = planted("bagging", 0, {}, columns=2, max_depth=4, trees=30), []
    while model.is_growing:
        model = model.completed(1)
        exact.append((found := regions(model, "x0", "x1")).is_exact)
    assert asked == [member.tree for member in model.members]
    assert exact[0]
    assert found.grid.prediction.shape == (SHADED_CELLS, SHADED_CELLS)
    assert found.grid.prediction.ravel() == pytest.approx(model.route(cells(found)).value)


def test_another_history_does_not_get_the_kept_sums():
    model = planted("gradient_boosting", 0, {}, columns=2).completed(3)
    regions(model, "x0", "x1")
    other = model.edited(lambda tree: tree.split_at(0, engine.Override(attribute="x1", threshold=0.9))).completed(2)
    for each in (other, model.at(model.step_after(2)), model):
        found = regions(each, "x0", "x1")
        assert found.grid.prediction.ravel() == pytest.approx(each.route(cells(found)).value)
        values = each.task.parts["train"].attributes[:, :1].copy()
        assert contributions(each, values, Job())[0] == predictions_of(each, values)[0]


def test_li_hangs_boosting_tree_is_a_step_function():
    model = grown("boosting-tree", ensemble="gradient_boosting", trees=6, learning_rate=1, max_depth=1)
    found = regions(model, None, None)
    assert found.x.edges[1:-1].tolist() == [2.5, 3.5, 4.5, 6.5]
    assert found.grid.prediction[0] == pytest.approx([5.63, 5.818310, 6.551644, 6.819699, 8.950162], abs=1e-6)


@each_kind
def test_contributions_give_the_prediction_from_before_the_first_round(method, count, settings):
    model = planted(method, count, settings, trees=3)
    values = model.task.parts["train"].attributes[:, 5:6].copy()
    values[2] = np.nan
    for step in range(0, (model := model.finish()).step + 1, 3):
        then = model.at(step)
        answer, found = contributions(then, values, Job())
        assert answer == predictions_of(then, values)[0]
        assert found.weights.tolist() == [member.weight for member in then.predictor.members]


def impurity(model):
    return [each.impurity for each in importances(model, "train", Job(), repeats=1, most=10).attributes]


@pytest.mark.parametrize("count", [0, 2, 3])
def test_gradient_boostings_impurity_importance_is_scikit_learns(count):
    x, y = classes(count) if count else numbers()
    kind = ensemble.GradientBoostingClassifier if count else ensemble.GradientBoostingRegressor
    theirs = kind(n_estimators=10, min_samples_leaf=40, max_depth=2, random_state=0)  # small trees have no ties
    ours = fitted(x, y, "gradient_boosting", trees=10, min_leaf=40, max_depth=2)
    assert impurity(ours) == pytest.approx(theirs.fit(x, y).feature_importances_, abs=1e-9)


def test_adaboosts_and_a_forests_are_too():
    x, y = classes(3)
    theirs = ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=2, min_samples_leaf=20), n_estimators=10)
    ours = fitted(x, y, "adaboost", trees=10, max_depth=2, min_leaf=20)
    assert impurity(ours) == pytest.approx(theirs.fit(x, y).feature_importances_, abs=1e-9)
    x, y = numbers()
    theirs = ensemble.RandomForestRegressor(10, min_samples_leaf=20, random_state=0)
    ours = fitted(x, y, "forest", trees=10, min_leaf=20, seed=0)
    assert impurity(ours) == pytest.approx(theirs.fit(x, y).feature_importances_, abs=1e-9)


def test_under_l2_the_gains_add_up():
    model, gains = planted("gradient_boosting", 2, {"l2": 2}).finish(), np.zeros(6)
    for tree in map(model.member, range(6)):
        for node in filter(lambda node: node.is_split, tree.walk()):
            total, weight = (
                np.array([tree.node(at).stats[column] for at in (node.id, *node.children)]) for column in (1, 0)
            )
            gains[node.column] += (total**2 / (weight + 2)) @ [-1, 1, 1]
    assert impurity(model) == pytest.approx(gains / gains.sum())


@each_kind
@pytest.mark.parametrize("batch", [0, 10**6])
def test_permutation_importance_is_that_of_asking_every_tree(method, count, settings, batch, monkeypatch):
    monkeypatch.setattr(importance, "BATCH_CELLS", batch)
    model = planted(method, count, settings).finish()
    quick = importances(model, "train", Job())
    monkeypatch.setattr(importance, "_by_members", lambda model, data, _: importance._whole(model, data))
    slow = [each.permutation for each in importances(model, "train", Job()).attributes]
    assert max(slow) > 0
    assert [each.permutation for each in quick.attributes] == pytest.approx(slow)


def test_a_large_ensemble_is_shuffled_on_fewer_rows_and_all_can_be_stopped(monkeypatch):
    model, job = planted("forest", 3, {}).finish(), Job()
    monkeypatch.setattr(importance, "MOST_ROUTED", 1000)
    assert importances(model, "train", job).n == importance.LEAST_ROWS
    job.stopped = True
    for work in (lambda: importances(model, "train", job), lambda: regions(model, None, None, job=job)):
        with pytest.raises(Stopped):
            work()
