"""The stored form of a change to a model: its commands, and their outcome as the tail of the tree's log.

An event keeps the steps before `start`, and adds its own. One that starts at 0 is whole: a snapshot.
It is the format's number, a header in JSON, and the log's four arrays, little-endian. The header names the arrays'
fields, unless they are format 1's. One that an event lacks reads as 0, so a field can be added without a new format.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt, ValidationError

from engine.arrays import Records
from engine.commands import Command, merged, since
from engine.data.task import Task
from engine.errors import Refusal
from engine.model import Model
from engine.tree.guessing import completed
from engine.tree.log import NODE, ROUTE, STEP, Log, Tree
from engine.validation import Input

FORMAT = 2
PREFIX = struct.Struct("<2q")  # the format, and the size of the header
RECORDS = STEP, NODE, ROUTE
FIELDS = tuple(" ".join(record.names or ()) for record in RECORDS)
NEWER = "This run was stored by a newer Treestep. Upgrade this one to open it."

HEADER_1 = struct.Struct("<8q")  # of format 1: the format, done, start, width, then the four lengths
FIELDS_1 = tuple(" ".join(names.split()[:count]) for names, count in zip(FIELDS, (8, 21, 6), strict=True))


class Damaged(Refusal):
    def __init__(self, cause: str) -> None:
        super().__init__(f"This saved run is damaged: {cause}. Save it again from the server that has it.")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Damaged(otherwise)


class Header(Input):
    member: Literal[0]  # whose log it continues: a model that is one tree has only this one
    start: NonNegativeInt
    done: bool
    commands: dict[PositiveInt, Command] | None  # format 1 has none
    fields: tuple[str, ...] = FIELDS_1  # of the steps, the nodes' records and the routes
    width: PositiveInt  # of the stats
    lengths: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]


def event_of(model: Model, start: int = 0) -> bytes:
    """Its history from that step on."""
    log = model.tree.log(start)
    header = Header(
        member=0,
        start=start,
        done=model.is_done(),
        commands=since(model.commands, start) if len(log.steps) else {},
        fields=FIELDS,
        width=log.stats.shape[1],
        lengths=(len(log.steps), len(log.records), len(log.stats), len(log.routes)),
    )
    text = header.model_dump_json(exclude_defaults=True).encode()
    return b"".join([PREFIX.pack(FORMAT, len(text)), text, *(part.view(np.uint8).data for part in log)])


def is_snapshot(event: bytes) -> bool:
    return not _header(event)[0].start


def model_of(events: Sequence[bytes], task: Task) -> Model:
    """After a whole event and those that follow it. Events from outside must have been verified."""
    parts, commands = [bytearray() for _ in Log._fields], list[tuple[int, Command | None]]()
    for header, log in map(parse_event, events):
        start, kept, dtypes = header.start, (0, 0, 0, 0), _dtypes(FIELDS, header.width)
        if start:
            last = np.frombuffer(parts[0][(start - 1) * STEP.itemsize : start * STEP.itemsize], STEP)[0]
            kept = start, int(last["records_end"]), int(last["stats_end"]), int(last["routes_end"])
        for part, dtype, count, more in zip(parts, dtypes, kept, log, strict=True):
            del part[count * dtype.itemsize :]
            part.extend(more.view(np.uint8).data)
        while commands and commands[-1][0] >= start:
            commands.pop()
        commands += [(max(start, 1), None)] if header.commands is None else sorted(header.commands.items())
    tree = Tree(Log(*map(np.frombuffer, parts, dtypes)))
    return Model(task, tree, merged(completed(Model(task, tree), commands)), header.done)


def parse_event(event: bytes) -> tuple[Header, Log]:
    """With today's fields, whichever it was written with."""
    header, at = _header(event)
    stored = _dtypes(header.fields, header.width)
    bounds = list(accumulate((n * dtype.itemsize for n, dtype in zip(header.lengths, stored, strict=True)), initial=at))
    require(bounds[-1] == len(event), "an event is cut short")
    parts = map(partial(np.frombuffer, event), stored, header.lengths, bounds)
    return header, Log(*(parts if header.fields == FIELDS else map(_widened, parts, _dtypes(FIELDS, header.width))))


def _widened(part: Records, dtype: np.dtype[Any]) -> Records:
    if not part.dtype.names:  # the stats
        return part
    wider = np.zeros(len(part), dtype)
    wider[list(part.dtype.names)] = part
    return wider


def _header(event: bytes) -> tuple[Header, int]:
    """And where it ends."""
    require(len(event) >= HEADER_1.size, "an event is cut short")
    version, size = PREFIX.unpack_from(event)
    if version > FORMAT:
        raise Refusal(NEWER)
    try:
        if version == 1:
            _, done, start, width, *lengths = HEADER_1.unpack_from(event)
            found = {"done": done, "start": start, "width": width, "lengths": lengths}
            return Header(member=0, commands=None, **found), HEADER_1.size
        require(version == FORMAT and size > 0, "an event has no format")
        return Header.model_validate_json(event[PREFIX.size : PREFIX.size + size]), PREFIX.size + size
    except ValidationError as error:
        if {each["type"] for each in error.errors()} <= {"extra_forbidden", "literal_error"}:
            raise Refusal(NEWER) from None
        raise Damaged("an event's header cannot be read") from None


@lru_cache(16)
def _dtypes(fields: tuple[str, ...], width: int) -> list[np.dtype[Any]]:
    """Of a Log's four arrays."""
    require(len(fields) == len(RECORDS) and width < 2**24, "an event does not fit the run")
    dtypes = []
    for record, text, oldest in zip(RECORDS, fields, FIELDS_1, strict=True):
        names = text.split()
        if not set(names) <= set(record.names or ()):
            raise Refusal(NEWER)
        require(set(oldest.split()) <= set(names) and len(set(names)) == len(names), "an event's fields do not add up")
        dtypes.append(np.dtype([(name, record[name]) for name in names]))
    return [*dtypes[:2], np.dtype(("<f8", (width,))), dtypes[2]]
