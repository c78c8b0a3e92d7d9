"""What is worked out from a run and kept with it: its summary, and each study's latest result. Both are opaque here."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from app.errors import NotFound
from app.storage.database import Database
from app.storage.quota import ROW_BYTES, Quota
from app.storage.runs import GONE, RunRow
from app.storage.schema import now, runs, studies

LATEST = (
    select(studies.c.study, studies.c.content)
    .where(studies.c.run == bindparam("run_id"), studies.c.study.in_(bindparam("among", expanding=True)))
    .order_by(studies.c.created.desc())
    .limit(1)
)


class Results:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database = database
        self._quota = quota

    def summaries(self, owner: str) -> dict[str, Any]:
        """By run."""
        query = select(runs.c.id, runs.c.summary).where(runs.c.owner == owner)
        with self._database.read() as connection:
            return {row[0]: row[1] for row in connection.execute(query)}

    def set_summary(self, run: RunRow, summary: object) -> None:
        """Unless the run has changed meanwhile, and so has a newer one."""
        unmoved = (runs.c.id == run.id) & (runs.c.revision == run.revision)
        with self._database.write() as connection:
            connection.execute(update(runs).where(unmoved).values(summary=summary))

    def latest_study(self, run_id: str, among: Collection[str]) -> tuple[str, bytes] | None:
        """Which of these studies was run last, and its result."""
        with self._database.read() as connection:
            row = connection.execute(LATEST, {"run_id": run_id, "among": list(among)}).first()
        return (row[0], row[1]) if row else None

    def set_study(self, run: RunRow, study: str, content: bytes) -> None:
        """In place of its earlier result. It is no change to the run, whose revision and time stay."""
        this_run, earlier = runs.c.id == run.id, (studies.c.run == run.id) & (studies.c.study == study)
        with self._database.write() as connection:
            if not connection.scalar(select(runs.c.id).where(this_run).with_for_update()):
                raise NotFound(GONE)
            freed = connection.scalar(delete(studies).where(earlier).returning(func.length(studies.c.content)))
            added = len(content) + (ROW_BYTES if freed is None else -freed)
            connection.execute(update(runs).where(this_run).values(size=runs.c.size + added))
            self._quota.check(connection, run.owner, added)
            connection.execute(insert(studies).values(run=run.id, study=study, created=now(), content=content))
