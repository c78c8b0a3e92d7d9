"""All that belongs to one key."""

from typing import NamedTuple

from sqlalchemy import func, select, update

from app.storage.database import Database
from app.storage.quota import Quota
from app.storage.schema import assignments, attempts, datasets, runs

OWNED = datasets, runs, assignments, attempts


class Belongings(NamedTuple):
    datasets: int = 0
    runs: int = 0
    assignments: int = 0
    attempts: int = 0


class Owners:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database, self._quota = database, quota

    def belongings(self, owner: str | None) -> Belongings:
        if owner is None:
            return Belongings()
        counts = (select(func.count()).where(table.c.owner == owner).scalar_subquery() for table in OWNED)
        with self._database.read() as connection:
            return Belongings(*connection.execute(select(*counts)).one())

    def hand_over(self, owner: str, to: str) -> None:
        """Everything or, if the two would not fit in one quota, nothing."""
        with self._database.write(durable=True) as connection:
            for table in OWNED:
                connection.execute(update(table).where(table.c.owner == owner).values(owner=to))
            self._quota.check_owner(connection, to)
