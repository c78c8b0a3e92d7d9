"""Viewers and forks get the columns that a run uses, and nothing else of its file."""

import json
import re
from contextlib import closing

import pytest

from app.classroom.service import Classroom
from app.config import Config
from app.datasets.reading import ReadOptions
from app.errors import NotFound, Unavailable
from app.evaluation.studies import STUDIES
from app.exports import FORMATS
from app.features import TABS
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from tests.app.classroom.marked import FILENAME, LEFT_OUT, MARKER, OPTIONS, USED, marked_csv, stored_text, unpacked
from tests.app.classroom.room import TENNIS
from tests.app.classroom.test_access import BODIES, PATH, ROUTES
from tests.clients import create_run, new_key, ok, upload

CHOICES = {
    "export_run": [{"format": name} for name in FORMATS if name != "png"],  # a picture of the SVG
    "lazy_tab": [{"key": tab.key} for tabs in TABS.values() for tab in tabs],
    "start_study": [{"key": key} for key in STUDIES],
    "mine_dialog": [{"collection": "runs"}, {"shelf": "data", "item": "{dataset_id}"}],
}
QUERIES = {"get_rows": "?part=validation", "start_study": "?tab=studies", "workbench": "?node=0"}
MORE_BODIES = {
    **{name: {"json": {"trees": 2}} for name in ("grow_forest", "bootstrap_trees")},
    **{
        name: {"data": {"cell": ["Sunny", "Hot", "High", "Weak", "No"] * 14}} for name in ("save_edits", "rerun_edited")
    },
    "split_node": {"json": {"attribute": "Nme"}},  # a refusal lists the columns, or names the nearest
    "predict": {"json": {"rows": [{"ecret name": 1}]}},
    "start_study": {
        "data": {"trees": 2, "samples": 2, "folds": 2, "recipe1": "own", "recipe2": "id3.weka"},
        "follow_redirects": True,
    },
    "edit_dataset": {"json": {"removed": [0]}},
}
DESTROYING = {"delete_run", "delete_dataset", "delete_mine"}


def shared(client, columns=True):
    """A finished run with a validation table, under a name of its own."""
    form = {
        "files": {"file": (FILENAME, marked_csv(columns))},
        "data": {"options": json.dumps(OPTIONS if columns else {})},
    }
    data, held_out = (ok(client.post("/api/datasets", **form), 201) for _ in range(2))
    assert MARKER.search(json.dumps(data["findings"]))
    settings = {"target": "PlayTennis", "columns": LEFT_OUT if columns else {}, "validation_dataset": held_out["id"]}
    api = f"/api/runs/{create_run(client, data['id'], **settings)['id']}"
    ok(client.patch(api, json={"name": "Tennis"}))
    ok(client.post(f"{api}/finish"))
    return ok(client.post(f"{api}/share"))


def replies(client, run):
    """Every route's status and text. What the routes make on the way, such as an edited copy, is listed at the end."""
    ids = {"run_id": run["id"], "item": run["id"], "code": run["join_code"]}
    for name, method, pattern in sorted(ROUTES, key=lambda route: (route[0] in ("list_datasets", "mine"), route[1])):
        datasets = ["dataset", "validation_dataset"][: 1 + ("{dataset_id}" in pattern)]
        for choice in CHOICES.get(name, [{}]) if name not in DESTROYING else ():
            for dataset in datasets:
                values = PATH | ids | {"dataset_id": run["settings"][dataset]} | choice
                path = re.sub(r"{(\w+)(:\w+)?}", lambda part, values=values: str(values.get(part[1], 0)), pattern)
                body = (BODIES | MORE_BODIES).get(name, {"json": {}} if method != "GET" and "/api" in path else {})
                with client.stream(method, path.format(**values) + QUERIES.get(name, ""), **body) as reply:
                    if reply.headers.get("content-type", "").startswith("text/event-stream"):
                        text = next(line for line in reply.iter_lines() if line.startswith("data:"))
                    else:
                        text = unpacked(reply.read())
                yield name, reply.status_code, f"{reply.headers}{text}"


def leaks(client, run):
    found = list(replies(client, run))
    assert not [name for name, status, _ in found if status >= 500]
    assert {"save_run", "export_run", "run_data_dialog", "compare", "start_study"} <= {
        name for name, status, _ in found if status == 200
    }
    return {name for name, _, text in found if MARKER.search(text)}


@pytest.fixture
def student(live):
    with live.client(new_key()) as client:
        yield client


def fork(student, run):
    return ok(student.post(f"/api/runs/{run['id']}/fork"), 201)


def test_the_crawl_finds_the_owners_own_markers(client):
    assert leaks(client, shared(client)) >= {"get_run", "save_run", "get_dataset", "run_data_dialog", "settings_dialog"}


def test_no_route_shows_a_viewer_more(client, student):
    assert not leaks(student, shared(client))


def test_the_owners_studies_show_a_viewer_no_more(client, student):
    path = f"/runs/{shared(client)['id']}"
    for key in STUDIES:
        client.post(f"{path}/studies/{key}", **MORE_BODIES["start_study"]).raise_for_status()
        seen = student.get(f"{path}?tab=studies&study={key}").text
        assert "The owner’s result" in seen
        assert not MARKER.search(seen)


@pytest.mark.parametrize(("columns", "deleted"), [(True, False), (True, True), (False, False)])
def test_no_route_shows_a_fork_more(client, student, columns, deleted):
    run = shared(client, columns)
    own = fork(student, run)
    assert (list(own["settings"]["columns"]), own["metrics"]) == (USED, run["metrics"])
    for dataset in ("dataset", "validation_dataset") * deleted:
        client.delete(f"/api/datasets/{run['settings'][dataset]}").raise_for_status()
    assert not leaks(student, own)


def test_a_fork_cannot_tell_a_left_out_column_from_none(client, student):
    run = shared(client)
    fork(student, run)
    data, held_out = run["settings"]["dataset"], run["settings"]["validation_dataset"]

    def refusals(name):
        mine = upload(student, f"{name},PlayTennis\n1.5,Yes\n2.5,No\n1.5,Yes\n")["id"]
        found = [
            student.post("/api/runs", json={"dataset": data, "target": name}),
            student.post("/api/runs", json={"dataset": held_out, "columns": {name: "nominal"}}),
            student.post("/api/runs", json={"dataset": data, "orders": {name: ["a"]}}),
            student.post("/api/runs", json={"dataset": mine, "validation_dataset": held_out}),
            student.post(f"/api/runs/{run['id']}/nodes/0/try", json={"attribute": name}),
            student.post(f"/api/datasets/{data}/edit", json={"cells": [{"row": 0, "column": name, "text": ""}]}),
            student.get(f"/api/datasets/{data}/leaks", params={"target": name}),
        ]
        assert {reply.status_code for reply in found} == {422}
        return [reply.json()["detail"].replace(name, "") for reply in found]

    assert refusals("Secret pay") == refusals("Secret pat")


def test_leaving_out_a_column_of_ones_own_does_not_fetch_its_namesake(client, student):
    run = shared(client)
    fork(student, run)
    csv = "Secret pay,Wind,PlayTennis\n1,Weak,Yes\n2,Strong,No\n"
    settings = {"columns": {"Secret pay": "ignore"}, "validation_dataset": run["settings"]["validation_dataset"]}
    saved = unpacked(student.get(f"/api/runs/{create_run(student, csv=csv, **settings)['id']}/save").content)
    assert "Wind,PlayTennis\nWeak,No" in saved
    assert "8675309" not in saved


def test_the_owner_keeps_every_column_and_a_viewers_saved_run_opens(client, student):
    run = shared(client)
    for caller, columns in ((student, USED), (client, list(run["settings"]["columns"]))):
        saved = caller.get(f"/api/runs/{run['id']}/save").content
        opened = ok(caller.post("/api/runs/open", files={"file": ("run.treestep", saved)}), 201)
        assert opened["metrics"] == run["metrics"]
        for dataset in ("dataset", "validation_dataset"):
            found = ok(caller.get(f"/api/datasets/{opened['settings'][dataset]}"))["columns"]
            assert [column["name"] for column in found] == columns


# What stays stored


@pytest.fixture
def app(database_url):
    with closing(Store(database_url)) as store:
        yield Services(store, Config())


def shared_by_ann(app, dataset=None, **settings):
    dataset = dataset or app.datasets.add("ann", marked_csv(), FILENAME, ReadOptions(**OPTIONS)).id
    asked = {"dataset": dataset, "target": "PlayTennis", "columns": LEFT_OUT} | settings
    run_id = app.runs.create("ann", RunSettings(**asked)).row.id
    app.library.rename_run("ann", run_id, "Tennis")
    return Classroom(app).share("ann", run_id).row


def test_deleting_leaves_only_what_forks_use(app):
    held_out = app.datasets.add("ann", marked_csv().replace(b"Outlook", b"OUTLOOK"), FILENAME).id
    run = shared_by_ann(app, validation_dataset=held_out)
    wider = shared_by_ann(app, run.dataset, columns=LEFT_OUT | {"Secret pay": "numeric"})
    bobs, cys = app.runs.fork("bob", run.id), app.runs.fork("cy", wider.id)
    for dataset in (held_out, run.dataset):
        app.datasets.delete("ann", dataset)
    assert set(re.findall(r"secret \w+", stored_text(app.store), re.IGNORECASE)) == {"Secret pay"}
    assert not MARKER.search(app.datasets.get("bob", run.dataset).about.model_dump_json())

    app.runs.delete("cy", cys.row.id)
    assert not MARKER.search(stored_text(app.store))
    restarted = Services(app.store, Config()).runs.open("bob", bobs.row.id).model
    assert restarted.stepped().metric("validation") == bobs.model.stepped().metric("validation")
    app.runs.delete("bob", bobs.row.id)
    assert "Outlook" not in stored_text(app.store)


def test_the_sqlite_file_keeps_nothing_else_either(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path / 'treestep.db'}")) as store:
        app = Services(store, Config())
        run = shared_by_ann(app)
        app.runs.fork("bob", run.id)
        app.datasets.delete("ann", run.dataset)
        stored = unpacked(b"".join(file.read_bytes() for file in tmp_path.iterdir()))
    assert "Outlook" in stored
    assert not MARKER.search(stored)


def test_a_full_disk_does_not_stop_deleting_and_the_sweep_finishes(app, monkeypatch):
    def refuse(*_):
        raise Unavailable

    run = shared_by_ann(app)
    app.runs.fork("bob", run.id)
    with monkeypatch.context() as patch:
        patch.setattr(app.store.datasets, "trim", refuse)
        app.datasets.delete("ann", run.dataset)
    assert MARKER.search(stored_text(app.store))
    app.sweep()
    assert not MARKER.search(stored_text(app.store))


def test_a_fork_in_flight_is_refused_if_its_columns_have_been_erased(app):
    run = shared_by_ann(app)
    narrower = shared_by_ann(app, run.dataset, columns=LEFT_OUT | {"Wind": "ignore"})
    app.runs.fork("bob", narrower.id)
    in_flight = app.runs.open("cy", run.id).model
    app.datasets.delete("ann", run.dataset)
    with pytest.raises(NotFound, match="deleted"):
        app.runs.add("cy", "Tennis", in_flight)


def test_a_class_shares_one_table_and_one_task(app):
    run = shared_by_ann(app, app.datasets.add("ann", TENNIS, FILENAME).id, columns={"Wind": "ignore"})
    forks = [app.runs.fork(f"student {n}", run.id) for n in range(5)]
    stepped = [app.runs.change(one.row.owner, one.row.id, 0, lambda model: model.stepped(1)).after for one in forks]
    assert len({id(one.model.task) for one in stepped}) == 1
    assert {one.row.dataset for one in forks} == {run.dataset}
