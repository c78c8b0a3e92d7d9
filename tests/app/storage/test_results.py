"""Studies' results in the database."""

import pytest

from app.config import Config
from app.errors import NotFound, TooLarge
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage.quota import ROW_BYTES


def new_run(store):
    app = Services(store, Config())
    return app, app.runs.create("ann", RunSettings(dataset="play-tennis")).row


def test_the_latest_result_of_each_study_counts_in_its_runs_size(open_store, database_url):
    app, row = new_run(store := open_store(database_url))
    for study, content in (("forest", b"x" * 500), ("compare", b"y" * 30), ("forest", b"z" * 200)):
        store.results.set_study(row, study, content)
    assert store.results.latest_study(row.id, ["compare", "forest"]) == ("forest", b"z" * 200)
    assert store.results.latest_study(row.id, ["compare"]) == ("compare", b"y" * 30)
    assert store.results.latest_study(row.id, ["instability"]) is None
    after = store.runs.get(row.id)
    assert (after.size, after.revision, after.updated) == (row.size + 230 + 2 * ROW_BYTES, 0, row.updated)

    def step_during_a_study(model):
        store.results.set_study(row, "compare", b"y" * 5030)
        return model.stepped(1)

    app.runs.change("ann", row.id, 0, step_during_a_study)
    assert store.runs.get(row.id).size > after.size + 5000


def test_a_result_over_the_quota_leaves_the_earlier_one(open_store, database_url):
    _, row = new_run(store := open_store(database_url, max_owner_bytes=10_000))
    store.results.set_study(row, "forest", b"small")
    with pytest.raises(TooLarge):
        store.results.set_study(row, "forest", b"x" * 10_000)
    assert store.results.latest_study(row.id, ["forest"]) == ("forest", b"small")


def test_results_go_with_their_run(open_store, database_url, tmp_path):
    app, row = new_run(store := open_store(database_url))
    store.results.set_study(row, "forest", b"a secret" * 2000)
    app.runs.delete("ann", row.id)
    assert store.results.latest_study(row.id, ["forest"]) is None
    assert not any(b"a secret" in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(NotFound):
        store.results.set_study(row, "forest", b"too late")
