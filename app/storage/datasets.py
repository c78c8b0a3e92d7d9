"""Uploaded data sets.

The bytes are written and erased a chunk to a transaction, so that a large file never holds up other people's steps.
A row's state hides that work: it is WRITING until all chunks are there, and REMOVED before the first one goes.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, or_, select, update

from app.errors import NotFound, Unavailable
from app.storage.database import Database
from app.storage.quota import ROW_BYTES, Quota
from app.storage.schema import chunks, datasets, new_id, now, runs

CHUNK_BYTES = 2 << 20
WRITING, READY, REMOVED = "writing", "ready", "removed"
ABANDONED_AFTER = timedelta(hours=6)
GONE = "This data set has been deleted. Upload it again."


@dataclass(frozen=True, slots=True)
class DatasetRow:
    id: str
    owner: str | None  # None once its owner has deleted it: only the table is left, for others' forks
    name: str
    about: dict[str, Any]
    filename: str
    size: int  # stored bytes
    created: datetime


ALL = select(*(datasets.c[field.name] for field in fields(DatasetRow))).where(datasets.c.state == READY)
BY_ID = ALL.where(datasets.c.id == bindparam("id"))
UNUSED = ~exists().where(or_(runs.c.dataset == datasets.c.id, runs.c.validation_dataset == datasets.c.id))


class Datasets:
    def __init__(self, database: Database, quota: Quota) -> None:
        self._database = database
        self._quota = quota

    def add(
        self, *, owner: str, name: str, about: dict[str, Any], source: bytes, filename: str, table: bytes
    ) -> DatasetRow:
        dataset_id = new_id()
        size = ROW_BYTES + len(name) + len(filename) + len(json.dumps(about)) + len(source) + len(table)
        row = {"owner": owner, "name": name, "about": about, "filename": filename, "size": size, "created": now()}
        with self._database.write() as connection:
            connection.execute(insert(datasets), {"id": dataset_id, "state": WRITING, **row})
            self._quota.check(connection, owner, size)
        try:
            self._write(dataset_id, "source", source)
            self._write(dataset_id, "table", table)
            with self._database.write() as connection:
                connection.execute(update(datasets).where(datasets.c.id == dataset_id).values(state=READY))
                return DatasetRow(*connection.execute(BY_ID, {"id": dataset_id}).one())
        except Unavailable:
            with suppress(Unavailable):  # then the sweep does it
                self._remove(datasets.c.id == dataset_id)
            raise

    def get(self, dataset_id: str) -> DatasetRow | None:
        with self._database.read() as connection:
            row = connection.execute(BY_ID, {"id": dataset_id}).first()
        return DatasetRow(*row) if row else None

    def owned_by(self, owner: str) -> list[DatasetRow]:
        """Newest first."""
        query = ALL.where(datasets.c.owner == owner).order_by(datasets.c.created.desc())
        with self._database.read() as connection:
            return [DatasetRow(*row) for row in connection.execute(query)]

    def source(self, dataset_id: str) -> bytes:
        """The file as it was uploaded."""
        return self._read(dataset_id, "source", datasets.c.owner.is_not(None))

    def table(self, dataset_id: str) -> bytes:
        return self._read(dataset_id, "table")

    def rename(self, dataset_id: str, name: str) -> DatasetRow:
        with self._database.write() as connection:
            connection.execute(update(datasets).where(datasets.c.id == dataset_id).values(name=name))
            row = connection.execute(BY_ID, {"id": dataset_id}).first()
            if row is None:
                raise NotFound(GONE)
        return DatasetRow(*row)

    def delete(self, dataset_id: str) -> None:
        """Delete it with its owner's runs that train or validate on it. The table stays while others' runs need it."""
        this = datasets.c.id == dataset_id
        on_it = or_(runs.c.dataset == dataset_id, runs.c.validation_dataset == dataset_id)
        table_bytes = select(func.sum(func.length(chunks.c.content))).where(
            chunks.c.dataset == dataset_id, chunks.c.part == "table"
        )
        with self._database.write() as connection:
            owner = connection.scalar(select(datasets.c.owner).where(this).with_for_update())
            if owner is None:
                return
            connection.execute(delete(runs).where(runs.c.owner == owner, on_it))
            connection.execute(update(datasets).where(this).values(owner=None, size=table_bytes.scalar_subquery()))
        self.release()

    def hold(self, connection: Connection, dataset_ids: list[str]) -> None:
        """Keep these from being removed until the transaction, which adds a run on them, ends."""
        states = select(datasets.c.state).where(datasets.c.id.in_(dataset_ids)).order_by(datasets.c.id)
        if REMOVED in connection.scalars(states.with_for_update(read=True)).all():
            raise NotFound(GONE)

    def release(self) -> None:
        """Erase all of deleted data sets that no run needs."""
        self._remove(datasets.c.owner.is_(None) & (datasets.c.state == READY))

    def expire(self, cutoff: datetime) -> None:
        self._remove((datasets.c.created < cutoff) & (datasets.c.state == READY))

    def sweep(self) -> None:
        long_ago = datasets.c.created < now() - ABANDONED_AFTER
        self._remove(long_ago & (datasets.c.state == WRITING))
        self.release()
        # A removed row stays a while, so that a fork in flight finds it gone rather than takes it for an example.
        with self._database.write() as connection:
            connection.execute(delete(datasets).where(long_ago, datasets.c.state == REMOVED))

    def _write(self, dataset_id: str, part: str, content: bytes) -> None:
        for position, start in enumerate(range(0, len(content) or 1, CHUNK_BYTES)):
            chunk = content[start : start + CHUNK_BYTES]
            with self._database.write() as connection:
                connection.execute(
                    insert(chunks), {"dataset": dataset_id, "part": part, "position": position, "content": chunk}
                )

    def _read(self, dataset_id: str, part: str, *conditions: ColumnElement[bool]) -> bytes:
        query = (
            select(chunks.c.content)
            .join(datasets)
            .where(chunks.c.dataset == dataset_id, chunks.c.part == part, datasets.c.state == READY, *conditions)
            .order_by(chunks.c.position)
        )
        with self._database.read() as connection:
            content = connection.scalars(query).all()
        if not content:
            raise NotFound(GONE)
        return b"".join(content)

    def _remove(self, condition: ColumnElement[bool]) -> None:
        """Remove the data sets that meet the condition and that no run uses, then erase every unneeded chunk."""
        blank = update(datasets).values(
            state=REMOVED, owner=None, name="", filename="", about={}, size=0, created=now()
        )
        with self._database.write() as connection:
            # Lock first: the update then sees any run that was being added meanwhile.
            found = select(datasets.c.id).where(condition, UNUSED).order_by(datasets.c.id).with_for_update()
            for dataset_id in connection.scalars(found).all():
                connection.execute(blank.where(datasets.c.id == dataset_id, UNUSED))
            unneeded = connection.execute(
                select(*chunks.primary_key)
                .join(datasets)
                .where(datasets.c.owner.is_(None), or_(datasets.c.state == REMOVED, chunks.c.part == "source"))
            ).mappings()
            keys = unneeded.all()
        for key in keys:
            with self._database.write() as connection:
                connection.execute(delete(chunks).filter_by(**key))
