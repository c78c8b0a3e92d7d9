"""Whatever makes several things makes all of them or none, wherever the process is killed."""

from contextlib import contextmanager

import pytest

from app.config import Config
from app.datasets.reading import ReadOptions
from app.datasets.service import Edit
from app.errors import TooLarge
from app.lessons.staging import staged
from app.practice.exercises import ExerciseParameters
from app.practice.generating import exercise
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import datasets, schema
from engine.growth.overrides import Override
from engine.jobs import Job
from tests.app.classroom.room import TENNIS
from tests.app.storage.samples import count


def stepped_run(app):
    data, held_out = (app.datasets.add("ann", TENNIS, "tennis.csv").id for _ in range(2))
    run_id = app.runs.create("ann", RunSettings(dataset=data, validation_dataset=held_out)).row.id
    for _ in range(4):
        app.runs.change("ann", run_id, None, lambda model: model.stepped(1))
    return app.runs.undo("ann", run_id, None).row.id


def opening(app):
    saved = app.library.save("ann", stepped_run(app))[1]
    return lambda: app.library.open_saved("ann", saved, Job())


def rerunning(app):
    run_id = stepped_run(app)
    return lambda: app.library.rerun("ann", run_id, Edit(removed=[0]), Job())


def rereading(app):
    dataset = app.datasets.add("ann", TENNIS, "tennis.csv").id
    return lambda: app.datasets.reread("ann", dataset, ReadOptions(target="Wind"))


def starting_an_exercise(app):
    return lambda: exercise(ExerciseParameters(seed=1)).start(app, "ann")


def resetting_a_lesson(app):
    run_id = staged("entropy", 1).enter(app, "ann").row.id
    app.runs.change("ann", run_id, None, lambda model: model.split_at(0, Override(attribute="Wind")))
    return lambda: staged("entropy", 3).enter(app, "ann")


def states_after_each_commit(store, act, state, monkeypatch):
    """A kill leaves one of these."""
    states, write = [state()], store.database.write

    @contextmanager
    def watched(**options):
        with write(**options) as connection:
            yield connection
        states.append(state())

    monkeypatch.setattr(store.database, "write", watched)
    act()
    return states


ACTS = opening, rerunning, rereading, starting_an_exercise, resetting_a_lesson


@pytest.mark.parametrize(("prepare", "chunk_bytes"), [*((act, datasets.CHUNK_BYTES) for act in ACTS), (opening, 2000)])
def test_there_is_no_state_in_between(store, monkeypatch, prepare, chunk_bytes):
    def state():
        half_written = count(store, schema.datasets) if chunk_bytes > 2000 else "never seen, and swept away"
        return store.datasets.owned_by("ann"), store.runs.owned_by("ann"), half_written

    act = prepare(Services(store, Config()))
    monkeypatch.setattr(datasets, "CHUNK_BYTES", chunk_bytes)
    first, *between, last = states_after_each_commit(store, act, state, monkeypatch)
    assert first != last
    assert all(state in (first, last) for state in between)


@pytest.mark.parametrize("chunk_bytes", [datasets.CHUNK_BYTES, 2000])
def test_a_run_that_passes_the_quota_takes_its_data_sets_with_it(open_store, database_url, monkeypatch, chunk_bytes):
    app = Services(store := open_store(database_url), Config())
    saved = app.library.save("ann", stepped_run(app))[1]
    app.library.open_saved("bob", saved, Job())
    needed = sum(row.size for row in (*store.datasets.owned_by("bob"), *store.runs.owned_by("bob")))
    chunks = count(store, schema.chunks)
    monkeypatch.setattr(datasets, "CHUNK_BYTES", chunk_bytes)
    with pytest.raises(TooLarge):
        Services(open_store(database_url, max_owner_bytes=needed - 1), Config()).library.open_saved("cy", saved, Job())
    assert (store.datasets.owned_by("cy"), store.runs.owned_by("cy"), count(store, schema.chunks)) == ([], [], chunks)
