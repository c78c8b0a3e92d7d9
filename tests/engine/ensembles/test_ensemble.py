"""An ensemble as a run: stepped, resumed, overruled, rewound and cut back."""

import pickle

import numpy as np
import pytest

import engine
from engine import Limits, NotFound, Override, Refusal, Task, TooLarge, event_of, model_of, planted_on
from engine.ensembles.votes import add_votes, winners
from engine.jobs import Job, Stopped
from tests.engine.models import frame, grown, planted

CASES = {
    "bagging": {"ensemble": "bagging", "algorithm": "c45"},
    "forest": {"ensemble": "forest", "convention": "sklearn", "class_weight": "balanced"},
    "forest of numbers": {"ensemble": "forest", "target": "body_mass_g", "subsample": 0.5},
    "adaboost": {"ensemble": "adaboost", "max_depth": 2, "missing": "fractional"},
    "log loss": {"ensemble": "gradient_boosting", "subsample": 0.6, "attributes_per_node": 2},
    "two classes": {"ensemble": "gradient_boosting", "target": "sex", "algorithm": "id3", "missing": "fractional"},
    "absolute error": {"ensemble": "gradient_boosting", "target": "body_mass_g", "criterion": "absolute_error"},
    "similarity": {"ensemble": "gradient_boosting", "l2": 1, "max_leaves": 4},
}


@pytest.fixture(params=CASES)
def start(request):
    """Penguins has nominal attributes and missing values."""
    settings = {"target": "species", "trees": 3, "max_depth": 3, "validation": 0.3} | CASES[request.param]
    return planted("penguins", **settings)


def test_stepping_finishing_and_resuming_write_the_same_bytes(start):
    finished, model, events = start.stepped(), start, [event_of(start)]
    while not model.is_done():
        after = model.stepped(3)
        events.append(event_of(after, model.step + 1))
        model = model_of(events, model.task) if len(events) % 2 else model_of(events[-1:], model.task, model)
    by_tree = start.completed(1).stepped(2).completed(1).completed()
    assert event_of(model) == event_of(finished) == event_of(by_tree) == event_of(pickle.loads(pickle.dumps(model)))
    assert finished.rounds == 3
    assert model.curve("validation").tolist() == finished.curve("validation").tolist()


def test_the_generator_yields_every_step(start):
    finished, decisions = start.stepped(), list(start.grow())
    assert event_of(start) == event_of(finished)
    assert [decision.step for decision in decisions] == list(range(1, finished.step + 1))
    assert [each.member for each in decisions if each.action == "join"] == list(range(len(finished.members)))
    assert decisions == [finished.decision(each.step) for each in decisions]
    assert not any(each.outdated for each in decisions)


def test_the_curve_is_that_of_predicting_afresh(start):
    model, data = start.stepped(), start.task.parts["validation"]
    for step in range(0, model.step + 1, 4):
        losses = model.task.target.losses(model.at(step).route(data.attributes).value, data.target)
        score = model.task.target.score(losses.mean())
        assert model.score("validation", step) == pytest.approx(score) == model.at(step).metric("validation").score
    assert model.curve("validation")[-1] != model.curve("validation")[0]


def test_overruling_the_newest_member_and_going_on(start):
    two = start.completed(2)
    overruled = two.edited(lambda tree: tree.split_at(0, Override(attribute="island")))
    assert (overruled.is_edited, overruled.newest.has_joined, two.is_edited) == (True, False, False)
    finished = overruled.stepped()
    assert finished.member(1).node(0).attribute == "island"
    assert finished.members[0] is two.members[0]
    common = two.last_common_step(finished)
    assert common == two.step - 1
    assert event_of(model_of([event_of(two), event_of(finished, common + 1)], two.task)) == event_of(finished)
    assert event_of(finished.at(common).stepped()) == event_of(start.stepped())
    with pytest.raises(Refusal, match="Only the newest"):
        finished.edited(lambda tree: tree.pruned_at(0), member=1)
    with pytest.raises(NotFound, match="members 0 to"):
        finished.member(99)


def test_rewinding_to_any_step_and_going_on(start):
    finished = start.stepped()
    for step in range(0, finished.step, 7):
        back = finished.at(step)
        stored = model_of([event_of(finished), event_of(back, step + 1)], start.task)
        assert (back.step, finished.last_common_step(stored)) == (step, step)
        assert event_of(stored.stepped()) == event_of(finished)


def test_growing_a_member_that_was_handed_out_leaves_the_ensemble_as_it_is():
    model = planted("iris", ensemble="forest")
    assert model.member().finish().nodes > 3
    assert (model.member().nodes, model.stepped(1).nodes) == (1, 3)


def test_boosting_follows_an_overruled_member():
    model = planted("adaboost-ten-points", ensemble="adaboost", trees=2)
    model = model.edited(lambda tree: tree.split_at(0, Override(attribute="x", threshold=5.5))).stepped()
    assert model.members[0].error == pytest.approx(0.4)
    assert model.member(1).task.training.weight == pytest.approx([1 / 12] * 3 + [1 / 8] * 3 + [1 / 12] * 3 + [1 / 8])


def test_keeping_the_best_round_ends_the_run_there():
    model = grown("noisy", ensemble="gradient_boosting", trees=40, learning_rate=1, validation=0.4)
    scores, kept = model.curve("validation"), model.kept()
    assert 0 < kept.rounds == scores.argmax() < 40
    assert kept.score("validation") == scores.max()
    assert (kept.is_done(), kept.is_optimistic, model.is_optimistic) == (True, True, False)
    assert kept.stepped() is kept.kept() is kept
    assert kept.decision(kept.step).figures == {"rounds": 40, "score": scores[-1]}
    assert event_of(kept.at(kept.step - 1).stepped()) == event_of(model)
    with pytest.raises(Refusal, match="No round"):
        model.at(1).kept()


def test_a_late_step_replays_no_earlier_member(monkeypatch):
    model, answered = planted("noisy", ensemble="gradient_boosting", trees=70, validation=0.3).completed(60), []
    model.score("train"), model.score("validation")
    answers = model.method.answers
    monkeypatch.setattr(model.method, "answers", lambda one, rows: answered.append(one.number) or answers(one, rows))
    after = model.completed(1).stepped(3)
    after.score("validation"), after.at(model.step - 1).member()
    assert set(answered) == {60}


def test_a_tree_no_better_than_chance_ends_adaboost_without_a_vote():
    model = grown("a,b,y\n0,0,n\n0,1,y\n1,0,y\n1,1,n", ensemble="adaboost")
    assert [(member.error, member.weight) for member in model.members] == [(0.5, 0)]
    assert (model.is_done(), model.decision(model.step).reason) == (True, "no_better_than_chance")
    assert model.probabilities({"a": [0]}).tolist() == [[0.5, 0.5]]


def test_a_faultless_tree_outvotes_the_others():
    model = planted("x,y\n1,a\n2,a\n3,b\n4,b\n5,b", ensemble="adaboost")
    model = model.edited(lambda tree: tree.split_at(0, Override(attribute="x", threshold=3.5))).stepped()
    first, second = model.members
    assert (second.error, second.weight, model.score("train")) == (0, 1 + first.weight, 1)


@pytest.mark.parametrize("method", ["bagging", "forest", "adaboost", "gradient_boosting"])
@pytest.mark.parametrize("table", ["x,y\n1,a", "x,y\n1,a\n2,a", "x,y\n1,a\n1,b", "x,y\n?,a\n?,b\n1,c"])
def test_tables_with_nothing_to_learn(method, table):
    model = grown(table, ensemble=method, trees=2)
    assert model.probabilities(frame(table)).sum(axis=1) == pytest.approx(1)
    assert model.best_round >= 1


def test_out_of_bag_rows_are_judged_by_the_members_that_lacked_them():
    model = grown("penguins", ensemble="forest", target="body_mass_g", trees=3, max_depth=3)
    data = model.task.parts["train"]
    said = np.array([model.member(at).predicted("train") for at in range(3)])
    left_out = np.array([model.member(at).task.training.size == 0 for at in range(3)])
    errors = [said[out, row].mean() - data.target[row] for row, out in enumerate(left_out.T) if out.any()]
    assert model.out_of_bag.n == len(errors) < len(data)
    assert model.out_of_bag.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors)))) == model.score("out_of_bag")


@pytest.mark.parametrize("missing", ["fractional", "surrogate"])
@pytest.mark.parametrize("target", ["sex", "body_mass_g"])
def test_every_nodes_value_lowers_the_loss_of_its_rows(target, missing):
    loss = {"criterion": "absolute_error"} if target == "body_mass_g" else {}
    gappy = frame("penguins").with_columns(frame("penguins")["flipper_length_mm"].scatter(range(0, 300, 3), None))
    settings = {"ensemble": "gradient_boosting", "trees": 2, "subsample": 0.7, "validation": 0, "missing": missing}
    model = engine.start(gappy, target, **settings | loss).finish()
    tree, (predicted, residuals, hessians) = model.member(1), model.method.gradients(1, model.sums_before(1))
    for node in tree.walk():
        rows, parts = node.rows()
        parts = parts * tree.task.training.size[rows]
        if loss:
            errors = (model.task.parts["train"].target - predicted)[rows]
            lowest = min(error for error in errors if parts[errors <= error].sum() >= parts.sum() / 2)
            assert node.value == lowest
        else:
            assert node.value == pytest.approx(parts @ residuals[rows] / (parts @ hessians[rows]))


def test_the_vote_kernels_equal_their_slow_twins():
    random = np.random.default_rng(0)
    scores, order = random.integers(0, 3, (200, 4)) / 10, random.permutation(4)
    labels, weights = random.integers(0, 4, 200), random.integers(0, 3, 200) / 10
    expected = scores + np.eye(4)[labels] * weights[:, None]
    add_votes(scores, labels.astype(float), weights)
    assert scores.tolist() == expected.tolist()
    assert winners(scores, order).tolist() == [max(order, key=lambda at: round(row[at], 6)) for row in scores]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"trees": 5}, "trees applies only when ensemble is"),
        ({"ensemble": "bagging", "learning_rate": 0.5}, "adaboost or gradient_boosting"),
        ({"ensemble": "forest", "attributes_per_node": 5}, "the run has 4"),
        ({"ensemble": "forest", "convention": "rpart"}, "Use textbook or sklearn"),
        ({"ensemble": "forest", "convention": "weka"}, "Use textbook or sklearn"),
        ({"ensemble": "forest", "pruning": "pessimistic"}, "not pruned"),
        ({"ensemble": "forest", "cp": 0.1}, "not pruned"),
        ({"ensemble": "bagging", "samples": [[1, 151]]}, "rows from 1 to 150"),
        ({"ensemble": "bagging", "samples": [[1]], "trees": 2}, "each of the 2 trees"),
        ({"ensemble": "adaboost", "target": "sepallength"}, "AdaBoost predicts classes"),
        ({"ensemble": "adaboost", "algorithm": "chaid"}, "plain counts"),
        ({"ensemble": "gradient_boosting", "algorithm": "c45"}, "fits its trees to numbers"),
        ({"ensemble": "gradient_boosting", "criterion": "gini"}, "Use entropy"),
        ({"ensemble": "gradient_boosting", "initial_prediction": 0}, "log odds"),
        ({"max_leaves": 4, "order": "depth_first"}, "grows best first"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, cause):
    with pytest.raises(Refusal, match=cause):
        planted("iris", **settings)


@pytest.mark.parametrize(
    ("method", "target", "expected"),
    [
        ("bagging", "class", (10, None, None, None)),
        ("forest", "class", (100, None, 2, None)),
        ("forest", "sepallength", (100, None, 4, None)),
        ("adaboost", "class", (50, 1, None, 1)),
        ("gradient_boosting", "class", (100, 0.1, None, 3)),
    ],
)
def test_scikit_learns_defaults(method, target, expected):
    s = planted("iris", ensemble=method, convention="sklearn", target=target).task.settings
    assert (s.trees, s.learning_rate, s.attributes_per_node, s.max_depth) == expected


def test_breimans_defaults_for_a_forest_of_numbers():
    s = planted("penguins", ensemble="forest", target="body_mass_g").task.settings
    assert (s.attributes_per_node, s.min_split, s.min_leaf) == (2, 6, 1)


def test_too_large_an_ensemble_is_refused_after_its_first_tree():
    task, job = planted("noisy", ensemble="forest").task, Job()
    model = planted_on(Task(task.settings, task.table, task.roles, None, Limits(max_nodes=2000)))
    with pytest.raises(TooLarge, match=r"limit for an ensemble is 5,000\. There is room for about \d\d of"):
        model.stepped(job=job)
    assert "tree" not in job.progress.doing
    assert len(model.completed(5).members) == 5
    table = {"x": list(range(300)), "y": [f"class {row}" for row in range(300)]}
    with pytest.raises(TooLarge, match="at most 66 rounds"):
        engine.start(table, ensemble="gradient_boosting", validation=0)


def test_growth_shows_progress_and_can_be_stopped():
    class Impatient(Job):
        def report(self, doing, share=None):
            self.stopped = (share or 0) > 0.2
            super().report(doing, share)

    model, job = planted("noisy", ensemble="forest"), Impatient()
    with pytest.raises(Stopped):
        model.stepped(job=job)
    assert (job.progress.doing[:12], model.step) == ("Growing tree", 0)
