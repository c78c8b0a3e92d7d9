"""The curves against scikit-learn and the textbooks, and a cut-off given to a model that is already grown."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import engine
from engine.evaluation.confusion import confusion
from engine.evaluation.cutoffs import Calls, Cutoffs, cutoffs, nodes_called, with_cutoff
from engine.evaluation.metrics import Roc
from engine.tree.events import event_of
from engine.tree.verifying import verify_events
from tests.engine.models import frame, grown, planted_at_random, shape

# Tan, Steinbach and Kumar's slides, and figure 3 of Fawcett's "An introduction to ROC analysis".
TIES = [0.95, 0.93, 0.87, 0.85, 0.85, 0.85, 0.76, 0.53, 0.43, 0.25], "ppnnnpnpnp"
TWENTY = (
    [0.9, 0.8, 0.7, 0.6, 0.55, 0.54, 0.53, 0.52, 0.51, 0.505, 0.4, 0.39, 0.38, 0.37, 0.36, 0.35, 0.34, 0.33, 0.3, 0.1],
    "ppnpppnnpnpnpnnnpnpn",
)
MODELS = {
    "tree": {"max_depth": 4},
    "shared rows": {"algorithm": "c45", "pruning": "none", "max_depth": 2},
    "balanced": {"max_depth": 3, "class_weight": "balanced"},
    "rules": {"algorithm": "c45", "pruning": "rules", "max_depth": 3},
    "forest": {"ensemble": "forest", "trees": 5},
    "adaboost": {"ensemble": "adaboost", "trees": 4},
    "boosting": {"ensemble": "gradient_boosting", "trees": 3},
}


def of_scores(scores, classes):
    is_positive = np.array([label == "p" for label in classes], float)
    own = Calls(np.zeros(1), np.zeros(1), is_positive.sum(), (1 - is_positive).sum())
    return Cutoffs(Roc.of(np.array(scores), is_positive, 1 - is_positive), own)


def test_tied_scores_make_one_diagonal_step():
    found = of_scores(*TIES)
    assert found.roc.cutoff[1:].tolist() == [0.95, 0.93, 0.87, 0.85, 0.76, 0.53, 0.43, 0.25]
    points = np.column_stack((found.calls().false_positives, found.calls().true_positives)).tolist()
    assert points == [[0, 0], [0, 1], [0, 2], [1, 2], [3, 3], [4, 3], [4, 4], [5, 4], [5, 5]]
    assert found.roc.auc == pytest.approx(0.56)
    assert [found.place_of(cutoff) for cutoff in (1, 0.86, 0.85, 0.8, 0)] == [0, 3, 4, 4, 8]
    assert found.between(np.array([0.45])).cells.ravel() == pytest.approx([2.5, 2.5, 2, 3])


def test_fawcetts_twenty_scores():
    found = of_scores(*TWENTY)
    calls = found.calls()
    errors = calls.cost(1 - np.eye(2))
    best = errors.argmin()
    assert (errors[best], found.roc.cutoff[best]) == (6, 0.54)
    assert (calls.false_positive_rate[best], calls.recall[best], found.roc.auc) == pytest.approx((0.1, 0.5, 0.68))


@pytest.mark.parametrize("settings", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_curves_equal_scikit_learns(settings, classes):
    random = np.random.default_rng(classes)
    table = pl.DataFrame({"x": random.normal(size=200).round(1), "z": random.integers(0, 5, 200)})
    table = table.with_columns(
        count=random.integers(1, 5, 200),
        y=pl.Series((table["x"].to_numpy() + random.normal(size=200)).clip(0, classes - 1).round().astype(int)).cast(
            pl.String
        ),
    )
    model = engine.start(table, target="y", columns={"count": "weight"}, validation=0.4, **settings).finish()
    data, found = model.task.parts["validation"], cutoffs(model, "validation", 1)
    scores = model.route(data.attributes, probabilities=True).probabilities[:, 1].round(12)
    actual, calls = data.target == 1, found.calls()

    fpr, tpr, thresholds = metrics.roc_curve(actual, scores, sample_weight=data.size, drop_intermediate=False)
    assert np.allclose([calls.false_positive_rate, calls.recall, found.roc.cutoff], [fpr, tpr, thresholds])
    assert found.roc.auc == pytest.approx(metrics.roc_auc_score(actual, scores, sample_weight=data.size))
    precision, recall, _ = metrics.precision_recall_curve(actual, scores, sample_weight=data.size)
    assert np.allclose([calls.precision[1:], calls.recall[1:]], [precision[-2::-1], recall[-2::-1]])
    assert calls.lift[1:] == pytest.approx(precision[-2::-1] / precision[0])
    repeated = (np.repeat(each, data.size.astype(int)) for each in (actual, scores))
    assert np.allclose(found.calibration[1::-1], calibration_curve(*repeated, n_bins=10))
    assert found.own.cells[0, 0] == confusion(model, "validation", 3).matrix[1][1]


def test_a_long_curve_is_thinned_evenly_and_keeps_its_ends():
    random = np.random.default_rng(0)
    scores = random.random(5000)
    found = of_scores(scores, np.where(random.random(5000) < scores**8, "p", "n"))
    calls = found.calls(places := found.spread(100))
    assert (len(places), places[0], places[-1]) == (100, 0, 5000)
    assert np.trapezoid(calls.recall, calls.false_positive_rate) == pytest.approx(found.roc.auc, abs=0.002)
    assert found.spread(2).tolist() == [0, 5000]


@pytest.mark.parametrize("name", [name for name in MODELS if name != "rules"])
def test_a_cutoff_gives_the_matrix_that_was_foretold(name):
    model = planted_at_random(1, 200, 2, validation=0.3, **MODELS[name]).stepped()
    label = model.task.positive
    found, order = cutoffs(model, "validation", label), [label, 1 - label]
    for cutoff in (0, 0.2, found.roc.cutoff.item(2), 1):
        after = with_cutoff(model, cutoff)
        assert (after.task.settings.cutoff, after.step, after.nodes) == (cutoff, model.step, model.nodes)
        matrix = np.array(confusion(after, "validation", 2).matrix)[order][:, order]
        assert matrix.tolist() == found.calls().cells[:, :, found.place_of(cutoff)].tolist()
        assert after.score("validation") == pytest.approx(np.trace(matrix) / matrix.sum())
    verify_events([event_of(after := with_cutoff(model, 0.2))], after.task, engine.Job())


def test_a_cutoff_keeps_hand_splits_and_pruning_that_stopped_early():
    model = planted_at_random(2, 200, 2, validation=0.3).split_at(0, engine.Override(attribute="tied", threshold=2))
    model = model.stepped().pruned((engine.Pruner(method="reduced_error"),), 2)
    after = with_cutoff(model, 0.1)
    assert [node[:3] for node in shape(after)] == [node[:3] for node in shape(model)]
    assert after.is_edited
    leaves = [node for node in after.walk() if not node.is_split]
    called = nodes_called(model, model.task.positive, 0.1)
    assert [node.id in called for node in leaves] == [node.value == model.task.positive for node in leaves]
    assert called == {above for node in leaves if node.id in called for above in node.path}


def test_a_rule_list_keeps_its_conditions():
    model = planted_at_random(1, 200, 2, validation=0.3, **MODELS["rules"]).stepped()
    after, leaves = with_cutoff(model, 0.2), model.tree.leaves().tolist()
    assert after.kind == "rules"
    assert list(map(after.rules.kept, leaves)) == list(map(model.rules.kept, leaves))


def test_what_has_no_cutoff_is_refused():
    with pytest.raises(engine.Refusal, match="two classes"):
        with_cutoff(grown("iris"), 0.3)
    with pytest.raises(engine.Refusal, match="numeric target"):
        cutoffs(grown("hours-played"), "train", 0)


@pytest.mark.parametrize(
    ("rows", "accuracy", "cost"), [((150, 40, 60, 250), 0.8, 3910), ((250, 45, 5, 200), 0.9, 4255)]
)
def test_the_more_accurate_model_of_tan_steinbach_and_kumar_costs_more(rows, accuracy, cost):
    table = frame("said,y\npos,pos\nneg,pos\npos,neg\nneg,neg\n").with_columns(count=pl.Series(rows))
    costs = {"pos": {"pos": -1, "neg": 100}, "neg": {"pos": 1}}
    model = engine.start(table, target="y", columns={"count": "weight"}, costs=costs, cutoff=0.5, validation=0)
    model = model.stepped(1)
    found = confusion(model, "train", 2)
    order = [found.labels.index(label) for label in ("pos", "neg")]
    assert np.array(found.matrix)[order][:, order].ravel().tolist() == list(rows)
    assert (found.n, found.accuracy, found.cost) == (500, accuracy, cost)
    assert cutoffs(model, "train", order[0]).own.cost(np.array([[-1, 100], [1, 0]])) == cost
