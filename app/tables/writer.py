"""A table back out as CSV: edited, to become a new data set, or with further columns, for a spreadsheet."""

import codecs
import io
from collections.abc import Mapping, Sequence
from itertools import count

import polars as pl

from app.errors import Refusal
from app.tables.model import BY_COLUMN, ReadOptions, counted
from app.tables.odd_rows import MOST_END_ROWS
from app.tables.table import Table

Edits = Mapping[tuple[int, str], str | None]
Rows = Sequence[Sequence[str | None]]

FORMULA = r"^[=+\-@\t\r]"
SIGNED_NUMBER = r"^[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)?$"


def to_csv(
    table: Table,
    edits: Edits | None = None,
    added: Rows = (),
    *,
    removed: Sequence[int] = (),
    extra: Sequence[pl.Series] = (),
    for_spreadsheet: bool = False,
) -> bytes:
    """The table as the file spelled it, in UTF-8.

    `edits` maps a row index and a column name to new text. `extra` columns follow the table's own, renamed if they
    clash. `for_spreadsheet` adds the mark by which Excel knows UTF-8, and puts ' before what would be a formula.
    """
    names, frame = table.names, _edited(table, edits or {}, added, removed)
    for cells in extra:
        names.append(next(name for n in count() if (name := cells.name + "_" * n) not in names))
        frame = frame.hstack([cells.alias(str(frame.width))])
    parts = [pl.DataFrame([names], frame.columns, orient="row"), frame]
    if for_spreadsheet:
        text = pl.col(pl.String)
        is_formula = text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)
        parts = [part.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep()) for part in parts]
    file = io.BytesIO()
    file.write(codecs.BOM_UTF8 * for_spreadsheet)
    for part in parts:
        part.write_csv(file, include_header=False)
    return file.getvalue()


def _edited(table: Table, edits: Edits, added: Rows, removed: Sequence[int]) -> pl.DataFrame:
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


def csv_options(table: Table) -> ReadOptions:
    """The options under which `to_csv(table)` reads as the table did."""
    kept = table.about.options.model_dump(include={"missing", "decimal", "date_order", *BY_COLUMN})
    for column in table.about.columns:
        name, reading = column.name, table.reading(column.name)
        if reading.unsure:
            kept |= {"date_order": reading.form.date_order} if column.is_date else {"decimal": reading.form.decimal}
        if reading.attribute_kind == "nominal" and column.can_be_numeric and column.distinct:
            kept["kinds"][name] = "nominal"
        if not reading.form.merge_case:
            kept["case"][name] = "apart"
    if table.about.options.keep_rows:  # they have new numbers, and can be only at the two ends
        last = table.about.rows + 1
        kept["keep_rows"] = [2, *range(max(last - MOST_END_ROWS, 3), last + MOST_END_ROWS)]
    return ReadOptions(encoding="utf-8", separator=",", header_row=1, target=table.about.target, **kept)
