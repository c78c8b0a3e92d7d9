"""Cross-validation, the learning curve, forests and comparisons."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.folds import folds
from engine.ensembles.studies import ForestPlan, InstabilityPlan, forest, instability
from engine.errors import Refusal
from engine.evaluation import comparing
from engine.evaluation.comparing import Variant
from engine.evaluation.procedure import NOT_PRUNED
from engine.evaluation.resampling import CurvePlan, FoldPlan, cross_validation, learning_curve
from engine.jobs import Job
from engine.memo import Memo
from engine.pruning.plan import Pruner
from engine.tree.codes import State
from tests.engine.evaluation.samples import arrays, smooth
from tests.engine.models import grown, planted, shape

WHOLE = FoldPlan(whole_procedure=True)


def compared(model, *variants):
    return comparing.compared(model, [Variant(**variant) for variant in variants], Job(), Memo().fetch)


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_cross_validation_is_scikit_learns_on_the_same_folds(kind):
    regression = kind is DecisionTreeRegressor
    model = planted(smooth(regression), convention="sklearn", max_depth=3, min_leaf=25)
    x, y = arrays(model, "train")
    theirs = cross_val_score(
        kind(max_depth=3, min_samples_leaf=25, random_state=0),
        x,
        y,
        cv=PredefinedSplit(folds(y, regression, 10, 0)),
        scoring="neg_root_mean_squared_error" if regression else "accuracy",
    )
    found = cross_validation(model, FoldPlan(), Job())
    np.testing.assert_allclose([fold.score for fold in found.folds], abs(theirs))
    assert found.metric.n == 600
    assert found.metric.score == pytest.approx(np.sqrt(np.mean(theirs**2)) if regression else theirs.mean())


def test_the_whole_procedure_repeats_pruning_inside_each_fold():
    full = grown("noisy", validation=0.3)
    pruned = full.pruned((Pruner(method="reduced_error"),))
    plain, whole = cross_validation(pruned, FoldPlan(), Job()), cross_validation(pruned, WHOLE, Job())
    assert (plain.pruning, whole.pruning) == ([], ["reduced_error"])
    assert plain.folds == cross_validation(full, WHOLE, Job()).folds
    assert (plain.caveat, whole.caveat) == (NOT_PRUNED, None)
    assert max(fold.leaves for fold in whole.folds) < min(fold.leaves for fold in plain.folds)
    assert whole.notes == ["Each fold sets 30% of its own training rows aside to prune by."]


@pytest.mark.parametrize("method", ["pessimistic", "cost_complexity", "tidy", "auto", "rules"])
@pytest.mark.parametrize("in_settings", [False, True])
def test_each_method_is_repeated(method, in_settings):
    if in_settings and method not in ("tidy", "rules"):
        model = grown("noisy", validation=0.3, min_leaf=3, pruning=method)
    else:
        model = grown("noisy", validation=0.3, min_leaf=3).pruned((Pruner(method=method),))
    found = cross_validation(model, FoldPlan(folds=2, whole_procedure=True), Job())
    assert found.pruning == [method]
    assert len(found.notes) == (found.rules is not None) == (method == "rules")


def test_pruning_cannot_flatter_the_whole_procedure_on_pure_noise():
    random = np.random.default_rng(0)
    text = "a,b,y\n" + "\n".join(f"{random.random()},{random.random()},{'pq'[at % 2]}" for at in range(600))
    model = grown(text, validation=0.3).pruned((Pruner(method="reduced_error"),))
    low, high = cross_validation(model, WHOLE, Job()).metric.interval
    assert low < 0.5 < high < model.metric("validation").accuracy


def test_what_cannot_be_repeated_is_named():
    full = grown("noisy", validation=0.3)
    for model, words in (
        (
            (cut := full.pruned((Pruner(method="reduced_error"),))).restored_at(cut.tree.having(State.PRUNED)[0]),
            "restored",
        ),
        (full.at(3), "not fully grown"),
        (full.pruned((Pruner(method="pessimistic"),), 1), "stopped early"),
    ):
        assert words in cross_validation(model, WHOLE, Job()).notes[0]


def test_the_learning_curve_rises_to_the_cross_validated_score():
    model = planted(smooth(), max_depth=4)
    points = learning_curve(model, CurvePlan(), Job()).points
    assert [point.rows for point in points] == [24, 48, 96, 168, 240, 312, 384, 480]
    assert points[-1].held_out == pytest.approx(cross_validation(model, FoldPlan(folds=5), Job()).mean)
    assert points[0].held_out < points[-1].held_out < points[-1].train < points[0].train


@pytest.mark.parametrize("regression", [False, True])
def test_the_forest_scores_like_scikit_learns(regression):
    model = grown(smooth(regression, rows=1000), convention="sklearn", validation=0.4, test=0)
    found = forest(model, ForestPlan(trees=60, attributes_per_node=2), Job())
    theirs = (RandomForestRegressor if regression else RandomForestClassifier)(
        60, max_features=2, oob_score=root_mean_squared_error if regression else True, random_state=0
    ).fit(*arrays(model, "train"))
    x, y = arrays(model, "validation")
    held_out = root_mean_squared_error(y, theirs.predict(x)) if regression else theirs.score(x, y)
    last = found.curve[-1]
    assert (last.out_of_bag, last.validation) == pytest.approx((theirs.oob_score_, held_out), abs=0.03)
    assert found.curve[0].out_of_bag_rows == pytest.approx(600 / np.e, rel=0.15)
    assert last.out_of_bag_rows == 600
    assert (last.validation < found.single_tree.score) == regression


def test_bootstrap_roots_are_scikit_learns_on_the_same_samples():
    random = np.random.default_rng(0)  # noise, so that the root is up for grabs
    text = "x0,x1,x2,y\n" + "\n".join(",".join(map(str, row)) for row in random.normal(size=(60, 4)).round(4))
    model = planted(text, convention="sklearn", min_leaf=10)
    found = instability(model, InstabilityPlan(samples=12, trees=12), Job())
    bagging = planted(text, ensemble="bagging", trees=12).method
    for number, tree in enumerate(found.trees):
        size = bagging.counts(number)
        theirs = DecisionTreeRegressor(max_depth=1, min_samples_leaf=10, random_state=0)
        theirs.fit(*(np.repeat(part, size.astype(int), axis=0) for part in arrays(model, "train")))
        assert (tree.top[0].attribute, tree.top[0].n) == (f"x{theirs.tree_.feature[0]}", 60)
    assert sum(root.samples for root in found.roots) == 12
    assert len(found.roots) > 1


def test_the_first_difference_is_found_in_growth_or_else_in_pruning():
    tennis = planted("play-tennis", algorithm="id3")
    assert compared(tennis, {}, {"algorithm": "c45"}).difference is None
    assert compared(tennis, {}, {"algorithm": "cart"}).difference.nodes == [0, 0]

    assert compared(planted("penguins"), {}, {"algorithm": "c45"}).difference.nodes != [
        0,
        0,
    ]  # only blanks differ there
    assert compared(planted("penguins"), {}, {"order": "depth_first"}).difference is None

    noisy = planted("noisy", validation=0.3)
    shallow = compared(noisy, {}, {"max_depth": 2})
    assert [model.tree.nodes["depth"][shallow.difference.nodes[0]] for model in shallow.finished] == [2, 2]
    assert shape(shallow.at(3)[0]) == shape(shallow.at(3)[1]) == shape(noisy.stepped(3))
    assert not shallow.difference.pruning
    assert compared(noisy, {}, {"pruning": "pessimistic"}).difference.pruning


def test_variants_share_the_split_and_a_bad_one_is_named():
    model = planted(smooth(regression=True), validation=0.3, seed=7)
    other = compared(model, {}, {"algorithm": "chaid"}).finished[1].task
    assert np.array_equal(other.rows["validation"], model.task.rows["validation"])
    with pytest.raises(Refusal, match=r"Tree 2: C4\.5"):
        compared(model, {}, {"algorithm": "c45"})
