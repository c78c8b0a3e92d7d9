"""What is left in an SQLite database's files after deleting, and what happens when their disk is full."""

import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from app.errors import Unavailable
from app.storage import Store, sqlite
from app.storage.rescue import PREFIX
from app.storage.runs import Event
from tests.app.storage.samples import add_dataset, add_run
from tests.clients import create_run, ok, upload
from tests.files import ROOT

MB = 1_000_000


def holds(folder, text):
    """Asked of another process, since closing a file drops this one's locks on it."""
    return subprocess.run(["grep", "-rqaF", text, folder], check=False).returncode == 0


def used(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def noise(size):
    return random.Random(size).randbytes(size)


def test_deleting_erases_at_once_while_others_read(live, client, stranger):
    folder = live.log_file.parent
    dataset = upload(client, b"ward,ill\n" + b"Quarantine-7,yes\nEast,no\n" * 2000, "Patients-of-May.csv")["id"]
    run = create_run(client, dataset)["id"]
    other = create_run(stranger)["id"]
    ok(client.patch(f"/api/runs/{run}", json={"name": "Run-of-May"}))
    assert all(holds(folder, text) for text in ("Quarantine-7", "Patients-of-May", "Run-of-May"))
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(lambda: [stranger.get(f"/api/runs/{other}").status_code for _ in range(50)])
        assert client.delete(f"/api/runs/{run}").status_code == 204
        assert not holds(folder, "Run-of-May")
        assert client.delete(f"/api/datasets/{dataset}").status_code == 204
        assert not any(holds(folder, text) for text in ("Quarantine-7", "Patients-of-May"))
        assert set(reading.result()) == {200}


def test_rows_that_moved_between_pages_leave_no_copy(open_store, tmp_path):
    store, draw = open_store(f"sqlite:///{tmp_path}/t.db"), random.Random(0)
    runs = {name: add_run(store, name=name * draw.randint(1, 100)) for name in map("<run {}>".format, range(60))}
    for name in draw.sample(sorted(runs), len(runs)):
        store.runs.delete(runs[name].id)
        assert not holds(tmp_path, name)


def test_what_a_backup_was_reading_is_erased_when_it_ends(open_store, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0)
    monkeypatch.setattr(sqlite, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(sqlite, "SMALL_BYTES", 0)
    store = open_store(f"sqlite:///{tmp_path}/t.db")
    dataset = add_dataset(store, source=b"Quarantine-7" * 300_000)
    with closing(sqlite3.connect(tmp_path / "t.db")) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM chunks")
        store.datasets.delete(dataset.id)
        assert holds(tmp_path, "Quarantine-7")
    deadline = time.monotonic() + 30
    while holds(tmp_path, "Quarantine-7"):
        assert time.monotonic() < deadline


def test_a_write_that_does_not_fit_takes_no_room(open_store, tmp_path, monkeypatch):
    store = open_store(f"sqlite:///{tmp_path}/t.db")
    run, kept = add_run(store), add_dataset(store, source=noise(3 * MB))
    store.sweep()
    before = used(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=before + 14 * MB - used(tmp_path)))
    for write in (
        lambda: add_dataset(store, source=noise(15 * MB)),
        lambda: store.runs.append(run, Event(noise(9 * MB), True)),
    ):
        with pytest.raises(Unavailable, match="disk is full"):
            write()
        assert used(tmp_path) < before + MB / 10
    assert store.runs.append(run, Event(noise(5 * MB), True)).head == 2
    store.datasets.delete(kept.id)
    store.runs.delete(run.id)
    assert used(tmp_path) < before - 2.9 * MB


def test_a_file_that_could_not_shrink_is_converted(open_store, tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/t.db")) as store:
        run, dataset = add_run(store), add_dataset(store, source=noise(3 * MB))
    make_unshrinkable(tmp_path / "t.db").close()
    store = open_store(f"sqlite:///{tmp_path}/t.db")
    with store.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA auto_vacuum").scalar() == sqlite.INCREMENTAL
    assert (store.runs.get(run.id), store.datasets.source(dataset.id)) == (run, noise(3 * MB))


def test_an_interrupted_rescue_is_finished(open_store, tmp_path):
    away, home = tmp_path / f"{PREFIX}1" / "t.db", tmp_path / "t.db"
    with closing(Store(f"sqlite:///{away}")) as store:
        run = add_run(store)
    home.symlink_to(away)
    assert open_store(f"sqlite:///{home}").runs.get(run.id) == run
    assert not home.is_symlink()
    assert not away.parent.exists()


def test_an_old_sqlite_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Unavailable, match=r"needs 3\.35 or later\. Install"):
        Store(f"sqlite:///{tmp_path}/data/t.db")
    assert not any(tmp_path.iterdir())


# These run in a process that has a real disk of 40 MB.


def delete_on_a_disk_that_others_filled(folder):
    url = f"sqlite:///{folder}/t.db"
    with closing(Store(url)) as store:
        small, large = add_run(store), add_run(store, outcome=noise(9 * MB) + b"!", roles=b"Quarantine-7" * 100_000)
        dataset, kept = add_dataset(store, source=b"Patients" * MB), add_dataset(store, source=noise(3 * MB))
        fill(folder)
        with pytest.raises(Unavailable, match="disk is full"):
            add_dataset(store, source=noise(3 * MB))
        fill(folder)
        store.runs.delete(large.id)
        assert not holds(folder, "Quarantine-7")
        assert shutil.disk_usage(folder).free > 9 * MB
    fill(folder)
    with closing(Store(url)) as store:
        store.datasets.delete(dataset.id)
        assert not holds(folder, "Patients")
        assert store.runs.append(small, Event(noise(2 * MB), False)).head == 2
        assert store.datasets.source(kept.id) == noise(3 * MB)


def recover_from_a_jam(folder):
    """The log holds part of an upload, for which the file has no room."""
    url = f"sqlite:///{folder}/t.db"
    with closing(Store(url)) as store:
        run, kept = add_run(store), add_dataset(store, source=noise(20 * MB))
        upload = add_dataset(store).id
    (folder / "t.db-reserve").unlink()
    with closing(make_unshrinkable(folder / "t.db")) as old:
        old.execute("UPDATE datasets SET state = 'writing' WHERE id = ?", [upload])
        for size in 2 * MB, 1000:
            with pytest.raises(sqlite3.OperationalError, match="full"):  # noqa: PT012
                while True:
                    old.execute("INSERT INTO chunks VALUES (?, 'table', random(), zeroblob(?))", [upload, size])
    assert shutil.disk_usage(folder).free < MB / 10
    with closing(Store(url)) as store:
        assert shutil.disk_usage(folder).free > 14 * MB
        assert store.runs.append(run, Event(b"more", False)).head == 2
        assert store.datasets.source(kept.id) == noise(20 * MB)


@pytest.mark.parametrize("scenario", [delete_on_a_disk_that_others_filled, recover_from_a_jam])
def test_on_a_real_disk(tmp_path, scenario):
    """Any user may mount one in a namespace of their own, where Linux allows those."""
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=40m disk "$0" && "$@"']
    if not shutil.which("unshare") or subprocess.run([*mounted, tmp_path, "true"], check=False).returncode:
        pytest.skip("a file system cannot be mounted here")
    call = f"import sys, pathlib, tests.app.storage.test_disk as t; t.{scenario.__name__}(pathlib.Path(sys.argv[1]))"
    assert (
        subprocess.run([*mounted, tmp_path, sys.executable, "-c", call, tmp_path], cwd=ROOT, check=False).returncode
        == 0
    )


def fill(folder):
    assert shutil.disk_usage(folder).total < 50 * MB
    with (folder / "other").open("ab", buffering=0) as other:
        while free := shutil.disk_usage(folder).free:
            other.write(bytes(free))


def make_unshrinkable(file):
    """As the first release made them."""
    connection = sqlite3.connect(file, isolation_level=None)
    connection.executescript("PRAGMA journal_mode = OFF; PRAGMA auto_vacuum = NONE; VACUUM; PRAGMA journal_mode = WAL")
    return connection
