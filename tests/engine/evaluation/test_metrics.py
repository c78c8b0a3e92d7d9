"""The metrics, against the books and scikit-learn."""

import math

import numpy as np
import pytest
from sklearn import metrics as peer

import engine
from engine import Answers, CurvePlan, FoldPlan, Job, Roc, measure
from engine.evaluation.areas import areas
from engine.evaluation.intervals import auc_interval, rmse_interval
from engine.evaluation.scores import metric_of
from engine.settings import MOST_RANKED

# Tan, Steinbach and Kumar's slides, and figure 3 of Fawcett (2006)
TIES = "ppnnnpnpnp", [0.95, 0.93, 0.87, 0.85, 0.85, 0.85, 0.76, 0.53, 0.43, 0.25]
TWENTY = "ppnpppnnpnpnpnnnpnpn", [90, 80, 70, 60, 55, 54, 53, 52, 51, 50.5, 40, 39, 38, 37, 36, 35, 34, 33, 30, 10]


def table(rows, classes, seed=0, gaps=False):
    random = np.random.default_rng(seed)
    a, b = random.integers(0, 12, (2, rows)).astype(float)
    signal = a + b + random.normal(0, 4, rows)
    labels = np.digitize(
        signal, np.quantile(signal, [0.85] if classes == 2 else np.arange(1, max(classes, 1)) / max(classes, 1))
    )
    a[random.random(rows) < 0.2 * gaps] = np.nan
    y = [f"c{label:02}" for label in labels] if classes else signal
    return {"a": a, "b": b, "c": random.random(rows), "w": random.integers(1, 5, rows), "y": y}


def started(classes, rows=300, weight="ignore", gaps=False, **settings):
    return engine.start(table(rows, classes, gaps=gaps), target="y", columns={"w": weight}, **settings)


@pytest.mark.parametrize(("example", "area"), [(TIES, 0.56), (TWENTY, 0.68)])
def test_the_books_areas(example, area):
    is_positive, scores = np.array([label == "p" for label in example[0]]), np.array(example[1])
    assert Roc.of(scores, 1.0 * is_positive, 1.0 * ~is_positive).auc == pytest.approx(area)
    found = areas(scores[:, None], 1 - is_positive.astype(np.int64), np.ones(len(scores)), np.array([0]))
    assert found.tolist() == pytest.approx([area])


def test_tied_scores_make_one_step_even_if_they_are_rounded_apart():
    is_positive, scores = np.array([label == "p" for label in TIES[0]]), np.array(TIES[1])
    scores[5] = np.nextafter(0.85, 1)
    roc = Roc.of(scores, 1.0 * is_positive, 1.0 * ~is_positive)
    assert roc.false_positives.tolist() == [0, 0, 0, 1, 3, 4, 4, 5, 5]
    assert roc.true_positives.tolist() == [0, 1, 2, 2, 3, 3, 4, 4, 5]
    assert areas(scores[:, None], 1 - is_positive.astype(np.int64), np.ones(10), np.array([0]))[0] == pytest.approx(
        0.56
    )


def test_the_area_is_the_share_of_pairs_ranked_rightly():
    random = np.random.default_rng(1)
    scores, actual, size = random.integers(0, 6, (40, 3)) / 5, random.integers(-1, 3, 40), random.random(40)
    for label, area in enumerate(areas(scores, actual, size, np.arange(3))):
        pairs = np.outer(size * (actual == label), size * (actual != label))
        won = (np.sign(np.subtract.outer(scores[:, label], scores[:, label])) + 1) / 2
        assert area == pytest.approx((pairs * won).sum() / pairs.sum())


@pytest.mark.parametrize(
    ("rows", "accuracy", "cost"), [([150, 40, 60, 250], 0.8, 3910), ([250, 45, 5, 200], 0.9, 4255)]
)
def test_the_books_costs(rows, accuracy, cost):
    task = engine.start({"x": [1, 2], "y": ["pos", "neg"]}, costs={"pos": {"pos": -1, "neg": 100}}).task
    pos, neg = (float(task.classes.index(label)) for label in ("pos", "neg"))
    cells = np.array([[pos, pos, neg, neg], [pos, neg, pos, neg]])
    found = metric_of(task, Answers(*cells, np.zeros((4, 0)), np.array(rows, float)))
    assert (found.n, found.accuracy, found.cost, found.cost_per_row) == (500, accuracy, cost, cost / 500)
    assert (found.judged.value, found.judged.baseline) == (cost / 500, (sum(rows[2:]) - sum(rows[:2])) / 500)


def by_scikit_learn(model, part):
    task, data = model.task, model.task.parts[part]
    value, _, shares = model.route(data.attributes, probabilities=True)
    actual, weight = data.target, {"sample_weight": data.sizes}
    if task.regression:
        by = {"rmse": peer.root_mean_squared_error, "mae": peer.mean_absolute_error, "r2": peer.r2_score}
        return {name: score(actual, value, **weight) for name, score in by.items()}
    labels = list(range(len(task.classes))) if task.positive is None else [task.positive]
    return {
        "accuracy": peer.accuracy_score(actual, value, **weight),
        "balanced_accuracy": peer.balanced_accuracy_score(actual, value, **weight),
        "f1": peer.f1_score(actual, value, labels=labels, average="macro", zero_division=0, **weight),
        "auc": np.mean([peer.roc_auc_score(actual == at, shares[:, at].round(11), **weight) for at in labels]),
        "log_loss": peer.log_loss(actual, shares.clip(0, 1), **weight),
    }


@pytest.mark.parametrize("weight", ["ignore", "weight"])
@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"rows": 4000, "max_depth": 6}),
        (2, {"rows": 4000, "algorithm": "c45", "gaps": True}),
        (2, {"rows": 3500, "max_depth": 3, "pruning": "rules"}),
        (12, {"rows": 1200}),
        (3, {"positive": "c01", "max_depth": 3}),
        (2, {"ensemble": "forest", "trees": 4}),
        (3, {"ensemble": "gradient_boosting", "trees": 3}),
        (2, {"ensemble": "adaboost", "trees": 4}),
        (0, {"max_depth": 3}),
        (0, {"ensemble": "bagging", "trees": 3}),
    ],
)
def test_metrics_equal_scikit_learns(classes, settings, weight):
    model = started(classes, weight=weight, **settings).finish()
    for part in ("train", "validation"):
        found, due = model.metric(part).model_dump(), by_scikit_learn(model, part)
        assert found["n"] == model.task.parts[part].n
        assert {"auc", "log_loss"} <= found.keys() if classes else "mae" in found
        for name, value in due.items():
            assert found.get(name, value) == pytest.approx(value), name
            if name != "r2":
                assert [model.measure(part, name), model.judged(part, name).value] == pytest.approx([value] * 2), name


@pytest.mark.parametrize(
    ("classes", "metric"), [(2, "auc"), (2, "f1"), (3, "log_loss"), (3, "balanced_accuracy"), (2, "cost"), (0, "mae")]
)
def test_a_weight_scores_as_repeats_do(classes, metric):
    rows = table(40, classes)
    repeated = {name: np.repeat(cells, rows["w"]) for name, cells in rows.items()}
    settings = {"target": "y", "metric": metric, "validation": 0, "max_depth": 2}
    one, other = (
        engine.start(data, columns={"w": kind}, **settings).finish().metric("train").model_dump()
        for data, kind in ((rows, "weight"), (repeated, "ignore"))
    )
    assert one[metric] is not None
    for ours, theirs in ((one.pop("judged"), other.pop("judged")), (one, other)):
        assert ours == {name: pytest.approx(value) for name, value in theirs.items()}


@pytest.mark.parametrize(
    "settings", [{"max_depth": 3, "pruning": "rules"}, {"ensemble": "forest", "trees": 3, "max_depth": 2}]
)
def test_what_is_carried_from_step_to_step_is_what_a_fresh_model_gives(settings):
    model, seen = started(2, **settings), []
    while not model.is_done():
        model = model.stepped(1)
        due = by_scikit_learn(model, "validation")["auc"]
        assert [model.measure("validation"), model.metric("validation").auc] == pytest.approx([due] * 2)
        seen.append(due)
    fresh = started(2, **settings).finish()
    assert [fresh.measure("validation", step=step + 1) for step in range(model.step)] == pytest.approx(seen)


def test_another_history_does_not_inherit_a_score():
    model = started(2, max_depth=3, gaps=True).finish()
    cut = model.pruned_at(0)
    assert cut.measure("train") == 0.5
    for other in (cut.at(model.step).pruned_at(1), model.using("rules"), model):
        assert other.measure("train") == pytest.approx(by_scikit_learn(other, "train")["auc"])


def test_what_is_undefined_is_null():
    alike = engine.start({"x": [1, 2, 3], "y": ["a", "a", "a"]}, metric="auc").metric("train")
    assert (alike.auc, alike.judged.value, alike.judged.interval) == (None, None, None)
    many = started(MOST_RANKED + 1).metric("train")
    assert (many.auc, many.log_loss) == (None, None)


def test_a_class_that_training_never_saw_is_a_sure_mistake():
    task = started(2).task
    answers = Answers(np.array([-1.0, task.positive]), np.zeros(2), np.full((2, 2), 0.5), np.ones(2))
    assert measure(task, "log_loss", answers) == pytest.approx(-(math.log(2**-52) + math.log(0.5)) / 2)
    assert measure(task, "auc", answers) == 0.5


@pytest.mark.parametrize(("positives", "negatives", "shift"), [(10, 90, 1.0), (40, 40, 2.5), (20, 400, 0.5)])
def test_the_interval_of_an_area_holds_the_true_one(positives, negatives, shift):
    random, truth, held = np.random.default_rng(0), (1 + math.erf(shift / 2)) / 2, 0
    for _ in range(2000):
        area = np.greater.outer(random.normal(shift, 1, positives), random.normal(0, 1, negatives)).mean()
        low, high = auc_interval(area, positives, negatives)
        held += low <= truth <= high
    assert 0.93 <= held / 2000 <= 0.99


def test_intervals_at_the_edges():
    low, high = auc_interval(1.0, 5, 9)
    assert (0.5 < low < 0.9, high) == (True, 1)
    assert np.isfinite(rmse_interval(np.array([1.0, 900.0]), np.array([1e-3, 1e-9]))).all()


@pytest.mark.parametrize("metric", ["auc", "log_loss", "cost"])
def test_the_best_round_goes_by_the_metric(metric):
    costs = {"costs": {"c01": {"c00": 4, "c01": -9}}} if metric == "cost" else {}
    model = started(2, ensemble="gradient_boosting", trees=12, learning_rate=1, metric=metric, **costs).finish()
    rounds = [model.at(model.step_after(at)) for at in range(1, 13)]
    scores = np.array([each.judged("validation").value for each in rounds]) * (1 if metric == "auc" else -1)
    by_accuracy = model.curve("validation", "accuracy")[1:].argmax()
    assert model.kept().rounds - 1 == scores.argmax() != by_accuracy


def test_the_best_round_goes_by_accuracy_where_the_metric_is_undefined():
    data = {"x": range(60), "y": ["a"] * 59 + ["b"]}
    model = engine.start(data, ensemble="forest", trees=2, columns={"x": "numeric"}).finish()
    assert (model.task.metric, model.best_by, model.kept().rounds) == ("auc", "accuracy", 1)


def test_studies_report_the_metric_beside_accuracy():
    model = started(2, weight="weight", max_depth=2, validation=0, metric="log_loss").finish()
    found = engine.cross_validation(model, FoldPlan(folds=4), Job())
    sizes = [fold.n for fold in found.folds]
    assert found.metric.n == sum(sizes) == model.task.parts["train"].n
    assert found.metric.accuracy == pytest.approx(np.average([fold.score for fold in found.folds], weights=sizes))
    assert found.metric.judged.value == pytest.approx(np.average([fold.judged for fold in found.folds], weights=sizes))
    last = engine.learning_curve(model, CurvePlan(folds=4), Job()).points[-1]
    assert (last.held_out, last.judged, last.judged_se) == pytest.approx(
        (found.mean, found.judged_mean, found.judged_sd / 2)
    )


def test_folds_of_one_row_have_no_area_but_all_together_do():
    found = engine.cross_validation(started(2, rows=14, metric="auc"), FoldPlan(folds=14), Job())
    assert (found.judged_mean, found.judged_sd, found.metric.auc is None) == (None, None, False)
