"""Data sets, runs and homework in SQLite or PostgreSQL. Thread-safe; the caller checks who may do what."""

from collections.abc import Callable
from datetime import timedelta

from app.storage.classes import Classes
from app.storage.database import Database
from app.storage.datasets import DatasetRow, Datasets
from app.storage.hand_ins import HandIns
from app.storage.homework import Assignments, Attempts
from app.storage.owners import Owners
from app.storage.quota import Quota
from app.storage.results import Results
from app.storage.runs import Question, RunRow, Runs
from app.storage.schema import now
from app.storage.votes import Votes

__all__ = ["DatasetRow", "Question", "RunRow", "Store"]


class Store:
    """Opens the database and brings its schema up to date. A limit of None is no limit.

    `give_way` is called between a large data set's transactions, so that others get the database meanwhile.
    """

    def __init__(
        self,
        url: str,
        *,
        max_owner_bytes: int | None = None,
        max_total_bytes: int | None = None,
        give_way: Callable[[], None] = lambda: None,
    ) -> None:
        self.database = Database(url)
        try:
            self.database.migrate()
        except Exception:
            self.database.close()
            raise
        quota = Quota(max_owner_bytes, max_total_bytes)
        self.datasets = Datasets(self.database, quota, give_way)
        self.runs = Runs(self.database, quota, self.datasets)
        self.results = Results(self.database, quota)
        self.owners = Owners(self.database, quota)
        self.votes = Votes(self.database)
        self.classes = Classes(self.database)
        self.hand_ins = HandIns(self.database, quota)
        self.assignments = Assignments(self.database, quota)
        self.attempts = Attempts(self.database, quota)

    def sweep(self, expire_after: timedelta | None = None) -> None:
        """Clear away what a killed process left half done and, if asked, runs and data sets idle for so long.

        Homework never expires: marks are wanted long after their last change.
        """
        if expire_after is not None:
            cutoff = now() - expire_after
            self.runs.expire(cutoff)
            self.datasets.expire(cutoff)
        self.datasets.sweep()

    def close(self) -> None:
        self.database.close()
