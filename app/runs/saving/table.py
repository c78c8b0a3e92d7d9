"""A table in a saved run: its text as CSV, and the values read from it, which no later reader may alter."""

import numpy as np
import polars as pl

from app.datasets.reading import FileTable, ReadLimits, to_csv
from app.datasets.reading.cells import Cells
from app.datasets.reading.delimited import read_regular
from app.datasets.reading.model import ColumnInfo
from app.datasets.reading.narrowing import narrowed
from app.datasets.reading.stored import Contents, Head, Reading
from app.errors import Refusal
from app.runs.saving.archive import Parts
from engine import Damaged, Floats, require


def dump(table: FileTable, name: str) -> dict[str, bytes]:
    """The CSV becomes the new data set's file, so what was said of the old file goes."""
    contents = narrowed(table, table.names).contents
    head = contents.head.model_copy(update={"tile_sizes": []})
    return {
        f"{name}.json": head.model_dump_json().encode(),
        f"{name}.csv": to_csv(table),
        f"{name}.values": b"".join(np.asarray(each, "<f8").tobytes() for each in (table.row_numbers, *contents.values)),
    }


def source(parts: Parts, name: str) -> bytes:
    return parts[f"{name}.csv"]


def load(parts: Parts, name: str, limits: ReadLimits) -> FileTable:
    head = Head.model_validate_json(parts[f"{name}.json"])
    about, names = head.about, [column.name for column in head.about.columns]
    limits.check_shape(about.rows, len(names))
    require(about.rows > 0 and about.target in names, "its table has no rows or no target")
    require(len(set(names)) == len(names) == len(head.readings) and all(names), "its columns do not add up")
    require(len(parts[f"{name}.values"]) == 8 * about.rows * (len(names) + 1), "its values do not fill its table")
    numbers, *values = np.frombuffer(parts[f"{name}.values"], "<f8").reshape(-1, about.rows)
    require(((numbers >= 1) & (numbers < 2**31)).all(), "its row numbers are out of range")

    try:
        frame, _ = read_regular(source(parts, name), ",", '"', limits)
    except Refusal:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError):
        raise Damaged("its CSV cannot be read") from None
    require(frame.shape == (about.rows + 1, len(names)), "its CSV does not fill its table")
    texts = frame[1:].get_columns()
    for column in zip(about.columns, head.readings, values, texts, strict=True):
        _check_column(*column, head.most_categories)

    cells = Cells.pack(texts)
    most = min(head.most_categories, limits.categories)
    head = head.model_copy(update={"most_categories": most, "tile_sizes": list(map(len, cells.tiles))})
    return FileTable(Contents(head, numbers.astype(np.int64), [np.asarray(each, float) for each in values], cells))


def _check_column(info: ColumnInfo, reading: Reading, values: Floats, texts: pl.Series, most_categories: int) -> None:
    known = ~np.isnan(values)
    require(not (known & texts.is_null().to_numpy()).any(), "a value has no cell")
    require(info.missing == len(values) - known.sum() and 0 <= info.distinct <= known.sum(), "a column is miscounted")
    require("ignore" not in (info.natural_kind, reading.target_kind), "a column has no kind")
    require(all(0 <= bar.count <= len(values) for bar in info.distribution), "a column is miscounted")
    if reading.labels is None:
        return
    codes, labels = values[known], reading.labels
    unlisted = not labels and info.distinct > most_categories
    require(unlisted or len(set(labels)) == len(labels) == info.distinct, "a column's labels do not add up")
    require(all(labels), "a label is empty")
    require(((codes >= 0) & (codes < max(len(labels), 1)) & (codes == np.floor(codes))).all(), "a value has no label")
    require(labels or unlisted or not len(codes), "a value has no label")
