"""Every attribute's best split at every node of a batch."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Record, Records, int64, uint64
from engine.data.matrix import Kind
from engine.growth.entries import MAX_ROWS, count_known, rank_of
from engine.growth.impurity import total_impurity
from engine.growth.parameters import Criterion, Missing, Parameters, Search
from engine.growth.rows import Rows, SortedRows, write_entries
from engine.growth.search.groups import GroupScratch, new_group_scratch, search_groups
from engine.growth.search.imputing import common_ranks, impute
from engine.growth.search.records import BEST_SPLIT, Parent, clear, describe
from engine.growth.search.sweep import Scratch, new_scratch
from engine.growth.search.thresholds import search_thresholds
from engine.growth.training import Columns, Training
from engine.jit import brief, helper, in_parallel, inlined, kernel
from engine.tree.codes import Reason


def search(
    at: SortedRows,
    stats: Floats,
    training: Training,
    params: Parameters,
    wanted: Bools | None = None,
    to_win: bool = False,
) -> Records:
    """[attribute, node] of BEST_SPLIT. Those that are not `wanted` are refused as NOT_DRAWN.

    `to_win` is for attributes that compete on their gains alone. It finds no split for those that an earlier one has
    clearly beaten, which saves the processor many jumps that it cannot predict.
    """
    found = np.empty((len(at.entries), len(stats)), BEST_SPLIT)
    wanted = np.ones(found.shape, np.bool_) if wanted is None else wanted
    unit, cells = _unit(at.rows, training), cells_wanted(at.rows.start, at.rows.end, wanted)
    in_parallel(_search, cells.sum(), cells, *at, stats, training.columns, params, unit, wanted, to_win, found)
    return found


@brief
def cells_wanted(start: Ints, end: Ints, wanted: Bools) -> Ints:
    """By attribute: the rows of the nodes that want it."""
    cells = np.zeros(len(wanted), np.int64)
    for attribute in range(len(wanted)):
        for i in range(len(start)):
            cells[attribute] += (end[i] - start[i]) * wanted[attribute, i]
    return cells


def _unit(rows: Rows, training: Training) -> Bools:
    """Whether all of a node's rows weigh 1. The shortcuts for that round otherwise, so its batch must not decide."""
    return np.zeros(len(rows.start), np.bool_) if len(training.weight) else _all_ones(rows.start, rows.end, rows.size)


@brief
def _all_ones(start: Ints, end: Ints, size: Floats) -> Bools:
    unit = np.empty(len(start), np.bool_)
    for i in range(len(unit)):
        others = 0
        for position in range(uint64(start[i]), uint64(end[i])):
            others += size[position] != 1
        unit[i] = others == 0
    return unit


@kernel
def _search(
    part: int,
    parts: int,
    cells: Ints,
    rows: Rows,
    entries: Ints,
    stats: Floats,
    columns: Columns,
    params: Parameters,
    unit: Bools,
    wanted: Bools,
    to_win: bool,
    found: Records,
) -> None:
    scratch, groups = new_scratch(len(rows.row), columns.n_labels), new_group_scratch(len(rows.row), columns, params)
    work, bars = np.zeros(parts, np.int64), np.full(len(stats), -np.inf)
    for attribute in range(len(entries)):
        if idlest_part(work, cells[attribute]) == part:
            column, among, out = entries[attribute], wanted[attribute], found[attribute]
            _search_column(
                column, rows, stats, columns, attribute, params, unit, among, to_win, bars, scratch, groups, out
            )


@inlined
def idlest_part(work: Ints, more: int) -> int:
    """Give more work to the part that has least so far."""
    idlest = 0
    for part in range(len(work)):
        idlest = part if work[part] < work[idlest] else idlest
    work[idlest] += more
    return idlest


@inlined
def _search_column(
    column: Ints,
    rows: Rows,
    stats: Floats,
    columns: Columns,
    attribute: int,
    params: Parameters,
    unit: Bools,
    wanted: Bools,
    to_win: bool,
    bars: Floats,
    scratch: Scratch,
    groups: GroupScratch,
    found: Records,
) -> None:
    for i in range(len(stats)):
        split = found[i]
        clear(split, int64(Reason.NOT_DRAWN))
        if not wanted[i] or bars[i] == np.inf:
            continue
        here, n_known = to_search(column, rows, i, columns, attribute, params, scratch)
        if not _varies(here, n_known, params):
            split.refusal = Reason.ONE_VALUE
            continue
        node, split.refusal = describe(stats[i], params, unit[i]), Reason.MIN_LEAF  # until a split is found
        if columns.search[attribute] == Search.THRESHOLD:
            levels = columns.levels[attribute]
            search_thresholds(here, n_known, rows, columns, levels, node, params, bars[i], scratch, split)
        else:
            search_groups(here, n_known, rows, columns, attribute, node, params, bars[i], groups, split)
        if to_win and split.refusal == Reason.NONE:
            bars[i] = max(bars[i], _bar_set_by(split, stats[i], node, params))


@inlined
def to_search(
    column: Ints, rows: Rows, i: int, columns: Columns, attribute: int, params: Parameters, scratch: Scratch
) -> tuple[Ints, int]:
    """As `prepared`, for node i and in scratch arrays. Only an unmanaged kernel may call it, as it returns them."""
    start, end = rows.start[i], rows.end[i]
    here = column[start:end] if len(column) else scratch.sorted[: end - start]
    if not len(column):
        write_entries(rows, i, columns, attribute, here, scratch.spare)
    n_known = count_known(here)
    if not _is_imputed(here, n_known, params):
        return here, n_known
    _impute(here, n_known, rows.size, columns, attribute, params, scratch.entries)
    return scratch.entries[: len(here)], len(here)


@inlined
def _bar_set_by(split: Record, stats: Floats, node: Parent, params: Parameters) -> float:
    """Nothing beats a split that leaves no impurity. Below any other, it leaves room for the longest chain of ties."""
    gain, is_impurity = split.gain * node.weight, params.criterion != Criterion.SIMILARITY
    if is_impurity and gain >= total_impurity(stats, params.criterion) - node.tolerance / 100:
        return np.inf
    return float(gain - MAX_ROWS * node.tolerance)


@helper
def prepared(entries: Ints, size: Floats, columns: Columns, attribute: int, params: Parameters) -> tuple[Ints, int]:
    """A node's entries with any stand-ins for missing values, and how many are then known."""
    n_known = count_known(entries)
    if not _is_imputed(entries, n_known, params):
        return entries, n_known
    filled = np.empty_like(entries)
    _impute(entries, n_known, size, columns, attribute, params, filled)
    return filled, len(entries)


@inlined
def _is_imputed(entries: Ints, n_known: int, params: Parameters) -> bool:
    return params.missing <= Missing.MOST_COMMON_IN_CLASS and 0 < n_known < len(entries)


@helper
def _impute(
    entries: Ints, n_known: int, size: Floats, columns: Columns, attribute: int, params: Parameters, out: Ints
) -> None:
    impute(entries, n_known, stand_ins(entries[:n_known], size, columns, attribute, params), out)


@helper
def stand_ins(known: Ints, size: Floats, columns: Columns, attribute: int, params: Parameters) -> Ints:
    median, by_class = columns.kind[attribute] == Kind.NUMERIC, params.missing == Missing.MOST_COMMON_IN_CLASS
    return common_ranks(known, size, columns.n_labels, median, by_class)


@inlined
def _varies(entries: Ints, n_known: int, params: Parameters) -> bool:
    last = len(entries) if params.missing == Missing.OWN_BRANCH else n_known
    return n_known > 0 and rank_of(entries[0]) != rank_of(entries[last - 1])
