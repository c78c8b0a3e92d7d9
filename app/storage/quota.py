"""Limits on stored bytes, for each owner and in total."""

import operator
import time
from functools import reduce

from pydantic import ByteSize
from sqlalchemy import Connection, Select, bindparam, func, select

from app.errors import TooLarge, Unavailable
from app.storage.schema import assignments, datasets, runs

ROW_BYTES = 100  # charged for every row, so that tiny ones are not free
RECOUNT_SECONDS = 5


def _bytes(**where: object) -> Select[int]:
    sums = (
        select(func.coalesce(func.sum(table.c.size), 0)).filter_by(**where) for table in (datasets, runs, assignments)
    )
    return select(reduce(operator.add, (each.scalar_subquery() for each in sums)))


TOTAL, OWNED = _bytes(), _bytes(owner=bindparam("owner"))


class Quota:
    """Sums the rows' sizes, so there is no counter to drift. Writers in other processes can overshoot briefly."""

    def __init__(self, per_owner: int | None, total: int | None) -> None:
        self._per_owner = per_owner
        self._total = total
        self._stored = 0
        self._recount_at = 0.0

    def check_owner(self, connection: Connection, owner: str) -> None:
        if self._per_owner is not None and connection.execute(OWNED, {"owner": owner}).scalar_one() > self._per_owner:
            limit = ByteSize(self._per_owner).human_readable(decimal=True, separator=" ")
            raise TooLarge(f"Your data sets and runs would take more than the {limit} allowed. Delete some first.")

    def check(self, connection: Connection, owner: str, added: int) -> None:
        """Refuse a transaction that has just raised the owner's sizes by `added`, if that passes a limit."""
        if added <= 0:
            return
        self.check_owner(connection, owner)
        if self._total is None:
            return
        # The total reads every row, so it is estimated between recounts. Nothing is refused on an estimate.
        self._stored += added
        if self._stored > self._total or time.monotonic() > self._recount_at:
            self._stored = int(connection.execute(TOTAL).scalar_one())
            self._recount_at = time.monotonic() + RECOUNT_SECONDS
            if self._stored > self._total:
                raise Unavailable(
                    "This server's storage is full. Delete data sets or runs that you no longer need, "
                    "or ask whoever runs the server to raise its limit."
                )
