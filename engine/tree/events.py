"""The stored form of a change to a model: its commands, and their outcome as the tails of its trees' logs.

An event is one segment for each member that it changes, and a single tree is member 0. A segment keeps the earlier
members and its own member's steps before `start`, drops all that followed, and adds its steps. An event that begins
at step 0 of member 0 is whole: a snapshot.

A segment is the format's number, a header in JSON, and the log's four arrays, little-endian; long ones as one
Zstandard frame. The header names the arrays' fields, unless they are format 1's. One that a segment lacks reads as 0,
so a field can be added without a new format.
"""

import struct
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain, pairwise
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
from engine.jobs import Job
from engine.model import Model
from engine.tree.guessing import completed
from engine.tree.log import NODE, ROUTE, STEP, Log, Tree
from engine.tree_model import TreeModel
from engine.validation import Input

Item = TypeVar("Item")
Result = TypeVar("Result")

FORMAT = 2
TREE_WORTH_PACKING, MEMBER_WORTH_PACKING = 50_000, 500  # bytes. Members may be thousands, and pack to a quarter.
MEMBERS_PER_REPORT = 16
OPENING = "Opening the trees"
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


class Tail(NamedTuple):
    """Steps that take the place of a log's own, from `start` on."""

    start: int
    log: Log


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


class Mark(NamedTuple):
    """Where a model stood."""

    step: int
    done: bool


def event_of(model: Model, start: int = 0, job: Job | None = None) -> bytes:
    """Its history from that step on."""
    done = model.is_done()
    if not isinstance(model, Ensemble):
        return _segment(0, model.member(), start, done, TREE_WORTH_PACKING)

    def segment(member: Member) -> bytes:
        return _segment(member.number, member, max(start - member.first_step, 0), done, MEMBER_WORTH_PACKING)

    changed = model.members[model.member_at(min(start, model.step)).number :]
    return b"".join(_each(segment, changed, job or Job(), "Storing the trees"))


def is_snapshot(event: bytes) -> bool:
    header = _header(event, 0)[0]
    return not header.start and not header.member


def model_of(events: Sequence[bytes], task: Task, before: Model | None = None, job: Job | None = None) -> Model:
    """After events that begin with a whole one, or that follow the model `before`.

    Events from outside must have been verified.
    """
    job = job or Job()
    if not task.settings.ensemble:
        own = list(chain.from_iterable(map(segments, events)))
        tree, commands = _replayed(own, before.member() if before else None)
        return TreeModel(task, tree, merged(completed(TreeModel(task, tree), commands)), own[-1].header.done)
    earlier = before if isinstance(before, Ensemble) else Ensemble(task, ())
    kept, changes = earlier.members, dict[int, list[Segment]]()
    for segment in job.through(chain.from_iterable(map(segments, events)), OPENING):
        staying = segment.header.member + (segment.header.start > 0)
        while changes and next(reversed(changes)) >= staying:
            changes.popitem()
        kept = kept[:staying]
        changes.setdefault(segment.header.member, []).append(segment)
    members = list(kept[: next(iter(changes))])
    logs = _each(lambda at: _replayed(changes[at], kept[at] if at < len(kept) else None), list(changes), job, OPENING)
    for tree, commands in logs:
        known = merged((step, command) for step, command in commands if command)
        members.append(Member.after(members[-1] if members else None, tree, known))
    return Ensemble(task, members, earlier.stages)


def marks_before(events: Sequence[bytes], model: Model) -> list[Mark]:
    """Before each of the last events that only added steps, but never before the first. They led to this model."""
    members, marks = model.members if isinstance(model, Ensemble) else (), list[Mark]()
    for event, previous in pairwise(reversed(events)):
        first, last = _header(event, 0)[0], deque(segments(previous), 1)[0].header
        if last.member > first.member:
            break
        start, end = ((members[one.member].first_step if members else 0) + one.start for one in (first, last))
        if start != end + last.lengths[0]:
            break
        marks.append(Mark(start - 1, last.done))
    return marks[::-1]


def segments(event: bytes) -> Iterator[Segment]:
    end = 0
    while end == 0 or end < len(event):
        header, start = _header(event, end)
        end = start + (header.packed or sum(header.sizes))
        require(end <= len(event), "an event is cut short")
        yield Segment(header, memoryview(event)[start:end])


def tree_of(tails: Sequence[Tail]) -> Tree:
    """The first starts at step 0. Kernels get only the copies made here, since a read-only array is another type."""
    parts, dtypes = [bytearray() for _ in Log._fields], _dtypes(FIELDS, tails[0].log.stats.shape[1])
    for start, log in tails:
        kept = 0, 0, 0, 0
        if start:
            last = np.frombuffer(parts[0][(start - 1) * STEP.itemsize : start * STEP.itemsize], STEP)[0]
            kept = start, int(last["records_end"]), int(last["stats_end"]), int(last["routes_end"])
        for part, dtype, count, more in zip(parts, dtypes, kept, log, strict=True):
            del part[count * dtype.itemsize :]
            part.extend(more.view(np.uint8).data)
    return Tree(Log(*map(np.frombuffer, parts, dtypes)))


def _each(work: Callable[[Item], Result], items: Sequence[Item], job: Job, doing: str) -> Iterator[Result]:
    """On all cores, if there are several: packing and unpacking let go of the GIL."""
    done: dict[int, Result] = {}

    def some(part: int, parts: int, batch: range) -> None:
        done.update((at, work(items[at])) for at in batch[part::parts])

    for first in range(0, len(items), MEMBERS_PER_REPORT):
        job.report(doing, first / len(items))
        batch = range(first, min(first + MEMBERS_PER_REPORT, len(items)))
        in_parallel(some, WORTH_A_THREAD * (len(batch) > 2), batch)
        yield from map(done.pop, batch)


def _segment(number: int, grown: Member | TreeModel, start: int, done: bool, worth_packing: int) -> bytes:
    log = grown.tree.log(start)
    body = b"".join(part.view(np.uint8).data for part in log)
    packed = zstandard.compress(body, level=1) if len(body) > worth_packing else b""
    header = Header(
        member=number,
        start=start,
        done=done,
        commands=since(grown.commands, start) if len(log.steps) else {},
        fields=FIELDS,
        width=log.stats.shape[1],
        lengths=(len(log.steps), len(log.records), len(log.stats), len(log.routes)),
        packed=len(packed),
    )
    text = header.model_dump_json(exclude_defaults=True).encode()
    return b"".join([PREFIX.pack(FORMAT, len(text)), text, packed or body])


def _replayed(own: list[Segment], before: Member | TreeModel | None) -> tuple[Tree, list[tuple[int, Command | None]]]:
    """One member's tree and commands. None stands for those of an event that recorded none."""
    commands: list[tuple[int, Command | None]] = list(before.commands.items()) if before else []
    for header, _ in own:
        while commands and commands[-1][0] >= header.start:
            commands.pop()
        commands += [(max(header.start, 1), None)] if header.commands is None else sorted(header.commands.items())
    tails = [Tail(segment.header.start, segment.log()) for segment in own]
    return tree_of([Tail(0, before.tree.log()), *tails] if before else tails), commands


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
