"""CHAID's merging of categories (Kass 1980), and exhaustive CHAID (Biggs, de Ville and Suen 1991)."""

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.impurity import is_regression
from engine.jit import helper, inlined, kernel
from engine.rules import Bonferroni, Rules
from engine.search.cuts import SIZE_TOLERANCE
from engine.search.values import Values, add
from engine.significance import independence

# A line of the trace: one test of two groups, each named by its first value.
ROUND, FIRST, SECOND, STATISTIC, DF, DF_WITHIN, LOG_P, OUTCOME = range(8)
KEPT_APART, MERGED, MERGED_FOR_SIZE, TAKEN_BACK = range(4)
FULLY_TRACED = 40  # with more groups than this, a round traces only its most similar pair


@helper
def merge_values(values: Values, ordered: bool, floating: bool, rules: Rules, trace: Floats) -> Ints:
    """Each value's group, numbered from 0. A `floating` last value (missing) may join any group.

    The pairwise tests are written to `trace`, if it has room.
    """
    count, regression = len(values.size), is_regression(rules.criterion)
    stats, sizes, group = values.stats.copy(), values.size.copy(), np.arange(count)
    log_p, pair = np.full((count, count), np.nan), np.empty((2, stats.shape[1]))
    history, n_merges, line = np.empty((count, 3), np.int64), 0, 0
    for_size, best_stage, best_log_p = False, 0, np.inf
    round_number = 0
    while count - n_merges > 1:
        n_groups = count - n_merges
        if rules.exhaustive and not for_size:
            whole = independence(stats, regression)[3]
            if whole < best_log_p - rules.tolerance * (1 - whole):
                best_stage, best_log_p = n_merges, whole
            if n_groups == 2:  # go back to the stage at which the groups differed most
                stats, sizes, group = values.stats.copy(), values.size.copy(), np.arange(count)
                for stage in range(n_merges):
                    if stage < best_stage:
                        _merge(stats, sizes, group, log_p, history[stage, 0], history[stage, 1])
                    elif len(trace):
                        trace[history[stage, 2], OUTCOME] = TAKEN_BACK
                log_p[:] = np.nan
                n_merges, for_size = best_stage, True
                continue
        small = _smallest(sizes, group, rules.min_leaf) if for_size else -1
        if for_size and small < 0:
            break
        first, second = _most_similar(stats, group, log_p, pair, ordered, floating, small, rules)
        alike = n_groups > 2 and (rules.exhaustive or log_p[first, second] > math.log(rules.alpha_merge))
        for a in range(count if len(trace) else 0):
            for b in range(a + 1, count):
                chosen = a == first and b == second
                if chosen or (n_groups <= FULLY_TRACED and _allowed(group, a, b, ordered, floating, small)):
                    statistic, df, df_within, tail = _test(stats, a, b, pair, regression)
                    outcome = KEPT_APART if not chosen else MERGED_FOR_SIZE if for_size else MERGED * alike
                    for column, figure in enumerate((round_number, a, b)):
                        trace[line, column] = figure
                    for column, number in enumerate((statistic, df, df_within, tail, float(outcome))):
                        trace[line, STATISTIC + column] = number
                    history[n_merges, 2] = line if chosen else history[n_merges, 2]
                    line += 1
        round_number += 1
        if alike or for_size:
            _merge(stats, sizes, group, log_p, first, second)
            history[n_merges, 0], history[n_merges, 1], n_merges = first, second, n_merges + 1
        else:
            for_size = True

    number = 0
    for value in range(count):  # a group is named by its first value, which is renumbered before the rest
        if group[value] == value:
            group[value], number = number, number + 1
        else:
            group[value] = group[group[value]]
    return group


@helper
def _most_similar(
    stats: Floats, group: Ints, log_p: Floats, pair: Floats, ordered: bool, floating: bool, small: int, rules: Rules
) -> tuple[int, int]:
    first, second, highest = -1, -1, -np.inf
    for a in range(len(group)):
        for b in range(a + 1, len(group) if group[a] == a else 0):
            if _allowed(group, a, b, ordered, floating, small):
                if np.isnan(log_p[a, b]):
                    log_p[a, b] = _test(stats, a, b, pair, is_regression(rules.criterion))[3]
                if log_p[a, b] > highest + rules.tolerance:
                    first, second, highest = a, b, log_p[a, b]
    return first, second


@inlined
def _allowed(group: Ints, a: int, b: int, ordered: bool, floating: bool, small: int) -> bool:
    if group[a] != a or group[b] != b or (small >= 0 and a != small and b != small):
        return False
    return bool(not ordered or group[b - 1] == a or (floating and b == len(group) - 1))


@helper
def _test(stats: Floats, a: int, b: int, pair: Floats, regression: bool) -> tuple[float, float, float, float]:
    for column in range(stats.shape[1]):
        pair[0, column], pair[1, column] = stats[a, column], stats[b, column]
    return independence(pair, regression)


@helper
def _merge(stats: Floats, sizes: Floats, group: Ints, log_p: Floats, first: int, second: int) -> None:
    add(stats[first], stats[second], 1.0)
    stats[second] = 0.0
    sizes[first] += sizes[second]
    for value in range(len(group)):
        log_p[first, value] = log_p[value, first] = np.nan
        if group[value] == second:
            group[value] = first


@helper
def _smallest(sizes: Floats, group: Ints, min_leaf: float) -> int:
    """The smallest group, if it is too small."""
    smallest, least = -1, min_leaf - SIZE_TOLERANCE
    for value in range(len(group)):
        if group[value] == value and sizes[value] < least:
            smallest, least = value, sizes[value]
    return smallest


@kernel
def log_multiplier(c: int, r: int, ordered: bool, floating: bool, bonferroni: int, exhaustive: bool) -> float:
    """The Bonferroni multiplier for reducing c categories, the missing one included, to r groups."""
    if bonferroni == Bonferroni.NONE:
        return 0.0
    if bonferroni == Bonferroni.PAIRS:  # the pairs compared in the first round
        return math.log(c * (c - 1) / 2 if not ordered else 2 * c - 3 if floating else c - 1)
    if exhaustive:
        return math.log(c * (c - 1) / 2 if ordered else c * (c * c - 1) / 2)
    if ordered:  # C(c - 1, r - 1); a floating category makes it C(c - 2, r - 2) + r C(c - 2, r - 1)
        ways = math.lgamma(c) - math.lgamma(r) - math.lgamma(c - r + 1)
        return ways + math.log((r - 1 + r * (c - r)) / (c - 1)) if floating else ways
    stirling = np.full(r + 1, -np.inf)  # S(n, k) = k S(n - 1, k) + S(n - 1, k - 1): no terms cancel
    stirling[1] = 0.0
    for n in range(2, c + 1):
        for k in range(min(n, r), 1, -1):
            stirling[k] = np.logaddexp(math.log(k) + stirling[k], stirling[k - 1])
    return float(stirling[r])
