"""Every attribute's best split at every node of a batch."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Record, Records, int64, uint64
from engine.data.matrix import Kind
from engine.growth.entries import count_known, rank_of
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Rows, SortedRows, write_entries
from engine.growth.search.groups import search_groups
from engine.growth.search.imputing import common_ranks, impute
from engine.growth.search.records import BEST_SPLIT, Parent, clear, describe
from engine.growth.search.sweep import Scratch, new_scratch
from engine.growth.search.thresholds import search_thresholds
from engine.growth.training import Columns, Training
from engine.jit import helper, in_parallel, inlined, kernel
from engine.tree.codes import Reason


def search(
    at: SortedRows, stats: Floats, training: Training, params: Parameters, wanted: Bools | None = None
) -> Records:
    """[attribute, node] of BEST_SPLIT. Those that are not `wanted` are refused as NOT_DRAWN."""
    found = np.empty((len(at.entries), len(stats)), BEST_SPLIT)
    wanted = np.ones(found.shape, np.bool_) if wanted is None else wanted
    rows, unit = at.rows, _unit(at.rows, training.weight)
    cells = cells_wanted(rows.start, rows.end, wanted)
    in_parallel(_search, cells.sum(), cells, rows, at.entries, stats, training.columns, params, unit, wanted, found)
    return found


@kernel
def cells_wanted(start: Ints, end: Ints, wanted: Bools) -> Ints:
    """By attribute: the rows of the nodes that want it."""
    cells = np.zeros(len(wanted), np.int64)
    for attribute in range(len(wanted)):
        for i in range(len(start)):
            cells[attribute] += (end[i] - start[i]) * wanted[attribute, i]
    return cells


@kernel
def _unit(rows: Rows, weight: Floats) -> Bools:
    """Whether all of a node's rows weigh 1. The shortcuts for that round otherwise, so its batch must not decide."""
    unit = np.zeros(len(rows.start), np.bool_)
    for i in range(0 if len(weight) else len(unit)):
        others = 0
        for position in range(uint64(rows.start[i]), uint64(rows.end[i])):
            others += rows.size[position] != 1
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
    found: Records,
) -> None:
    scratch, no_trace = new_scratch(len(rows.row), columns.n_labels), np.empty((0, 0))
    work = np.zeros(parts, np.int64)
    for attribute in range(len(entries)):  # each goes to the part that has least to do so far
        idlest = 0
        for other in range(parts):
            idlest = other if work[other] < work[idlest] else idlest
        work[idlest] += cells[attribute]
        if idlest == part:
            column, among, out = entries[attribute], wanted[attribute], found[attribute]
            _search_column(column, rows, stats, columns, attribute, params, unit, among, scratch, no_trace, out)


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
    scratch: Scratch,
    no_trace: Floats,
    found: Records,
) -> None:
    for i in range(len(stats)):
        split, start, end = found[i], rows.start[i], rows.end[i]
        clear(split, int64(Reason.NOT_DRAWN))
        if not wanted[i]:
            continue
        here = column[start:end] if len(column) else scratch.sorted[: end - start]
        if not len(column):
            write_entries(rows, i, columns, attribute, here, scratch.spare)
        n_known = count_known(here)
        if _is_imputed(here, n_known, params):
            _impute(here, n_known, rows.size, columns, attribute, params, scratch.entries)
            here, n_known = scratch.entries[: len(here)], len(here)
        if not _varies(here, n_known, params):
            split.refusal = Reason.ONE_VALUE
            continue
        node, split.refusal = describe(stats[i], params, unit[i]), Reason.MIN_LEAF  # until a split is found
        if columns.search[attribute] == Search.THRESHOLD:
            search_thresholds(here, n_known, rows, columns, columns.levels[attribute], node, params, scratch, split)
        else:
            _search_groups(here, n_known, rows, columns, attribute, node, params, split, no_trace)


@helper
def _search_groups(
    entries: Ints,
    n_known: int,
    rows: Rows,
    columns: Columns,
    attribute: int,
    node: Parent,
    params: Parameters,
    found: Record,
    trace: Floats,
) -> None:
    """Lets go of the arrays that the search returns, which an inlined caller cannot."""
    search_groups(entries, n_known, rows, columns, attribute, node, params, found, trace)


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
