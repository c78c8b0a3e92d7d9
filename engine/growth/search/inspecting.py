"""What the search passes over on its way at one node: every threshold's gain, and every test of a merge."""

import math
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints, boolean
from engine.data.matrix import Kind
from engine.growth.entries import MISSING_RANK, rank_of
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Rows, SortedRows
from engine.growth.search.attributes import prepared
from engine.growth.search.merging import (
    FIRST,
    FULLY_TRACED,
    LOG_P_APART,
    LOG_P_JOINED,
    MERGED,
    MERGED_FOR_SIZE,
    OUTCOME,
    ROUND,
    SECOND,
    TAKEN_BACK,
    merge_values,
)
from engine.growth.search.records import describe
from engine.growth.search.sweep import new_scratch, score_thresholds
from engine.growth.search.thresholds import admissible, strike_out, threshold_between
from engine.growth.search.values import Values, new_values, tally_values
from engine.growth.training import Columns, Training
from engine.jit import kernel


class Curve(NamedTuple):
    """A point for each pair of neighbouring values. Missing values count as the search counts them."""

    thresholds: Floats
    gains: Floats
    allowed: Bools  # by the rules


class PairTest(NamedTuple):
    first: list[int]  # indices into Merges.values
    second: list[int]
    statistic: float
    df: float
    df_within: float
    log_p: float
    outcome: int  # KEPT_APART, MERGED, MERGED_FOR_SIZE, or TAKEN_BACK by exhaustive CHAID


class Placing(NamedTuple):
    """Of an ordered attribute's missing value."""

    nearest: PairTest  # of the group most like it, against it
    log_p_apart: float  # of the whole table
    log_p_joined: float


class Merges(NamedTuple):
    values: Floats  # the categories present, or the upper ends of the bins; NaN is the missing one
    table: Floats  # [value]: stats, which add up
    rounds: list[list[PairTest]]
    group: Ints  # of each value, in the end
    placing: Placing | None  # what the last round came to, if it was for that


def curve(at: SortedRows, stats: Floats, training: Training, attribute: int) -> Curve:
    return Curve(*_curve(at.rows, at.entries[attribute], stats, training.columns, attribute, training.params))


def merges(at: SortedRows, stats: Floats, training: Training, attribute: int) -> Merges:
    ranks, table, group, trace = _merges(
        at.rows, at.entries[attribute], stats, training.columns, attribute, training.params
    )
    known = ranks != MISSING_RANK
    values = np.where(known, training.columns.levels[attribute, ranks * known], np.nan)
    members = kept = [[value] for value in range(len(values))]
    rounds, placing = [], None
    for _, group_of_lines in groupby(trace[trace[:, ROUND] >= 0].tolist(), key=itemgetter(ROUND)):
        lines = list(group_of_lines)
        placed = [line for line in lines if not math.isnan(line[LOG_P_APART])]
        chosen = placed[0] if placed else max(lines, key=itemgetter(OUTCOME))
        first, second, outcome = int(chosen[FIRST]), int(chosen[SECOND]), chosen[OUTCOME]
        members = members if outcome == TAKEN_BACK else kept
        rounds.append([_pair_test(line, members) for line in lines])
        if placed:
            placing = Placing(_pair_test(chosen, members), chosen[LOG_P_APART], chosen[LOG_P_JOINED])
        members = [*members[:first], sorted(members[first] + members[second]), *members[first + 1 :]]
        kept = members if outcome in (MERGED, MERGED_FOR_SIZE) else kept
    return Merges(values, table, rounds, group, placing)


def _pair_test(line: list[float], members: list[list[int]]) -> PairTest:
    _, first, second, statistic, df, df_within, log_p, outcome, _, _ = line
    return PairTest(members[int(first)], members[int(second)], statistic, df, df_within, log_p, int(outcome))


@kernel
def _merges(
    rows: Rows, entries: Ints, stats: Floats, columns: Columns, attribute: int, params: Parameters
) -> tuple[Ints, Floats, Ints, Floats]:
    here, n_known = prepared(entries, rows.size, columns, attribute, params)
    here = here if params.missing == Missing.OWN_BRANCH else here[:n_known]
    room = new_values(columns.n_levels[attribute] + 1, columns.n_labels, params.criterion)
    count = tally_values(here, rows, describe(stats, params, boolean(False)), params.criterion, room)
    values = Values(room.rank[:count], room.size[:count], room.stats[:count])
    trace = np.full((2 * count + min(count, FULLY_TRACED) ** 3 // 2, LOG_P_JOINED + 1), np.nan)
    floating, group = count > 0 and values.rank[-1] == MISSING_RANK, np.empty(count, np.int64)
    merge_values(values, columns.kind[attribute] != Kind.NOMINAL, floating, params, trace, group)
    return values.rank, values.stats, group, trace


@kernel
def _curve(
    rows: Rows, entries: Ints, stats: Floats, columns: Columns, attribute: int, params: Parameters
) -> tuple[Floats, Floats, Bools]:
    here, n_known = prepared(entries, rows.size, columns, attribute, params)
    node, levels = describe(stats, params, boolean(False)), columns.levels[attribute]
    scratch, known = new_scratch(len(here), columns.n_labels), here[:n_known]
    thresholds, gains, allowed = np.empty(n_known), np.full(n_known, node.floor), np.zeros(n_known, np.bool_)
    own = 0 < n_known < len(here) and params.missing == Missing.OWN_BRANCH
    binary, apart = own and params.nominal_search == Search.SUBSETS, 0.0
    if own and not binary:  # they are a third branch, which adds the same to every threshold
        score_thresholds(here, rows, columns, node, params, scratch)
        apart = scratch.gains[n_known - 1]
    for side in range(2 if binary else min(n_known, 1)):  # they join whichever side gains more
        shift = side * (len(here) - n_known)
        tried = known if not binary else np.concatenate((here[n_known:], known)) if side else here
        score_thresholds(tried, rows, columns, node, params, scratch)
        for i in range(n_known - 1):
            gains[i] = max(gains[i], (apart + scratch.gains[shift + i]) / node.weight)
        low, high = admissible(tried, rows.size, columns.n_labels, node, params)
        strike_out(tried, low, high, levels, params, scratch.gains)
        for i in range(n_known - 1):
            allowed[i] |= low <= shift + i < high and scratch.gains[shift + i] > -np.inf
    count = 0
    for i in range(n_known - 1):
        below, above = rank_of(known[i]), rank_of(known[i + 1])
        if below != above:
            exact = columns.kind[attribute] != Kind.NUMERIC or columns.search[attribute] != Search.THRESHOLD
            thresholds[count] = levels[below] if exact else threshold_between(levels, below, above, params.threshold)
            gains[count], allowed[count], count = gains[i], allowed[i], count + 1
    return thresholds[:count], gains[:count], allowed[:count]
