"""Columns that give the target away."""

from collections.abc import Mapping

import numpy as np

from app.errors import TooLarge
from app.tables.model import Finding, Floats, Kind, check, mend, quoted
from app.tables.table import Table

FEWEST_ROWS = 200  # in a smaller table a perfect attribute is usually the lesson
FEWEST_ROWS_PER_RULE = 10  # any column of distinct values "predicts" by rote
SCREEN_ROWS = 500


def likely_leaks(table: Table, target: str, kinds: Mapping[str, Kind] | None = None) -> list[str]:
    """The attributes of a large table that each predict the target without an error."""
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
    most_rules = len(rows) // FEWEST_ROWS_PER_RULE
    screen = rows[:: max(len(rows) // SCREEN_ROWS, 1)]  # what fails on a few rows fails on all
    leaks = []
    for name, kind in attributes.items():
        if (
            kind == "ignore"
            or table.info(name).cannot_split
            or (kind != "numeric" and table.info(name).distinct > most_rules)
        ):
            continue
        x = table.column(name, "numeric" if table.info(name).can_be_numeric else "nominal").values
        few = table.info(name).distinct <= most_rules
        if all(_predicts(x[at], outcome.values[at], few, outcome.kind == "numeric") for at in (screen, rows)):
            leaks.append(name)
    return leaks


def leak_findings(table: Table) -> list[Finding]:
    return [
        check(
            "leak",
            f"{quoted(name)} alone predicts {quoted(table.about.target)} perfectly. It may be a leak: "
            "something known only after the outcome.",
            mend("Leave it out", kinds={name: "ignore"}),
            column=name,
        )
        for name in likely_leaks(table, table.about.target)
    ]


def _predicts(x: Floats, y: Floats, few_values: bool, regression: bool) -> bool:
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
