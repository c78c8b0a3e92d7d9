"""Every node of seeded random trees, against a search that tries everything."""

import math
from fractions import Fraction

import numpy as np
import pytest

from engine.growth.entries import MISSING_RANK
from engine.growth.ranking import binned, rank
from engine.tree.codes import State
from engine.tree.log import tests_of as split_and_surrogates
from tests.engine.growth import twins
from tests.engine.models import decision, find, grown, nodes, planted_at_random

METHODS = ["most_common", "most_common_in_class", "fractional", "own_branch", "surrogate"]
CASES = [
    {"algorithm": algorithm, "criterion": criterion, "classes": classes, "missing": missing}
    for algorithm, criterion, classes in [
        ("cart", "gini", 2),
        ("cart", "gini", 4),
        ("cart", "entropy", 3),
        ("cart", "error", 3),
        ("cart", "variance", 0),
        ("cart", "absolute_error", 0),
        ("id3", "entropy", 3),
        ("id3", "gini", 2),
        ("id3", "standard_deviation", 0),
    ]
    for missing in METHODS
    if (classes or missing != "most_common_in_class") and (algorithm == "cart" or missing != "surrogate")
] + [
    {"algorithm": "cart", "criterion": "gini", "classes": 2, "missing": "own_branch", "min_leaf": 4},
    {"algorithm": "cart", "criterion": "variance", "classes": 0, "missing": "surrogate", "min_leaf": 3},
    {"algorithm": "cart", "criterion": "gini", "classes": 2, "missing": "fractional", "class_weight": {"1": 3.5}},
    {"algorithm": "id3", "criterion": "entropy", "classes": 3, "missing": "most_common", "class_weight": {"0": 0.2}},
]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)), ids=lambda case: str(case).replace("'", ""))
def test_each_attribute_gets_its_best_split_and_the_best_wins(seed, case):
    model = planted_at_random(seed, rows=40, max_depth=3, **case).stepped()
    task, tree, least = model.task, model.tree, case.get("min_leaf", 1) - 1e-6
    weights = None if task.regression else task.training.class_weight

    id3 = case["algorithm"] == "id3"

    def impurity(rows):
        return twins.impurity(rows, case["criterion"], weights)

    assert model.nodes > 1
    for node, rows in twins.rows_by_node(tree, task.parts["train"]).items():
        assert tree.nodes[node]["n"] == pytest.approx(twins.size(rows))
        weight = twins.size(rows) if task.regression else sum(part * weights[int(y)] for _, y, part in rows)
        assert decision(model, node).impurity == pytest.approx(impurity(rows) / weight, abs=1e-7)
        if tree.nodes[node]["state"] != State.SPLIT:
            continue
        gains = {}
        for attribute, column in enumerate(task.attributes):
            options = twins.divisions(rows, attribute, column.kind, id3, case["missing"], id3 and not task.regression)
            allowed = [
                option
                for option in options
                if sum(twins.size(branch) >= least for branch in option[: 2 if column.kind == "numeric" else None]) >= 2
            ]
            falls = [
                impurity([row for branch in option for row in branch]) - sum(map(impurity, option))
                for option in allowed
            ]
            found = model.splitter_at(node).candidates[attribute]
            if falls and not found.refusal:
                gains[attribute] = max(falls) / weight
                assert found.score == pytest.approx(gains[attribute], abs=1e-7)
                assert found.branching.fall(task.training.params.criterion).gain == pytest.approx(found.score, abs=1e-7)
            else:
                assert found.refusal
                assert max(falls, default=0) < 1e-7
        assert tree.nodes[node]["attribute"] == next(
            a for a, gain in gains.items() if gain > max(gains.values()) - 1e-9
        )


@pytest.mark.parametrize("seed", range(4))
def test_surrogates_are_the_splits_that_agree_most(seed):
    model = planted_at_random(seed, rows=80, max_depth=3).stepped()
    tree, columns, checked = model.tree, model.task.attributes, 0
    for node, rows in twins.rows_by_node(tree, model.task.parts["train"]).items():
        if not (found := split_and_surrogates(tree.nodes[node], tree.routes)):
            continue
        primary = int(found[0][0]["attribute"])
        sides = [
            None if row[0][primary] is None else twins.branch_of(tree.nodes[node], tree.routes, row[0]) for row in rows
        ]
        counts = sides.count(0), sides.count(1)
        agreed = {
            a: twins.best_agreement(rows, sides, a, column.kind == "nominal")
            for a, column in enumerate(columns)
            if a != primary
        }
        expected = sorted(
            ((a, n / sum(counts)) for a, n in agreed.items() if n > max(counts)), key=lambda pair: -pair[1]
        )
        assert [(test[0]["attribute"], test[0]["agreement"]) for test in found[1:]] == expected
        checked += len(expected)
    assert checked


@pytest.mark.parametrize("missing", METHODS)
def test_the_threshold_curve_peaks_at_the_candidate(missing):
    splitter = planted_at_random(3, missing=missing).splitter_at(0)
    for attribute in (0, 1):
        curve, candidate = splitter.curve(attribute), splitter.candidates[attribute]
        assert curve.gains[curve.allowed].max() == pytest.approx(candidate.score)
        tried = [
            splitter.trial(attribute, threshold).branching.fall(splitter.params.criterion).gain
            for threshold in curve.thresholds
        ]
        assert curve.gains.tolist() == pytest.approx(tried)


@pytest.mark.parametrize("seed", range(30))
def test_bins_of_equal_frequency_go_by_mid_rank(seed):
    random = np.random.default_rng(seed)
    bins, shares = int(random.integers(2, 11)), random.dirichlet(np.full(random.integers(2, 25), 0.3))
    values = random.choice(len(shares), 200, p=shares).astype(float)
    number = [math.ceil(bins * Fraction(int((values < v).sum() + (values <= v).sum()), 400)) for v in values]
    expected = np.unique(values if len(set(values)) <= bins else number, return_inverse=True)[1]
    assert np.array_equal(np.unique(binned(values, bins, equal_width=False), return_inverse=True)[1], expected)
    assert expected.any() == (len(set(values)) > 1)


def test_bins():
    values = np.array([1, 1, 1, 1, 2, 3, 4, 10, np.nan])
    assert binned(values, 4, equal_width=False)[:-1].tolist() == [1, 1, 1, 1, 3, 3, np.inf, np.inf]
    assert binned(values, 3, equal_width=True)[:-1].tolist() == [4] * 7 + [np.inf]
    assert np.isnan(binned(values, 3, equal_width=True)[-1])

    model = grown("temperature", algorithm="id3", numeric="equal_frequency", bins=3)
    assert [node["test"] for node in nodes(model)[1:]] == [
        {"op": "<=", "value": 48},
        {"op": "between", "low": 48, "value": 72},
        {"op": ">", "value": 72},
    ]


def test_an_ordinal_attribute_is_cut_in_the_users_order():
    text = "size,y\nsmall,a\nlarge,a\nmedium,b\nmedium,b\nlarge,a"
    assert find(grown(text), "small")["test"]["values"] == ["small", "large"]
    ordered = grown(text, orders={"size": ["small", "medium", "large"]})
    assert find(ordered, "small")["test"]["values"] == ["small", "medium"]


def test_median_leaves_resist_an_outlier():
    text = "x,y\n" + "\n".join(f"{x}.5,{y}" for x, y in enumerate([1, 1, 1, 1, 9, 9, 9, 1000, 9]))
    settings = {"max_depth": 1, "columns": {"y": "numeric"}}
    assert [node["prediction"] for node in nodes(grown(text, criterion="absolute_error", **settings))] == [9, 1, 9]
    assert decision(grown(text, criterion="variance", **settings)).split.threshold == 7


@pytest.mark.parametrize("seed", range(5))
def test_ranks_are_exact_however_close_the_values(seed):
    random = np.random.default_rng(seed)
    centres = random.choice([-np.inf, -1e300, -1.0, -0.0, 0.0, 5e-324, 0.3, 1.7e18, np.inf, np.nan], 3000)
    with np.errstate(invalid="ignore"):
        values = np.where(
            random.random(3000) < 0.3, centres, centres + random.integers(-9000, 9000, 3000) * np.spacing(centres)
        )
    ranks, levels, known = np.empty(len(values), np.int32), np.empty(len(values)), ~np.isnan(values)
    count = rank(values, ranks, levels)
    distinct, expected = np.unique(values[known], return_inverse=True)
    assert (levels[:count].tolist(), ranks[known].tolist()) == (distinct.tolist(), expected.tolist())
    assert (ranks[~known] == MISSING_RANK).all()
