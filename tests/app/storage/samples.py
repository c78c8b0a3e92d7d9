from sqlalchemy import func, select

from app.storage.datasets import NewDataset


def add_dataset(store, owner="ann", **changes):
    fields = {"name": "Weather", "about": {"columns": []}, "source": b"a,b\n", "filename": "w.csv", "table": b"table"}
    return store.datasets.add(NewDataset(owner=owner, **fields | changes))


def add_run(store, owner="ann", **changes):
    fields = {"name": "ID3", "dataset": "iris", "settings": {"algorithm": "id3"}, "roles": b"\0\1", "outcome": b"root"}
    return store.runs.add(owner=owner, **fields | changes)


def count(store, table):
    with store.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))
