"""A file's cells as text, before anything is known of its header or its kinds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from app.config import ReadLimits
from app.datasets.reading.model import Finding, ReadOptions
from app.web.jobs import giving_way
from engine import Ints

SPARE_ROWS = 1000  # titles, a header and empty rows do not count toward the row limit
BATCH_CELLS = 200_000


@dataclass
class Grid:
    cells: pl.DataFrame
    widths: Ints | None = None  # how many fields each row was written with, where the format can be ragged
    row_numbers: Ints | None = None  # where they are not 1, 2, 3...
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    declared: ReadOptions = field(default_factory=ReadOptions)  # what the format itself says
    findings: list[Finding] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the names of columns that `cells` cannot hold
    first_column: int = 0  # of a sheet, from 0: the empty ones before it are not in `cells`

    @property
    def is_named(self) -> bool:
        """Whether the format itself gives the names, in the first row."""
        return self.row_numbers is not None

    @property
    def numbers(self) -> Ints:
        return np.arange(1, self.cells.height + 1) if self.row_numbers is None else self.row_numbers

    @property
    def row_widths(self) -> Ints:
        return np.full(self.cells.height, self.cells.width) if self.widths is None else self.widths


def gather(rows: Iterable[Sequence[str | None]], limits: ReadLimits) -> tuple[pl.DataFrame, Ints]:
    """Rows as a frame, with their widths. Batches keep few Python strings alive and meet a limit early."""
    frames, source = [], giving_way(rows)
    widths: list[int] = []
    widest = 1
    while batch := list(islice(source, max(BATCH_CELLS // max(widest, 20), 1))):
        widths += map(len, batch)
        widest = max(widest, *widths[-len(batch) :])
        limits.check_shape(len(widths), widest, SPARE_ROWS)
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        frames.append(pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(columns)]))
    return pl.concat(frames, how="diagonal") if frames else pl.DataFrame(), np.array(widths, np.int64)
