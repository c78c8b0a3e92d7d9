"""Auto by every metric, its smoothing, and the choice of an algorithm."""

import numpy as np
import pytest

import engine
from engine import Action, Answers, Damaged, Job, Override, Pruner, Refusal, State, TreeModel, good_tree, measure
from engine.commands import Command
from engine.evaluation.procedure import procedure_of
from engine.pruning import tuning as tunings
from engine.pruning.auto import trial_cuts
from engine.pruning.cuts import make_cuts
from engine.pruning.smoothing import smooth, smoothing_at
from engine.pruning.tuning import Standings, tuning
from engine.tree.events import event_of
from engine.tree.routing import predict
from engine.tree.verifying import verify_events
from tests.engine.folds import grown_folds
from tests.engine.models import find, grown, planted, planted_at_random
from tests.engine.test_weights import assert_same, pair

AUTO = (Pruner(method="auto"),)


def rare(rows=1500, **settings):
    """One row in ten is bad, and nowhere most of them."""
    random = np.random.default_rng(1)
    x = random.random((3, rows))
    y = np.where(random.random(rows) < 0.02 + 0.3 * (x[0] > 0.6) * x[1], "bad", "good")
    return engine.start({"a": x[0], "b": x[1], "noise": x[2], "y": y}, **settings)


def with_smoothing(model, m):
    smooth(tree := model.tree.copy(), m, model.task.training)
    return model.after(Command("prune", pruners=AUTO), tree)


@pytest.mark.parametrize(
    "settings",
    [
        {"classes": 2, "metric": "auc", "algorithm": "c45"},
        {"classes": 3, "metric": "log_loss", "class_weight": "balanced"},
        {"classes": 2, "metric": "f1", "cutoff": 0.3},
        {"classes": 3, "metric": "balanced_accuracy", "algorithm": "id3"},
        {"classes": 2, "costs": {"0": {"1": 4}}, "missing": "fractional"},
        {"classes": 0, "metric": "mae", "criterion": "absolute_error"},
    ],
)
def test_each_trial_scores_as_its_own_cuts_and_smoothing_would(settings):
    start = planted_at_random(4, rows=80, pruning="auto", **settings)
    task, found = start.task, tuning(start.task, start.tree, Job())
    folds = grown_folds(task, found.repeats)
    for index in {1, len(found.trials) // 2, len(found.trials) - 1, found.chosen}:
        each = []
        for tree, training, held in folds:
            make_cuts(own := tree.copy(), trial_cuts(own, training, found.trials[index]), Job())
            answers = Answers.of(held, predict(own, held.attributes, held.n_classes, True, task.rule))
            each.append(measure(task, task.metric, answers))
        assert found.standings.score[index] == pytest.approx(np.mean(each))
    assert found.standings.metric == task.metric
    assert (found.standings.leaves <= [trial.value for trial in found.trials]).all()
    assert start.stepped().leaves == found.standings.leaves[found.chosen]


def test_a_trial_close_to_the_best_wins_only_if_the_leaves_that_it_saves_are_worth_it():
    leaves, spread = np.array([60.0, 10, 4, 1]), np.full(4, 0.01)
    by_auc = Standings("auc", leaves, np.array([0.8, 0.795, 0.785, 0.5]), spread).priced()
    assert (by_auc.price, by_auc.ranking.tolist()) == (pytest.approx(0.002 * 0.3), [1, 0, 2, 3])
    accuracy, auc = np.array([0.7, 0.8, 0.805, 0.7]), np.array([0.99, 0.85, 0.75, 0.5])
    assert Standings("accuracy", leaves, accuracy, spread, auc).priced().ranking.tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize("settings", [{}, {"metric": "accuracy"}, {"algorithm": "c45", "min_leaf": 20}])
def test_a_class_that_is_never_the_majority_is_still_ranked(settings):
    model = rare(2500, pruning="auto", **settings).stepped()
    assert 1 < model.leaves < 12
    assert model.measure("validation", "auc") > 0.7
    assert not model.is_optimistic
    assert procedure_of(model, Job())[1] is None


def test_only_auto_by_auc_asks_for_larger_leaves():
    asked = {"pruning": "auto"}, {"pruning": "auto", "metric": "f1"}, {}, {"pruning": "auto", "min_leaf": 2}
    assert [rare(**settings).task.settings.min_leaf for settings in asked] == [9, 1, 1, 2]


@pytest.mark.parametrize("metric", ["auc", "accuracy"])
def test_a_cut_off_changes_no_tree_that_is_judged_by_auc_or_accuracy(metric):
    plain, cut = (rare(pruning="auto", metric=metric, validation=0, cutoff=at).stepped() for at in (None, 0.1))
    assert plain.live.tolist() == cut.live.tolist()


def test_folds_without_both_classes_leave_the_choice_to_accuracy():
    model = planted("x,y\n1,a\n2,a\n3,b\n4,b\n5,a\n", metric="auc")
    assert tuning(model.task, model.tree, Job()).standings.metric == "accuracy"


def test_a_large_table_is_judged_on_a_few_folds(monkeypatch):
    monkeypatch.setattr(tunings, "ENOUGH_HELD", 1000)
    model = rare(2500, validation=0, min_leaf=50)
    assert tuning(model.task, model.tree, Job()).folds == 4


@pytest.mark.parametrize("settings", [{"classes": 2, "metric": "auc"}, {"classes": 3}, {"classes": 0}])
def test_frequencies_give_what_repeated_rows_do(settings):
    assert_same(*(model.stepped() for model in pair(3, pruning="auto", **settings)))


def test_smoothing_by_hand():
    model = with_smoothing(grown("play-tennis", algorithm="id3"), 5)
    sunny = (2 + 5 * 9 / 14) / (5 + 5)
    for labels, yes in {(): 9 / 14, ("Sunny",): sunny, ("Sunny", "High"): (0 + 5 * sunny) / (3 + 5)}.items():
        node = model.node(find(model, *labels)["id"])
        assert (node.probabilities["Yes"], node.prediction) == (pytest.approx(yes), "Yes" if yes > 0.5 else "No")
    assert (model.decision(model.step).action, model.decision(model.step).figures["smoothing"]) == ("smooth", 5)
    assert with_smoothing(model, 5) is model
    assert with_smoothing(model, 0).node(node.id).probabilities == {"No": 1, "Yes": 0}


def test_smoothing_a_number_and_real_shares():
    model = with_smoothing(grown("x,y\n1,10\n1,20\n2,60\n"), 1)
    assert [node.value for node in model.walk()] == pytest.approx([30, (30 + 30) / 3, (60 + 30) / 2])
    plain, weighted = (
        with_smoothing(grown("x,y\n1,a\n1,a\n1,a\n2,b\n", class_weight=weight), 2) for weight in (None, "balanced")
    )
    assert weighted.node(2).probabilities == pytest.approx(plain.node(2).probabilities) == {"a": 0.5, "b": 0.5}


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "c45", "convention": "textbook", "confidence": 0.5},
        {"algorithm": "id3", "classes": 2, "cutoff": 0.3},
        {"classes": 0},
    ],
)
def test_a_smoothed_tree_can_be_changed_scored_and_verified(settings):
    full = planted_at_random(2, rows=90, validation=0.3, **settings).stepped()
    first, *_, last = full.tree.having(State.SPLIT).tolist()[1:]
    model = with_smoothing(full.pruned_at(last), 5)
    assert [model.step_of(node.id).reason for node in model.walk()] == [
        model.at(model.step - 1).step_of(node.id).reason for node in model.walk()
    ]
    model = model.restored_at(last)
    assert smoothing_at(model.tree, last, model.task.training).m == 5
    assert smoothing_at(model.tree, model.node(last).children[0], model.task.training) is None
    model = with_smoothing(model.split_at(first, Override(attribute="tied")).grown().pruned_at(first), 50)
    model = model.restored_at(first).pruned((Pruner(method="cost_complexity", cp=0.03),))
    verify_events([event_of(model, 0, Job())], model.task, Job())
    held = model.task.parts["validation"]
    for step in np.flatnonzero(model.tree.steps["action"] >= Action.PRUNE).tolist():
        value = predict(model.tree.at(step), held.attributes, held.n_classes, rule=model.task.rule).value
        assert model.losses("validation")[step] == pytest.approx(model.task.target.losses(value, held.target).sum())


@pytest.mark.parametrize("damage", ["answer", "m", "prediction"])
def test_smoothing_that_does_not_follow_is_refused(damage):
    model = with_smoothing(grown("play-tennis", algorithm="id3"), 5)
    tree = model.tree.copy()
    arrays = {
        "answer": tree.stats[-1],
        "m": tree.steps["figures"][-1, 2:],
        "prediction": tree.records["prediction"][-1:],
    }
    arrays[damage][0] += 1
    with pytest.raises(Damaged):
        verify_events([event_of(TreeModel(model.task, tree, model.commands), 0, Job())], model.task, Job())


def found_for(start, **given):
    return good_tree(given, lambda settings: start(**settings).task, Job())


def test_the_good_tree_is_the_one_that_its_algorithm_was_judged_by():
    model, metric, tried = found_for(rare)
    assert (metric, [each.algorithm for each in tried]) == ("auc", ["cart", "c45", "chaid"])
    [chosen] = [each for each in tried if each.algorithm == model.task.settings.algorithm]
    assert model.is_done()
    assert model.leaves == chosen.leaves <= 32
    assert chosen.score > max(each.score for each in tried) - 0.02


def test_the_search_keeps_the_settings_given_and_passes_over_what_they_rule_out():
    def tried(classes=2, **given):
        found = found_for(lambda **settings: planted_at_random(1, 60, classes, **settings), **given)
        assert all(getattr(found.model.task.settings, name) == value for name, value in given.items())
        return [each.algorithm for each in found.tried]

    assert tried(classes=0) == ["cart", "chaid"]
    assert tried(class_weight="balanced", max_leaves=3) == ["cart", "c45"]
    assert tried(algorithm="id3") == ["id3"]
    with pytest.raises(Refusal, match="one tree"):
        tried(ensemble="forest")


def test_a_threshold_can_be_moved_in_a_smoothed_tree():
    model = with_smoothing(grown("noisy", max_depth=3), 50)
    moved = model.split_at(0, Override(attribute=model.node(0).attribute, threshold=35.0, keep_subtree=True))
    assert all(smoothing_at(moved.tree, node.id, moved.task.training) is None for node in moved.walk())
    verify_events([event_of(moved.pruned(AUTO), 0, Job())], model.task, Job())
