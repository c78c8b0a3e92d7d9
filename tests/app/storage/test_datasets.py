import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest

from app.errors import NotFound, TooLarge, Unavailable
from app.storage import datasets, schema
from app.storage.runs import Event
from tests.app.storage.samples import add_dataset, add_run, count


def test_blobs_come_back_whole(store):
    for size in 0, 1, datasets.CHUNK_BYTES, 2 * datasets.CHUNK_BYTES + 1:
        source = random.Random(size).randbytes(size)
        dataset = add_dataset(store, source=source, table=source[::-1])
        assert store.datasets.get(dataset.id) == dataset
        assert store.datasets.source(dataset.id) == source
        assert store.datasets.table(dataset.id) == source[::-1]
        assert 2 * size < dataset.size < 2 * size + 200


def test_listing_and_renaming(store):
    first, second, _ = add_dataset(store), add_dataset(store), add_dataset(store, "bob")
    renamed = store.datasets.rename(first.id, "Tennis")
    assert (renamed.name, renamed.about, renamed.filename) == ("Tennis", {"columns": []}, "w.csv")
    assert store.datasets.owned_by("ann") == [second, renamed]
    with pytest.raises(NotFound):
        store.datasets.rename("iris", "Mine")


def test_deleting_removes_the_data_and_the_owners_runs_on_it(store):
    dataset = add_dataset(store)
    add_run(store, dataset=dataset.id)
    add_run(store, validation_dataset=dataset.id)
    unrelated = add_run(store)
    store.datasets.delete(dataset.id)
    assert store.datasets.get(dataset.id) is None
    assert store.runs.owned_by("ann") == [unrelated]
    assert count(store, schema.chunks) == 0
    with pytest.raises(NotFound):
        store.datasets.table(dataset.id)
    with pytest.raises(NotFound):
        add_run(store, "bob", dataset=dataset.id)


def test_deleted_data_is_not_left_in_the_sqlite_file(open_store, tmp_path):
    store = open_store(f"sqlite:///{tmp_path}/t.db")
    dataset = add_dataset(store, name="secret", source=b"secret" * 9000, table=b"secret", about={"columns": ["secret"]})
    store.datasets.delete(dataset.id)
    store.close()
    assert b"secret" not in b"".join(file.read_bytes() for file in tmp_path.iterdir())


def test_the_table_stays_until_the_last_fork_goes(store):
    dataset = add_dataset(store)
    forks = [add_run(store, "bob", dataset=dataset.id), add_run(store, "cy", validation_dataset=dataset.id)]
    store.datasets.delete(dataset.id)
    assert store.datasets.owned_by("ann") == []
    assert count(store, schema.chunks) == 1
    with pytest.raises(NotFound):
        store.datasets.source(dataset.id)
    for fork in forks:
        store.sweep()
        assert store.datasets.get(dataset.id).owner is None
        assert store.datasets.table(dataset.id) == b"table"
        store.runs.delete(fork.id)
    assert store.datasets.get(dataset.id) is None
    assert count(store, schema.chunks) == 0


def test_a_fork_that_races_a_delete_is_refused_or_keeps_its_table(store):
    def fork(dataset):
        with suppress(NotFound):
            return add_run(store, "bob", dataset=dataset.id)

    with ThreadPoolExecutor(2) as pool:
        for _ in range(25):
            dataset = add_dataset(store)
            deleted, forked = pool.submit(store.datasets.delete, dataset.id), pool.submit(fork, dataset)
            deleted.result()
            assert (forked.result() is None) == (store.datasets.get(dataset.id) is None)


def test_an_owners_limit_covers_data_sets_runs_and_steps(open_store, database_url):
    store = open_store(database_url, max_owner_bytes=10_000)
    dataset, run = add_dataset(store, source=bytes(6000)), add_run(store)
    for too_much in (
        lambda: add_dataset(store, source=bytes(4000)),
        lambda: add_run(store, roles=Random(0).randbytes(4000)),  # which do not compress
        lambda: store.runs.append(run, Event(bytes(4000), True)),
    ):
        with pytest.raises(TooLarge, match=r"10\.0 KB"):
            too_much()
    assert (store.datasets.owned_by("ann"), store.runs.owned_by("ann")) == ([dataset], [run])
    add_dataset(store, "bob", source=bytes(6000))
    store.datasets.delete(dataset.id)
    assert store.runs.append(run, Event(bytes(4000), True)).head == 2


def test_the_total_limit_lifts_as_soon_as_space_is_freed(open_store, database_url):
    store = open_store(database_url, max_total_bytes=10_000)
    dataset = add_dataset(store, source=bytes(6000))
    with pytest.raises(Unavailable, match="storage is full"):
        add_dataset(store, "bob", source=bytes(6000))
    store.datasets.delete(dataset.id)
    assert add_dataset(store, "bob", source=bytes(6000)).owner == "bob"


def test_only_what_is_idle_expires_and_only_when_asked(store, monkeypatch):
    with monkeypatch.context() as patch:
        for module in "datasets", "runs":
            patch.setattr(f"app.storage.{module}.now", lambda: schema.now() - timedelta(days=10))
        idle, used = add_dataset(store), add_dataset(store)
        add_run(store, dataset=idle.id)
        run = add_run(store, dataset=used.id)
    run, fresh = store.runs.append(run, Event(b"today", False)), add_dataset(store)
    store.sweep()
    assert (len(store.datasets.owned_by("ann")), len(store.runs.owned_by("ann"))) == (3, 2)
    store.sweep(timedelta(days=7))
    assert (store.datasets.owned_by("ann"), store.runs.owned_by("ann")) == ([fresh, used], [run])


def test_an_interrupted_upload_is_never_seen_and_is_swept_away(store, monkeypatch):
    with pytest.raises(Exception, match="str"):
        add_dataset(store, source=bytes(datasets.CHUNK_BYTES), table="not bytes, so writing stops after the source")
    store.sweep()
    assert store.datasets.owned_by("ann") == []
    assert count(store, schema.chunks) == 1
    monkeypatch.setattr(datasets, "ABANDONED_AFTER", timedelta(0))
    store.sweep()
    store.sweep()
    assert count(store, schema.chunks) == count(store, schema.datasets) == 0
