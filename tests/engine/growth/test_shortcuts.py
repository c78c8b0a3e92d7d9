"""What makes growth fast changes no result: sorting only what is searched, and searching only what could win."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from engine import jit, start
from engine.data.frames import as_table
from engine.ensembles.votes import add_shares, means
from engine.growth.entries import MISSING_RANK, RANK_SHIFT, Spare, sort_entries
from engine.growth.growing import grow
from engine.growth.nodes import plant
from engine.growth.parameters import Criterion
from engine.growth.rows import rows_at, sort
from engine.growth.search import screening
from engine.growth.search.attributes import search
from engine.growth.search.bounds import prospects
from engine.growth.splitter import Splitter
from engine.jobs import Job, Stopped
from engine.tree.codes import Reason, State
from engine.tree.routing import FEW_NODES, SET_BITS, predict
from tests.engine.growth import twins
from tests.engine.growth.test_training import tree_of
from tests.engine.models import frame, planted_at_random

ROWS = 300
RULES = [
    {"missing": "own_branch"},
    {"missing": "own_branch", "min_leaf": 40},
    {"missing": "fractional", "class_weight": "balanced"},
    {"missing": "most_common"},
    {"missing": "most_common", "criterion": "error"},
    {"missing": "fractional", "criterion": "error"},
    {"algorithm": "id3", "criterion": "gini", "missing": "own_branch", "min_leaf": 9},
    {"algorithm": "id3", "criterion": "variance", "classes": 0, "numeric": "equal_width"},
    {"classes": 0, "missing": "own_branch"},
    {"classes": 0, "missing": "fractional"},
    {"classes": 0, "gaps": 0},
]


@pytest.fixture(autouse=True)
def more_values_than_blocks(monkeypatch):
    monkeypatch.setattr("engine.growth.ranking.BLOCKS", 64)


def variations(settings):
    """Plain, bootstrapped with drawn attributes, with weights of all sizes, and for numbers by the similarity."""
    training = planted_at_random(3, rows=ROWS, **{"classes": 2, "max_depth": 5} | settings).task.training
    random, params = np.random.default_rng(0), training.params
    yield training
    yield training.varied(params=params._replace(attributes_per_node=3), size=random.poisson(1, ROWS).astype(float))
    yield training.varied(row_weight=10 ** random.uniform(-16, 0, ROWS))
    for l2 in [] if training.data.n_classes else [0, 0.5]:
        similar = params._replace(criterion=Criterion.SIMILARITY, l2=l2)
        yield training.varied(params=similar, row_weight=10 ** random.uniform(-6, 0, ROWS))


@pytest.mark.parametrize("count", [0, 1, 2, 48, 49, 300, 5000])
@pytest.mark.parametrize("n_levels", [0, 1, 2, 255, 256, 70_000, MISSING_RANK])
def test_entries_sort_as_integers_do(count, n_levels):
    ranks = np.random.default_rng(count).integers(n_levels + 1, size=count)
    entries = np.where(ranks == n_levels, MISSING_RANK, ranks) << RANK_SHIFT | np.arange(count)
    expected = sorted(entries.tolist())
    sort_entries(entries, Spare(np.empty(count, np.int64), np.empty(count + 2048, np.uint32)))
    assert entries.tolist() == expected


@pytest.mark.parametrize("settings", RULES, ids=str)
def test_no_attribute_gains_more_than_its_bound(settings):
    for training in variations(settings):
        tree = tree_of(training)
        inner = tree.having(State.SPLIT)
        rows, stats = rows_at(tree, training, inner), tree.stats[tree.nodes["stats"][inner]]
        found = search(sort(rows, training), stats, training, training.params)
        most, _ = prospects(rows, stats, training, np.ones(found.shape, bool))
        assert (found["gain"] <= most)[found["refusal"] == Reason.NONE].all()
        assert (most[:, 0] < found["gain"][:, 0].max()).any()


@pytest.mark.parametrize("settings", [*RULES, {"classes": 3}, {"classes": 0, "criterion": "absolute_error"}], ids=str)
def test_screening_and_sorting_on_demand_write_the_same_log(settings, monkeypatch):
    monkeypatch.setattr(jit, "WORTH_A_THREAD", 0)
    monkeypatch.setattr(screening, "LEAST_ATTRIBUTES", 0)
    monkeypatch.setattr(screening, "LEAST_ROWS", 0)
    for training in variations(settings):
        logs = set()
        for rows_a_block, worth_keeping, threads in (np.inf, 0, 1), (np.inf, 1, 1), (0, 1, 3), (1.5, 0.6, 2):
            monkeypatch.setattr(screening, "ROWS_A_BLOCK", rows_a_block)
            monkeypatch.setattr(screening, "WORTH_KEEPING", worth_keeping)
            monkeypatch.setattr(jit, "THREADS", threads)
            logs.add(tuple(array.tobytes() for array in tree_of(training).log()))
        assert len(logs) == 1


def test_a_part_of_parallel_work_does_its_own_parts_itself(monkeypatch):
    monkeypatch.setattr(jit, "THREADS", 2)
    seen = []

    def inner(part, parts, thread):
        seen.append((parts, thread == threading.get_ident()))

    jit.in_parallel(lambda *_: jit.in_parallel(inner, jit.LONG_WORK, threading.get_ident()), jit.WORTH_A_THREAD)
    assert seen == [(1, True)] * 2
    jit.in_parallel(inner, jit.WORTH_A_THREAD, 0)
    assert seen[2:] == [(2, False)] * 2


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_weighted_thresholds_gain_what_their_rows_do(criterion, classes):
    """Whole weights, any others, and a last row too light to be subtracted each take a way of their own."""
    plain = planted_at_random(1, classes=classes, gaps=0, criterion=criterion).task.training
    whole, last = (
        np.random.default_rng(0).integers(1, 3, 60),
        plain.data.attributes[0] == plain.data.attributes[0].max(),
    )
    for weight in whole * 1.0, whole / 3, np.where(last, 1e-20, whole):
        training = plain.varied(row_weight=weight)
        rows = [(values, y, w) for (values, y, _), w in zip(twins.rows_of(training.data), weight, strict=True)]
        curve = Splitter(plant(training), training, 0).curve(0)
        sides = [[[row for row in rows if (row[0][0] > at) == side] for side in (0, 1)] for at in curve.thresholds]
        after = np.array([sum(twins.impurity(side, criterion) for side in both) for both in sides])
        assert curve.gains == pytest.approx((twins.impurity(rows, criterion) - after) / weight.sum())


def test_votes_are_shared_and_averaged_as_numpy_would():
    random = np.random.default_rng(0)
    shares, weights, scores, prior = (
        random.random((9, 3)),
        random.integers(3, size=9) * 1.0,
        np.zeros((9, 3)),
        np.ones(3),
    )
    add_shares(scores, shares, weights)
    assert scores.tolist() == (weights[:, None] * shares).tolist()
    assert means(scores, weights, prior) == pytest.approx(np.where(weights[:, None], shares, prior))


@pytest.mark.parametrize("depth", [3, None])
def test_trees_of_few_nodes_and_of_many_route_as_their_twin_does(depth):
    training = planted_at_random(2, rows=ROWS, classes=0, max_depth=depth, missing="own_branch").task.training
    tree, data = tree_of(training), training.data
    assert (len(tree.nodes) > FEW_NODES) == (depth is None)
    expected = [twins.predict(tree, values, True) for values, _, _ in twins.rows_of(data)]
    assert predict(tree, data.attributes, 0).value.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("depth", [2, None])
@pytest.mark.parametrize("missing", ["surrogate", "fractional", "own_branch"])
def test_sets_of_few_categories_and_of_many_route_as_their_twin_does(depth, missing):
    random = np.random.default_rng(0)
    codes = random.integers(0, [[5], [SET_BITS + 1], [150]], (3, 600))
    table = {
        name: [f"v{code}" if random.random() > 0.1 else None for code in own]
        for name, own in zip("abc", codes, strict=True)
    }
    table |= {"x": random.normal(size=600), "y": 4 * codes[0] + codes[1] % 7 + random.normal(size=600)}
    model = start(table, missing=missing, max_depth=depth, validation=0.4).finish()
    data = model.task.parts["validation"]
    data = replace(data, attributes=np.where(random.random(data.attributes.shape) < 0.05, -1, data.attributes))
    expected = [twins.predict(model.tree, values, True) for values, _, _ in twins.rows_of(data)]
    assert predict(model.tree, data.attributes, 0).value.tolist() == pytest.approx(expected)


def test_other_settings_on_the_same_rows_share_their_sort():
    table = as_table(frame("penguins"))
    first = start(table, validation=0.3).task
    same = start(table, validation=0.3, algorithm="c45").task
    assert same.training.attributes is first.training.attributes
    others = [{"algorithm": "chaid"}, {"seed": 1}, {"target": "sex"}, {"columns": {"island": "ordinal"}}]
    for change in others:
        first = start(table, validation=0.3).task
        shared, alone = (start(source, validation=0.3, **change).finish() for source in (table, frame("penguins")))
        assert shared.task.training.attributes is not first.training.attributes
        assert shared.tree.records.tobytes() == alone.tree.records.tobytes()


def test_a_step_and_a_finish_write_the_same_log_though_only_one_passes_over_losers():
    for training in variations({"classes": 0, "missing": "own_branch"}):
        tree = plant(training)
        while len(tree.having(State.OPEN)):
            list(grow(tree, training, 1, searches={}))
        assert [part.tobytes() for part in tree.log()] == [part.tobytes() for part in tree_of(training).log()]


def test_blocks_are_runs_of_values_and_say_whether_they_are_mixed():
    attributes = planted_at_random(1, rows=ROWS).task.training.attributes
    for values, block, is_mixed, count in zip(attributes.values, *attributes.blocks, strict=True):
        known = ~np.isnan(values)
        assert ((block == count - 1) == ~known).all()
        assert (np.diff(block[known][np.argsort(values[known])].astype(int)) >= 0).all()
        assert len(set(zip(values[known], block[known], strict=True))) == len(set(values[known]))
        assert is_mixed.tolist() == [len(set(values[known & (block == at)])) > 1 for at in range(len(is_mixed))]
    assert attributes.blocks.is_mixed.any()


@pytest.mark.parametrize("method", ["forest", "gradient_boosting"])
def test_members_grown_side_by_side_are_the_same_and_can_be_stopped(method, monkeypatch):
    def logs(job=None):
        model = planted_at_random(1, rows=ROWS, ensemble=method, trees=5).stepped(job=job)
        return [part.tobytes() for member in model.members for part in member.tree.log()]

    alone, job = logs(), Job()
    for name, value in {"jit.THREADS": 3, "jit.WORTH_A_THREAD": 0, "parallel.FEWEST_CELLS": 0}.items():
        monkeypatch.setattr(f"engine.{name}", value)
    assert logs() == alone

    def plant_and_stop(training):
        job.stopped = True
        return plant(training)

    monkeypatch.setattr("engine.ensembles.whole.plant", plant_and_stop)
    with pytest.raises(Stopped) as stop:
        logs(job)
    assert stop.traceback[-1].name == "report"
    assert "_grown" in [frame.name for frame in stop.traceback]
