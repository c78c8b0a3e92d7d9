"""A split's branches as a table."""

from collections.abc import Callable

import numpy as np

from app.explanations.arithmetic.expressions import residual
from app.explanations.blocks import Block, Grid
from app.explanations.criteria import Wording
from app.explanations.formatter import Formatter, capital
from engine import Branching, Floats, residual_sum, weight_of

MOST_BRANCHES, MOST_CLASSES = 60, 24  # rows and columns of one table
WIDEST = 8
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def branch_grid(fmt: Formatter, split: Branching, by: Wording) -> Grid:
    tests = [
        f"S{str(at + 1).translate(SUBSCRIPTS)}: {test}" for at, test in enumerate(fmt.branches(split, MOST_BRANCHES))
    ]
    grid, mixed = (
        _counts(fmt, f"Branches{fmt.weighing.key * (not fmt.weighted)}", tests, split.table, "Branch"),
        split.fall(by.measure).branches,
    )
    rows = [[*row, fmt.figure(each) if n else "–"] for row, each, n in zip(grid.rows, mixed, split.sizes, strict=False)]
    return _upright(Grid(grid.caption, [*grid.head, capital(by.impurity)], rows))


def stats_grid(fmt: Formatter, caption: str, names: list[str], table: Floats, corner: str) -> Grid:
    return _upright(_counts(fmt, caption, names, table, corner))


def number_heads(fmt: Formatter) -> tuple[str, str]:
    """What sums up a group of rows with a numeric target."""
    return ("Cover", "Sum") if fmt.criterion.rises else (fmt.weighing.amount, capital(fmt.criterion.centre))


def number_cells(fmt: Formatter, stats: Floats, centre: Callable[[float], str]) -> tuple[str, str]:
    if not (weight := weight_of(stats, int(fmt.measure))):
        return "0", "–"
    figure = fmt.number(residual(residual_sum(stats))) if fmt.criterion.rises else centre(fmt.centre(stats))
    return fmt.count(weight), figure


def _upright(grid: Grid) -> Grid:
    """Many classes in few branches read better down the page."""
    if len(grid.head) <= max(len(grid.rows), WIDEST):
        return grid
    head, *rows = map(list, zip(grid.head, *grid.rows, strict=True))
    return Grid(grid.caption, ["Class", *head[1:]], rows)


def _counts(fmt: Formatter, caption: str, names: list[str], table: Floats, corner: str) -> Grid:
    """A row for each name: the counts of the classes present, or a regression's rows and centre."""
    if len(names) < len(table):
        caption += f" (the first {len(names)} of {len(table):,})"
    pairs = list(zip(names, table, strict=False))
    if fmt.criterion.centre:
        return Grid(
            caption,
            [corner, *number_heads(fmt)],
            [[name, *number_cells(fmt, stats, fmt.plain)] for name, stats in pairs],
        )
    present = np.flatnonzero(table.any(axis=0))
    shown, rest = present[:MOST_CLASSES], present[MOST_CLASSES:]
    head = [
        corner,
        *(fmt.task.classes[label] for label in shown),
        *[f"{len(rest):,} more"] * bool(len(rest)),
        "Total",
    ]
    cells = [np.append(stats[shown], [stats[rest].sum()] * bool(len(rest))) for _, stats in pairs]
    rows = [[name, *map(fmt.count, [*own.tolist(), own.sum()])] for name, own in zip(names, cells, strict=False)]
    if any(map(fmt.aside_of_counts, cells)):
        caption += " (rounded, so a total's last digit may not add up)"
    return Grid(caption, head, rows)


def left_out(count: int, one: str, many: str) -> list[Block]:
    return [f"{count:,} more {f'{one} is' if count == 1 else f'{many} are'} not shown."] if count > 0 else []
