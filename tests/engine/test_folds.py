"""Folds share one sort and grow side by side, and neither changes what they find."""

import threading

import numpy as np
import pytest

from engine.data.matrix import Kind
from engine.evaluation.resampling import CurvePlan, FoldPlan, cross_validation, learning_curve
from engine.growth.ranking import Attributes, ranks_of
from engine.jobs import Job, Stopped
from engine.parallel import side_by_side
from engine.pruning.tuning import tuning
from tests.engine.models import planted_at_random


@pytest.fixture
def on_two_threads(monkeypatch):
    def switch():
        values = {"jit.THREADS": 2, "jit.WORTH_A_THREAD": 0, "parallel.THREADS": 3, "parallel.FEWEST_CELLS": 0}
        for name, value in values.items():
            monkeypatch.setattr(f"engine.{name}", value)

    return switch


@pytest.mark.parametrize("bins", [None, (4, False), (4, True)])
@pytest.mark.parametrize("count", [1, 30, 200])
def test_rows_that_follow_a_sort_are_ranked_as_if_there_were_no_others(bins, count):
    random = np.random.default_rng(count)
    odd = random.choice([np.nan, -np.inf, -0.0, 0.0, 1.0, np.inf], 200)
    values = np.array([random.normal(size=200), odd, np.full(200, np.nan), random.integers(40, size=200)])
    rows, kinds = np.sort(random.permutation(200)[:count]), (Kind.NUMERIC,) * 3 + (Kind.NOMINAL,)
    alone, following = (Attributes(values.take(rows, axis=1), kinds, bins, np.zeros(0)) for _ in range(2))
    following.follow(ranks_of(list(values)), rows)

    def found(ranks, levels, n_levels):
        return ranks.tolist(), [own[:n].tobytes() for own, n in zip(levels, n_levels, strict=True)]

    assert found(*following.sorted) == found(*alone.sorted)


@pytest.mark.parametrize("classes", [0, 3])
def test_folds_side_by_side_find_the_same(classes, on_two_threads):
    def studies():
        model = planted_at_random(2, classes=classes, max_depth=3).stepped()
        arrays = *model.path().cross_validated(Job()), *tuning(model.task, model.tree, Job()).estimates
        curve = learning_curve(model, CurvePlan(folds=2), Job())
        return cross_validation(model, FoldPlan(folds=4), Job()), curve, [each.tobytes() for each in arrays]

    in_turn = studies()
    on_two_threads()
    assert studies() == in_turn


def test_another_thread_never_reports_to_a_job_but_stops_with_it(on_two_threads):
    on_two_threads()
    job, both, outcomes = Job(), threading.Barrier(2, timeout=30), []

    def work(_, own):
        both.wait()
        if own is not stage:
            own.report("Elsewhere")
            outcomes.append(job.progress.doing)
            job.stopped = True
            own.report("Elsewhere")

    with job.stage("Fold", 0, 2, 0) as stage, pytest.raises(Stopped):
        side_by_side(work, range(2), 0, stage)
    assert outcomes == ["Fold 1 of 2"]
