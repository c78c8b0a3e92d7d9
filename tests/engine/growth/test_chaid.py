"""CHAID's statistics against SciPy, its multipliers by enumeration, and its merging against a plain version."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import special, stats

from engine.growth.parameters import Bonferroni
from engine.growth.search.merging import log_multiplier
from engine.growth.significance import log_beta_share, log_chi_square_tail
from tests.engine.growth import twins
from tests.engine.models import candidates, grown, planted, planted_at_random


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for index in range(len(rest)):
            yield [*rest[:index], [items[0], *rest[index]], *rest[index + 1 :]]


@pytest.mark.parametrize("c", range(2, 9))
@pytest.mark.parametrize(("ordered", "floating"), [(False, False), (True, False), (True, True)])
def test_kass_multipliers_count_the_groupings(c, ordered, floating):
    def allowed(group):
        fixed = [value for value in group if not (floating and value == c - 1)]
        return not ordered or not fixed or max(fixed) - min(fixed) == len(fixed) - 1

    ways = Counter(len(groups) for groups in partitions(list(range(c))) if all(map(allowed, groups)))
    for r in range(2, c + 1):
        assert math.exp(log_multiplier(c, r, ordered, floating, int(Bonferroni.KASS), False)) == pytest.approx(ways[r])


def test_a_multiplier_too_large_for_a_float():
    exact = special.stirling2(400, 30, exact=True)
    assert log_multiplier(400, 30, False, False, int(Bonferroni.KASS), False) == pytest.approx(math.log(exact))


def test_tails_against_scipy():
    random = np.random.default_rng(0)
    for _ in range(500):
        df, other = np.ceil(10 ** random.uniform(0, 4, 2))
        statistic = df * 10 ** random.uniform(-2, 1) if df < 100 else df * random.uniform(0.8, 1.3)
        assert log_chi_square_tail(statistic, df) == pytest.approx(stats.chi2.logsf(statistic, df), rel=1e-8, abs=1e-11)
        if (expected := special.betainc(df / 2, other / 2, x := random.random())) > 1e-280:
            assert log_beta_share(df / 2, other / 2, x, 1 - x) == pytest.approx(math.log(expected), rel=1e-8, abs=1e-10)


def significance(groups, regression):
    if regression:
        return stats.f_oneway(*groups) if sum(map(len, groups)) > len(groups) else (0, 1)
    labels = sorted({y for group in groups for y in group})
    return stats.chi2_contingency([[group.count(label) for label in labels] for group in groups], correction=False)[:2]


def merged(targets, ordered, regression, alpha, exhaustive):
    """`targets` maps each value, the missing one last, to its rows' targets."""

    def test(groups):
        return significance([[y for value in group for y in targets[value]] for group in groups], regression)

    def joined(groups, a, b):
        return [group + groups[b] * (index == a) for index, group in enumerate(groups) if index != b]

    def most_alike(groups, pairs):
        p = [test([groups[a], groups[b]])[1] for a, b in pairs]
        return next(pair for pair, value in zip(pairs, p, strict=True) if value > max(p) - 1e-10), max(p)

    stages = [[[value] for value in targets if not (ordered and value is None)]]
    while len(groups := stages[-1]) > 2:
        pair, p = most_alike(
            groups, [(a, b) for a, b in combinations(range(len(groups)), 2) if not ordered or b == a + 1]
        )
        if p <= alpha and not exhaustive:
            break
        stages.append(joined(groups, *pair))
    best, n_merges = min(stages, key=lambda stage: test(stage)[1]) if exhaustive else stages[-1], len(stages) - 1
    if ordered:
        apart = [*best, [None]]
        pair, _ = most_alike(apart, [(a, len(best)) for a in range(len(best))])
        best = min(apart, joined(apart, *pair), key=lambda groups: test(groups)[1])
        n_merges += best is not apart
    return best, test(best), n_merges


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("exhaustive", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_merging(seed, exhaustive, classes):
    settings = {"algorithm": "chaid", "min_leaf": 1, "alpha_merge": 0.2, "exhaustive": exhaustive}
    model = planted_at_random(seed, rows=150, classes=classes, **settings)
    rows, found = twins.rows_of(model.task.parts["train"]), candidates(model)
    for attribute in (2, 3, 4):
        column = model.task.attributes[attribute]
        values = [*range(len(column.labels)), None]
        targets = {value: [y for row, y, _ in rows if row[attribute] == value] for value in values}
        groups, (statistic, p), n_merges = merged(targets, column.kind == "ordinal", not classes, 0.2, exhaustive)
        candidate = found[column.name]
        expected = [{None if value is None else column.labels[value] for value in group} for group in groups]
        assert [set(branch.test["values"]) for branch in candidate.branches] == expected
        assert (candidate.chi_square or candidate.f_statistic, candidate.raw_p_value) == pytest.approx((statistic, p))
        assert candidate.p_value == pytest.approx(min(p * candidate.bonferroni, 1))
        outcomes = Counter(pair.outcome for pairs in candidate.merges for pair in pairs)
        assert (outcomes["merged"], outcomes["merged"] + outcomes["taken_back"]) == (
            len(values) - len(groups),
            n_merges,
        )


def test_a_small_group_joins_the_one_most_like_it():
    text = "group,y\n" + "a,yes\n" * 20 + "b,no\n" * 20 + "c,maybe\n" * 3 + "c,no\n"
    assert len(candidates(planted(text, algorithm="chaid", min_leaf=1))["group"].branches) == 3
    small = candidates(planted(text, algorithm="chaid", min_leaf=5))["group"]
    assert [branch.test["values"] for branch in small.branches] == [["a"], ["b", "c"]]
    assert [pair.outcome for pair in small.merges[-1]] == ["kept_apart", "merged_for_size"]


def by_grade(counts, **settings):
    """The candidate for rows of `yes` and `no` at each grade."""
    text = "grade,y\n" + "".join(f"{grade},yes\n" * yes + f"{grade},no\n" * no for grade, (yes, no) in counts.items())
    return candidates(planted(text, algorithm="chaid", columns={"grade": "ordinal"}, **settings))["grade"]


@pytest.mark.parametrize(
    ("missing", "min_leaf", "groups", "outcome", "multiplier"),
    [
        ((20, 20), 1, [["1", "2"], ["3"], [None]], "kept_apart", 5),  # C(2, 1) + 3 C(2, 2)
        ((35, 5), 1, [["1", "2", None], ["3"]], "merged", 5),  # C(2, 0) + 2 C(2, 1)
        ((1, 39), 1, [["1", "2"], ["3", None]], "merged", 5),
        ((16, 14), 31, [["1", "2", None], ["3"]], "merged_for_size", 5),
    ],
)
def test_the_missing_value_is_placed_last(missing, min_leaf, groups, outcome, multiplier):
    found = by_grade({1: (35, 5), 2: (34, 6), 3: (2, 38), "": missing}, min_leaf=min_leaf)
    assert ([branch.test["values"] for branch in found.branches], found.bonferroni) == (groups, multiplier)
    *earlier, last = found.merges
    assert not any(None in pair.first["values"] + pair.second["values"] for pairs in earlier for pair in pairs)
    assert [pair.second["values"] for pair in last] == [[None], [None]]
    assert {pair.outcome for pair in last} == {"kept_apart", outcome}


@pytest.mark.parametrize("settings", [{"algorithm": "chaid"}, {"algorithm": "id3", "numeric": "equal_frequency"}])
@pytest.mark.parametrize("rare", [np.ones(80), np.arange(1.0, 81), -np.arange(1.0, 81), np.full(80, np.inf)])
def test_a_rare_value_that_decides_the_class_is_found(settings, rare):
    text = "x,y\n" + "0,no\n" * 920 + "".join(f"{value},yes\n" for value in rare)
    assert grown(text, columns={"x": "numeric"}, **settings).scores("train")[-1] == 1


def test_default_sizes_scale_down():
    assert [planted(name, algorithm="chaid").task.settings.min_leaf for name in ("golf", "iris", "titanic")] == [
        1,
        7,
        50,
    ]
    assert grown("contact-lenses", algorithm="chaid").nodes > 3
