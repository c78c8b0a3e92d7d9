"""The optimal tree is stepped, stopped, stored and edited like any other, and is searched for only once."""

import pytest

import engine
from engine import Job, Override, Pruner, Refusal, Stopped, event_of, model_of, repeated, verify_events
from engine.commands import Command
from engine.optimal.solving import Solver
from tests.engine.models import planted, planted_at_random, shape


class StopsAt(Job):
    def __init__(self, reports):
        super().__init__()
        self.reports = reports

    def report(self, doing, share=None):
        self.reports -= 1
        self.stopped = self.reports < 0
        super().report(doing, share)


@pytest.fixture
def searches(monkeypatch):
    made, solved = [], Solver.solved
    monkeypatch.setattr(Solver, "solved", lambda solver: made.append(solver) or solved(solver))
    return made


def optimal(rows=80, **settings):
    return planted_at_random(5, rows, algorithm="optimal", **settings)


def stopped(model, reports, count):
    with pytest.raises(Stopped) as stop:
        model.stepped(count, StopsAt(reports))
    return stop.value.so_far


def reopened(model):
    verify_events(events := [event_of(model)], model.task, Job())
    return model_of(events, model.task)


@pytest.mark.parametrize("order", ["breadth_first", "depth_first"])
def test_steps_and_restarts_lead_to_the_finished_tree_with_one_search(order, searches):
    model = optimal(order=order)
    assert model.proven is None
    while model.is_growing:
        due, model = model.next_node, reopened(model.stepped(1))
        assert model.step_at(model.step).node == due
    assert shape(model.at(0).stepped()) == shape(model)
    assert len(searches) == 1
    finished = optimal(order=order).stepped()
    assert (model.tree.agrees_with(finished.tree), model.commands, model.proven) == (True, finished.commands, True)


@pytest.mark.parametrize("reports", [0, 3, 25, 40])
def test_stop_keeps_the_best_so_far_through_a_restart(reports, searches):
    model = reopened(stopped(optimal(max_depth=4), reports, 1))
    found, finished = model.decision(1).optimal, model.stepped()
    assert (model.step, finished.proven, found.proven) == (1, False, False)
    assert finished.losses("train")[-1] == found.errors <= found.greedy_errors
    assert shape(repeated(finished, model.task, Job())) == shape(finished)
    assert len(searches) == 1


def test_stopping_finish_keeps_a_whole_tree_and_going_back_searches_again():
    model = stopped(optimal(), 0, 100)
    assert (model.is_growing, model.proven) == (False, False)
    assert model.at(0).stepped().proven


def test_the_time_limit_ends_the_search():
    model = optimal(500, max_depth=6, time_limit=0.05).stepped()
    assert (model.is_growing, model.proven) == (False, False)


def test_the_nodes_under_a_split_by_hand_are_solved_afresh():
    model = planted("greedy-xyz", algorithm="optimal").stepped().split_at(0, Override(attribute="Z"))
    first, second = model.node(0).children
    assert model.stepped(node=second).node(first).is_open
    finished = reopened(model.stepped())
    assert (finished.losses("train")[-1], finished.leaves, finished.proven) == (20, 8, True)


def test_repeating_an_edited_tree_searches_for_nothing(searches):
    model = stopped(optimal(max_depth=4), 40, 100)
    edited = model.split_at(model.node(0).children[0], Override(attribute="grade")).stepped()
    searches.clear()
    assert (shape(repeated(edited, model.task, Job())), searches) == (shape(edited), [])


def test_looking_at_a_node_starts_only_a_quick_search(searches):
    large = optimal(2000)
    assert (large.decision_at(0).optimal.errors, large.next_to_split, searches) == (None, 0, [])
    small = planted("greedy-xyz", algorithm="optimal", max_depth=2)
    assert (small.decision_at(0).attribute, small.decision_at(0).step) == ("X", None)
    assert len(searches) == 1


@pytest.mark.parametrize("method", ["pessimistic", "cost_complexity", "auto"])
def test_pruning_keeps_what_greedy_folds_would_miss(method):
    model = planted("greedy-xyz", algorithm="optimal", max_depth=2).stepped().pruned((Pruner(method=method),))
    assert (model.losses("train")[-1], model.proven) == (20, True)


@pytest.mark.parametrize("change", [{"attribute": 9}, {"branches": (0, 2)}, {"values": (1.0, 0.0)}, {"missing": 7}])
def test_a_damaged_solution_is_refused(change):
    model = planted("greedy-xyz", algorithm="optimal").stepped(1)
    solution = model.solutions[0]
    tree = solution.tree.model_copy(update={"test": solution.tree.test._replace(**change)})
    model.commands = {1: Command("solve", 0, solution=solution.model_copy(update={"tree": tree}))}
    with pytest.raises(engine.Damaged):
        reopened(model)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"min_leaf": 5}, "Leave min_leaf out"),
        ({"min_split": 5}, "Leave min_split out"),
        ({"max_leaves": 5}, "Leave max_leaves out"),
        ({"min_gain": 0.1}, "Leave min_gain out"),
        ({"alpha_split": 0.1}, "Leave alpha_split out"),
        ({"max_depth": None}, "at most 10"),
        ({"order": "best_first"}, "found as a whole"),
        ({"missing": "fractional"}, "own_branch"),
        ({"ensemble": "bagging"}, "many quick trees"),
        ({"algorithm": "cart", "time_limit": 1}, "Leave time_limit out"),
        ({"target": "petallength"}, "the target is numeric"),
    ],
)
def test_settings_that_do_not_apply_are_refused(settings, words):
    with pytest.raises(Refusal, match=words):
        planted("iris", **{"algorithm": "optimal"} | settings)
