"""CHAID's merging of categories (Kass 1980), and exhaustive CHAID (Biggs, de Ville and Suen 1991)."""

import math

import numpy as np

from engine.arrays import Floats, Ints, boolean, int64
from engine.growth.impurity import is_regression
from engine.growth.parameters import Bonferroni, Parameters
from engine.growth.rows import SIZE_TOLERANCE
from engine.growth.search.values import Values, add
from engine.growth.significance import independence
from engine.jit import helper, inlined, kernel

# A line of the trace: one test of two groups, each named by its first value. The line that places a floating value
# also has the whole table's log p with that value apart, and joined.
ROUND, FIRST, SECOND, STATISTIC, DF, DF_WITHIN, LOG_P, OUTCOME, LOG_P_APART, LOG_P_JOINED = range(10)
KEPT_APART, MERGED, MERGED_FOR_SIZE, TAKEN_BACK = range(4)
FULLY_TRACED = 40  # with more groups than this, a round traces only its most similar pair


@helper
def merge_values(values: Values, ordered: bool, floating: bool, params: Parameters, trace: Floats, group: Ints) -> int:
    """Write each value's group, from 0, and return how many there are. `trace` gets the pairwise tests, if it has room.

    A `floating` last value (missing) may join any group of ordered values. As in SPSS, it is placed once they are made.
    """
    stats, sizes, fixed = values.stats.copy(), values.size.copy(), len(group) - (ordered and floating)
    for value in range(len(group)):
        group[value] = value
    line = _merge_alike(stats[:fixed], sizes[:fixed], group[:fixed], ordered, params, trace)
    if 0 < fixed < len(group):
        _place_floating(stats, sizes, group, params, trace, line)

    number = 0
    for value in range(len(group)):  # a group is named by its first value, which is renumbered before the rest
        if group[value] == value:
            group[value], number = number, number + 1
        else:
            group[value] = group[group[value]]
    return number


@helper
def _merge_alike(stats: Floats, sizes: Floats, group: Ints, ordered: bool, params: Parameters, trace: Floats) -> int:
    """Merge in place, first the groups that do not differ and then the small ones. Returns the trace's next line."""
    count, regression = len(group), is_regression(params.criterion)
    first_stats, first_sizes = stats.copy(), sizes.copy()
    log_p, pair = np.full((count, count), np.nan), np.empty((2, stats.shape[1]))
    history, n_merges, line = np.empty((count, 3), np.int64), 0, int64(0)
    for_size, best_stage, best_log_p = False, 0, np.inf
    while count - n_merges > 1:
        n_groups = count - n_merges
        if params.exhaustive and not for_size:
            whole = independence(stats, regression)[3]
            if whole < best_log_p - params.tolerance * (1 - whole):
                best_stage, best_log_p = n_merges, whole
            if n_groups == 2:  # go back to the stage at which the groups differed most
                for value in range(count):
                    stats[value], sizes[value], group[value] = 0.0, first_sizes[value], value
                    add(stats[value], first_stats[value], 1.0)
                for stage in range(n_merges):
                    if stage < best_stage:
                        _merge(stats, sizes, group, history[stage, 0], history[stage, 1])
                    elif len(trace):
                        trace[history[stage, 2], OUTCOME] = TAKEN_BACK
                log_p[:] = np.nan
                n_merges, for_size = best_stage, True
                continue
        small = _smallest(sizes, group, params.min_leaf) if for_size else -1
        if for_size and small < 0:
            break
        first, second = _most_similar(stats, group, log_p, pair, ordered, small, params)
        alike = n_groups > 2 and (params.exhaustive or log_p[first, second] > math.log(params.alpha_merge))
        if len(trace):
            chosen, line = _trace_round(stats, group, ordered, small, first, second, regression, trace, line)
            trace[chosen, OUTCOME], history[n_merges, 2] = MERGED_FOR_SIZE if for_size else MERGED * alike, chosen
        if alike or for_size:
            _merge(stats, sizes, group, first, second)
            log_p[first, :] = log_p[:, first] = np.nan
            history[n_merges, 0], history[n_merges, 1], n_merges = first, second, n_merges + 1
        else:
            for_size = True
    return line


@helper
def _place_floating(stats: Floats, sizes: Floats, group: Ints, params: Parameters, trace: Floats, line: int) -> None:
    """The last value joins the group most like it, if that lowers the whole table's p or either is too small."""
    count, last, regression = len(group), len(group) - 1, is_regression(params.criterion)
    log_p, pair, any_pair = np.full((count, count), np.nan), np.empty((2, stats.shape[1])), boolean(False)
    nearest = _most_similar(stats, group, log_p, pair, any_pair, last, params)[0]
    together = stats[:last].copy()
    add(together[nearest], stats[last], 1.0)
    apart, joined = independence(stats, regression)[3], independence(together, regression)[3]
    outcome = MERGED if joined < apart - params.tolerance * (1 - apart) else KEPT_APART
    if outcome == KEPT_APART and _smallest(sizes, group, params.min_leaf) >= 0:
        outcome = MERGED_FOR_SIZE
    if len(trace):
        chosen = _trace_round(stats, group, any_pair, last, nearest, last, regression, trace, line)[0]
        trace[chosen, OUTCOME], trace[chosen, LOG_P_APART], trace[chosen, LOG_P_JOINED] = outcome, apart, joined
    if outcome != KEPT_APART:
        _merge(stats, sizes, group, nearest, last)


@helper
def _most_similar(
    stats: Floats, group: Ints, log_p: Floats, pair: Floats, ordered: bool, one: int, params: Parameters
) -> tuple[int, int]:
    first, second, highest = -1, -1, -np.inf
    for a in range(len(group)):
        for b in range(a + 1, len(group) if group[a] == a else 0):
            if _allowed(group, a, b, ordered, one):
                if np.isnan(log_p[a, b]):
                    log_p[a, b] = _test(stats, a, b, pair, is_regression(params.criterion))[3]
                if log_p[a, b] > highest + params.tolerance:
                    first, second, highest = a, b, log_p[a, b]
    return first, second


@inlined
def _allowed(group: Ints, a: int, b: int, ordered: bool, one: int) -> bool:
    """Unless it is -1, `one` must be in the pair."""
    if group[a] != a or group[b] != b or (one >= 0 and a != one and b != one):
        return False
    return bool(not ordered or group[b - 1] == a)


@helper
def _trace_round(
    stats: Floats,
    group: Ints,
    ordered: bool,
    one: int,
    first: int,
    second: int,
    regression: bool,
    trace: Floats,
    line: int,
) -> tuple[int, int]:
    """Write a round's tests from `line` on, as KEPT_APART. Returns the line of `first` and `second`, and the next."""
    number, pair = trace[line - 1, ROUND] + 1 if line else 0.0, np.empty((2, stats.shape[1]))
    n_groups, chosen = 0, line
    for value in range(len(group)):
        n_groups += group[value] == value
    for a in range(len(group)):
        for b in range(a + 1, len(group)):
            if a == first and b == second:
                chosen = line
            elif n_groups > FULLY_TRACED or not _allowed(group, a, b, ordered, one):
                continue
            figures = (number, float(a), float(b), *_test(stats, a, b, pair, regression), float(KEPT_APART))
            for column, figure in enumerate(figures):
                trace[line, column] = figure
            line += 1
    return chosen, line


@helper
def _test(stats: Floats, a: int, b: int, pair: Floats, regression: bool) -> tuple[float, float, float, float]:
    for column in range(stats.shape[1]):
        pair[0, column], pair[1, column] = stats[a, column], stats[b, column]
    return independence(pair, regression)


@helper
def _merge(stats: Floats, sizes: Floats, group: Ints, first: int, second: int) -> None:
    add(stats[first], stats[second], 1.0)
    stats[second] = 0.0
    sizes[first] += sizes[second]
    for value in range(len(group)):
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
    if bonferroni == Bonferroni.PAIRS:  # the pairs that may merge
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
