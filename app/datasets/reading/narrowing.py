"""Some of a table's columns, for someone who may not see the rest."""

from collections.abc import Collection

from app.datasets.reading.cells import Cells
from app.datasets.reading.model import BY_COLUMN, About, ReadOptions
from app.datasets.reading.stored import Contents, Head
from app.datasets.reading.table import FileTable
from app.datasets.reading.writer import csv_options


def narrowed(table: FileTable, names: Collection[str]) -> FileTable:
    """These columns, with their values as they were read, and nothing about the file: findings quote its text.

    The description is built anew rather than copied, so that a field which is added to it later stays behind.
    """
    contents, kept = table.contents, [name for name in table.names if name in names]
    target = table.about.target if table.about.target in kept else kept[-1]
    columns = [table.info(name) for name in kept]
    if target != table.about.target:
        columns[-1] = columns[-1].model_copy(update={"kind": table.target_kind(target), "left_out": None})
    about = About(
        rows=table.about.rows,
        target=target,
        columns=columns,
        notes=[],
        findings=[],
        options=_options(table, set(kept), target),
        header_row=1,
    )
    cells = contents.cells if kept == table.names else Cells.pack([table.text(name) for name in kept])
    head = Head(
        about=about,
        readings=[table.reading(name) for name in kept],
        most_categories=contents.head.most_categories,
        tile_sizes=list(map(len, cells.tiles)),
    )
    return FileTable(Contents(head, table.row_numbers, [contents.values[table.position(name)] for name in kept], cells))


def _options(table: FileTable, names: set[str], target: str) -> ReadOptions:
    """Those that read the columns again from their CSV."""
    options = csv_options(table).model_dump()
    for option in BY_COLUMN:
        given = options[option]
        kept = [name for name in given if name in names]
        options[option] = {name: given[name] for name in kept} if isinstance(given, dict) else kept
    rename = {old: new for old, new in options["rename"].items() if new in names}
    if options["kinds"].get(target) == "weight":
        options["kinds"][target] = "numeric"
    return ReadOptions.model_validate(options | {"target": target, "rename": rename})
