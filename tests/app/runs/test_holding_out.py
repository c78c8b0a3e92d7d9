"""Runs that hold rows out by a column or test on a file: the form, forks, edits, saving and deleting."""

from contextlib import closing
from datetime import timedelta

import pytest

from app.config import Config
from app.datasets.service import CellEdit, Edit
from app.errors import NotFound
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from app.storage.schema import now
from engine import Job, Role
from tests.app.workbench.test_settings import changed
from tests.clients import finished, ok, run_page, upload


def table(rows=range(60)):
    lines = (
        f"2024-03-{1 + i % 20:02},{('train', 'train', 'valid', 'test')[i % 4]},{i % 3},s{i % 2},{i * 37 % 101}.5,"
        f"{'ab'[i * 37 % 101 > 40]}\n"
        for i in rows
    )
    return ("day,part,code,secret,x,y\n" + "".join(lines)).encode()


COLUMNS = dict.fromkeys(("day", "part", "code", "secret"), "ignore") | {"x": "numeric"}


def sizes(run):
    return [metric and metric["n"] for metric in run["metrics"].values()]


@pytest.fixture
def app(database_url):
    with closing(Store(database_url)) as store:
        yield Services(store, Config())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"hold_out_by": "day", "validation": 0.2, "test": 0.1}, [42, 12, 6]),
        ({"hold_out_by": "part"}, [30, 15, 15]),
        ({"test_dataset": table(range(60, 71))}, [42, 18, 11]),
    ],
)
def test_a_fork_and_its_saved_run_keep_the_rows_and_no_secret(client, stranger, settings, expected):
    if "test_dataset" in settings:
        settings = {"test_dataset": upload(client, settings["test_dataset"])["id"]}
    url, run = finished(client, csv=table(), columns=COLUMNS, **settings)
    assert sizes(run) == expected
    ok(client.post(f"{url}/share"))
    rows = ok(stranger.get(f"{url}/rows", params={"part": "test"}))
    assert rows["total"] == expected[2]
    assert "secret" not in str(rows)
    fork = f"/api/runs/{ok(stranger.post(f'{url}/fork'), 201)['id']}"
    for dataset in filter(None, (run["settings"]["dataset"], run["settings"]["test_dataset"])):
        assert client.delete(f"/api/datasets/{dataset}").status_code == 204
    ok(stranger.post(f"{fork}/compare", json={"variants": [{}, {"algorithm": "c45"}]}))
    opened = ok(stranger.post("/api/runs/open", files={"file": stranger.get(f"{fork}/save").content}), 201)
    assert (opened["metrics"], opened["notes"]) == (run["metrics"], run["notes"])
    assert "secret" not in opened["settings"]["columns"]
    again = changed(stranger, f"/runs/{opened['id']}", revise=True, algorithm="id3")
    assert all(again[name] == opened["settings"][name] for name in ("hold_out_by", "partition", "test", "test_dataset"))


def test_the_form_takes_a_date_a_partition_or_a_test_file(client):
    run = run_page(client, csv=table(), columns={"day": "numeric", "part": "nominal"}, validation=0.25)
    by_date = changed(client, run, hold_out_by="0")
    assert (by_date["hold_out_by"], by_date["columns"]["day"], by_date["validation"]) == ("day", "ignore", 0.3)
    assert changed(client, run, hold_out_by="1")["partition"] == {
        "train": "train",
        "valid": "validation",
        "test": "test",
    }
    parts = {"part-2-0": "train", "part-2-1": "train", "part-2-2": "test"}
    assert changed(client, run, hold_out_by="2", **parts)["partition"] == {"0": "train", "1": "train", "2": "test"}
    test = upload(client, table(range(60, 70)))["id"]
    assert changed(client, run, test_dataset=test, test="0.2")["test_dataset"] == test


def test_a_test_file_lasts_as_long_as_its_run_and_takes_the_run_with_it(app):
    data, test = (app.datasets.add("ann", table(rows), "t.csv").id for rows in (range(60), range(60, 70)))
    run = app.runs.create("ann", RunSettings(dataset=data, test_dataset=test, columns=COLUMNS))
    edited = app.library.rerun("ann", run.row.id, Edit(removed=[0]), Job())
    assert len(edited.model.task.parts["test"]) == 10
    app.store.datasets.expire(now() + timedelta(days=1))
    assert app.store.datasets.get(test)
    with pytest.raises(NotFound):
        app.runs.create("bob", RunSettings(dataset="iris", test_dataset=test))
    app.datasets.delete("ann", test)
    assert app.library.runs("ann") == []


def test_an_edited_label_moves_its_row(app):
    data = app.datasets.add("ann", table(), "t.csv").id
    run = app.runs.create("ann", RunSettings(dataset=data, hold_out_by="part", columns=COLUMNS))
    edit = Edit(cells=[CellEdit(row=0, column="part", text="test")])
    roles = app.library.rerun("ann", run.row.id, edit, Job()).model.task.roles
    assert roles.tolist() == [Role.TEST, *run.model.task.roles[1:]]
