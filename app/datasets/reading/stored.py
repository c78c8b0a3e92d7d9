"""The outcome of reading a file, and its form in bytes.

    magic and version | CRC-32 of the rest | length of the head | head, as JSON | row numbers | values | tiles

Numbers, category codes and labels are stored as they were read, so no later change to the reader alters them.
"""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.datasets.reading.cells import TILE_ROWS, Cells
from app.datasets.reading.model import About, Record
from app.errors import Refusal
from engine import Floats, Form, Ints, Kind

MAGIC, VERSION = b"TREETAB", 1
PREFIX = struct.Struct("<7sBIQ")


class Reading(Record):
    """What was decided about one column, beyond what About shows."""

    form: Form
    labels: list[str] | None  # None for numbers and dates; empty if there are more than the limit
    order: list[str]  # its ordinal order, if one was given or declared
    attribute_kind: Kind
    target_kind: Kind
    last_resort: bool  # left out by default, unless no other attribute can split
    not_numeric: str | None
    unsure: bool


class Head(Record):
    about: About
    readings: list[Reading]
    most_categories: int
    tile_sizes: list[int]


@dataclass(frozen=True, eq=False)
class Contents:
    head: Head
    row_numbers: Ints
    values: Sequence[Floats]
    cells: Cells


def _dtype(reading: Reading) -> str:
    """Codes are stored small, with -1 for missing."""
    return "<f8" if reading.labels is None else "i1" if len(reading.labels) < 128 else "<i4"


def dump(contents: Contents) -> bytes:
    head = contents.head.model_dump_json().encode()
    parts: list[bytes | memoryview] = [head, contents.row_numbers.astype("<i4").data]
    for reading, values in zip(contents.head.readings, contents.values, strict=True):
        stored = values if reading.labels is None else np.nan_to_num(values, nan=-1)
        parts.append(np.ascontiguousarray(stored, _dtype(reading)).data)
    parts += contents.cells.tiles
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return b"".join([PREFIX.pack(MAGIC, VERSION, checksum, len(head)), *parts])


def load(data: bytes) -> Contents:
    if data.startswith(MAGIC) and data[len(MAGIC) : len(MAGIC) + 1] > bytes([VERSION]):
        raise Refusal("The table was stored by a newer Treestep. Upgrade this one to open it.")
    try:
        magic, version, checksum, size = PREFIX.unpack_from(data)
        rest = memoryview(data)[PREFIX.size :]
        _require(magic == MAGIC and version == VERSION and zlib.crc32(rest) == checksum)
        return _contents(Head.model_validate_json(bytes(rest[:size])), rest[size:])
    except (struct.error, ValueError) as error:
        raise Refusal("The stored table is damaged. Upload its file again.") from error


def _contents(head: Head, rest: memoryview) -> Contents:
    rows, names = head.about.rows, [column.name for column in head.about.columns]
    _require(rows > 0 and head.about.target in names and len(set(names)) == len(names) == len(head.readings))

    def take(size: int) -> memoryview:
        nonlocal rest
        _require(0 <= size <= len(rest))
        part, rest = rest[:size], rest[size:]
        return part

    row_numbers = np.frombuffer(take(4 * rows), "<i4").astype(np.int64)
    columns = []
    for reading in head.readings:
        dtype = np.dtype(_dtype(reading))
        values = np.frombuffer(take(dtype.itemsize * rows), dtype).astype(np.float64)
        if reading.labels is not None:
            _require(values.max() < max(len(reading.labels), 1))
            values[values < 0] = np.nan
        columns.append(values)
    cells = Cells(len(names), tuple(bytes(take(size)) for size in head.tile_sizes))
    _require(not rest and len(cells.tiles) == cells.across * -(-rows // TILE_ROWS))
    return Contents(head, row_numbers, columns, cells)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("inconsistent table")
