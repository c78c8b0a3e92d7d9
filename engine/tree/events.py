"""The stored form of a change to a model: its commands, and their outcome as the tails of its trees' logs.

An event is one segment for each member that it changes, and a single tree is member 0. A segment keeps the earlier
members and its own member's steps before `start`, drops all that followed, and adds its steps. An event that begins
at step 0 of member 0 is whole: a snapshot.

A segment is the format's number, a header in JSON, and the log's four arrays, little-endian; long ones as one
Zstandard frame. The header names the arrays' fields, unless they are format 1's. One that a segment lacks reads as 0,
so a field can be added without a new format.
"""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
import zstandard
from pydantic import NonNegativeInt, PositiveInt, ValidationError

from engine.arrays import Records
from engine.commands import Command, merged, since
from engine.data.task import Task
from engine.ensembles.ensemble import Ensemble
from engine.ensembles.member import Member
from engine.errors import Refusal
from engine.jit import WORTH_A_THREAD, in_parallel
from engine.model import Model
from engine.tree.guessing import completed
from engine.tree.log import NODE, ROUTE, STEP, Log, Tree
from engine.tree_model import TreeModel
from engine.validation import Input

Item = TypeVar("Item")
Result = TypeVar("Result")

FORMAT = 2
WORTH_PACKING = 50_000  # bytes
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
    member: NonNegativeInt  # whose log it continues
    start: NonNegativeInt
    done: bool
    commands: dict[PositiveInt, Command] | None  # format 1 has none
    fields: tuple[str, ...] = FIELDS_1  # of the steps, the nodes' records and the routes
    width: PositiveInt  # of the stats
    lengths: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]
    packed: NonNegativeInt = 0  # the size of the frame, if the arrays are compressed

    @property
    def sizes(self) -> list[int]:
        """Of the arrays, in bytes."""
        return [n * dtype.itemsize for n, dtype in zip(self.lengths, _dtypes(self.fields, self.width), strict=True)]


class Segment(NamedTuple):
    header: Header
    body: memoryview

    def log(self) -> Log:
        """With today's fields, whichever it was written with."""
        header, sizes = self.header, self.header.sizes
        body = _unpacked(self.body, sum(sizes)) if header.packed else self.body
        stored = _dtypes(header.fields, header.width)
        parts = map(partial(np.frombuffer, body), stored, header.lengths, accumulate(sizes, initial=0))
        return Log(*(parts if header.fields == FIELDS else map(_widened, parts, _dtypes(FIELDS, header.width))))


def event_of(model: Model, start: int = 0) -> bytes:
    """Its history from that step on."""
    members, done = _members(model), model.is_done()
    changed = members[max(bisect_right(members, start, key=attrgetter("first_step")) - 1, 0) :]
    return b"".join(_each(lambda member: _segment(member, max(start - member.first_step, 0), done), changed))


def is_snapshot(event: bytes) -> bool:
    header = _header(event, 0)[0]
    return not header.start and not header.member


def model_of(events: Sequence[bytes], task: Task, before: Model | None = None) -> Model:
    """After events that begin with a whole one, or that follow the model `before`.

    Events from outside must have been verified.
    """
    kept, changes = _members(before) if before else (), dict[int, list[Segment]]()
    for segment in chain.from_iterable(map(segments, events)):
        header = segment.header
        while changes and next(reversed(changes)) >= header.member + (header.start > 0):
            changes.popitem()
        kept = kept[: header.member + (header.start > 0)]
        changes.setdefault(header.member, []).append(segment)
    logs = _each(lambda at: _replayed(changes[at], kept[at] if at < len(kept) else None), list(changes))
    if not task.settings.ensemble:
        [(tree, commands)] = logs
        return TreeModel(task, tree, merged(completed(TreeModel(task, tree), commands)), header.done)
    members = list(kept[: next(iter(changes))])
    for tree, commands in logs:
        known = merged((step, command) for step, command in commands if command)
        members.append(Member.after(members[-1] if members else None, tree, known))
    return Ensemble(task, members, before.stages if isinstance(before, Ensemble) else None)


def segments(event: bytes) -> Iterator[Segment]:
    end = 0
    while end == 0 or end < len(event):
        header, start = _header(event, end)
        end = start + (header.packed or sum(header.sizes))
        require(end <= len(event), "an event is cut short")
        yield Segment(header, memoryview(event)[start:end])


def _members(model: Model) -> Sequence[Member]:
    if isinstance(model, Ensemble):
        return model.members
    return (Member.after(None, model.member().tree, model.member().commands),)


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """On all cores, if there are several: packing and unpacking let go of the GIL."""
    done: dict[int, Result] = {}

    def some(part: int, parts: int) -> None:
        done.update((at, work(items[at])) for at in range(part, len(items), parts))

    in_parallel(some, WORTH_A_THREAD * (len(items) > 2))
    return [done[at] for at in range(len(items))]


def _segment(member: Member, start: int, done: bool) -> bytes:
    log = member.tree.log(start)
    body = b"".join(part.view(np.uint8).data for part in log)
    packed = zstandard.compress(body, level=1) if len(body) > WORTH_PACKING else b""
    header = Header(
        member=member.number,
        start=start,
        done=done,
        commands=since(member.commands, start) if len(log.steps) else {},
        fields=FIELDS,
        width=log.stats.shape[1],
        lengths=(len(log.steps), len(log.records), len(log.stats), len(log.routes)),
        packed=len(packed),
    )
    text = header.model_dump_json(exclude_defaults=True).encode()
    return b"".join([PREFIX.pack(FORMAT, len(text)), text, packed or body])


def _replayed(own: list[Segment], before: Member | None) -> tuple[Tree, list[tuple[int, Command | None]]]:
    """One member's tree and commands. None stands for those of an event that recorded none."""
    commands: list[tuple[int, Command | None]] = list(before.commands.items()) if before else []
    parts = [bytearray(part.view(np.uint8).data) for part in before.tree.log()] if before else []
    parts = parts or [bytearray() for _ in Log._fields]
    for segment in own:
        header = segment.header
        start, kept, dtypes = header.start, (0, 0, 0, 0), _dtypes(FIELDS, header.width)
        if start:
            last = np.frombuffer(parts[0][(start - 1) * STEP.itemsize : start * STEP.itemsize], STEP)[0]
            kept = start, int(last["records_end"]), int(last["stats_end"]), int(last["routes_end"])
        for part, dtype, count, more in zip(parts, dtypes, kept, segment.log(), strict=True):
            del part[count * dtype.itemsize :]
            part.extend(more.view(np.uint8).data)
        while commands and commands[-1][0] >= start:
            commands.pop()
        commands += [(max(start, 1), None)] if header.commands is None else sorted(header.commands.items())
    return Tree(Log(*map(np.frombuffer, parts, dtypes))), commands


def _unpacked(frame: memoryview, size: int) -> bytes:
    try:
        require(zstandard.frame_content_size(frame) == size, "an event has the wrong length")
        return zstandard.decompress(frame)
    except zstandard.ZstdError:
        raise Damaged("an event cannot be unpacked") from None


def _widened(part: Records, dtype: np.dtype[Any]) -> Records:
    if not part.dtype.names:  # the stats
        return part
    wider = np.zeros(len(part), dtype)
    wider[list(part.dtype.names)] = part
    return wider


def _header(event: bytes, at: int) -> tuple[Header, int]:
    """The one that starts there, and where it ends."""
    require(len(event) >= at + HEADER_1.size, "an event is cut short")
    version, size = PREFIX.unpack_from(event, at)
    if version > FORMAT:
        raise Refusal(NEWER)
    try:
        if version == 1:
            _, done, start, width, *lengths = HEADER_1.unpack_from(event, at)
            found = {"done": done, "start": start, "width": width, "lengths": lengths}
            return Header(member=0, commands=None, **found), at + HEADER_1.size
        require(version == FORMAT and size > 0, "an event has no format")
        start = at + PREFIX.size
        return Header.model_validate_json(event[start : start + size]), start + size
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
