"""A table back out as CSV: edited, to become a new data set, or with further columns, for a spreadsheet."""

from collections.abc import Mapping, Sequence

import polars as pl

from app.errors import Refusal
from app.tables.model import BY_COLUMN, ReadOptions, counted
from app.tables.table import Table

FORMULA = r"^[=+\-@\t\r]"
SIGNED_NUMBER = r"^[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)?$"


def to_csv(
    table: Table,
    edits: Mapping[tuple[int, str], str | None] | None = None,
    added: Sequence[Sequence[str | None]] = (),
    *,
    removed: Sequence[int] = (),
    extra: Sequence[pl.Series] = (),
    for_spreadsheet: bool = False,
) -> bytes:
    """The table as the file spelled it, in UTF-8.

    `edits` maps a row index and a column name to new text. `extra` columns follow the table's own, renamed if they
    clash. `for_spreadsheet` adds the mark that Excel needs to see UTF-8, and puts ' before text that would be a formula.
    """
    edits = edits or {}
    table.cells([*(row for row, _ in edits), *removed])  # refuses a row that is not there
    columns = table.frame().to_dict()
    for (row, name), text in edits.items():
        columns[table.info(name).name].scatter(row, text or None)
    frame = pl.DataFrame(columns)
    if removed:
        frame = frame.filter(~pl.int_range(pl.len()).is_in(list(removed)))
    for row in added:
        if len(row) != frame.width:
            raise Refusal(f"A new row has {counted(len(row), 'cell')}, but the table has {frame.width} columns.")
    if added:
        frame = pl.concat(
            [frame, pl.DataFrame([[cell or None for cell in row] for row in added], frame.schema, orient="row")]
        )
    for cells in extra:
        name = cells.name
        while name in frame.columns:
            name += "_"
        frame = frame.hstack([cells.alias(name)])
    # Names go out as a row: polars would take one like ^a$ or * for a pattern.
    header = pl.DataFrame([frame.columns], [str(i) for i in range(frame.width)], orient="row")
    frame.columns = header.columns
    if for_spreadsheet:
        text = pl.col(pl.String)
        defused = (
            pl.when(text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)).then("'" + text).otherwise(text)
        )
        header, frame = header.with_columns(defused.name.keep()), frame.with_columns(defused.name.keep())
    start = "\ufeff" if for_spreadsheet else ""
    return "".join([start, *(part.write_csv(include_header=False) for part in (header, frame))]).encode()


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
    return ReadOptions(encoding="utf-8", separator=",", header_row=1, target=table.about.target, **kept)
