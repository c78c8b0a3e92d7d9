"""Columns that give the target away."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.datasets.reading.model import Finding, check, fix
from app.datasets.reading.table import FileTable
from app.errors import TooLarge
from app.web.jobs import giving_way
from engine import Floats, Ints, Kind, quoted

FEWEST_ROWS = 200  # in a smaller table a perfect attribute is usually the lesson
FEWEST_ROWS_PER_RULE = 10  # any column of distinct values "predicts" by rote
SCREEN_ROWS, SAMPLE_ROWS = 500, 50_000

# The most that a leak leaves of the errors of knowing nothing. Honest attributes seldom come so close.
BY_VALUE = 0.08
BY_BLANKS = 0.2  # that a cell was filled in at all tends to follow from the outcome
OF_VARIANCE = 0.005  # of a numeric target's ranks
ON_SCREEN = 0.4  # beyond this, the other rows are not worth a look
FEWEST_ERRORS = 20  # of knowing nothing; fewer can be put right by luck


def likely_leaks(table: FileTable, target: str, kinds: Mapping[str, Kind] | None = None) -> list[str]:
    """The attributes of a large table that each predict the target with no errors, or almost none."""
    kinds = kinds or {}
    attributes = table.attributes(target, kinds)
    if table.about.rows < FEWEST_ROWS or table.info(target).distinct < 2:
        return []
    try:
        outcome = table.column(target, kinds.get(target, table.target_kind(target)))
    except TooLarge:
        return []
    rows = np.flatnonzero(~np.isnan(outcome.values))
    if len(rows) < FEWEST_ROWS:
        return []
    regression = outcome.kind == "numeric"
    y = _ranks(outcome.values[rows]) if regression else outcome.values[rows]
    screen, sample, leaks = _screen(y), slice(None, None, max(len(y) // SAMPLE_ROWS, 1)), []
    for name, kind in giving_way(attributes.items()):
        info = table.info(name)
        if kind in ("ignore", "weight") or info.cannot_split:
            continue
        few = info.distinct <= len(rows) // FEWEST_ROWS_PER_RULE
        x = table.contents.values[table.position(name)]
        if kind != "numeric" and not few:
            x = np.where(np.isnan(x), np.nan, 0)  # all that so many labels tell is whether there is one
        few |= kind != "numeric"
        tried = x[rows[screen]], y[screen], few, regression
        if (_is_strong(*tried) and _is_nearly_exact(x[rows[sample]], y[sample], few, regression)) or (
            _is_exact(*tried) and _is_exact(x[rows], y, few, regression)
        ):
            leaks.append(name)
    return leaks


def leak_findings(table: FileTable) -> list[Finding]:
    return [
        check(
            "leak",
            f"{quoted(name)} alone predicts {quoted(table.about.target)} with almost no errors. It may be a leak: "
            "something known only after the outcome.",
            fix("Leave it out", kinds={name: "ignore"}),
            column=name,
        )
        for name in likely_leaks(table, table.about.target)
    ]


def _screen(y: Floats) -> Ints:
    """A few rows to try first. Half are of the commonest value, so that a rare class is well among them."""
    values, counts = np.unique(y, return_counts=True)
    common = y == values[counts.argmax()]
    parts = np.flatnonzero(common), np.flatnonzero(~common)
    return np.concatenate([part[:: max(2 * len(part) // SCREEN_ROWS, 1)] for part in parts])


def _is_strong(x: Floats, y: Floats, few_values: bool, regression: bool) -> bool:
    errors = _errors(_rules(x, few_values), y, regression)
    return errors <= ON_SCREEN * _errors(np.zeros(len(y)), y, regression)


def _is_nearly_exact(x: Floats, y: Floats, few_values: bool, regression: bool) -> bool:
    """Errors are weighed against those of knowing nothing, which a lopsided target has few of anyway."""
    baseline, by_value, by_blanks = (
        _errors(rules, y, regression) for rules in (np.zeros(len(y)), _rules(x, few_values), np.isnan(x))
    )
    if regression:
        return by_value < OF_VARIANCE * baseline
    return baseline >= FEWEST_ERRORS and (by_value <= BY_VALUE * baseline or by_blanks <= BY_BLANKS * baseline)


def _rules(x: Floats, few_values: bool) -> Floats:
    """Each row's rule: one for each of a few values, or else for each short range. Missing has its own."""
    return np.nan_to_num(x if few_values else _ranks(x) // FEWEST_ROWS_PER_RULE, nan=-np.inf)


def _ranks(values: Floats) -> Floats:
    """Equal values share their mean rank. Missing stays missing."""
    _, value, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (counts.cumsum() - (counts + 1) / 2)[value])


def _errors(rules: NDArray[Any], y: Floats, regression: bool) -> float:
    """Wrong rows, or squared errors, if each rule gives the best answer for its own rows."""
    rule = np.unique(rules, return_inverse=True)[1]
    if regression:
        return float(((y - (np.bincount(rule, y) / np.bincount(rule))[rule]) ** 2).sum())
    classes = int(y.max()) + 1
    pairs, counts = np.unique(rule * classes + y.astype(np.int64), return_counts=True)
    right = np.zeros(rule.max() + 1, np.int64)
    np.maximum.at(right, pairs // classes, counts)
    return float(len(y) - right.sum())


def _is_exact(x: Floats, y: Floats, few_values: bool, regression: bool) -> bool:
    """Whether y is a simple function of x: one outcome for each of a few values, or for each range, or monotonic."""
    order = np.argsort(x)
    x, y = x[order], y[order]
    changes = y[1:] != y[:-1]
    if (changes & ((x[1:] == x[:-1]) | np.isnan(x[:-1]))).any():  # missing sorts last, and counts as a value
        return False
    if few_values:
        return True
    y = y[~np.isnan(x)]
    if regression:
        return bool((y[1:] >= y[:-1]).all() or (y[1:] <= y[:-1]).all())
    return int(np.count_nonzero(y[1:] != y[:-1])) < len(np.unique(y)) <= len(x) // 2
