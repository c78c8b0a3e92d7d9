"""Standing in for missing values with the node's most common one: for a number, its median."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.growth.entries import label_of, pack, position_of, rank_of
from engine.jit import helper


@helper
def common_ranks(known: Ints, size: Floats, n_labels: int, median: bool, by_class: bool) -> Ints:
    """The rank that stands in for each class, and last the node's own. The lowest wins ties."""
    total, run, most = np.zeros(n_labels + 1), np.zeros(n_labels + 1), np.zeros(n_labels + 1)
    common, current = np.full(n_labels + 1, -1), np.full(n_labels + 1, -1)
    for entry in known:
        total[label_of(entry)] += size[position_of(entry)]
        total[n_labels] += size[position_of(entry)]
    for entry in known:
        for group in (label_of(entry), n_labels):
            if not median and current[group] != rank_of(entry):
                run[group], current[group] = 0.0, rank_of(entry)
            if run[group] < total[group] / 2 if median else run[group] + size[position_of(entry)] > most[group]:
                common[group], most[group] = rank_of(entry), run[group] + size[position_of(entry)]
            run[group] += size[position_of(entry)]
    for label in range(n_labels):
        if not by_class or common[label] < 0:
            common[label] = common[n_labels]
    return common


@helper
def impute(entries: Ints, n_known: int, common: Ints, merged: Ints) -> None:
    """Write the entries, in order, once the missing ones have their stand-ins."""
    filled = entries[n_known:].copy()
    for i, entry in enumerate(filled):
        filled[i] = pack(common[label_of(entry)], position_of(entry), label_of(entry))
    filled.sort()
    taken = 0
    for i in range(len(entries)):
        if taken < len(filled) and (i - taken == n_known or filled[taken] < entries[i - taken]):
            merged[i] = filled[taken]
            taken += 1
        else:
            merged[i] = entries[i - taken]
