"""The optimal tree equals brute force, and is the same on any number of threads."""

from itertools import product

import numpy as np
import pytest

import engine
from engine.optimal import clock, orders, search, solving
from tests.engine.models import frame, planted, planted_at_random, random_table, shape
from tests.engine.optimal.twins import brute_force


def errors(model, node=0):
    """By weight, as the tree's own routing places the rows."""
    leaves = [leaf for leaf in model.walk(model.tree.leaves()) if node in leaf.path]
    return sum(leaf.stats.sum() - leaf.stats.max() for leaf in leaves)


def check_against_brute_force(model):
    best, depth = brute_force(model.task.training), model.task.settings.max_depth
    assert model.proven
    assert model.leaves == best(np.flatnonzero(model.task.training.size), depth)[1]
    for node in model.walk():
        rows, left = node.rows()[0], depth - node.depth
        assert errors(model, node.id) == pytest.approx(best(rows, left)[0])
        if (found := model.decision_at(node.id).optimal) and found.greedy:
            assert found.errors == pytest.approx(errors(model, node.id))
            splitter = model.splitter_at(node.id)
            forced = model.split_at(node.id, splitter.candidates[splitter.best])
            below = [best(child.rows()[0], left - 1)[0] for child in forced.walk(forced.node(node.id).children)]
            assert found.errors_under_greedy == pytest.approx(sum(below))
            assert found.errors_under_greedy <= found.greedy_errors + 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_it_equals_brute_force(seed):
    depth, classes = (3, 2, 3, 1)[seed % 4], (2, 3, 5)[seed % 3]
    settings = {"algorithm": "optimal", "max_depth": depth, "class_weight": "balanced" if seed % 5 == 0 else None}
    rows = 18 if depth == 3 else 50
    check_against_brute_force(planted_at_random(seed, rows, classes, 0.15 * (seed < 8), **settings).stepped())


@pytest.mark.parametrize("scale", [1, 0.37, 10**4, 10**9])  # which take lanes of each width
def test_frequencies_count(scale):
    text, kinds = random_table(3, 40)
    table = frame(text).to_dict(as_series=False) | {"count": np.random.default_rng(1).integers(0, 5, 40) * scale}
    asked = {"target": "y", "columns": kinds | {"count": "weight"}, "validation": 0}
    check_against_brute_force(engine.start(table, algorithm="optimal", max_depth=2, **asked).stepped())


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_brute_force_at_depth_four(seed):
    random = np.random.default_rng(seed)
    table = {name: random.integers(0, 3, 70) for name in "abcd"} | {"y": random.choice(list("pqr"), 70)}
    check_against_brute_force(engine.start(table, algorithm="optimal", max_depth=4, validation=0).stepped())


@pytest.mark.parametrize("count", range(1, orders.FEW_LABELS + 1))
def test_the_orders_of_few_labels_make_every_division(count):
    cuts = {
        frozenset(np.flatnonzero(places < end)) for places in orders._chains(count) for end in np.unique(places)[1:]
    }
    assert len(cuts) == 2 ** (count - 1) - 1


def test_many_labels_are_ranked_and_singled_out():
    labels = [f"v{number}" for number in range(20)] * 2
    flag = [0] * 20 + [1] * 20
    y = [str((label == "v7") != bool(on)) for label, on in zip(labels, flag, strict=True)]
    model = engine.start({"label": labels, "flag": flag, "y": y}, algorithm="optimal", max_depth=2).stepped()
    assert (errors(model), model.leaves) == (0, 4)


def test_threads_do_not_change_the_tree(monkeypatch):
    shapes = []
    for threads in (1, 5):
        monkeypatch.setattr(search, "THREADS", threads)
        monkeypatch.setattr(clock, "THREADS", threads)
        shapes.append(shape(planted_at_random(7, 300, algorithm="optimal").stepped()))
    assert shapes[0] == shapes[1]


def test_a_table_too_large_for_all_its_orders_is_not_proven(monkeypatch):
    monkeypatch.setattr(solving, "MOST_CELLS", 400)
    model = planted_at_random(1, algorithm="optimal").stepped()
    assert model.proven is False
    assert errors(model) <= model.decision(1).optimal.greedy_errors


def test_the_exercise_on_two_level_trees():
    model = planted("greedy-xyz", algorithm="optimal", max_depth=2).stepped()
    root = model.decision(1)
    assert (root.attribute, root.optimal.greedy.attribute, root.outdated) == ("X", "Z", False)
    assert (root.optimal.errors, root.optimal.errors_under_greedy, root.optimal.greedy_errors) == (20, 60, 60)
    deeper = planted("greedy-xyz", algorithm="optimal", max_depth=10).stepped()
    assert (errors(deeper), deeper.leaves, deeper.proven) == (20, 4, True)


@pytest.mark.parametrize(("depth", "wrong", "greedy"), [(2, 16, 24), (3, 0, 16), (6, 0, 0)])
def test_the_multiplexer(depth, wrong, greedy):
    cases = np.array(list(product((0, 1), repeat=6)))
    table = {f"x{at}": column.astype(str) for at, column in enumerate(cases.T)}
    table["y"] = cases[np.arange(64), 2 + 2 * cases[:, 0] + cases[:, 1]].astype(str)
    model = engine.start(table, algorithm="optimal", max_depth=depth, validation=0).stepped()
    assert (errors(model), model.decision(1).optimal.greedy_errors) == (wrong, greedy)
    assert wrong or model.leaves == 8


@pytest.mark.parametrize("table", ["a,y\n1,p\n1,q\n", "a,y\nu,p\nu,q\n", "a,y\n1,p\n2,p\n", "a,b,y\n,1,p\n,1,q\n"])
def test_rows_that_cannot_be_split_make_a_leaf(table):
    model = planted(table, algorithm="optimal").stepped()
    assert (model.leaves, model.proven, model.decision(1).action) == (1, True, "leaf")
