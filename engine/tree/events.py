"""The stored form of an action's outcome: the tail of the tree's log, as its little-endian arrays.

An event keeps the steps before `start`, and adds its own. One that starts at 0 is whole: a snapshot.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.errors import Refusal
from engine.tree.log import NODE, ROUTE, STEP, Log, Tree

FORMAT = 1
HEADER = struct.Struct("<8q")  # format, done, start, width of the stats, then the four lengths


def encode(tree: Tree, start: int, done: bool) -> bytes:
    log = tree.log(start)
    header = HEADER.pack(FORMAT, done, start, log.stats.shape[1], *map(len, log))
    return b"".join([header, *(part.view(np.uint8).data for part in log)])


def is_whole(event: bytes) -> bool:
    return not HEADER.unpack_from(event)[2]


def decode(events: Sequence[bytes]) -> tuple[Tree, bool]:
    """The tree after a whole event and those that follow it, and whether it was done."""
    parts = [bytearray() for _ in Log._fields]
    for event in events:
        version, done, start, width, *lengths = HEADER.unpack_from(event)
        if version != FORMAT:
            raise Refusal("This run was stored by a newer Treestep. Upgrade this one to open it.")
        dtypes: list[np.dtype[Any]] = [STEP, NODE, np.dtype(("<f8", (width,))), ROUTE]
        kept, at = (start, 0, 0, 0), HEADER.size
        if start:
            last = np.frombuffer(parts[0][(start - 1) * STEP.itemsize : start * STEP.itemsize], STEP)[0]
            kept = start, int(last["records_end"]), int(last["stats_end"]), int(last["routes_end"])
        for part, dtype, count, length in zip(parts, dtypes, kept, lengths, strict=True):
            part[count * dtype.itemsize :] = memoryview(event)[at : at + length * dtype.itemsize]
            at += length * dtype.itemsize
    return Tree(Log(*(np.frombuffer(part, dtype) for part, dtype in zip(parts, dtypes, strict=True)))), bool(done)
