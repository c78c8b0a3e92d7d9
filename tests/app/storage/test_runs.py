import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app.errors import Conflict, NotFound, Refusal, TooLarge
from app.storage import schema
from app.storage.quota import ROW_BYTES
from app.storage.runs import Event, packed
from tests.app.storage.samples import add_run, count


def test_a_new_run_comes_back_as_it_was_added(store):
    settings = {"z": float("inf"), "a": None, "label": "nul\0 and \ud800"}
    run = add_run(store, settings=settings, validation_dataset="held-out")
    assert (run.head, run.length, run.revision, run.shared) == (1, 1, 0, False)
    assert (run.owner, run.dataset, run.validation_dataset) == ("ann", "iris", "held-out")
    assert list(run.settings.items()) == list(settings.items())
    assert store.runs.get(run.id) == run
    assert store.runs.roles(run.id) == b"\0\1"
    assert store.runs.outcomes(run) == [b"root"]


def test_history_agrees_with_a_list(store):
    rng = random.Random(1)
    run = add_run(store)
    empty_size = run.size - ROW_BYTES - len(packed(b"root"))
    history, head, revision = [(b"root", True)], 1, 0
    for _ in range(200):
        was = head
        if rng.random() < 0.3:
            head = rng.randint(max(1, head - 4), len(history))
            run = store.runs.move_head(run, head)
        else:
            event = rng.randbytes(rng.randrange(9)), rng.random() < 0.2
            history[head:] = [event]
            head += 1
            run = store.runs.append(run, Event(*event))
        revision += max(abs(head - was), 1)
        start = max(position for position in range(head) if history[position][1])
        assert (run.head, run.length, run.revision) == (head, len(history), revision)
        assert run.size == empty_size + sum(ROW_BYTES + len(packed(outcome)) for outcome, _ in history)
        assert store.runs.get(run.id) == run
        assert store.runs.outcomes(run) == [outcome for outcome, _ in history[start:head]]


ACTIONS = {
    "append": lambda runs, run: runs.append(run, Event(b"late", False)),
    "move_head": lambda runs, run: runs.move_head(run, 1),
    "outcomes": lambda runs, run: runs.outcomes(run),
}


def test_a_stale_revision_conflicts_and_changes_nothing(store):
    stale = store.runs.move_head(store.runs.append(add_run(store), Event(b"first", False)), 1)
    current = store.runs.move_head(stale, 2)
    for action in ACTIONS.values():
        with pytest.raises(Conflict, match="revision 3, not 2"):
            action(store.runs, stale)
    assert store.runs.get(stale.id) == current
    assert store.runs.outcomes(current) == [b"root", b"first"]


def test_a_deleted_run_leaves_nothing(store):
    run = store.runs.append(add_run(store), Event(b"first", False))
    store.runs.delete(run.id)
    assert store.runs.get(run.id) is None
    assert count(store, schema.events) == count(store, schema.roles) == 0
    for action in [*ACTIONS.values(), lambda runs, run: runs.roles(run.id), lambda runs, run: runs.rename(run.id, "")]:
        with pytest.raises(NotFound):
            action(store.runs, run)


def test_the_head_stays_within_the_history(store):
    run = add_run(store)
    for head in 0, 2:
        with pytest.raises(Refusal, match="positions 1 to 1"):
            store.runs.move_head(run, head)


def test_renaming_and_sharing_do_not_disturb_a_step_in_progress(store):
    run = add_run(store)
    store.runs.rename(run.id, "Mine")
    shared = store.runs.share(run.id, "CODE")
    assert shared == replace(run, name="Mine", code="CODE", state_version=2, updated=shared.updated)
    stepped = store.runs.append(run, Event(b"first", False))
    assert (stepped.name, stepped.shared) == ("Mine", True)


def test_an_owners_runs_are_listed_latest_first(store):
    first, second, _ = add_run(store), add_run(store), add_run(store, "bob")
    assert store.runs.owned_by("ann") == [second, first]
    first = store.runs.append(first, Event(b"first", False))
    assert store.runs.owned_by("ann") == [first, second]


def test_text_that_a_database_cannot_hold_is_no_fault(store):
    assert add_run(store, name="a\0b\ud800'; --").name == "a\ufffdb\ufffd'; --"
    assert store.runs.get("\0\ud800") is None
    assert store.datasets.get("\0\ud800") is None


def test_simultaneous_steps_lose_and_double_nothing(open_store, database_url):
    stores = [open_store(database_url), open_store(database_url)]
    run_id = add_run(stores[0]).id

    def step(number):
        runs = stores[number % 2].runs
        while True:
            try:
                return runs.append(runs.get(run_id), Event(b"%d" % number, False)).head
            except Conflict:
                continue

    with ThreadPoolExecutor(8) as pool:
        positions = list(pool.map(step, range(60)))
    outcomes = stores[0].runs.outcomes(stores[0].runs.get(run_id))
    assert len(outcomes) == 61
    assert [int(outcomes[position - 1]) for position in positions] == list(range(60))


def test_an_event_that_a_database_could_not_give_back_is_refused(store, monkeypatch):
    run = add_run(store)
    monkeypatch.setattr("app.storage.runs.MOST_EVENT_BYTES", 1_000_000)
    with pytest.raises(TooLarge, match="limit of 1 MB at once"):
        store.runs.append(run, Event(bytes(1_000_001), False))
    assert store.runs.get(run.id) == run
