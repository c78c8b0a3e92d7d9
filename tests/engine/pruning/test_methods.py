"""What holds for every method."""

from typing import get_args

import numpy as np
import pytest

from app.datasets.reading import read_table
from app.errors import Refusal
from engine.data.task import Task
from engine.jobs import Job, Stopped
from engine.model import Model
from engine.pruning.plan import Method, Pruner, obstacle, steered
from engine.tree.codes import Action, State
from tests.models import grown, planted, planted_at_random, random_table

METHODS = get_args(Method)


def same(one, other):
    return one.tree.step == other.tree.step and one.tree.agrees_with(other.tree)


@pytest.mark.parametrize("method", METHODS)
def test_stepping_with_restarts_equals_finishing(overgrown, method):
    pruners = (Pruner(method=method),)
    if why := obstacle(overgrown.task, method):
        with pytest.raises(Refusal, match=why):
            overgrown.pruned(pruners)
        return
    finished, model = overgrown.pruned(pruners), overgrown
    for count in (1, 1, 2, 3, 10**6):
        model = Model(model.task, model.tree.copy()).pruned(pruners, count)
    assert same(model, finished)
    assert same(Model(model.task, model.tree).pruned(pruners), finished)


@pytest.mark.parametrize("method", ["auto", "pessimistic", "cost_complexity"])
def test_stepping_on_top_of_other_cuts_equals_finishing(method):
    start = grown("noisy", algorithm="id3").pruned((Pruner(method="cost_complexity", ccp_alpha=0.003),))
    pruners, model = (Pruner(method=method),), start
    while (further := Model(model.task, model.tree).pruned(pruners, 2)).tree.step > model.tree.step:
        model = further
    assert model.leaves == start.pruned(pruners).leaves < start.leaves


@pytest.mark.parametrize("pruning", ["reduced_error", "pessimistic", "cost_complexity", "auto"])
def test_the_settings_pruning_follows_growth(pruning):
    start = planted_at_random(3, rows=90, algorithm="c45", min_leaf=1, validation=0.3, pruning=pruning)
    model, finished = start, start.stepped()
    while not model.is_done():
        model = Model(model.task, model.tree).stepped(3)
    assert same(model, finished)
    unpruned = planted_at_random(3, rows=90, algorithm="c45", min_leaf=1, validation=0.3, pruning="none").stepped()
    assert finished.leaves == unpruned.pruned((Pruner(method=pruning),)).leaves < unpruned.leaves


@pytest.mark.parametrize("classes", [3, 0])
def test_held_out_labels_reach_only_what_they_may(classes):
    text, kinds = random_table(5, 120, classes)
    task = planted(text, columns=kinds, validation=0.25, test=0.25, missing="fractional", min_leaf=2).task

    def relabelled(*parts):
        header, *lines = text.split("\n")
        for row in (row for part in parts for row in task.rows[part]):
            cells, label = lines[row].rsplit(",", 1)
            lines[row] = f"{cells},{(int(label) + 1) % 3 if classes else -float(label)}"
        table = read_table("\n".join([header, *lines]).encode(), "table.csv")
        settings = task.settings
        if classes:  # first appearance may have moved, so fix the order of the classes
            settings = settings.model_copy(update={"columns": kinds | {"y": "ordinal"}, "orders": {"y": list("012")}})
        other = Task(settings, table, task.roles, None, task.limits)
        return Model.planted(other).stepped()

    plain, other_test, other_validation = relabelled(), relabelled("test"), relabelled("validation")
    assert plain.metric("test") != other_test.metric("test")
    for method in (method for method in METHODS if not obstacle(task, method)):
        pruners = (Pruner(method=method),)
        assert same(plain.pruned(pruners), other_test.pruned(pruners))
        listens = method in ("reduced_error", "rules")
        assert same(plain.pruned(pruners), other_validation.pruned(pruners)) != listens
        assert steered(plain.pruned(pruners)) == listens
    assert same(plain, other_validation)


def test_pruning_by_hand_steers_only_where_there_are_validation_rows():
    assert steered(grown("iris", validation=0.3).pruned_at(0))
    assert not steered(grown("iris").pruned_at(0))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["x,y\n1,a", "x,y\n1,a\n2,b", "x,y\n1,a\n2,a\n3,a", "x,y\n,a\n,b\n1,a\n2,b"])
def test_tiny_tables(text, method):
    for model in (start := planted(text, columns={"x": "numeric", "y": "nominal"}), start.stepped()):
        if not obstacle(model.task, method):
            assert 1 <= model.pruned((Pruner(method=method),)).leaves <= model.leaves


@pytest.mark.parametrize("method", ["cost_complexity", "auto", "rules"])
def test_long_work_reports_its_progress_and_can_be_stopped(method):
    class Impatient(Job):
        def report(self, doing, share=None):
            self.stopped = (share or 0) > 0.3
            super().report(doing, share)

    with pytest.raises(Stopped):
        grown("noisy").pruned((Pruner(method=method),), job=Impatient())


def test_tidying_merges_exactly_the_unanimous_splits(overgrown):
    def answers(tree, node):
        below = tree.children(node) if tree.nodes[node]["state"] == State.SPLIT else ()
        return {tree.nodes[node]["prediction"]}.union(*(answers(tree, child) for child in below))

    before, after = overgrown.tree, overgrown.pruned((Pruner(method="tidy"),)).tree
    assert all(len(answers(after, node)) > 1 for node in after.having(State.SPLIT))
    cuts = after.steps[before.step + 1 :]
    assert all(len(answers(before, node)) == 1 for node in cuts["node"])
    assert (cuts["figures"][:, 0] - 1).sum() == len(before.leaves()) - len(after.leaves())


def test_tidying_keeps_the_predictions():
    model = grown("noisy", min_leaf=10)
    tidied, rows = model.pruned((Pruner(method="tidy"),)), model.task.parts["train"].attributes
    assert tidied.leaves < model.leaves
    assert np.array_equal(tidied.route(rows).value, model.route(rows).value)
    assert tidied.tree.steps[-1]["action"] == Action.PRUNE
