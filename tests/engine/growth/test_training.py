"""What a tree is grown from: its checks, the shared sort, sizes and weights, and a forest's draws."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.matrix import Kind, Matrix
from engine.errors import Refusal
from engine.growth.draws import draw, paths_to
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.parameters import NO_LIMIT, Criterion, Order, Parameters, Search
from engine.growth.rows import rows_at, rows_at_root
from engine.growth.splitter import Splitter
from engine.growth.training import Training
from engine.tree.codes import State
from engine.tree.routing import branches_met, predict
from engine.tree_model import TreeModel
from tests.engine.growth import twins
from tests.engine.models import planted_at_random, shape

TWO_ROWS = {"attributes": np.array([[1.0, 2.0]]), "kinds": (Kind.NUMERIC,), "n_classes": 2, "target": np.arange(2.0)}


def tree_of(training, batch=NO_LIMIT):
    """Resumed from a copy after each batch."""
    tree = plant(training)
    while len(tree.having(State.OPEN)):
        tree = tree.copy()
        list(grow(tree, training, batch))
    return tree


@pytest.mark.parametrize(
    "wrong",
    [
        {"target": np.array([1.0, 2.0])},
        {"target": np.array([-1.0, 0.0])},
        {"target": np.array([0.5, 0.0])},
        {"target": np.array([np.nan, 0.0])},
        {"target": np.arange(2)},
        {"target": np.zeros(3)},
        {"attributes": np.zeros(2)},
        {"attributes": np.zeros((1, 2), np.float32)},
        {"attributes": np.zeros((0, 2)), "kinds": ()},
        {"kinds": (Kind.NUMERIC,) * 2},
        {"n_classes": 0},
        {"n_classes": 5000},
    ],
    ids=str,
)
def test_rows_that_kernels_cannot_take_are_refused(wrong):
    with pytest.raises(Refusal):
        Training(Matrix(**TWO_ROWS | wrong), Parameters())


@pytest.mark.parametrize("name", ["class_weight", "size", "row_weight"])
@pytest.mark.parametrize("wrong", [[1], [1, 1, 1], [1, -1], [1, np.nan], [1, np.inf]], ids=str)
def test_so_are_such_sizes_and_weights(name, wrong):
    with pytest.raises(Refusal, match="Give 2"):
        Training(Matrix(**TWO_ROWS), Parameters(), **{name: np.array(wrong)})


def bootstrap(training, seed, member, **params):
    size = np.random.default_rng(seed).poisson(1, len(training.data))
    return training.varied(params=training.params._replace(**params), size=size, seed=seed, member=member)


def test_a_member_with_another_target_and_weights_shares_the_sort():
    training, random = planted_at_random(1).task.training, np.random.default_rng(0)
    data, weight = replace(training.data, target=random.normal(size=60), n_classes=0), random.random(60)
    params = training.params._replace(criterion=Criterion.VARIANCE)
    member = training.varied(data, params, row_weight=weight)
    assert member.attributes is training.attributes is bootstrap(training, 0, 1).attributes
    ours, apart = tree_of(member), tree_of(Training(data, params, row_weight=weight))
    assert (ours.step, ours.agrees_with(apart)) == (apart.step, True)
    assert training.varied(training.data.take(np.arange(60)[::-1])).attributes is not training.attributes
    assert training.varied(params=training.params._replace(numeric_search=Search.MERGE)).attributes.bins


@pytest.mark.parametrize(
    ("criterion", "theirs"),
    [
        (Criterion.GINI, DecisionTreeClassifier()),
        (Criterion.ENTROPY, DecisionTreeClassifier(criterion="entropy")),
        (Criterion.VARIANCE, DecisionTreeRegressor()),
        (Criterion.ABSOLUTE_ERROR, DecisionTreeRegressor(criterion="absolute_error")),
    ],
)
def test_weights_count_as_in_scikit_learn_and_not_towards_size_limits(criterion, theirs):
    random, classes = np.random.default_rng(2), 3 * (criterion < Criterion.VARIANCE)
    x, weight = random.normal(size=(3, 200)).round(4), random.random(200) / 100
    y = x[0] + x[1] + random.normal(size=200)
    y = np.digitize(y, [-1, 1]).astype(float) if classes else y
    params = Parameters(criterion=criterion, min_leaf=15, max_depth=3)
    tree = tree_of(Training(Matrix(x, (Kind.NUMERIC,) * 3, classes, y), params, row_weight=weight))
    theirs.set_params(min_samples_leaf=15, max_depth=3, random_state=0).fit(x.T, y, weight)
    assert sorted(tree.nodes["n"]) == sorted(theirs.tree_.n_node_samples)
    assert predict(tree, x, classes).value == pytest.approx(theirs.predict(x.T))


@pytest.mark.parametrize(
    "settings", [{}, {"algorithm": "id3"}, {"classes": 0}, {"classes": 0, "criterion": "absolute_error"}], ids=str
)
def test_sizes_are_repeated_rows_and_weights_are_too_but_for_limits(settings):
    task = planted_at_random(3, rows=80, gaps=0, max_depth=2, **settings).task
    training, times = task.training, np.random.default_rng(0).integers(0, 4, 80)

    def answers(training):
        tree = tree_of(training)
        return tree.nodes["n"][0], predict(tree, training.data.attributes, len(task.classes)).value

    repeated = tree_of(Training(training.data.take(np.repeat(np.arange(80), times)), training.params))
    expected = predict(repeated, training.data.attributes, len(task.classes)).value
    assert answers(training.varied(size=times)) == (times.sum(), pytest.approx(expected))
    assert answers(training.varied(row_weight=times)) == (np.count_nonzero(times), pytest.approx(expected))


@pytest.mark.parametrize(
    "settings", [{}, {"algorithm": "c45", "min_leaf": 1}, {"classes": 0}, {"alpha_split": 0.1}], ids=str
)
def test_a_members_draws_do_not_depend_on_batches_or_order(settings):
    task = planted_at_random(1, rows=70, **settings).task
    member = bootstrap(task.training, 4, 2, attributes_per_node=2)
    whole = tree_of(member)
    assert whole.step > 4
    for batch in (1, 2, 7):
        tree = tree_of(member, batch)
        assert (tree.step, tree.agrees_with(whole)) == (whole.step, True)
    deep = member.varied(params=member.params._replace(order=Order.DEPTH_FIRST))
    assert shape(TreeModel(task, tree_of(deep, 3))) == shape(TreeModel(task, whole))
    assert not any(tree_of(other).agrees_with(whole) for other in (member.varied(seed=6), member.varied(member=3)))

    inner = whole.having(State.SPLIT)
    assert draw(member, paths_to(inner, whole.nodes, member), rows_at(whole, member, inner))[
        whole.nodes["attribute"][inner], np.arange(len(inner))
    ].all()


def test_every_set_of_attributes_is_drawn_as_often():
    member = bootstrap(planted_at_random(1).task.training, 0, 0, attributes_per_node=2)
    paths = np.random.default_rng(0).integers(2**64, size=10_000, dtype=np.uint64)
    sets, counts = np.unique(
        draw(member, paths, rows_at_root(member).only(np.zeros(len(paths), int))), axis=1, return_counts=True
    )
    assert sets.sum(axis=0).tolist() == [2] * 10
    assert counts == pytest.approx(1000, abs=100)


def test_a_criterion_without_a_shortcut_scores_thresholds_by_its_formula():
    training = planted_at_random(1, gaps=0, criterion="entropy", class_weight="balanced").task.training
    slow = training.varied(params=training.params._replace(criterion=Criterion.CHI_SQUARE))  # counts entropy too
    gains = [Splitter(plant(each), each, 0).curve(0).gains for each in (training, slow)]
    assert gains[1] == pytest.approx(gains[0])


def test_a_test_alone_places_values_as_its_twin_does():
    tree, values = tree_of(planted_at_random(1, gaps=0).task.training), np.array([np.nan, -9, 0, 1, 2, 2.5, 3, 9])
    for node in tree.nodes[tree.having(State.SPLIT)]:
        test = tree.routes[node["first_route"] :][: node["n_routes"]]
        node["missing"], node["unseen"] = 7, -1
        expected = [twins.branch_of(node, tree.routes, [None if np.isnan(value) else value] * 5) for value in values]
        assert branches_met(test, 7, values).tolist() == expected
