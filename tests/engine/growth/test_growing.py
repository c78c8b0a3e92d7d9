"""The generator: resuming, order, stopping, and the scores that follow it."""

import numpy as np
import pytest
from scipy import stats

from engine import jit
from engine.data.task import Limits, Task
from engine.errors import TooLarge
from engine.evaluation.losses import losses
from engine.growth.growing import grow
from engine.growth.overrides import Override
from engine.tree.codes import Action, State
from engine.tree_model import TreeModel
from tests.engine.growth import twins
from tests.engine.models import decision, find, grown, nodes, planted, planted_at_random, shape

SETTINGS = [
    {"algorithm": "id3", "missing": "most_common_in_class"},
    {"algorithm": "id3", "missing": "fractional", "classes": 0},
    {"algorithm": "c45"},
    {"algorithm": "cart"},
    {"algorithm": "cart", "missing": "fractional", "class_weight": "balanced"},
    {"algorithm": "cart", "criterion": "absolute_error", "classes": 0},
    {"convention": "rpart", "min_split": 4},
    {"algorithm": "chaid", "alpha_split": 0.9, "alpha_merge": 0.3, "bonferroni": "none"},
]
ORDERS = ["breadth_first", "depth_first", "best_first"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_steps_of_any_size_write_the_same_log_as_one_finish(settings, order):
    model, random = planted_at_random(1, rows=90, order=order, **settings), np.random.default_rng(0)
    finished = model.stepped()
    while not model.is_done():
        count, before = int(random.choice([1, 1, 2, 7])), model.tree.step
        model = model.stepped(count)
        assert model.tree.step == min(before + count, finished.tree.step)
    assert finished.tree.step > 3
    assert model.tree.agrees_with(finished.tree)
    assert shape(finished) == shape(planted_at_random(1, rows=90, **settings).stepped())


def test_the_orders_of_growth():
    def decided(order):
        model = grown("penguins", order=order)
        return model, model.tree.steps["node"][1:].tolist()

    model, breadth = decided("breadth_first")
    assert breadth == list(range(model.nodes))
    model, depth = decided("depth_first")
    assert depth == sorted(depth, key=model.tree.path)
    model, best = decided("best_first")
    worth = model.tree.nodes["gain"] * model.tree.nodes["n"]
    for step, node in enumerate(best):
        assert worth[node] == worth[model.tree.at(step).having(State.OPEN)].max()


def test_a_person_can_pick_the_leaf():
    model = planted("play-tennis", algorithm="id3").stepped(1)
    model = model.stepped(1, node=find(model, "Rain")["id"])
    assert [find(model, value)["state"] for value in ("Sunny", "Overcast", "Rain")] == ["open", "open", "split"]
    assert shape(model.stepped()) == shape(grown("play-tennis", algorithm="id3"))


def test_the_generator_can_be_left_at_any_yield():
    model = planted("penguins")
    tree, rounds = model.tree.copy(), 0
    while next(grow(tree, model.task.training), None) is not None:
        rounds += 1
    assert rounds > 3
    assert tree.step == model.stepped().tree.step
    assert tree.agrees_with(model.stepped().tree)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_any_number_of_threads_gives_the_same_log_and_scores(settings, monkeypatch):
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(jit, "THREADS", threads)
        monkeypatch.setattr(jit, "WORTH_A_THREAD", 0)
        model = planted_at_random(2, rows=200, **settings).stepped()
        results.append([array.tobytes() for array in (*model.tree.log(), model.losses("train"))])
    assert results[0] == results[1]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_score_of_every_step_is_that_of_predicting_with_that_tree(settings):
    model, random = planted_at_random(4, rows=70, validation=0.3, **settings), np.random.default_rng(1)
    for _ in range(14):
        inner, pruned = model.tree.having(State.SPLIT), model.tree.having(State.PRUNED)
        edit = random.integers(5)
        if edit == 0 and len(inner):
            model = model.pruned_at(int(random.choice(inner)))
        elif edit == 1 and len(pruned):
            model = model.restored_at(int(random.choice(pruned)))
        elif edit == 2:
            model = model.split_at(0, Override(attribute="tied", threshold=2.5))
        else:
            model = model.stepped(int(random.integers(1, 5)))
        model.metric("validation")  # so that the next model builds on it
    model, data = model.stepped(12), model.task.parts["validation"]
    expected = [twins.loss(model.tree.at(step), data) for step in range(model.tree.step + 1)]
    assert model.losses("validation").tolist() == pytest.approx(expected)
    assert losses(model.tree, data).tolist() == pytest.approx(expected)
    guesses = [twins.predict(model.tree, values, model.task.regression) for values, _, _ in twins.rows_of(data)]
    assert model.route(data.attributes).value.tolist() == pytest.approx(guesses)


def test_a_held_out_row_is_never_routed_by_its_label():
    model = grown("x,y\n" + "p,a\np,a\np,a\nq,b\nq,b\n,b\n,b", algorithm="id3", missing="most_common_in_class")
    assert [node["counts"] for node in nodes(model)[1:]] == [{"a": 3, "b": 0}, {"a": 0, "b": 4}]
    assert model.metric("train").accuracy == 5 / 7  # asked for a prediction, the same rows follow the common value


def test_a_pruned_node_stays_closed_until_it_is_restored():
    model = planted("penguins").stepped(2).pruned_at(1).stepped()
    assert (model.is_done(), nodes(model)[1]["state"]) == (True, "pruned")
    restored = model.restored_at(1)
    assert not restored.is_done()
    assert shape(restored.stepped()) == shape(grown("penguins"))


def test_growth_goes_on_below_an_override():
    model = grown("play-tennis", algorithm="id3").split_at(0, Override(attribute="Wind"))
    assert [(node["attribute"], node["state"]) for node in nodes(model)] == [
        ("Wind", "split"),
        (None, "open"),
        (None, "open"),
    ]
    assert (decision(model).reason, decision(model).split.gain) == ("by_hand", pytest.approx(0.048127, abs=1e-6))
    assert model.stepped().metric("train").accuracy == 1


@pytest.mark.parametrize("algorithm", ["id3", "cart", "chaid"])
def test_size_limits(algorithm):
    def tree(**limit):
        return nodes(grown("penguins", algorithm=algorithm, **limit))

    assert max(node["depth"] for node in tree(max_depth=1)) == 1
    assert min(node["n"] for node in tree(min_split=140) if node["attribute"]) >= 140
    assert min(node["n"] for node in tree(min_leaf=30) if node["n"]) >= 30
    assert tree(min_leaf=0.1) == tree(min_leaf=35)


def test_least_gain_and_significance_stop_growth():
    model = grown("noisy", min_gain=0.02)
    assert 1 < model.nodes < grown("noisy").nodes
    assert model.tree.nodes["gain"][model.tree.having(State.SPLIT)].min() >= 0.02

    model = grown("noisy", alpha_split=0.001)
    reasons = set()
    for node in range(model.nodes):
        made = decision(model, node)
        reasons.add(made.reason)
        if made.reason in ("best", "not_significant"):
            best = made.candidates[model.splitter_at(node).best]
            table = [list(branch.counts.values()) for branch in best.branches]
            assert (stats.chi2_contingency(table, correction=False).pvalue <= 0.001) == (made.action == "split")
    assert {"best", "not_significant"} <= reasons


def test_balanced_classes_weigh_the_same():
    root = find(planted("imbalanced", class_weight="balanced"))
    assert list(root["counts"].values()) == pytest.approx([root["n"] / 2] * 2)


def test_a_tree_past_the_limit_is_refused():
    task = planted("noisy").task
    model = TreeModel.planted(Task(task.settings, task.table, task.roles, None, Limits(max_nodes=20)))
    with pytest.raises(TooLarge, match="20 nodes"):
        model.stepped()
    assert model.stepped(3).tree.steps["action"].tolist() == [Action.START] + [Action.SPLIT] * 3


@pytest.mark.parametrize("settings", [{}, {"algorithm": "c45"}, {"convention": "rpart"}, {"order": "best_first"}])
def test_overwriting_large_entries_changes_nothing(settings, monkeypatch):
    usual = planted_at_random(1, rows=300, **settings).stepped().tree
    monkeypatch.setattr("engine.growth.rows.LARGE_BYTES", 0)
    tree = planted_at_random(1, rows=300, **settings).stepped().tree
    assert (tree.step, tree.agrees_with(usual)) == (usual.step, True)
