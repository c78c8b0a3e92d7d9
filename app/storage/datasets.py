"""Uploaded data sets.

A large one is written and erased a chunk to a transaction, so that it never holds up other people's steps.
A row's state hides that work: it is WRITING until all chunks are there, and REMOVED before the first one goes.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, or_, select, update

from app.errors import Conflict, NotFound, Refusal
from app.storage.database import Database
from app.storage.quota import ROW_BYTES, Quota
from app.storage.schema import chunks, datasets, new_id, now, runs
from engine import Stopped

CHUNK_BYTES = 2 << 20
WRITING, READY, REMOVED = "writing", "ready", "removed"
ABANDONED_AFTER = timedelta(hours=6)
GONE = "This data set has been deleted. Upload it again."


@dataclass(frozen=True, slots=True)
class DatasetRow:
    id: str
    owner: str | None  # None once its owner has deleted it: only what others' forks use is left
    name: str
    about: dict[str, Any]
    filename: str
    size: int  # stored bytes
    created: datetime


@dataclass(frozen=True, slots=True)
class NewDataset:
    """Not stored yet."""

    owner: str
    name: str
    about: dict[str, Any]
    filename: str
    source: bytes
    table: bytes
    id: str = field(default_factory=new_id)


ALL = select(*(datasets.c[column.name] for column in fields(DatasetRow))).where(datasets.c.state == READY)
BY_ID = ALL.where(datasets.c.id == bindparam("id"))
OWNERLESS = datasets.c.owner.is_(None) & (datasets.c.state == READY)


def on(dataset_id: str | ColumnElement[str]) -> ColumnElement[bool]:
    """Whether a run trains, validates or tests on the data set."""
    return or_(*(column == dataset_id for column in runs.c["dataset", "validation_dataset", "test_dataset"]))


UNUSED = ~exists().where(on(datasets.c.id))


class Datasets:
    def __init__(self, database: Database, quota: Quota, give_way: Callable[[], None]) -> None:
        self._database = database
        self._quota = quota
        self._give_way = give_way

    def add(self, new: NewDataset, in_place_of: str | None = None) -> DatasetRow:
        """The data set whose place it takes is deleted at the same moment, unless its owner has a run on it."""
        with self.adding([new]) as connection:
            if in_place_of:
                self._lock(connection, in_place_of)
                if not connection.scalar(select(exists().where(runs.c.owner == new.owner, on(in_place_of)))):
                    self._disown(connection, in_place_of)
            row = DatasetRow(*connection.execute(BY_ID, {"id": new.id}).one())
        if in_place_of:
            self.release()
        return row

    @contextmanager
    def adding(self, new: Sequence[NewDataset]) -> Iterator[Connection]:
        """The transaction in which these come to exist: together with all else that it writes, or not at all."""
        writes = [partial(self._begin, one) for one in new]
        for one in new:
            writes += [*_chunk_writes(one.id, "source", one.source), *_chunk_writes(one.id, "table", one.table)]
        is_large = sum(len(one.source) + len(one.table) for one in new) > CHUNK_BYTES
        ahead, last = (writes, []) if is_large else ([], writes)
        these = datasets.c.id.in_([one.id for one in new])
        try:
            for write in ahead:
                self._give_way()
                with self._database.write() as connection:
                    write(connection)
            with self._database.write() as connection:
                for write in last:
                    write(connection)
                if new:
                    connection.execute(update(datasets).where(these).values(state=READY))
                yield connection
        except (Refusal, Stopped):
            if ahead:
                with suppress(Refusal):  # then the sweep does it
                    self._remove(these)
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

    def ownerless(self) -> list[str]:
        """The ids of deleted data sets that others' runs still use."""
        with self._database.read() as connection:
            return list(connection.scalars(select(datasets.c.id).where(OWNERLESS)))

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
        """Delete it with its owner's runs on it. The table stays while others' runs need it."""
        with self._database.write(deleting=True) as connection:
            if (owner := self._lock(connection, dataset_id)) is None:
                return
            connection.execute(delete(runs).where(runs.c.owner == owner, on(dataset_id)))
            self._disown(connection, dataset_id)
        self.release()

    def trim(self, dataset_id: str, about: dict[str, Any], table: bytes, for_runs: Collection[str]) -> None:
        """Put a smaller table, which serves these runs, in place of all that is left of a deleted data set."""
        trimmed = update(datasets).where(datasets.c.id == dataset_id, OWNERLESS)
        with self._database.write() as connection:
            if not connection.execute(trimmed.values(name="", filename="", about=about, size=len(table))).rowcount:
                return
            if not set(connection.scalars(select(runs.c.id).where(on(dataset_id)))).issubset(for_runs):
                raise Conflict("Another run has just been made on this data set.")
            connection.execute(delete(chunks).where(chunks.c.dataset == dataset_id))
            for write in _chunk_writes(dataset_id, "table", table):
                write(connection)
        self.release()

    def hold(self, connection: Connection, columns: Mapping[str, Collection[str]]) -> None:
        """Keep these columns, by data set, from being erased until the transaction, which adds a run on them, ends."""
        held = select(datasets.c.id, datasets.c.owner, datasets.c.state).where(datasets.c.id.in_(columns))
        for row in connection.execute(held.order_by(datasets.c.id).with_for_update(read=True)).all():
            if row.state == REMOVED:
                raise NotFound(GONE)
            if row.owner is None:
                about = connection.execute(BY_ID, {"id": row.id}).one().about
                if not {column["name"] for column in about["columns"]}.issuperset(columns[row.id]):
                    raise NotFound(GONE)

    def release(self) -> None:
        """Erase all of deleted data sets that no run needs."""
        self._remove(OWNERLESS)

    def expire(self, cutoff: datetime) -> None:
        self._remove((datasets.c.created < cutoff) & (datasets.c.state == READY))

    def sweep(self) -> None:
        long_ago = datasets.c.created < now() - ABANDONED_AFTER
        self._remove(long_ago & (datasets.c.state == WRITING))
        self.release()
        # A removed row stays a while, so that a fork in flight finds it gone rather than takes it for an example.
        with self._database.write(deleting=True) as connection:
            connection.execute(delete(datasets).where(long_ago, datasets.c.state == REMOVED))

    def _begin(self, new: NewDataset, connection: Connection) -> None:
        size = ROW_BYTES + sum(map(len, (new.name, new.filename, json.dumps(new.about), new.source, new.table)))
        row = {"id": new.id, "owner": new.owner, "name": new.name, "about": new.about, "filename": new.filename}
        connection.execute(insert(datasets), row | {"state": WRITING, "size": size, "created": now()})
        self._quota.check(connection, new.owner, size)

    def _lock(self, connection: Connection, dataset_id: str) -> str | None:
        """Its owner. No run can be added on it until the transaction ends."""
        owner: str | None = connection.scalar(
            select(datasets.c.owner).where(datasets.c.id == dataset_id).with_for_update()
        )
        return owner

    def _disown(self, connection: Connection, dataset_id: str) -> None:
        table_bytes = select(func.sum(func.length(chunks.c.content))).where(
            chunks.c.dataset == dataset_id, chunks.c.part == "table"
        )
        disowned = update(datasets).where(datasets.c.id == dataset_id, datasets.c.owner.is_not(None))
        connection.execute(disowned.values(owner=None, size=table_bytes.scalar_subquery()))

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
        with self._database.write(deleting=True) as connection:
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
            with self._database.write(deleting=True) as connection:
                connection.execute(delete(chunks).filter_by(**key))
        self._database.reclaim()


def _chunk_writes(dataset_id: str, part: str, content: bytes) -> list[partial[None]]:
    def write(position: int, connection: Connection) -> None:
        chunk = content[position * CHUNK_BYTES : (position + 1) * CHUNK_BYTES]
        connection.execute(
            insert(chunks), {"dataset": dataset_id, "part": part, "position": position, "content": chunk}
        )

    return [partial(write, position) for position in range(-(-len(content) // CHUNK_BYTES) or 1)]
