"""A converter: a Parquet file on standard input; a line of JSON, then its table, on standard output.

The table is CSV or, if a second file follows the first, Parquet with that file's columns added.
"""

import io
import json
import sys
from collections.abc import Callable

import polars as pl

TOO_MUCH_TEXT = 3  # the exit status that confined.py names
WORDS = pl.String, pl.Categorical, pl.Enum
MOST_LABELS = 10_000
CELL_BYTES, SPARE_BYTES = 48, 1_000_000_000  # of address space, most of which polars only reserves


def main(
    confine: Callable[[int], None], size: int, most_rows: int, most_columns: int, most_cells: int, most_text: int
) -> None:
    confine(SPARE_BYTES + 2 * size)
    table = pl.scan_parquet(io.BytesIO(sys.stdin.buffer.read(size)))
    schema, rows = table.collect_schema(), table.select(pl.len()).collect().item()
    texts = [(name, text(pl.nth(at), kind)) for at, (name, kind) in enumerate(schema.items())]
    read = {name: cells for name, cells in texts if cells is not None}
    found = {
        "shape": (rows, len(schema)),
        "names": list(read),
        "left_out": {name: kind.base_type().__name__ for name, kind in schema.items() if name not in read},
        "durations": [name for name, kind in schema.items() if kind == pl.Duration],
        "has_decimals": any(kind.is_float() or kind.is_decimal() for kind in schema.values()),
        "orders": {
            name: kind.categories.to_list()
            for name, kind in schema.items()
            if isinstance(kind, pl.Enum) and len(kind.categories) <= MOST_LABELS
        },
    }
    print(json.dumps(found), flush=True)
    if not read or rows > most_rows or len(schema) > most_columns or rows * len(schema) > most_cells:
        return
    confine(SPARE_BYTES + 2 * size + CELL_BYTES * rows * len(schema) + most_text)
    table = table.head(rows)  # whatever its pages hold
    if added := sys.stdin.buffer.read():
        pl.concat([table, pl.scan_parquet(io.BytesIO(added))], how="horizontal").sink_parquet(sys.stdout.buffer)
        return
    # Cells can share one long string of a dictionary, so a small file may hold any amount of text.
    lengths = [
        (pl.nth(at).str if kind == pl.String else pl.nth(at).cat).len_bytes().cast(pl.Int64).sum().alias(str(at))
        for at, kind in enumerate(schema.values())
        if kind in WORDS
    ]
    if lengths and sum(table.select(lengths).collect(engine="streaming").row(0)) > most_text:
        sys.exit(TOO_MUCH_TEXT)
    for batch in table.select(cells.alias(str(at)) for at, cells in enumerate(read.values())).collect_batches():
        written = batch.write_csv(include_header=False).encode()
        if (most_text := most_text - len(written)) < 0:
            sys.exit(TOO_MUCH_TEXT)
        sys.stdout.buffer.write(written)


def text(cells: pl.Expr, kind: pl.DataType) -> pl.Expr | None:
    """As a CSV file would spell it, or None if it has no spelling."""
    if kind in WORDS:
        return cells.cast(pl.String).str.replace_all("\r\n?", "\n")
    if isinstance(kind, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "%:z" * bool(kind.time_zone))
    if kind == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if kind == pl.Duration:
        return cells.dt.total_seconds(fractional=True).cast(pl.String)
    return cells.cast(pl.String) if kind.is_numeric() or kind in (pl.Boolean, pl.Date, pl.Null) else None
