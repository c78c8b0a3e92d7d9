"""A table back out as CSV, perhaps edited, to become a new data set."""

import io
from collections.abc import Mapping, Sequence

import polars as pl

from app.datasets.reading.model import BY_COLUMN, ReadOptions
from app.datasets.reading.preview import IGNORED
from app.datasets.reading.table import FileTable
from app.errors import Refusal
from engine import counted

Edits = Mapping[tuple[int, str], str | None]
Rows = Sequence[Sequence[str | None]]


def to_csv(table: FileTable, edits: Edits | None = None, added: Rows = (), *, removed: Sequence[int] = ()) -> bytes:
    """The table as the file spelled it, in UTF-8. `edits` maps a row index and a column name to new text."""
    frame, file = _edited(table, edits or {}, added, removed), io.BytesIO()
    for part in (
        pl.DataFrame([[column.source_name for column in table.about.columns]], frame.columns, orient="row"),
        frame,
    ):
        part.write_csv(file, include_header=False)
    return file.getvalue()


def _edited(table: FileTable, edits: Edits, added: Rows, removed: Sequence[int]) -> pl.DataFrame:
    table.check_rows([*(row for row, _ in edits), *removed])
    columns = table.texts()
    for (row, name), text in edits.items():
        columns[table.position(name)].scatter(row, text or None)
    frame = pl.DataFrame(columns)
    if removed:
        frame = frame.filter(~pl.int_range(pl.len()).is_in(list(removed)))
    for cells in added:
        if len(cells) != frame.width:
            raise Refusal(f"A new row has {counted(len(cells), 'cell')}, but the table has {frame.width} columns.")
    rows = [[cell or None for cell in cells] for cells in added]
    return pl.concat([frame, pl.DataFrame(rows, frame.schema, orient="row")])


def csv_options(table: FileTable) -> ReadOptions:
    """The options under which `to_csv(table)` reads as the table did."""
    kept = table.about.options.model_dump(
        include={"rename", "missing", "decimal", "date_order", *BY_COLUMN} - {"fill_down"}
    )
    for column in table.about.columns:
        name, reading = column.name, table.reading(column.name)
        if reading.unsure and column.is_date:
            kept["date_order"] = reading.form.date_order
        elif reading.unsure or (reading.form.decimal == "," and column.kind == "numeric"):
            kept["decimal"] = reading.form.decimal  # the semicolons that hinted at it are gone
        if reading.attribute_kind == "nominal" and column.can_be_numeric and column.distinct:
            kept["kinds"][name] = "nominal"
        if column.left_out == IGNORED:
            kept["kinds"][name] = "ignore"
        if reading.attribute_kind == "weight":
            kept["kinds"][name] = "weight"
        if not reading.form.merge_case:
            kept["case"][name] = "apart"
    return ReadOptions(
        encoding="utf-8", separator=",", header_row=1, keep_all_rows=True, target=table.about.target, **kept
    )
