"""Parquet files, which are read as the CSV file of the same table would be."""

import io
import json
import re
import subprocess
from typing import Any

import numpy as np
import polars as pl

from app.config import ReadLimits
from app.datasets.reading import confined
from app.datasets.reading.delimited import read_regular
from app.datasets.reading.grid import Grid
from app.datasets.reading.gzipped import most_unpacked, too_much_text
from app.datasets.reading.model import ReadOptions, note
from app.datasets.reading.names import tidy_name
from app.errors import Refusal, TooLarge
from engine import listed, quoted

# A text file may start with these letters too, but no control character follows them there.
IS_PARQUET = re.compile(rb"PAR1[\0-\x08\x0e-\x1f]|PARE.*[\0-\x08]PARE\Z|PAR1.*\0PAR[1E]\Z", re.DOTALL)
HOLDS = {"List": "lists", "Array": "lists", "Struct": "structs", "Map": "maps", "Binary": "binary data"}
AGAIN = "Export it again, as Parquet or CSV."


def read_parquet(content: bytes, name: str, limits: ReadLimits) -> Grid:
    found, data = _convert(content, name, limits)
    left_out = [f"{quoted(column)} ({HOLDS.get(kind, kind)})" for column, kind in found["left_out"].items()]
    unread = ", ".join(left_out[:12]) + f" and {len(left_out) - 12:,} more" * (len(left_out) > 12)
    if not found["names"]:
        raise Refusal(f"{name} has no column of numbers, dates or labels{f', only {unread}' * bool(unread)}. {AGAIN}")
    header = pl.DataFrame([pl.Series(str(at), [cell]) for at, cell in enumerate(found["names"])])
    cells, _ = read_regular(header.write_csv(include_header=False).encode() + data, ",", '"', limits)
    orders = {tidy_name(column): labels for column, labels in found["orders"].items()}
    declared = ReadOptions(decimal="." if found["has_decimals"] else None, orders=orders)
    numbers = np.arange(1, cells.height + 1)
    grid = Grid(cells, row_numbers=numbers, separator=",", declared=declared, left_out=list(found["left_out"]))
    if left_out:
        message = f"Left out, since a cell must be one number, date or label: {unread}."
        grid.findings.append(note("nested", f"{message} To use a part of one, export it as a column of its own."))
    if found["durations"]:
        grid.findings.append(note("durations", f"Durations were read as seconds: {listed(found['durations'])}."))
    return grid


def with_columns(content: bytes, added: pl.DataFrame, limits: ReadLimits) -> bytes:
    """A file that has been read, with all its columns in their own types, and these after them."""
    added.write_parquet(file := io.BytesIO())
    return _convert(content, "The file", limits, file.getvalue(), int(added.estimated_size()))[1]


def _convert(content: bytes, name: str, limits: ReadLimits, added: bytes = b"", room: int = 0) -> tuple[Any, bytes]:
    if content.endswith(b"PARE"):
        raise Refusal(f"{name} is an encrypted Parquet file. Export it without encryption.")
    if not content.endswith(b"PAR1"):
        raise Refusal(
            f"{name} is a Parquet file that is cut short: its footer is missing. Download or export it again."
        )
    most = most_unpacked(limits)
    arguments: list[object] = [len(content), limits.rows, limits.columns, limits.cells, most + room]
    try:
        done = confined.run("convert_parquet.py", arguments, content + added)
    except subprocess.TimeoutExpired:
        raise TooLarge(f"{name} takes more than {confined.MOST_SECONDS} seconds to unpack. Use a part of it.") from None
    if done.returncode == confined.TOO_MUCH_TEXT or (done.returncode and confined.OUT_OF_MEMORY.search(done.stderr)):
        raise too_much_text(name, most)
    if done.returncode and b"DuplicateError" in done.stderr:
        raise Refusal(f"{name} has two columns of the same name. Rename one, and export it again.")
    if done.returncode:
        raise Refusal(f"{name} is a Parquet file whose {'data' if done.stdout else 'footer'} is damaged. {AGAIN}")
    line, _, data = done.stdout.partition(b"\n")
    found = json.loads(line)
    limits.check_shape(*found["shape"])
    return found, data
