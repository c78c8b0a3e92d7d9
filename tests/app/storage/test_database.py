import subprocess
import sys
from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import Unavailable
from app.storage import Store, schema
from app.storage.runs import Event
from tests.app.storage.samples import add_run
from tests.files import ROOT


def python(script, *arguments):
    command = [sys.executable, "-u", "-c", f"import sys; from app.storage import Store\n{script}", *arguments]
    return subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_the_migrations_give_the_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_processes_may_start_together(database_url):
    with ExitStack() as stack:
        processes = [
            stack.enter_context(python("print(); input(); Store(sys.argv[1])", database_url)) for _ in range(3)
        ]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            print(file=process.stdin, flush=True)
    assert [process.returncode for process in processes] == [0, 0, 0]


STEP_FOR_EVER = """
from app.storage.runs import Event
runs = Store(sys.argv[1]).runs
run = runs.get(sys.argv[2])
while True:
    run = runs.append(run, Event(b"%d" % run.head, False))
    print(run.head)
"""


def test_acknowledged_steps_survive_sigkill(open_store, database_url):
    store = open_store(database_url)
    run_id = add_run(store).id
    store.close()
    with python(STEP_FOR_EVER, database_url, run_id) as process:
        printed = [process.stdout.readline() for _ in range(100)]
        process.kill()
        acknowledged = int([*printed, *process.stdout][-1])
    runs = open_store(database_url).runs
    run = runs.get(run_id)
    assert run.head in (acknowledged, acknowledged + 1)
    assert runs.outcomes(run) == [b"root", *(b"%d" % head for head in range(1, run.head))]


def test_a_lost_connection_is_a_clear_error_and_passes(open_store, postgres, postgres_url):
    store, idle = open_store(postgres_url), open_store(postgres_url)
    run = add_run(store)
    postgres.stop()
    try:
        with pytest.raises(Unavailable, match="cannot be reached"):
            store.runs.append(run, Event(b"lost", False))
    finally:
        postgres.start()
    run = store.runs.append(run, Event(b"kept", False))
    assert idle.runs.outcomes(run) == [b"root", b"kept"]


def test_a_database_in_memory_is_refused():
    with pytest.raises(Unavailable, match="needs a file"):
        Store("sqlite://")
