"""Every attribute's best split at every node of a batch."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Record, Records, int64
from engine.data.matrix import Kind
from engine.growth.entries import count_known, rank_of
from engine.growth.parameters import Missing, Parameters, Search
from engine.growth.rows import Rows, SortedRows, WeightedRows, weighted
from engine.growth.search.groups import search_groups
from engine.growth.search.imputing import common_ranks, impute
from engine.growth.search.records import BEST_SPLIT, Parent, clear, describe
from engine.growth.search.sweep import Scratch, new_scratch
from engine.growth.search.thresholds import search_thresholds
from engine.growth.training import Columns, Training
from engine.jit import helper, in_parallel, inlined, kernel
from engine.tree.codes import Reason


def search(
    at: SortedRows, stats: Floats, training: Training, params: Parameters, drawn: Bools | None = None
) -> Records:
    """[attribute, node] of BEST_SPLIT. Only the attributes `drawn` for a node are searched."""
    found = np.empty((len(at.entries), len(stats)), BEST_SPLIT)
    drawn = np.ones(found.shape, np.bool_) if drawn is None else drawn
    rows, unit = weighted(at.rows, training), _unit(at.rows, training.weight)
    in_parallel(_search, at.cells, rows, at.entries, stats, training.columns, params, unit, drawn, found)
    return found


@kernel
def _unit(rows: Rows, weight: Floats) -> Bools:
    """Whether all of a node's rows weigh 1. The shortcuts for that round otherwise, so its batch must not decide."""
    unit = np.empty(len(rows.start), np.bool_)
    for i in range(len(unit)):
        others = len(weight)
        for size in rows.size[rows.start[i] : rows.end[i]]:
            others += size != 1
        unit[i] = others == 0
    return unit


@kernel
def _search(
    part: int,
    parts: int,
    rows: WeightedRows,
    entries: Ints,
    stats: Floats,
    columns: Columns,
    params: Parameters,
    unit: Bools,
    drawn: Bools,
    found: Records,
) -> None:
    scratch, no_trace = new_scratch(entries.shape[1], columns.n_labels), np.empty((0, 0))
    for attribute in range(part, len(entries), parts):
        column, among, out = entries[attribute], drawn[attribute], found[attribute]
        _search_column(column, rows, stats, columns, attribute, params, unit, among, scratch, no_trace, out)


@inlined
def _search_column(
    column: Ints,
    rows: WeightedRows,
    stats: Floats,
    columns: Columns,
    attribute: int,
    params: Parameters,
    unit: Bools,
    drawn: Bools,
    scratch: Scratch,
    no_trace: Floats,
    found: Records,
) -> None:
    for i in range(len(stats)):
        split, here = found[i], column[rows.start[i] : rows.end[i]]
        clear(split, int64(Reason.NOT_DRAWN))
        if not drawn[i]:
            continue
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
    rows: WeightedRows,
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


@kernel
def varying(rows: Rows, entries: Ints, params: Parameters) -> Bools:
    """[attribute, node]: whether it has more than one value there."""
    varies = np.empty((len(entries), len(rows.start)), np.bool_)
    for attribute, column in enumerate(entries):
        for i in range(len(rows.start)):
            here = column[rows.start[i] : rows.end[i]]
            varies[attribute, i] = _varies(here, count_known(here), params)
    return varies


@inlined
def _varies(entries: Ints, n_known: int, params: Parameters) -> bool:
    last = len(entries) if params.missing == Missing.OWN_BRANCH else n_known
    return n_known > 0 and rank_of(entries[0]) != rank_of(entries[last - 1])
