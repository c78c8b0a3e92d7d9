"""A weight column: each row's frequency."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.data.column import Kind
from engine.data.table import Table
from engine.errors import Refusal
from engine.text import listed, quoted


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
    return np.nan_to_num(values)
