import sys
from contextlib import closing

import pytest

from app.errors import Unavailable
from app.storage import Store, database

fcntl = pytest.importorskip("fcntl", reason=f"{sys.platform} has only SQLite's own lock")


def test_other_processes_wait_until_a_transaction_has_ended_however_it_ends(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path / 'a.db'}")) as store, (tmp_path / "a.db-lock").open() as theirs:
        with pytest.raises(BlockingIOError), store.database.write():
            fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(theirs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        store.database.ping()  # readers never wait


def test_a_process_that_keeps_its_turn_gets_the_others_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with closing(Store(f"sqlite:///{tmp_path / 'a.db'}")) as store, (tmp_path / "a.db-lock").open() as theirs:
        fcntl.flock(theirs, fcntl.LOCK_EX)
        with pytest.raises(Unavailable, match="Try again"), store.database.write():
            pass
        fcntl.flock(theirs, fcntl.LOCK_UN)
        with store.database.write() as connection:
            assert connection.exec_driver_sql("DELETE FROM runs").rowcount == 0


def test_writing_goes_on_where_the_lock_cannot_be_made(tmp_path):
    (tmp_path / "a.db-lock").mkdir()
    with closing(Store(f"sqlite:///{tmp_path / 'a.db'}")) as store, store.database.write() as connection:
        assert connection.exec_driver_sql("DELETE FROM runs").rowcount == 0
