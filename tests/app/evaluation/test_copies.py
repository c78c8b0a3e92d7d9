"""Copies of a row stay on one side of every division, and rows that repeat by nature are left alone."""

import numpy as np
import pytest

from app.datasets.examples import EXAMPLES
from engine.data.copies import find_copies
from engine.data.sampling import hold_out
from engine.data.task import Task
from engine.ensembles.studies import ForestPlan, forest
from engine.evaluation.resampling import CurvePlan, FoldPlan, cross_validation, learning_curve
from engine.jobs import Job
from engine.pruning.plan import Pruner
from engine.pruning.tuning import tuning
from tests.app.models import grown, planted
from tests.engine.evaluation.samples import as_csv, coin_tosses

ROWS = np.arange(200)
COPIED = {
    "pasted twice": np.tile(ROWS, 2),
    "nearly twice": np.tile(ROWS, 2)[:-3],
    "some rows": np.r_[ROWS, 40:80],
    "oversampled": np.r_[ROWS, np.random.default_rng(0).choice(20, 160)],
    "resampled": np.random.default_rng(0).choice(200, 700),
}


def copy_groups(columns):
    return copies.first if (copies := find_copies(columns)) else None


def tables():
    random = np.random.default_rng(1)
    gaps = np.where(random.random((4, 200)) < 0.1, np.nan, random.normal(size=(4, 200)).round(2))
    coin = random.integers(0, 2, 200)
    return {
        "numbers": np.vstack([gaps, coin]),
        "regression": random.normal(size=(3, 200)),
        "categories": np.vstack([random.integers(0, 4, (9, 200)), coin]).astype(float),
    }


@pytest.mark.parametrize("table", tables())
@pytest.mark.parametrize("how", COPIED)
def test_copies_are_found(table, how):
    rows = COPIED[how].tolist()
    assert copy_groups(list(tables()[table][:, rows])).tolist() == [rows.index(row) for row in rows]


def test_copies_are_found_in_a_large_table_from_a_part_of_it():
    values = np.random.default_rng(0).random((101, 40_000))
    for rows in np.r_[:40_000, :5000], np.r_[:40_000, np.arange(2000) % 10]:
        assert np.array_equal(copy_groups(list(values[:, rows])), rows)


def test_a_row_that_is_common_by_nature_is_no_copy_even_among_copies():
    values = np.hstack([np.tile(tables()["numbers"], 2), np.zeros((5, 100))])
    assert np.array_equal(copy_groups(list(values)), np.r_[ROWS, ROWS, 400:500])
    assert copy_groups(list(values[:, 200:])) is None


def natural(rows):
    random = np.random.default_rng(rows)
    kind, city, shop = random.integers(0, 3, rows), random.integers(0, 40, rows), random.integers(0, 4, (3, rows))
    return {
        "independent": shop,
        "correlated": np.where(random.random((10, rows)) < 0.95, kind, random.integers(0, 3, (10, rows))),
        "looked up": [city, city % 8, city % 2, city * 1.5, shop[0]],
        "one-hot": [column == value for column in shop for value in range(4)],
        "mostly zero": random.random((5, rows)).round(3) * (random.random(rows) < 0.6),
        "rare flags": random.random((30, rows)) < 0.05,
        "whole numbers": random.integers(0, 100, (2, rows)),
        "every combination": [np.arange(rows) % 4, np.arange(rows) % 25],
    }


@pytest.mark.parametrize("rows", [300, 30_000])
@pytest.mark.parametrize("table", natural(1))
def test_rows_that_repeat_by_nature_are_no_copies(table, rows):
    attributes = np.array(natural(rows)[table], float)
    for target in attributes[0] % 2, np.random.default_rng(0).integers(0, 2, rows).astype(float):
        assert copy_groups([*attributes, target]) is None


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples_are_divided_row_by_row(example):
    task = planted(example, validation=0.3, test=0.1).task
    assert task.copies is None
    assert np.array_equal(task.roles, hold_out(task.target.values, task.regression, 0.3, 0.1, 0))


@pytest.fixture(scope="module")
def four_times():
    return as_csv("id,a,b,c,coin", [(at + 1, *row) for at, row in enumerate(coin_tosses(120) * 4)])


@pytest.mark.parametrize("convention", ["textbook", "rpart"])
def test_no_figure_learns_coin_tosses_from_their_copies(four_times, convention):
    model = grown(four_times, validation=0.3, test=0.2, convention=convention, min_split=2, pruning="none")
    task = model.task
    assert [len(rows) for rows in task.rows.values()] == [240, 144, 96]
    [note] = task.notes
    assert note.startswith("360 rows are copies")
    assert note.endswith("Copies stay together in the hold-out and in every fold.")
    steered = model.pruned((Pruner(method="reduced_error"),))
    accuracies = [
        model.metric("validation").accuracy,
        model.metric("test").accuracy,
        cross_validation(model, FoldPlan(), Job()).metric.accuracy,
        cross_validation(steered, FoldPlan(folds=5, whole_procedure=True), Job()).metric.accuracy,
        learning_curve(model, CurvePlan(folds=3), Job()).points[-1].held_out,
        forest(model, ForestPlan(trees=20), Job()).curve[-1].out_of_bag,
        1 - model.path().cross_validated(Job()).error[0],
        1 - tuning(task, model.tree, Job()).estimates.error.min(),
    ]
    assert max(accuracies) < 0.7


def test_a_run_whose_roles_part_copies_keeps_them_and_says_so(four_times):
    new = planted(four_times, validation=0.3).task
    roles = hold_out(new.target.values, False, 0.3, 0, 0)
    old = Task(new.settings, new.table, roles, None, new.limits)
    assert np.array_equal(old.roles, roles)
    assert "held-out rows have copies among the training rows" in old.notes[0]
    assert new.overlap is None
