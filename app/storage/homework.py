"""Assignments, and students' attempts at them. An exercise, its answers and its marks are opaque here.

All but a draft is committed durably. Whatever changes an attempt first locks its assignment, so nothing slips in after
the release.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from app.errors import Conflict, NotFound, TooLarge
from app.storage.database import Database
from app.storage.quota import ROW_BYTES, Quota
from app.storage.schema import assignments, attempts, new_id, now

MOST_STUDENTS = 5000
NO_ASSIGNMENT = "There is no such assignment. Check the link: it may be cut short, or the assignment deleted."
REMOVED = "The lecturer has removed this attempt. Open the assignment's link to start again."
CLOSED = "This assignment is closed: its marks have been released."


@dataclass(frozen=True, slots=True)
class AssignmentRow:
    id: str
    owner: str
    size: int  # stored bytes, with those of its attempts
    created: datetime
    released: datetime | None
    title: str
    parameters: dict[str, Any]
    secret: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class AttemptRow:
    id: str
    assignment: str
    owner: str | None
    size: int
    version: int
    saved: datetime
    submitted: datetime | None
    student: str
    normalised: str
    code: str = field(repr=False)
    exercise: Any
    answers: dict[str, Any]
    marks: Any  # None until it is marked


class Progress(NamedTuple):
    assignment: AssignmentRow
    started: int
    submitted: int


class Assignments:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database, self._quota = database, quota

    def add(self, owner: str, title: str, parameters: dict[str, Any], secret: str) -> AssignmentRow:
        size = 2 * ROW_BYTES + len(title.encode()) + len(json.dumps(parameters))
        new = {"owner": owner, "size": size, "title": title, "parameters": parameters, "secret": secret}
        with self._database.write(durable=True) as connection:
            row = connection.execute(
                insert(assignments).values(id=new_id(), created=now(), **new).returning(assignments)
            )
            added = _assignment(row.one())
            self._quota.check(connection, owner, size)
        return added

    def get(self, assignment_id: str) -> AssignmentRow:
        with self._database.read() as connection:
            return _assignment(connection.execute(select(assignments).filter_by(id=assignment_id)).first())

    def owned_by(self, owner: str) -> list[Progress]:
        """Newest first."""
        query = (
            select(assignments, func.count(attempts.c.id), func.count(attempts.c.submitted))
            .select_from(assignments.outerjoin(attempts))
            .where(assignments.c.owner == owner)
            .group_by(assignments.c.id)
            .order_by(assignments.c.created.desc())
        )
        with self._database.read() as connection:
            return [Progress(AssignmentRow(*row[:-2]), *row[-2:]) for row in connection.execute(query)]

    def release(self, assignment_id: str) -> AssignmentRow:
        """One that is already released keeps its time."""
        with self._database.write(durable=True) as connection:
            connection.execute(update(assignments).filter_by(id=assignment_id, released=None).values(released=now()))
        return self.get(assignment_id)

    def delete(self, assignment_id: str) -> None:
        with self._database.write(deleting=True) as connection:
            connection.execute(delete(assignments).filter_by(id=assignment_id))
        self._database.reclaim()


class Attempts:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database, self._quota = database, quota

    def add(
        self, assignment_id: str, *, owner: str, student: str, normalised: str, code: str, exercise: object, room: int
    ) -> AttemptRow:
        """Or the one that already has this name, whoever's it is.

        The lecturer is charged now for `room` bytes of answers and marks, so that no quota can refuse a hand-in.
        """
        size = 2 * ROW_BYTES + len(student.encode()) + len(json.dumps(exercise)) + room
        new = {"id": new_id(), "assignment": assignment_id, "owner": owner, "size": size, "version": 0, "saved": now()}
        new |= {"student": student, "normalised": normalised, "code": code, "exercise": exercise}
        within = attempts.c.assignment == assignment_id
        with self._database.write(durable=True) as connection:
            assignment = _resize(connection, assignment_id, 0)  # for its lock
            if row := connection.execute(select(attempts).where(within).filter_by(normalised=normalised)).first():
                return AttemptRow(*row)
            if assignment.released:
                raise Conflict(CLOSED)
            if connection.execute(select(func.count()).where(within)).scalar_one() >= MOST_STUDENTS:
                raise TooLarge(f"This assignment has all the {MOST_STUDENTS:,} students that it can take.")
            _resize(connection, assignment_id, size)
            try:
                self._quota.check(connection, assignment.owner, size)
            except TooLarge:
                raise TooLarge("Your lecturer has no room left on this server. Tell them, and try again.") from None
            row = connection.execute(insert(attempts).values(answers={}, marks=None, **new).returning(attempts)).one()
        return AttemptRow(*row)

    def get(self, attempt_id: str) -> AttemptRow | None:
        return next(iter(self._where(attempts.c.id == attempt_id)), None)

    def named(self, assignment_id: str, normalised: str) -> AttemptRow | None:
        return next(
            iter(self._where(attempts.c.assignment == assignment_id, attempts.c.normalised == normalised)), None
        )

    def at(self, assignment_id: str) -> list[AttemptRow]:
        return self._where(attempts.c.assignment == assignment_id)

    def owned_by(self, owner: str) -> list[tuple[AttemptRow, AssignmentRow]]:
        """Most recently saved first."""
        query = select(attempts, assignments).join_from(attempts, assignments).where(attempts.c.owner == owner)
        width = len(attempts.c)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(attempts.c.saved.desc()))
            return [(AttemptRow(*row[:width]), AssignmentRow(*row[width:])) for row in rows]

    def save(self, attempt: AttemptRow, answers: dict[str, Any], version: int | None = None) -> None:
        """A draft, in place of one with a lower version. Without a version, it is the next."""
        with self._database.write() as connection:
            assignment, stored = _locked(connection, attempt)
            if stored.submitted:
                raise Conflict("This has been handed in, so it can no longer be changed.")
            if assignment.released:
                raise Conflict(CLOSED)
            if version is None or version > stored.version:
                _set(connection, stored, answers=answers, version=version or stored.version + 1, saved=now())
            elif answers != stored.answers:  # or else it is sent again because its reply was lost
                raise Conflict("Newer answers have been saved, perhaps in another tab. Reload the page to see them.")

    def submit(self, attempt: AttemptRow, answers: dict[str, Any], marks: object) -> AttemptRow:
        """Once. The same answers may be sent again, even after the release."""
        with self._database.write(durable=True) as connection:
            assignment, stored = _locked(connection, attempt)
            if stored.submitted:
                if answers != stored.answers:
                    raise Conflict(
                        "This has already been handed in, with other answers. Those are the ones that count."
                    )
                return stored
            if assignment.released:
                raise Conflict(CLOSED)
            moment = now()
            return _set(connection, stored, answers=answers, marks=marks, saved=moment, submitted=moment)

    def set_marks(self, marks: Mapping[str, object]) -> None:
        """By attempt, for the drafts that the release has closed."""
        with self._database.write() as connection:
            for attempt_id, its_marks in sorted(marks.items()):
                connection.execute(update(attempts).filter_by(id=attempt_id).values(marks=its_marks))

    def move(self, attempt: AttemptRow, owner: str | None) -> AttemptRow:
        """To another key, or to none."""
        with self._database.write(durable=True) as connection:
            return _set(connection, _locked(connection, attempt)[1], owner=owner)

    def delete(self, attempt: AttemptRow) -> None:
        with self._database.write(deleting=True) as connection:
            _resize(connection, attempt.assignment, -attempt.size)
            if not connection.execute(delete(attempts).filter_by(id=attempt.id)).rowcount:
                raise NotFound(REMOVED)
        self._database.reclaim()

    def _where(self, *conditions: ColumnElement[bool]) -> list[AttemptRow]:
        with self._database.read() as connection:
            return [AttemptRow(*row) for row in connection.execute(select(attempts).where(*conditions))]


def _assignment(row: Sequence[Any] | None) -> AssignmentRow:
    if row is None:
        raise NotFound(NO_ASSIGNMENT)
    return AssignmentRow(*row)


def _resize(connection: Connection, assignment_id: str, by: int) -> AssignmentRow:
    change = update(assignments).filter_by(id=assignment_id).values(size=assignments.c.size + by)
    return _assignment(connection.execute(change.returning(assignments)).first())


def _locked(connection: Connection, attempt: AttemptRow) -> tuple[AssignmentRow, AttemptRow]:
    """Both as they now are. Students share the assignment's lock."""
    shared = select(assignments).filter_by(id=attempt.assignment).with_for_update(read=True)
    assignment = _assignment(connection.execute(shared).first())
    if (row := connection.execute(select(attempts).filter_by(id=attempt.id).with_for_update()).first()) is None:
        raise NotFound(REMOVED)
    return assignment, AttemptRow(*row)


def _set(connection: Connection, attempt: AttemptRow, **values: object) -> AttemptRow:
    change = update(attempts).filter_by(id=attempt.id).values(values)
    return AttemptRow(**connection.execute(change.returning(attempts)).one()._asdict())
