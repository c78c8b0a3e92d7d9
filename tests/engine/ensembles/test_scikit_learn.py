"""Under the convention `sklearn`. Where two attributes tie, scikit-learn chooses by chance, so leaves are large."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

import engine


def classes(count, rows=400):
    x, y = make_classification(rows, 6, n_informative=4, n_classes=count, flip_y=0.1, random_state=count)
    return x.astype(np.float32).astype(float), np.array(["pear", "apple", "fig", "date"])[y]


def numbers(rows=400):
    x, y = make_friedman1(rows, 6, noise=1, random_state=0)
    return x.astype(np.float32).astype(float), y


def table(x):
    return {f"x{at}": column for at, column in enumerate(x.T)}


def fitted(x, y, method, **settings):
    columns = table(x) | {"y": y}
    return engine.start(columns, ensemble=method, convention="sklearn", validation=0, **settings).finish()


def probabilities(model, x):
    return model.probabilities(table(x))[:, np.argsort(model.task.classes)]


def assert_same_classifier(model, theirs, x):
    assert probabilities(model, x) == pytest.approx(theirs.predict_proba(x), abs=1e-6)
    assert model.predict(table(x)) == theirs.predict(x).tolist()


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize(("depth", "rate"), [(1, 1.0), (1, 0.3), (2, 1.0)])
def test_adaboost(count, depth, rate):
    x, y = classes(count)
    model = fitted(x[:300], y[:300], "adaboost", max_depth=depth, learning_rate=rate, min_leaf=10)
    base = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=10)
    theirs = ensemble.AdaBoostClassifier(base, learning_rate=rate, random_state=0).fit(x[:300], y[:300])
    assert [member.weight for member in model.members] == pytest.approx(theirs.estimator_weights_, abs=1e-6)
    assert [member.error for member in model.members] == pytest.approx(theirs.estimator_errors_, abs=1e-6)
    assert_same_classifier(model, theirs, x)


def test_adaboost_with_its_defaults_on_breast_cancer():
    x, y = load_breast_cancer(return_X_y=True)
    assert_same_classifier(fitted(x, y, "adaboost"), ensemble.AdaBoostClassifier(random_state=0).fit(x, y), x)


def test_a_perfect_stump_ends_adaboost():
    x, y = np.arange(6.0)[:, None], np.array(list("aaabbb"))
    model = fitted(x, y, "adaboost")
    assert [member.weight for member in model.members] == [1]
    assert_same_classifier(model, ensemble.AdaBoostClassifier().fit(x, y), x)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("leaves", [None, 5])
def test_gradient_boosting_of_classes(count, leaves):
    """Agreeing with several of scikit-learn's seeds shows that nothing tied."""
    x, y = classes(count, rows=700)
    model = fitted(x[:600], y[:600], "gradient_boosting", trees=15, min_leaf=40, max_leaves=leaves)
    same = {"n_estimators": 15, "min_samples_leaf": 40, "max_leaf_nodes": leaves}
    for seed in range(3):
        theirs = ensemble.GradientBoostingClassifier(random_state=seed, **same)
        assert_same_classifier(model, theirs.fit(x[:600], y[:600]), x)


def test_gradient_boosting_with_its_defaults_on_iris():
    x, y = load_iris(return_X_y=True)
    theirs = ensemble.GradientBoostingClassifier(random_state=0).fit(x, y)
    assert_same_classifier(fitted(x, y, "gradient_boosting"), theirs, x)


def test_gradient_boosting_of_numbers():
    x, y = numbers()
    model = fitted(x[:300], y[:300], "gradient_boosting", min_leaf=10)
    theirs = ensemble.GradientBoostingRegressor(min_samples_leaf=10, random_state=0).fit(x[:300], y[:300])
    assert model.predict(table(x)) == pytest.approx(theirs.predict(x), abs=1e-6)
    assert model.curve("train")[1:] ** 2 == pytest.approx(theirs.train_score_, abs=1e-6)


def test_gradient_boosting_with_its_defaults_on_diabetes():
    """Attributes that tie part the training rows alike."""
    x, y = load_diabetes(return_X_y=True, scaled=False)
    theirs = ensemble.GradientBoostingRegressor(random_state=0).fit(x, y)
    assert fitted(x, y, "gradient_boosting").predict(table(x)) == pytest.approx(theirs.predict(x), abs=1e-6)


def test_gradient_boosting_with_absolute_error():
    """Its residuals are all 1 or -1, so attributes often tie. There is only one here."""
    x, y = numbers()
    x = x[:, 3:4]
    model = fitted(x, y, "gradient_boosting", criterion="absolute_error", trees=20, max_depth=2)
    theirs = ensemble.GradientBoostingRegressor(loss="absolute_error", n_estimators=20, max_depth=2).fit(x, y)
    assert model.predict(table(x)) == pytest.approx(theirs.predict(x), abs=1e-6)


@pytest.mark.parametrize(
    ("method", "theirs"),
    [
        ("adaboost", ensemble.AdaBoostClassifier(n_estimators=10, random_state=0)),
        ("gradient_boosting", ensemble.GradientBoostingClassifier(n_estimators=10, max_depth=1, random_state=0)),
    ],
)
def test_class_weights_are_sample_weights_in_boosting(method, theirs):
    x, y = classes(3)
    weights = {"pear": 3, "fig": 0.5, "apple": 1}
    theirs.fit(x, y, compute_sample_weight(weights, y))
    assert_same_classifier(fitted(x, y, method, trees=10, max_depth=1, class_weight=weights), theirs, x)


@pytest.mark.parametrize("weights", [None, {"pear": 3, "fig": 0.5, "apple": 1}])
def test_bagging_draws_the_same_rows(weights):
    x, y = classes(3)
    model = fitted(x, y, "bagging", trees=60, max_depth=2, min_leaf=10, seed=5, subsample=0.8, class_weight=weights)
    same = {"max_depth": 2, "min_samples_leaf": 10, "max_samples": 320, "class_weight": weights}
    theirs = ensemble.RandomForestClassifier(60, max_features=None, random_state=5, oob_score=True, **same).fit(x, y)
    assert_same_classifier(model, theirs, x)
    assert model.out_of_bag.accuracy == pytest.approx(theirs.oob_score_)


@pytest.mark.parametrize(
    ("data", "forest"), [(classes(3), ensemble.RandomForestClassifier), (numbers(), ensemble.RandomForestRegressor)]
)
def test_a_forests_out_of_bag_score_is_within_the_spread_over_seeds(data, forest):
    theirs = [forest(40, oob_score=True, random_state=seed).fit(*data).oob_score_ for seed in range(10)]
    metrics = [fitted(*data, "forest", trees=40, seed=seed).out_of_bag for seed in range(10, 14)]
    assert min(theirs) <= np.mean([getattr(metric, "r2", metric.score) for metric in metrics]) <= max(theirs)
