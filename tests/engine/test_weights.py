"""A weight column gives what repeating the rows gives. Each test builds the repeated table and compares."""

import numpy as np
import polars as pl
import pytest

import engine
from engine import Job, Pruner
from engine.data import units
from engine.data.folds import dealt
from engine.data.sampling import Role
from engine.evaluation.importance import importances
from tests.engine.folds import grown_folds
from tests.engine.models import frame, missing_methods, random_table

RECIPES = [
    {"algorithm": "id3"},
    {"algorithm": "id3", "numeric": "equal_frequency", "bins": 4, "alpha_split": 0.2},
    {"algorithm": "c45"},
    {"algorithm": "c45", "convention": "weka", "min_leaf": 6},
    {"algorithm": "cart", "min_leaf": 0.04},
    {"algorithm": "cart", "convention": "sklearn", "max_leaves": 9},
    {"algorithm": "cart", "convention": "rpart"},
    {"algorithm": "chaid"},
]
RULES = [{}, {"class_weight": "balanced"}, {"costs": {"0": {"1": 3, "2": 2.5}, "1": {"1": -1}}}]


def tables(seed, classes=3, gaps=0.1, rows=48, by_chance=False):
    """With a column of counts, and repeated. Repeats of few patterns are so `by_chance`, and are not copies."""
    text, kinds = random_table(seed, rows, classes, gaps)
    table, random = frame(text), np.random.default_rng(seed)
    if by_chance:
        table = table.select("few", pl.col("tied") % 2, "y").unique(maintain_order=True)
    counts = random.integers(1, 400 if by_chance else 7, len(table))
    kinds = {name: kinds[name] for name in table.columns}
    return table.with_columns(count=counts), table[np.arange(len(table)).repeat(counts)], kinds


def pair(seed, classes=3, gaps=0.1, held=False, by_chance=False, **settings):
    """Two undecided models on the same division of rows."""
    counted, repeated, kinds = tables(seed, classes, gaps, by_chance=by_chance)
    roles = np.where(held & (np.arange(len(counted)) % 4 == 3), Role.VALIDATION, Role.TRAIN).astype(np.uint8)

    def planted(table, kinds, roles):
        task = engine.start(table, target="y", columns=kinds, validation=0, **settings).task
        return engine.planted_on(engine.Task(task.settings, task.table, roles, {}, task.limits))

    ours = planted(counted, kinds | {"count": "weight"}, roles)
    return ours, planted(repeated, kinds, roles.repeat(counted["count"]))


def assert_same_tree(ours, theirs):
    for field in ("attribute", "state", "parent", "missing", "unseen"):
        assert ours.nodes[field].tolist() == theirs.nodes[field].tolist(), field
    for field in ("n", "prediction", "gain", "share"):
        np.testing.assert_allclose(ours.nodes[field], theirs.nodes[field], 1e-7, 1e-9, err_msg=field)
    for field in ("value", "branch", "attribute", "agreement"):
        np.testing.assert_allclose(ours.routes[field], theirs.routes[field], 1e-9, err_msg=field)
    assert ours.steps[["node", "other", "action", "reason"]].tolist() == (
        theirs.steps[["node", "other", "action", "reason"]].tolist()
    )
    np.testing.assert_allclose(ours.steps["figures"], theirs.steps["figures"], 1e-7, 1e-9)


def assert_same(ours, theirs):
    assert_same_tree(ours.tree, theirs.tree)
    for part in ("train", "validation")[: 1 + bool(len(ours.task.parts["validation"]))]:
        np.testing.assert_allclose(ours.scores(part), theirs.scores(part), 1e-7, 1e-6)
        assert ours.task.baseline_losses[part] == pytest.approx(theirs.task.baseline_losses[part])


@pytest.mark.parametrize(
    ("recipe", "classes"),
    [(recipe, classes) for recipe in RECIPES for classes in (2, 3, 0) if classes or recipe["algorithm"] != "c45"],
    ids=str,
)
def test_every_algorithm_grows_and_prunes_the_tree_of_the_repeated_rows(recipe, classes):
    for seed, missing in enumerate(engine.Settings.resolver(recipe, not classes).options("missing")):
        ours, theirs = pair(seed, classes, missing=missing, **recipe)
        assert ours.task.training.params == theirs.task.training.params
        assert_same(ours.finish(), theirs.finish())


@pytest.mark.parametrize("classes", [2, 3])
def test_the_optimal_tree_is_that_of_the_repeated_rows(classes):
    for seed in range(3):
        ours, theirs = pair(seed, classes, algorithm="optimal", max_depth=2)
        assert_same(ours.finish(), theirs.finish())


@pytest.mark.parametrize(("algorithm", "criterion"), [("cart", "absolute_error"), ("id3", "standard_deviation")])
def test_every_criterion_for_numbers(algorithm, criterion):
    ours, theirs = pair(1, 0, criterion=criterion, algorithm=algorithm, max_depth=4)
    assert_same(ours.finish(), theirs.finish())


@pytest.mark.parametrize("method", ["reduced_error", "pessimistic", "cost_complexity", "rules", "tidy", "collapse"])
@pytest.mark.parametrize("rule", RULES, ids=str)
def test_every_pruner_makes_the_same_cuts(method, rule):
    for seed, missing in enumerate(missing_methods("c45", False)):
        held = method == "reduced_error" or seed % 2 == 0
        models = pair(seed, held=held, algorithm="c45", missing=missing, min_leaf=1, **rule)
        assert_same(*(model.grown().pruned((Pruner(method=method),)) for model in models))


@pytest.mark.parametrize("method", ["reduced_error", "cost_complexity", "rules"])
def test_every_pruner_of_numbers_makes_the_same_cuts(method):
    models = pair(2, 0, held=True, algorithm="cart", missing="fractional", min_leaf=4)
    assert_same(*(model.grown().pruned((Pruner(method=method),)) for model in models))


@pytest.mark.parametrize("by_chance", [False, True])
@pytest.mark.parametrize("convention", ["textbook", "rpart"])
def test_folds_are_dealt_as_the_repeated_rows_are(by_chance, convention):
    ours, theirs = (model.grown() for model in pair(3, by_chance=by_chance, algorithm="cart", convention=convention))
    assert (ours.task.copies is None) == (theirs.task.copies is None) == by_chance
    for one, other in zip(*(grown_folds(model.task) for model in (ours, theirs)), strict=True):
        assert_same_tree(one.tree, other.tree)
        assert one.held.n == len(other.held)
    np.testing.assert_allclose(*(model.path().cross_validated(Job()) for model in (ours, theirs)), atol=1e-9)
    np.testing.assert_allclose(*(model.path().errors["train"] for model in (ours, theirs)), atol=1e-9)


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (3, {"ensemble": "bagging", "algorithm": "c45"}),
        (3, {"ensemble": "forest", "subsample": 0.6}),
        (2, {"ensemble": "forest", "convention": "sklearn", "class_weight": "balanced", "min_leaf": 3}),
        (0, {"ensemble": "bagging", "convention": "sklearn", "max_depth": 3}),
        (3, {"ensemble": "adaboost", "algorithm": "c45", "max_depth": 2}),
        (2, {"ensemble": "adaboost", "convention": "sklearn", "class_weight": "balanced"}),
        (3, {"ensemble": "gradient_boosting", "subsample": 0.5}),
        (2, {"ensemble": "gradient_boosting", "l2": 1, "class_weight": "balanced"}),
        (0, {"ensemble": "gradient_boosting", "criterion": "absolute_error"}),
    ],
    ids=str,
)
@pytest.mark.parametrize("by_chance", [False, True])
def test_ensembles_have_the_same_members(classes, settings, by_chance):
    ours, theirs = (model.finish() for model in pair(4, classes, by_chance=by_chance, trees=4, **settings))
    assert len(ours.members) > 1
    for one, other in zip(ours.members, theirs.members, strict=True):
        assert_same_tree(one.tree, other.tree)
    values = ours.task.parts["train"].attributes
    for one, other in zip(ours.route(values, True), theirs.route(values, True), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-9)


@pytest.mark.parametrize("most", [100, 10_000])
def test_importance_shuffles_the_repeated_rows(most):
    ours, theirs = (importances(model.finish(), "train", Job(), most=most) for model in pair(5, max_depth=3))
    assert ours.n == theirs.n
    for one, other in zip(ours.attributes, theirs.attributes, strict=True):
        assert (one.impurity, one.permutation) == pytest.approx((other.impurity, other.permutation))


def weighted(scale, by_chance=False, **settings):
    table, _, kinds = tables(6, by_chance=by_chance)
    table = table.with_columns(pl.col("count") * scale)
    return engine.start(table, target="y", columns=kinds | {"count": "weight"}, validation=0, **settings)


def test_fractional_weights_are_in_proportion_and_stay_whole_in_folds_and_samples():
    whole = weighted(1, algorithm="cart", min_leaf=4, min_split=8).finish()
    scaled = weighted(1.25, algorithm="cart", min_leaf=5, min_split=10).finish()
    np.testing.assert_allclose(scaled.tree.stats, whole.tree.stats * 1.25)
    np.testing.assert_allclose(scaled.scores("train"), whole.scores("train"))
    sizes = scaled.task.sizes
    assert sorted(np.concatenate([fold.held.size for fold in grown_folds(scaled.task)])) == sorted(sizes)
    times = weighted(1.25, ensemble="bagging").method.counts(0) / sizes
    assert (times == times.round()).all()
    assert times.sum() == len(sizes)


def test_huge_totals_are_sampled_without_being_listed():
    model = weighted(10**9, by_chance=True, pruning="cost_complexity").finish()
    data, found = model.task.parts["train"], model.task.units(model.task.rows["train"])
    assert found.total > units.MOST_LISTED
    folds = np.array(list(dealt(found, data.target, False, 10, 0)))
    assert folds.sum(axis=0).tolist() == data.size.tolist()
    np.testing.assert_allclose(folds, np.tile(data.size / 10, (10, 1)), 1e-3)
    bag = weighted(10**9, by_chance=True, ensemble="bagging", trees=2).finish().method.bag(1)
    assert bag.counts.sum() == data.n
    np.testing.assert_allclose(bag.inside, data.size * (1 - 1 / np.e), 1e-3)
    boosted = weighted(10**9, by_chance=True, ensemble="gradient_boosting", subsample=0.5, trees=1).finish()
    np.testing.assert_allclose(boosted.method.counts(0), data.size / 2, 1e-3)
    assert importances(model, "train", Job()).n == 10_000
    with pytest.raises(engine.Refusal, match="adds up to over"):
        weighted(1e300)


def test_rows_without_weight_are_left_out_with_a_note_and_new_rows_need_none():
    table = {"x": list("aabbc"), "n": [3, 0, 2, None, 1], "y": list("pqqpp")}
    model = engine.start(table, columns={"n": "weight"}, algorithm="id3").finish()
    assert model.node().counts == {"p": 4, "q": 2}
    assert model.task.notes == ["Left out: 2 rows whose “n” is 0 or blank."]
    assert model.predict({"x": ["a", "b"]}) == ["p", "q"]


def started(by_chance, classes=3, **settings):
    counted, repeated, kinds = tables(7, classes, by_chance=by_chance)
    both = (counted, kinds | {"count": "weight"}), (repeated, kinds)
    return [engine.start(table, target="y", columns=columns, **settings).finish() for table, columns in both]


@pytest.mark.parametrize("by_chance", [False, True])
@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (3, {"pruning": "reduced_error"}),
        (0, {"pruning": "cost_complexity"}),
        (2, {"ensemble": "forest", "trees": 2}),
        (2, {"ensemble": "gradient_boosting", "trees": 2, "subsample": 0.5}),
    ],
    ids=str,
)
def test_hold_outs_and_studies_divide_the_repeated_rows(by_chance, classes, settings):
    ours, theirs = started(by_chance, classes, validation=0.3, test=0.1, max_depth=3, **settings)
    for part in engine.PARTS:
        assert ours.task.parts[part].n == theirs.task.parts[part].n
        assert ours.measure(part) == pytest.approx(theirs.measure(part))
    assert ours.task.overlap is ours.task.test_overlap is None
    one, other = (engine.cross_validation(model, engine.FoldPlan(folds=3), Job()) for model in (ours, theirs))
    assert [fold.score for fold in one.folds] == pytest.approx([fold.score for fold in other.folds])
    one, other = (engine.learning_curve(model, engine.CurvePlan(folds=2), Job()) for model in (ours, theirs))
    np.testing.assert_allclose(*([(at.rows, at.held_out) for at in curve.points] for curve in (one, other)))


def test_huge_totals_are_held_out_by_their_shares():
    table, _, kinds = tables(6, by_chance=True)
    table = table.with_columns(pl.col("count") * 10**9)
    model = engine.start(table, target="y", columns=kinds | {"count": "weight"}, validation=0.3, test=0.1).finish()
    np.testing.assert_allclose(model.task.roles, np.outer([0.6, 0.3, 0.1], table["count"]), 1e-3)
    curve = engine.learning_curve(model, engine.CurvePlan(folds=2), Job())
    assert curve.points[-1].held_out == pytest.approx(model.measure("validation"), abs=1e-3)


def test_cases_with_large_whole_survey_weights_are_held_out_whole():
    random = np.random.default_rng(0)
    table = {name: random.normal(size=300) for name in "ab"}
    table |= {"w": random.integers(500, 3000, 300), "y": random.choice(["p", "q"], 300)}
    model = engine.start(table, columns={"w": "weight"}, algorithm="cart", validation=0.3).finish()
    assert not np.isin(model.task.rows["validation"], model.task.rows["train"]).any()
    assert model.measure("validation") < 0.7  # of a target that is noise
