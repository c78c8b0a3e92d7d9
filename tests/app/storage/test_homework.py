from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest
from sqlalchemy import Engine, event

from app.errors import Conflict, NotFound, TooLarge
from app.storage import homework
from tests.app.storage.samples import add_run


def assign(store, owner="lecturer"):
    return store.assignments.add(owner, "Week 1", {"size": "small"}, "secret")


def start(store, assignment, name="ann", owner=None):
    return store.attempts.add(
        assignment.id, owner=owner or name, student=name, normalised=name, code="code", exercise=[1], room=1000
    )


def test_a_late_draft_overwrites_neither_a_newer_one_nor_the_hand_in(store):
    attempt = start(store, assign(store))
    store.attempts.save(attempt, {"a": "2"}, 2)
    store.attempts.save(attempt, {"a": "2"}, 2)
    for late in 1, 2:
        with pytest.raises(Conflict, match="Newer"):
            store.attempts.save(attempt, {"a": "1"}, late)
    store.attempts.save(attempt, {"a": "3"})
    assert store.attempts.get(attempt.id).version == 3
    handed_in = store.attempts.submit(attempt, {"a": "4"}, "marks")
    with pytest.raises(Conflict, match="handed in"):
        store.attempts.save(attempt, {"a": "5"}, 5)
    assert store.attempts.get(attempt.id) == handed_in


def test_of_racing_starts_and_hand_ins_one_wins(store):
    assignment = assign(store)

    def race(number):
        attempt = start(store, assignment, owner=str(number))
        with suppress(Conflict):
            return store.attempts.submit(attempt, {"a": str(number)}, number)

    with ThreadPoolExecutor(6) as pool:
        (winner,) = filter(None, pool.map(race, range(6)))
    assert store.attempts.at(assignment.id) == [winner]
    assert store.assignments.get(assignment.id).size == assignment.size + winner.size


def test_the_release_closes_all_but_a_repeated_hand_in(store):
    assignment = assign(store)
    ann, bob = (start(store, assignment, name) for name in ("ann", "bob"))
    ann = store.attempts.submit(ann, {}, 0)
    released = store.assignments.release(assignment.id)
    assert store.assignments.release(assignment.id) == released
    assert store.attempts.submit(ann, {}, 0) == ann
    with pytest.raises(Conflict, match="closed"):
        store.attempts.submit(bob, {}, 0)
    with pytest.raises(Conflict, match="closed"):
        store.attempts.save(bob, {"a": "1"})
    with pytest.raises(Conflict, match="closed"):
        start(store, assignment, "cy")
    assert store.assignments.owned_by("lecturer") == [(released, 2, 1)]


def test_limits_refuse_a_start_and_never_a_hand_in(open_store, database_url, monkeypatch):
    store = open_store(database_url, max_owner_bytes=2000)
    assignment = assign(store)
    ann = start(store, assignment)
    with pytest.raises(TooLarge, match="Your lecturer has no room"):
        start(store, assignment, "bob")
    assert store.attempts.submit(ann, {"a": "1" * 900}, 0).submitted
    store.attempts.delete(ann)
    with pytest.raises(NotFound):
        store.attempts.delete(ann)
    assert store.assignments.get(assignment.id).size == assignment.size
    start(store, assignment, "bob")
    monkeypatch.setattr(homework, "MOST_STUDENTS", 1)
    with pytest.raises(TooLarge, match="students"):
        start(store, assignment, "cy")


def test_homework_moves_with_a_key_outlasts_the_sweep_and_is_deleted_whole(store):
    assignment = assign(store)
    attempt = start(store, assignment)
    store.owners.hand_over("lecturer", "new")
    store.owners.hand_over("ann", "new")
    store.sweep(timedelta(0))
    assert store.owners.belongings("new") == (0, 0, 1, 1)
    assert [(own.id, its.id) for own, its in store.attempts.owned_by("new")] == [(attempt.id, assignment.id)]
    store.assignments.delete(assignment.id)
    assert not any(store.owners.belongings("new"))


def test_homework_waits_for_the_disk_and_steps_do_not(open_store, database_url):
    on_sqlite = database_url.startswith("sqlite")
    store = open_store(database_url if on_sqlite else f"{database_url}?options=-c%20synchronous_commit%3Doff")
    ask, waiting = ("PRAGMA synchronous", 2) if on_sqlite else ("SHOW synchronous_commit", "on")
    waited = []

    def note(connection):
        waited.append(connection.connection.driver_connection.execute(ask).fetchone()[0] == waiting)

    event.listen(Engine, "commit", note)
    try:
        assignment = assign(store)
        attempt = start(store, assignment)
        store.attempts.save(attempt, {"a": "1"})
        store.attempts.submit(attempt, {}, 0)
        add_run(store)
        store.assignments.release(assignment.id)
    finally:
        event.remove(Engine, "commit", note)
    assert waited == [True, True, False, True, False, True]
