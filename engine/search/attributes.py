"""Every attribute's best split at every node of a batch."""

import numpy as np

from engine.arrays import Bools, Floats, Ints, Records, int64
from engine.codes import Reason
from engine.data import Kind
from engine.entries import count_known, rank_of
from engine.jit import helper, in_parallel, inlined, kernel
from engine.rows import Rows, SortedRows
from engine.rules import Missing, Rules, Search
from engine.search.candidate import CANDIDATE, clear, describe
from engine.search.cuts import new_scratch, search_cut
from engine.search.groups import search_groups
from engine.search.imputing import common_ranks, imputed
from engine.training import Columns, Training


def search(at: SortedRows, stats: Floats, training: Training, rules: Rules, drawn: Bools | None = None) -> Records:
    """[attribute, node] of CANDIDATE. Only the attributes `drawn` for a node are searched."""
    found = np.empty((len(at.entries), len(stats)), CANDIDATE)
    drawn = np.ones(found.shape, np.bool_) if drawn is None else drawn
    in_parallel(_search, at.cells, *at, stats, training.columns, rules, is_unit(at.rows, training), drawn, found)
    return found


def is_unit(rows: Rows, training: Training) -> bool:
    return bool((training.class_weight == 1).all() and (rows.size == 1).all())


@kernel
def _search(
    part: int,
    parts: int,
    rows: Rows,
    entries: Ints,
    stats: Floats,
    columns: Columns,
    rules: Rules,
    unit: bool,
    drawn: Bools,
    found: Records,
) -> None:
    scratch, no_trace = new_scratch(entries.shape[1], len(columns.class_weight)), np.empty((0, 0))
    for attribute in range(part, len(entries), parts):
        column, levels = entries[attribute], columns.levels[attribute]
        for i in range(len(stats)):
            candidate = found[attribute, i]
            clear(candidate, int64(Reason.NOT_DRAWN))
            if not drawn[attribute, i]:
                continue
            here, n_known = prepared(column[rows.start[i] : rows.end[i]], rows.size, columns, attribute, rules)
            if not _varies(here, n_known, rules):
                candidate.refusal = Reason.ONE_VALUE
                continue
            node, candidate.refusal = describe(stats[i], rules, unit), Reason.MIN_LEAF  # until a split is found
            if columns.search[attribute] == Search.CUT:
                search_cut(here, n_known, rows, columns, levels, node, rules, scratch, candidate)
            else:
                search_groups(here, n_known, rows, columns, attribute, node, rules, candidate, no_trace)


@helper
def prepared(entries: Ints, size: Floats, columns: Columns, attribute: int, rules: Rules) -> tuple[Ints, int]:
    """A node's entries with any stand-ins for missing values, and how many are then known."""
    n_known = count_known(entries)
    if rules.missing > Missing.MOST_COMMON_IN_CLASS or n_known == 0 or n_known == len(entries):
        return entries, n_known
    return imputed(entries, n_known, stand_ins(entries[:n_known], size, columns, attribute, rules)), len(entries)


@helper
def stand_ins(known: Ints, size: Floats, columns: Columns, attribute: int, rules: Rules) -> Ints:
    median, by_class = columns.kind[attribute] == Kind.NUMERIC, rules.missing == Missing.MOST_COMMON_IN_CLASS
    return common_ranks(known, size, len(columns.class_weight), median, by_class)


@inlined
def _varies(entries: Ints, n_known: int, rules: Rules) -> bool:
    last = len(entries) if rules.missing == Missing.OWN_BRANCH else n_known
    return n_known > 0 and rank_of(entries[0]) != rank_of(entries[last - 1])
