"""Scores, the confusion matrix and importance, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.inspection import permutation_importance
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from app.errors import Refusal
from engine.evaluation.confusion import confusion, residuals
from engine.evaluation.importance import importances
from engine.evaluation.intervals import chi_square_quantile, rmse_interval, wilson
from engine.jobs import Job
from tests.app.models import grown, planted, planted_at_random
from tests.engine.evaluation.samples import arrays, smooth


@pytest.mark.parametrize(("right", "n"), [(0, 1), (1, 1), (9, 14), (93, 100), (0, 50), (999_999, 10**6)])
def test_wilson_interval_is_scipys(right, n):
    assert wilson(right, n) == pytest.approx(tuple(stats.binomtest(right, n).proportion_ci(method="wilson")))


@pytest.mark.parametrize("df", [1, 2.5, 30, 1e4, 1e6])
@pytest.mark.parametrize("tail", [0.025, 0.975])
def test_chi_square_quantile_is_scipys(df, tail):
    assert chi_square_quantile(tail, df) == pytest.approx(stats.chi2.isf(tail, df), rel=1e-7)


@pytest.mark.parametrize(("draw", "truth", "least"), [("normal", 1, 0.94), ("laplace", 2**0.5, 0.92)])
@pytest.mark.parametrize("n", [30, 300])
def test_rmse_interval_covers_the_truth(draw, truth, least, n):
    samples = getattr(np.random.default_rng(0), draw)(size=(2000, n))
    covered = np.mean([low <= truth <= high for low, high in map(rmse_interval, samples)])
    assert least <= covered <= 0.98


def test_rmse_interval_of_extreme_errors():
    assert rmse_interval(np.zeros(3)) == (0, 0)
    assert rmse_interval(np.array([1e139, 2e139])) == pytest.approx(1e139 * np.array(rmse_interval(np.array([1.0, 2]))))


@pytest.mark.parametrize(("source", "dummy"), [("penguins", DummyClassifier), ("penguin-mass", DummyRegressor)])
def test_baseline_is_learned_from_the_training_rows(source, dummy):
    model = grown(source, validation=0.3, max_depth=2)
    (x, y), (held_x, held_y) = arrays(model, "train"), arrays(model, "validation")
    measure = metrics.root_mean_squared_error if model.task.regression else metrics.accuracy_score
    found = model.metric("validation")
    assert found.baseline == pytest.approx(measure(held_y, dummy().fit(x, y).predict(held_x)))
    assert found.score == pytest.approx(model.scores("validation")[-1])
    assert found.interval[0] < found.score < found.interval[1]


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "chaid", "stump"])
def test_confusion_is_scikit_learns(algorithm):
    model = planted_at_random(1, 300, classes=5, algorithm=algorithm, validation=0.3).stepped()
    actual = model.task.parts["validation"].target
    predicted = model.route(model.task.parts["validation"].attributes).value
    found = confusion(model, "validation", 50)
    assert found.matrix == metrics.confusion_matrix(actual, predicted).tolist()
    assert found.accuracy == pytest.approx(model.metric("validation").accuracy)
    assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(actual, predicted))
    precision, recall, *_ = metrics.precision_recall_fscore_support(actual, predicted, zero_division=np.nan)
    np.testing.assert_allclose(np.array([one.precision for one in found.classes], float), precision)
    np.testing.assert_allclose([one.recall for one in found.classes], recall)


def test_many_classes_are_lumped_without_losing_rows():
    model = planted_at_random(2, 3000, classes=1000, max_depth=4).stepped()
    found = confusion(model, "train", 20)
    assert len(found.labels) == len(found.matrix) == 21
    assert found.labels[-1] is None
    assert np.sum(found.matrix) == 3000
    assert found.accuracy == pytest.approx(model.metric("train").accuracy)


def test_figures_refuse_the_wrong_task_and_absent_rows():
    with pytest.raises(Refusal, match="no confusion matrix"):
        confusion(planted("hours-played"), "train", 5)
    with pytest.raises(Refusal, match="confusion matrix"):
        residuals(planted("iris"), "train", 5)
    with pytest.raises(Refusal, match="no test rows"):
        confusion(planted("iris"), "test", 5)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"criterion": "gini"}, DecisionTreeClassifier(criterion="gini")),
        ({"criterion": "entropy"}, DecisionTreeClassifier(criterion="entropy")),
        ({"class_weight": "balanced"}, DecisionTreeClassifier(class_weight="balanced")),
        ({"criterion": "variance"}, DecisionTreeRegressor()),
        ({"criterion": "absolute_error"}, DecisionTreeRegressor(criterion="absolute_error")),
    ],
)
def test_importances_are_scikit_learns(ours, theirs):
    text = smooth(regression=isinstance(theirs, DecisionTreeRegressor))
    model = grown(text, convention="sklearn", max_depth=3, min_leaf=20, validation=0.3, **ours)
    theirs.set_params(max_depth=3, min_samples_leaf=20, random_state=0).fit(*arrays(model, "train"))
    found = importances(model, "validation", Job(), repeats=50).attributes
    np.testing.assert_allclose([one.impurity for one in found], theirs.feature_importances_, atol=1e-9)

    scoring = "neg_root_mean_squared_error" if model.task.regression else "accuracy"
    shuffled = permutation_importance(
        theirs, *arrays(model, "validation"), scoring=scoring, n_repeats=50, random_state=0
    )
    standard_error = shuffled.importances_std * np.sqrt(2 / 50)
    assert (abs([one.permutation for one in found] - shuffled.importances_mean) <= 4 * standard_error + 1e-12).all()


def test_a_pruned_subtree_has_no_importance():
    found = importances(grown("iris").pruned_at(0), "train", Job()).attributes
    assert {(one.impurity, one.permutation) for one in found} == {(0, 0)}
