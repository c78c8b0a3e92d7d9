"""Searching only the attributes that could win. The winner and its split are those of a search of all."""

import numpy as np

from engine.arrays import Bools, Floats, Records
from engine.growth.parameters import Criterion, Parameters, Search
from engine.growth.rows import Rows, SortedRows, sort
from engine.growth.search.attributes import cells_wanted, search
from engine.growth.search.bounds import can_be_bounded, prospects
from engine.growth.training import Training
from engine.tree.codes import Reason

ROWS_A_BLOCK, SPARE_BLOCKS = 1.5, 10
LEAST_ROWS = 1500  # a smaller batch is searched sooner than its gains are bounded
LEAST_ATTRIBUTES = 6  # and so are fewer attributes, since one of them has to be searched anyway
WORTH_KEEPING = 0.4  # if more than this share of the entries is wanted, all are sorted and kept from then on
FEW_LEVELS = 3  # unless no more than these are to come


def search_contenders(
    at: SortedRows, stats: Floats, depth: int, training: Training, drawn: Bools | None
) -> tuple[SortedRows, Records]:
    """The rows, with any entries that were worth keeping, and the search of the attributes that are `drawn`."""
    params, rows, by_gain = training.params, at.rows, _compete_on_gain(training.params)
    if training.has_surrogates and not at.has_entries:
        at = sort(rows, training)
    if at.has_entries:
        return at, search(at, stats, training, params, drawn, by_gain)

    wanted = drawn = np.ones((len(at.entries), len(stats)), np.bool_) if drawn is None else drawn
    tried = min(params.attributes_per_node, len(drawn))
    share, may_screen = tried / len(drawn), by_gain and tried >= LEAST_ATTRIBUTES and can_be_bounded(training)
    if is_screening := may_screen and (is_large := _is_large(rows, training)).any():
        most, likely = prospects(rows, stats, training, drawn & is_large)
        wanted = drawn & (most >= likely.max(axis=0))
        share = cells_wanted(rows.start, rows.end, wanted).sum() / at.cells
    if share > WORTH_KEEPING and params.max_depth - depth > FEW_LEVELS:
        at = sort(rows, training)
    found = search(at, stats, training, params, wanted, by_gain)
    if is_screening:  # a rule may have forbidden the split that was thought likely
        best = found["score"].max(axis=0, where=found["refusal"] == int(Reason.NONE), initial=-np.inf)
        if (overlooked := drawn & ~wanted & (most >= best)).any():
            found[overlooked] = search(at, stats, training, params, overlooked)[overlooked]
    return at, found


def _is_large(rows: Rows, training: Training) -> Bools:
    """[attribute, node]: whether bounding is quicker than searching. Its cost goes by the attribute's blocks."""
    sizes = rows.end - rows.start
    if sizes.sum() < LEAST_ROWS:
        return np.zeros(0, np.bool_)
    is_large: Bools = sizes >= ROWS_A_BLOCK * (training.attributes.blocks.n_blocks[:, None] + SPARE_BLOCKS)
    return is_large


def _compete_on_gain(params: Parameters) -> bool:
    """And on nothing else, unlike in C4.5 and CHAID."""
    is_c45 = params.criterion == Criterion.GAIN_RATIO or params.average_gain or params.threshold_penalty
    return not is_c45 and params.nominal_search != Search.MERGE
