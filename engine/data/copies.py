"""Rows that are copies of one another, as opposed to rows that are equal by chance.

A held-out copy of a training row tests the tree's memory, so copies must be held out together. Rows that are equal by
chance must not be: new rows will repeat them too. Each function takes columns, of which the last is the target.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.data.weights import are_whole

Bits = NDArray[np.uint64]

LEAST_SHARE, FEWEST_COPIES = 0.01, 5  # fewer copies move no score
FEWEST_DISTINCT = 10  # fewer rows may all occur equally often by chance
PROBES, MOST_CELLS = 100, 400_000  # so many repeated rows are each compared with so much of the table
MARGIN = 4  # repeats that are this many times commoner than chance makes them are copies
WIDE_MARGIN = 10  # among related attributes, where chance is harder to tell
USUAL = 0.6  # to share a value that so many rows have is no coincidence
UNRELATED = 0.05  # the most that agreeing in one column correlates with agreeing in another
LARGE = 10  # among copies, a row that is this many times commoner than they is common by nature
MIXED = 0.2  # of the weight, in rows whose attributes also occur with another target
MULTIPLIER, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def row_hashes(columns: Sequence[Floats]) -> Bits:
    """Equal for equal rows. Two of a million other rows share one in about one table in 40 million."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        bits = _bits(column)
        hashes ^= bits ^ (bits >> HALF)  # whole numbers differ only in their high bits
        hashes *= MULTIPLIER
        hashes ^= hashes >> HALF
    return hashes


class Copies(NamedTuple):
    """By row."""

    first: Ints  # of which it is a copy, or itself
    is_common: Bools  # whether it repeats by nature, even so


def find_copies(columns: Sequence[Floats], sizes: Floats | None = None) -> Copies | None:
    """None if chance explains the rows that repeat. Whole `sizes` are judged as the repeated rows would be."""
    times = np.ones(len(columns[-1])) if sizes is None or not len(sizes) else sizes if are_whole(sizes) else sizes > 0
    rows = np.flatnonzero(~np.isnan(columns[-1]) & (times > 0))
    hashes, total = row_hashes(columns)[rows], times[rows].sum()
    if total - 1 - np.count_nonzero(np.diff(np.sort(hashes))) < max(LEAST_SHARE * total, FEWEST_COPIES):
        return None
    _, first, distinct = np.unique(hashes, return_index=True, return_inverse=True)
    counts = np.bincount(distinct, times[rows]).astype(np.int64)
    if (size := _times_copied(columns[:-1], rows[first], counts)) is None:
        if times.max() == 1 or _are_cells(columns[:-1], rows[first], counts):
            return None
        size = np.inf
    copies = Copies(np.arange(len(times)), np.zeros(len(times), np.bool_))
    copies.is_common[rows] = counts[distinct] > LARGE * size
    copies.first[rows] = np.where(copies.is_common[rows], rows, rows[first[distinct]])
    return copies


def overlaps(table: Bits, others: Bits) -> bool:
    """Whether more of the other rows are in the table than new rows from its source would be. Both are hashes.

    A new row is as likely to be in the table as one of its own is to be in the rest of it (Good 1953).
    """
    counts = np.unique(table, return_counts=True)[1]
    repeated, found = counts[counts > 1].sum(), np.count_nonzero(np.isin(others, table))
    both = (repeated + found) / (len(table) + len(others))
    error = math.sqrt(both * (1 - both) * (1 / len(table) + 1 / len(others)))
    return bool(found / len(others) - repeated / len(table) > 4 * error)


def _times_copied(attributes: Sequence[Floats], rows: Ints, counts: Ints) -> float | None:
    """How often a copied row usually occurs, if there are any. Each of the distinct `rows` has its count."""
    few_patterns = len(counts) ** 2 <= 4 * counts.sum()  # such as the Titanic's
    repeated = rows[counts > 1]
    times, how_many = np.unique(counts, return_counts=True)
    commonest = int(times[how_many.argmax()])
    # Chance does not give most rows one and the same count. Pasting does.
    pasted = commonest > 1 and len(counts) >= FEWEST_DISTINCT and np.mean(counts == commonest) > 0.7

    random = np.random.default_rng(0)
    near = _neighbourhood(attributes, rows, random.choice(repeated))
    values, counts = np.array([_bits(column[rows[near]]) for column in attributes]), counts[near]
    shares = np.array([_shares(column) for column in values])
    if pasted and np.mean(len(counts) * shares.prod(axis=0)) < 0.5:  # unless they are just every combination of values
        return commonest
    if few_patterns:
        return None
    probes = random.permutation(np.flatnonzero(counts > 1))[:PROBES]
    unrelated = _are_unrelated(values, random)
    explained = _chances(values, shares, probes, unrelated) * (MARGIN if unrelated else WIDE_MARGIN)
    copied = counts[probes[explained < 1 - 1 / counts.mean()]]
    share = len(copied) / len(probes)
    return float(np.median(copied)) if share > 0.5 and share * len(repeated) > 2 else None  # not just an all-zero row


def _are_cells(attributes: Sequence[Floats], rows: Ints, counts: Ints) -> bool:
    """Whether distinct rows with weights are the cells of a table of counts, and not single cases of a survey.

    Cells occur with several targets, or are most of the combinations of values.
    """
    is_mixed = _shares(row_hashes([column[rows] for column in attributes])) > 1 / len(rows)
    if np.average(is_mixed, weights=counts) > MIXED:
        return True
    return bool(np.mean(len(rows) * math.prod(_shares(_bits(column[rows])) for column in attributes)) >= 0.5)


def _neighbourhood(attributes: Sequence[Floats], rows: Ints, centre: int) -> Ints:
    """The positions of some of the rows, the centre among them.

    They are picked by their values, because a random sample would part a row from those that resemble it.
    """
    near, most = np.arange(len(rows)), max(MOST_CELLS // len(attributes), 2 * PROBES)
    for column in attributes:
        part = row_hashes([column[np.append(rows[near], centre)]]) % np.uint64(math.ceil(len(near) / most))
        near = near[part[:-1] == part[-1]]
    return near


def _chances(values: Bits, shares: Floats, probes: Ints, unrelated: bool) -> Floats:
    """For each probe, about how many other rows would be equal to it by chance.

    If the attributes are unrelated, the shares of its values multiply. Otherwise rows gather in clusters, and the
    rows that differ from it in just a few attributes show how crowded its own is: they might have agreed in those too.
    """
    surprise = np.where(shares[:, probes] > USUAL, 0, -np.log(shares[:, probes])).T
    chances: Floats = values.shape[1] * np.exp(-surprise.sum(axis=1))
    for number, probe in enumerate(() if unrelated else probes):
        distances = np.delete(surprise[number] @ (values != values[:, [probe]]), probe)
        distances, others = np.unique(distances.round(9), return_counts=True)
        chances[number] = (others * np.exp(-distances)).max(initial=chances[number])
    return chances


def _are_unrelated(values: Bits, random: np.random.Generator) -> bool:
    one, other = random.integers(values.shape[1], size=(2, max(MOST_CELLS // len(values), 2)))
    agree = (values[:, one] == values[:, other])[:, one != other]
    agree = agree[agree.any(axis=1) & ~agree.all(axis=1)]
    return len(agree) < 2 or bool(np.triu(np.corrcoef(agree), 1).max() < UNRELATED)


def _shares(column: Bits) -> Floats:
    """For each row, the share of the rows that have its value."""
    _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
    shares: Floats = counts[value] / len(column)
    return shares


def _bits(column: Floats) -> Bits:
    """One pattern for each value, though zero has two and NaN has many."""
    tidy = column + 0.0
    tidy[np.isnan(tidy)] = np.nan
    return tidy.view(np.uint64)
