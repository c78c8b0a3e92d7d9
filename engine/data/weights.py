"""A weight column: each row's frequency."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.data.column import Kind
from engine.data.table import Table
from engine.errors import Refusal
from engine.text import listed, quoted

MOST_ROWS = 1e15  # floats count exactly up to here


def frequencies(table: Table, kinds: Mapping[str, Kind]) -> Floats:
    """By row, with 0 for a blank. Empty without a weight column."""
    names = [name for name, kind in kinds.items() if kind == "weight"]
    if len(names) > 1:
        raise Refusal(f"Only one column can hold the weights, not {listed(names)}.")
    if not names:
        return np.zeros(0)
    values = table.column(names[0], "numeric").values
    if ((values < 0) | (values == np.inf)).any():
        raise Refusal(f"{quoted(names[0])} has weights that are negative or infinite. Mend them, or choose another.")
    sizes = np.nan_to_num(values)
    if sizes.max(initial=0) > MOST_ROWS or sizes.sum() > MOST_ROWS:
        raise Refusal(f"{quoted(names[0])} adds up to over {MOST_ROWS:,.0f} rows. Divide it, or choose another weight.")
    return sizes


def are_whole(sizes: Floats) -> bool:
    return bool((sizes == sizes.round()).all())


def middle_values(values: Floats, sizes: Floats) -> Floats:
    """The two of the repeated values whose mean is their median."""
    order = np.argsort(values)
    seen = sizes[order].cumsum()
    low, high = (seen.searchsorted(seen[-1] / 2 * (1 + slack)) for slack in (-1e-12, 1e-12))
    return values[order[[low, high]]]
