"""A class is a join code: the run that has it, and those to which the class has followed that run's owner."""

import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import datetime

from sqlalchemy import Text, bindparam, case, select, update

from app.storage.database import Database
from app.storage.runs import COLUMNS, MARKED, NEXT_VERSION, Mark, Projector, RunRow, mark_of, run_of
from app.storage.schema import now, runs

CODE, CODES = bindparam("join_code", type_=Text), bindparam("join_codes", type_=Text, expanding=True)
IS_HOME, WAS_FOLLOWED = runs.c.code == CODE, runs.c.class_code == CODE
NEARNESS = case((WAS_FOLLOWED & runs.c.has_class, 0), (IS_HOME, 1), else_=2)
MEMBERS = select(*COLUMNS).where(IS_HOME | WAS_FOLLOWED).order_by(NEARNESS, runs.c.created.desc())
PLACE = MEMBERS.limit(1)
RECENT = (
    select(runs.c.class_code, runs.c.code)
    .where(runs.c.owner == bindparam("lecturer"), runs.c.updated > bindparam("since"))
    .where(runs.c.code.is_not(None) | runs.c.has_class)
    .order_by(runs.c.updated.desc())
)
MARKS = (
    select(runs.c.code, runs.c.class_code, *MARKED)
    .where(runs.c.code.in_(CODES) | runs.c.class_code.in_(CODES))
    .order_by(runs.c.id)
)


class Classes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def place(self, code: str) -> RunRow | None:
        """The run that the class is at. If that is deleted, it goes back to another of its runs."""
        with self._database.read() as connection:
            row = connection.execute(PLACE, {"join_code": code}).first()
        return run_of(row) if row else None

    def runs(self, code: str) -> list[RunRow]:
        """Its place comes first."""
        with self._database.read() as connection:
            return [run_of(row) for row in connection.execute(MEMBERS, {"join_code": code})]

    def latest(self, owner: str, since: datetime, besides: Collection[str] = ()) -> str | None:
        """The code of the owner's class whose runs changed last, if any has since then."""
        with self._database.read() as connection:
            rows = connection.execute(RECENT, {"lecturer": owner, "since": since})
            codes = [class_code or code for class_code, code in rows]
        return next((code for code in codes if code not in besides), None)

    def marks(self, codes: Collection[str]) -> dict[str, list[Mark]]:
        """Of each class's runs."""
        marks = defaultdict(list)
        with self._database.read() as connection:
            for row in connection.execute(MARKS, {"join_codes": list(codes)}):
                for code in filter(None, row[:2]):
                    marks[code].append(mark_of(row))
        return marks

    def move(self, code: str, to: RunRow) -> None:
        """This shares the run. If the class has been withdrawn meanwhile, nothing happens."""
        joins = {} if to.code == code else {"class_code": code, "has_class": True}
        with self._database.write() as connection:
            left = update(runs).where(IS_HOME | WAS_FOLLOWED)
            left = left.values(
                state_version=NEXT_VERSION, has_class=case((WAS_FOLLOWED, False), else_=runs.c.has_class)
            )
            if connection.execute(left, {"join_code": code}).rowcount:
                connection.execute(update(runs).filter_by(id=to.id).values(updated=now(), **joins))

    def withdraw(self, code: str) -> None:
        """Each of its runs is private again, unless it is in another class too."""
        ended = update(runs).values(state_version=NEXT_VERSION, question=None, projector=None, updated=now())
        with self._database.write() as connection:
            connection.execute(ended.where(IS_HOME).values(code=None), {"join_code": code})
            connection.execute(ended.where(WAS_FOLLOWED).values(class_code=None, has_class=False), {"join_code": code})

    def project(self, run: RunRow, projector: Projector | None, seconds: float = 0) -> RunRow:
        state = {"projector": projector and asdict(projector), "projector_until": time.time() + seconds}
        change = update(runs).filter_by(id=run.id).values(state_version=NEXT_VERSION, **state)
        with self._database.write() as connection:
            connection.execute(change)
        return replace(run, projector=projector, state_version=run.state_version + 1)

    def renew(self, run: RunRow, seconds: float) -> None:
        """Keep the projector from lapsing, or bring back one that has."""
        with self._database.write() as connection:
            connection.execute(update(runs).filter_by(id=run.id).values(projector_until=time.time() + seconds))
