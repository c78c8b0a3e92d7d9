"""Runs, each with a linear history of events at positions 1 to `length`, of which the first `head` are in force.

An event's outcome is opaque here. A whole one stands alone; any other changes what came before it.
The revision counts the positions that the head has moved by, forward and back.
"""

import json
import math
import time
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from app.errors import CHANGED, Conflict, NotFound, Refusal, TooLarge, outdated
from app.storage.database import Database
from app.storage.datasets import Datasets, NewDataset, on
from app.storage.quota import ROW_BYTES, Quota
from app.storage.schema import events, new_id, now, runs, votes
from app.storage.schema import roles as roles_table

GONE = "This run has been deleted."
MOST_EVENT_BYTES = 530_000_000  # PostgreSQL sends a value as hexadecimal text, of at most 1 GiB


@dataclass(frozen=True, slots=True)
class Question:
    """Put to a shared run's viewers. It lasts until the tree changes, or its time is up."""

    id: str
    node: int
    options: list[int]  # attributes
    revealed: bool = False
    until: float = math.inf


@dataclass(frozen=True, slots=True)
class Projector:
    """What the owner of a shared run has on the wall. It lapses unless it is renewed."""

    revision: int
    query: dict[str, str] = field(default_factory=dict)  # the step and the node on view
    hides_scores: bool = False
    is_away: bool = False  # it shows another run


@dataclass(frozen=True, slots=True)
class Origin:
    """The run whose table was edited to make this one. None of its text is kept here, as it may be deleted."""

    run: str
    removed: list[int]  # its rows that the new table lacks; the others come first there, in order


class Event(NamedTuple):
    outcome: bytes
    whole: bool


class Mark(NamedTuple):
    """The counters by which followers notice a change."""

    revision: int
    state_version: int
    ballots: int
    lasting: int = 0  # of the question and the projector, which lapse without a write


@dataclass(frozen=True, slots=True)
class RunRow:
    id: str
    owner: str
    name: str
    dataset: str
    validation_dataset: str | None
    test_dataset: str | None
    settings: dict[str, Any]
    head: int
    length: int
    revision: int
    code: str | None
    state_version: int
    size: int  # stored bytes
    created: datetime
    updated: datetime
    lesson: str | None
    class_code: str | None  # of the class that followed its owner here
    fork_code: str | None  # of the class in which it was forked
    origin: Origin | None
    question: Question | None
    projector: Projector | None

    @property
    def codes(self) -> list[str]:
        """Of the classes that may see it: its own, and one that followed its owner here."""
        return list(filter(None, (self.code, self.class_code)))

    @property
    def shared(self) -> bool:
        return self.code is not None or self.class_code is not None

    @property
    def is_presented(self) -> bool:
        return self.projector is not None and not self.projector.is_away

    @property
    def is_left(self) -> bool:
        """By its owner, for another run."""
        return self.projector is not None and self.projector.is_away

    @property
    def datasets(self) -> list[str]:
        """The ids of all that it uses."""
        return list(filter(None, (self.dataset, self.validation_dataset, self.test_dataset)))

    def events_shared(self, later: "RunRow") -> int:
        """How many of the events in force are surely so at a later revision too: the head was never any lower."""
        moves = later.revision - self.revision
        return max((self.head + later.head - moves) // 2, 0) if moves >= abs(later.head - self.head) else 0


# The statements of every step are built once: building one costs more than running it.
COLUMNS = [*(runs.c[each.name] for each in fields(RunRow)), runs.c.projector_until]
REVISION_AT = [column.key for column in COLUMNS].index("revision")
MARKED = runs.c["revision", "state_version", "ballots", "question", "projector", "projector_until"]
THIS = runs.c.id == bindparam("run_id")
UNMOVED = runs.c.revision == bindparam("expected")
AS_SEEN = THIS & UNMOVED & (runs.c.state_version == bindparam("seen"))
NEXT_VERSION = runs.c.state_version + 1
BY_ID = select(*COLUMNS).where(THIS)
MARKS = select(runs.c.id, *MARKED).where(runs.c.id.in_(bindparam("ids", expanding=True)))
CLEAR_VOTES = delete(votes).where(votes.c.run == bindparam("run_id"))
ADD_RUN, ADD_ROLES, ADD_EVENT = insert(runs).returning(*COLUMNS), insert(roles_table), insert(events)
ADVANCE = update(runs).where(THIS, UNMOVED).values(size=runs.c.size + bindparam("added")).returning(*COLUMNS)
UNDONE = (events.c.run == bindparam("run_id")) & (events.c.position > bindparam("kept"))
UNDONE_BYTES = select(func.coalesce(func.sum(func.length(events.c.outcome) + ROW_BYTES), 0)).where(UNDONE)
IN_FORCE = (events.c.run == bindparam("run_id")) & (events.c.position <= bindparam("head"))
UNSEEN = IN_FORCE & (events.c.position > bindparam("after"))
LAST_WHOLE = select(events.c.position).where(UNSEEN, events.c.whole).order_by(events.c.position.desc()).limit(1)
ALL_OUTCOMES = select(events.c.outcome).join(runs).where(THIS, UNMOVED).order_by(events.c.position)
FIRST = func.coalesce(LAST_WHOLE.correlate(None).scalar_subquery(), bindparam("after") + 1)
LAST_OUTCOMES = ALL_OUTCOMES.where(IN_FORCE, events.c.position >= FIRST)


class Runs:
    def __init__(self, database: Database, quota: Quota, datasets: Datasets) -> None:
        self._database = database
        self._quota = quota
        self._datasets = datasets

    def add(
        self,
        *,
        owner: str,
        name: str,
        dataset: str,
        validation_dataset: str | None = None,
        test_dataset: str | None = None,
        settings: dict[str, Any],
        roles: bytes,
        outcome: bytes,
        later: Sequence[Event] = (),
        head: int = 1,
        columns: Mapping[str, Collection[str]] | None = None,
        new_datasets: Sequence[NewDataset] = (),
        lesson: str | None = None,
        origin: Origin | None = None,
        fork_code: str | None = None,
        summary: object = None,
    ) -> RunRow:
        """A private run at revision 0, whose first event is this whole outcome. It is stored with its `later` events
        and its `new_datasets`, or nothing is. `columns` are those that it needs, by data set."""
        moment, run_id, roles = now(), new_id(), zlib.compress(roles, 1)
        history = _event_rows(run_id, 1, [Event(outcome, whole=True), *later])
        size = 2 * ROW_BYTES + len(name) + len(json.dumps(settings)) + len(roles) + _size(history)
        row = {"id": run_id, "owner": owner, "name": name, "settings": settings, "size": size}
        ids = {"dataset": dataset, "validation_dataset": validation_dataset, "test_dataset": test_dataset}
        row |= {**ids, "created": moment, "updated": moment}
        row |= {"head": head, "length": len(history), "revision": 0, "code": None, "state_version": 0, "ballots": 0}
        row |= {"question": None, "lesson": lesson, "origin": origin and asdict(origin), "summary": summary}
        row |= {"fork_code": fork_code}
        with self._datasets.adding(new_datasets) as connection:
            self._datasets.hold(connection, {**dict.fromkeys(filter(None, ids.values()), ()), **(columns or {})})
            run = run_of(connection.execute(ADD_RUN, row).one())
            self._quota.check(connection, owner, size)
            connection.execute(ADD_ROLES, {"run": run_id, "content": roles})
            connection.execute(ADD_EVENT, history)
        return run

    def get(self, run_id: str) -> RunRow | None:
        with self._database.read() as connection:
            row = connection.execute(BY_ID, {"run_id": run_id}).first()
        return run_of(row) if row else None

    def owned_by(self, owner: str) -> list[RunRow]:
        """Most recently changed first."""
        query = select(*COLUMNS).where(runs.c.owner == owner).order_by(runs.c.updated.desc())
        with self._database.read() as connection:
            return [run_of(row) for row in connection.execute(query)]

    def marks(self, run_ids: Collection[str]) -> dict[str, Mark]:
        with self._database.read() as connection:
            return {row.id: mark_of(row) for row in connection.execute(MARKS, {"ids": list(run_ids)})}

    def on(self, dataset_id: str, owner: str | None = None) -> list[RunRow]:
        """Those that use the data set, oldest first: one owner's, or everybody's."""
        query = select(*COLUMNS).where(on(dataset_id)).order_by(runs.c.created)
        with self._database.read() as connection:
            return [run_of(row) for row in connection.execute(query.filter_by(owner=owner) if owner else query)]

    def roles(self, run_id: str) -> bytes:
        with self._database.read() as connection:
            content: bytes | None = connection.scalar(select(roles_table.c.content).where(roles_table.c.run == run_id))
        if content is None:
            raise NotFound(GONE)
        return zlib.decompress(content)

    def outcomes(self, run: RunRow, everything: bool = False, after: int = 0) -> list[bytes]:
        """As of `run.revision`: from the last whole one up to the head, or else all, undone ones too.

        `after` leaves out those up to that position, which the caller has.
        """
        asked = {"run_id": run.id, "expected": run.revision, "head": run.head, "after": after}
        with self._database.read() as connection:
            found = connection.scalars(ALL_OUTCOMES if everything else LAST_OUTCOMES, asked).all()
            if not found:
                raise _moved(connection, run)
        return [zlib.decompress(outcome) for outcome in found]

    def append(self, run: RunRow, *new: Event, summary: object = None) -> RunRow:
        """Add events after the head, in place of any that were undone. A lesson's stage is stored with them."""
        rows = _event_rows(run.id, run.head + 1, new)
        head, added = run.head + len(rows), _size(rows)
        undone = {"run_id": run.id, "kept": run.head}
        with self._database.write() as connection:
            if run.length > run.head:
                added -= connection.execute(UNDONE_BYTES, undone).scalar_one()
            changed = _advance(connection, run, head=head, length=head, added=added, summary=summary, lesson=run.lesson)
            self._quota.check(connection, run.owner, added)
            if run.length > run.head:
                connection.execute(delete(events).where(UNDONE), undone)
            connection.execute(ADD_EVENT, rows)
        return changed

    def move_head(self, run: RunRow, head: int, summary: object = None) -> RunRow:
        if not 1 <= head <= run.length:
            raise Refusal(f"This run's history has positions 1 to {run.length}, not {head}.")
        with self._database.write() as connection:
            return _advance(connection, run, head=head, added=0, summary=summary)

    def rename(self, run_id: str, name: str) -> RunRow:
        return self._set(run_id, name=name)

    def set_lesson(self, run_id: str, lesson: str) -> RunRow:
        return self._set(run_id, lesson=lesson)

    def share(self, run_id: str, code: str) -> RunRow:
        """A run that is already shared keeps its code."""
        return self._set(run_id, code=func.coalesce(runs.c.code, code))

    def set_fork_code(self, run_id: str, code: str) -> RunRow:
        return self._set(run_id, fork_code=code)

    def ask(self, run: RunRow, question: Question | None) -> RunRow:
        """Set the question, if the run is still as it was read. Votes stay only with the question that they are on."""
        change = update(runs).where(AS_SEEN).values(state_version=NEXT_VERSION, question=question and asdict(question))
        with self._database.write() as connection:
            row = connection.execute(change.returning(*COLUMNS), as_seen(run)).first()
            if row is None:
                raise Conflict(CHANGED)
            if not (question and run.question and question.id == run.question.id):
                connection.execute(CLEAR_VOTES, {"run_id": run.id})
        return run_of(row)

    def delete(self, run_id: str) -> None:
        with self._database.write(deleting=True) as connection:
            connection.execute(delete(runs).where(THIS), {"run_id": run_id})
        self._datasets.release()

    def expire(self, cutoff: datetime) -> None:
        with self._database.write(deleting=True) as connection:
            connection.execute(delete(runs).where(runs.c.updated < cutoff))

    def _set(self, run_id: str, **values: object) -> RunRow:
        """Change what is no part of the history, and so leaves the revision alone."""
        with self._database.write() as connection:
            change = update(runs).where(THIS).values(updated=now(), state_version=NEXT_VERSION, **values)
            row = connection.execute(change.returning(*COLUMNS), {"run_id": run_id}).first()
        if row is None:
            raise NotFound(GONE)
        return run_of(row)


def as_seen(run: RunRow) -> dict[str, object]:
    return {"run_id": run.id, "expected": run.revision, "seen": run.state_version}


def run_of(row: Sequence[Any]) -> RunRow:
    *plain, origin, question, projector, until = row
    revision = plain[REVISION_AT]
    values: list[Any] = [
        *plain,
        origin and Origin(**origin),
        _question(question),
        _projector(projector, until, revision),
    ]
    return RunRow(*values)


def mark_of(row: Sequence[Any]) -> Mark:
    """From a row that ends with the `MARKED` columns."""
    *_, revision, state_version, ballots, question, projector, until = row
    lasting = bool(_question(question)) + bool(_projector(projector, until, revision))
    return Mark(revision, state_version, ballots, lasting)


def _question(stored: dict[str, Any] | None) -> Question | None:
    question = Question(**stored) if stored else None
    return question if question and time.time() < question.until else None


def _projector(stored: dict[str, Any] | None, until: float, revision: int) -> Projector | None:
    """A change to the run puts its latest step on the wall, and shows that its owner is not away."""
    if not stored or until < time.time():
        return None
    if (projector := Projector(**stored)).revision == revision:
        return projector
    return None if projector.is_away else Projector(revision)


def _event_rows(run_id: str, first: int, new: Sequence[Event]) -> list[dict[str, Any]]:
    if any(len(event.outcome) > MOST_EVENT_BYTES for event in new):
        limit = f"{MOST_EVENT_BYTES / 1e6:,g} MB"
        raise TooLarge(f"That would store more than the limit of {limit} at once. Ask for fewer or smaller trees.")
    return [
        {"run": run_id, "position": position, "whole": event.whole, "outcome": packed(event.outcome)}
        for position, event in enumerate(new, first)
    ]


def _size(event_rows: list[dict[str, Any]]) -> int:
    return sum(ROW_BYTES + len(row["outcome"]) for row in event_rows)


def packed(outcome: bytes) -> bytes:
    """For the checksum. The engine has already compressed a large one."""
    return zlib.compress(outcome, 0)


def _advance(connection: Connection, run: RunRow, head: int, **values: object) -> RunRow:
    """Compare and swap on the revision. Of two writers from one revision, the second matches no row."""
    swap = {"run_id": run.id, "expected": run.revision, "revision": run.revision + max(abs(head - run.head), 1)}
    row = connection.execute(ADVANCE, swap | values | {"head": head, "updated": now(), "question": None}).first()
    if row is None:
        raise _moved(connection, run)
    return run_of(row)


def _moved(connection: Connection, run: RunRow) -> Refusal:
    revision = connection.scalar(select(runs.c.revision).where(THIS), {"run_id": run.id})
    if revision is None:
        return NotFound(GONE)
    return outdated(revision, run.revision)
