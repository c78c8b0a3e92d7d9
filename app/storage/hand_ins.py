"""Forks that are handed in to a class, each as it was at the time. An owner has one in a class."""

import json
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from app.errors import NotFound, TooLarge
from app.storage.database import Database
from app.storage.quota import ROW_BYTES, Quota
from app.storage.runs import GONE, RunRow
from app.storage.schema import hand_ins, new_id, now, runs

MOST_HAND_INS = 500


@dataclass(frozen=True, slots=True)
class HandInRow:
    id: str
    run: str  # the fork
    name: str
    created: datetime
    projected: str | None  # the lecturer's copy
    about: dict[str, Any]


COLUMNS = [hand_ins.c[field.name] for field in fields(HandInRow)]


class HandIns:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database, self._quota = database, quota

    def add(self, place: RunRow, code: str, fork: RunRow, name: str, about: object, outcome: bytes) -> HandInRow:
        """In place of the owner's earlier one. `place` is the run that the class is at."""
        size = ROW_BYTES + len(name) + len(json.dumps(about)) + len(outcome)
        row = {"id": new_id(), "run": fork.id, "code": code, "name": name, "created": now(), "size": size}
        with self._database.write() as connection:
            _remove(connection, place, code, fork.owner)
            if connection.execute(select(func.count()).where(hand_ins.c.code == code)).scalar_one() >= MOST_HAND_INS:
                raise TooLarge(f"This class has all the {MOST_HAND_INS:,} forks that it can take.")
            if not _resize(connection, fork.id, size):
                raise NotFound(GONE)
            self._quota.check(connection, fork.owner, size)
            adding = insert(hand_ins).values(**row, about=about, outcome=outcome)
            return HandInRow(*connection.execute(adding.returning(*COLUMNS)).one())

    def remove(self, place: RunRow, code: str, owner: str) -> None:
        with self._database.write() as connection:
            _remove(connection, place, code, owner)

    def of_class(self, code: str, owner: str | None = None) -> list[HandInRow]:
        """Oldest first: one owner's, or everybody's."""
        query = select(*COLUMNS).where(_owned(code, owner) if owner else hand_ins.c.code == code)
        with self._database.read() as connection:
            return [HandInRow(*row) for row in connection.execute(query.order_by(hand_ins.c.created))]

    def outcome(self, hand_in_id: str) -> bytes | None:
        with self._database.read() as connection:
            outcome: bytes | None = connection.scalar(select(hand_ins.c.outcome).filter_by(id=hand_in_id))
        return outcome

    def set_projected(self, hand_in_id: str, run_id: str) -> None:
        with self._database.write() as connection:
            connection.execute(update(hand_ins).filter_by(id=hand_in_id).values(projected=run_id))


def _owned(code: str, owner: str) -> ColumnElement[bool]:
    return (hand_ins.c.code == code) & hand_ins.c.run.in_(select(runs.c.id).filter_by(owner=owner))


def _remove(connection: Connection, place: RunRow, code: str, owner: str) -> None:
    """It counts as a ballot, which tells the lecturer's page. The lock on that row orders it against others."""
    connection.execute(update(runs).filter_by(id=place.id).values(ballots=runs.c.ballots + 1))
    removal = delete(hand_ins).where(_owned(code, owner)).returning(hand_ins.c.run, hand_ins.c.size)
    for run_id, size in connection.execute(removal).all():
        _resize(connection, run_id, -size)


def _resize(connection: Connection, run_id: str, by: int) -> bool:
    return bool(connection.execute(update(runs).filter_by(id=run_id).values(size=runs.c.size + by)).rowcount)
