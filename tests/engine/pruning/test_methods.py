"""What holds for every method."""

import numpy as np
import pytest

from engine.data.frames import as_table
from engine.data.task import Task
from engine.errors import Refusal
from engine.jobs import Job, Stopped
from engine.pruning.methods import METHODS
from engine.pruning.plan import Pruner
from engine.tree.codes import Action, State
from engine.tree_model import TreeModel
from tests.engine.models import frame, grown, planted, planted_at_random, random_table


def same(one, other):
    return one.tree.step == other.tree.step and one.tree.agrees_with(other.tree)


@pytest.mark.parametrize("method", METHODS)
def test_stepping_with_restarts_equals_finishing(overgrown, method):
    pruners = (Pruner(method=method),)
    if why := METHODS[method].obstacle(overgrown.task):
        with pytest.raises(Refusal, match=why):
            overgrown.pruned(pruners)
        return
    finished, model = overgrown.pruned(pruners), overgrown
    for count in (1, 1, 2, 3, 10**6):
        model = TreeModel(model.task, model.tree.copy()).pruned(pruners, count)
    assert same(model, finished)
    assert same(TreeModel(model.task, model.tree).pruned(pruners), finished)


@pytest.mark.parametrize("method", ["auto", "pessimistic", "cost_complexity"])
def test_stepping_on_top_of_other_cuts_equals_finishing(method):
    start = grown("noisy", algorithm="id3").pruned((Pruner(method="cost_complexity", ccp_alpha=0.003),))
    pruners, model = (Pruner(method=method),), start
    while (further := TreeModel(model.task, model.tree).pruned(pruners, 2)).tree.step > model.tree.step:
        model = further
    assert model.leaves == start.pruned(pruners).leaves < start.leaves


@pytest.mark.parametrize("pruning", [name for name, method in METHODS.items() if method.follows_growth])
def test_the_settings_pruning_follows_growth(pruning):
    start = planted_at_random(3, rows=90, algorithm="c45", min_leaf=1, validation=0.3, pruning=pruning)
    model, finished = start, start.stepped()
    while not model.is_done():
        model = TreeModel(model.task, model.tree).stepped(3)
    assert same(model, finished)
    unpruned = planted_at_random(3, rows=90, algorithm="c45", min_leaf=1, validation=0.3, pruning="none").stepped()
    assert same(finished, unpruned.pruned((Pruner(method=pruning),)))
    assert finished.leaves < unpruned.leaves or finished.kind == "rules"


@pytest.mark.parametrize("classes", [3, 0])
def test_held_out_labels_reach_only_what_they_may(classes):
    text, kinds = random_table(5, 120, classes)
    task = planted(text, columns=kinds, validation=0.25, test=0.25, missing="fractional", min_leaf=2).task

    def relabelled(*parts):
        header, *lines = text.split("\n")
        for row in (row for part in parts for row in task.rows[part]):
            cells, label = lines[row].rsplit(",", 1)
            lines[row] = f"{cells},{(int(label) + 1) % 3 if classes else -float(label)}"
        table = as_table(frame("\n".join([header, *lines])))
        settings = task.settings
        if classes:  # first appearance may have moved, so fix the order of the classes
            settings = settings.model_copy(update={"columns": kinds | {"y": "ordinal"}, "orders": {"y": list("012")}})
        other = Task(settings, table, task.roles, None, task.limits)
        return TreeModel.planted(other).stepped()

    plain, other_test, other_validation = relabelled(), relabelled("test"), relabelled("validation")
    assert plain.metric("test") != other_test.metric("test")
    for method in (method for method in METHODS if not METHODS[method].obstacle(task)):
        pruners = (Pruner(method=method),)
        assert same(plain.pruned(pruners), other_test.pruned(pruners))
        listens = METHODS[method].reads_validation
        assert same(plain.pruned(pruners), other_validation.pruned(pruners)) != listens
        assert plain.pruned(pruners).tuned_on_validation == listens
    assert same(plain, other_validation)


def test_pruning_by_hand_tunes_on_validation_rows_only_if_there_are_any():
    assert grown("iris", validation=0.3).pruned_at(0).tuned_on_validation
    assert not grown("iris").pruned_at(0).tuned_on_validation


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["x,y\n1,a", "x,y\n1,a\n2,b", "x,y\n1,a\n2,a\n3,a", "x,y\n,a\n,b\n1,a\n2,b"])
def test_tiny_tables(text, method):
    for model in (start := planted(text, columns={"x": "numeric", "y": "nominal"}), start.stepped()):
        if not METHODS[method].obstacle(model.task):
            assert 1 <= model.pruned((Pruner(method=method),)).leaves <= model.leaves


@pytest.mark.parametrize("method", ["cost_complexity", "auto", "rules"])
def test_long_work_reports_its_progress_and_can_be_stopped(method):
    class Impatient(Job):
        def report(self, doing, share=None):
            self.stopped = (share or 0) > 0.3
            super().report(doing, share)

    with pytest.raises(Stopped):
        grown("noisy").pruned((Pruner(method=method),), job=Impatient())


@pytest.mark.parametrize("method", METHODS)
def test_pruning_yields_a_decision_for_each_cut_with_its_figures_by_name(method):
    model = grown("noisy", validation=0.3, min_leaf=5)
    start, finished = model.step, model.pruned((Pruner(method=method),))
    decisions = list(model.prune(method))
    assert [decision.step for decision in decisions] == list(range(start + 1, finished.step + 1)) != []
    assert same(model, finished)
    assert all(tuple(decision.figures) == METHODS[decision.reason].figures for decision in decisions)


def test_tidying_merges_exactly_the_unanimous_splits(overgrown):
    def answers(tree, node):
        below = tree.children(node) if tree.nodes[node]["state"] == State.SPLIT else ()
        return {tree.nodes[node]["prediction"]}.union(*(answers(tree, child) for child in below))

    before, after = overgrown, overgrown.pruned((Pruner(method="tidy"),))
    assert all(len(answers(after.tree, node)) > 1 for node in after.tree.having(State.SPLIT))
    cuts = [after.step_at(number + 1) for number in range(before.step, after.step)]
    assert all(len(answers(before.tree, cut.node)) == 1 for cut in cuts)
    assert sum(cut.figures["leaves"] - 1 for cut in cuts) == before.leaves - after.leaves


def test_tidying_keeps_the_predictions():
    model = grown("noisy", min_leaf=10)
    tidied, rows = model.pruned((Pruner(method="tidy"),)), model.task.parts["train"].attributes
    assert tidied.leaves < model.leaves
    assert np.array_equal(tidied.route(rows).value, model.route(rows).value)
    assert tidied.tree.steps[-1]["action"] == Action.PRUNE
