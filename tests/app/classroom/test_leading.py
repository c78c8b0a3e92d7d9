"""A class follows its lecturer from run to run, but never to data that it was not given."""

import pytest

from tests.app.classroom.room import TENNIS, class_run, private_run, run_in, scene_of, shared_run, text_of
from tests.clients import HTMX, new_key

WIND_LEFT_OUT = {"columns": {"Wind": "ignore"}}


def is_waiting(stranger, run):
    return 'id="left-behind"' in scene_of(stranger, run)


def present_in_same_tab(client, run, other):
    client.post(f"/runs/{other['id']}/class/follow?present=1", data={"code": run["join_code"]}).raise_for_status()


@pytest.mark.parametrize("route", ["settings", "cutoff?cutoff=0.3", "studies/forest"])
def test_the_class_goes_on_to_a_run_made_from_its_own(client, stranger, route):
    run = shared_run(client, csv=TENNIS, algorithm="cart")
    new = run_in(client.post(f"/runs/{run['id']}/{route}", data={"trees": 2} if "forest" in route else {}))
    assert class_run(stranger, run) == new != run["id"]
    assert f"/runs/{new}/fork" in scene_of(stranger, run)
    assert f"/runs/{new}" not in stranger.get(f"/runs/{run['id']}/live?step=0").text
    assert f"/runs/{new}" not in stranger.get(f"/runs/{run['id']}/embed/live").text

    client.get(f"/runs/{run['id']}")
    assert class_run(stranger, run) == new
    client.post(f"/runs/{run['id']}/step", headers=HTMX)
    assert class_run(stranger, run) == run["id"]
    assert not is_waiting(stranger, run)

    client.delete(f"/api/runs/{new}/share")
    paths = f"/api/runs/{new}", f"/api/runs/{run['id']}", f"/api/join/{run['join_code']}"
    assert {stranger.get(path).status_code for path in paths} == {404}


@pytest.mark.parametrize("news", ["a column", "a table", "a validation file", "the file's name"])
def test_what_the_class_has_not_seen_takes_a_press(client, stranger, news):
    run = shared_run(client, csv=TENNIS, **WIND_LEFT_OUT)
    dataset, another = run["settings"]["dataset"], private_run(client, csv=TENNIS, **WIND_LEFT_OUT)
    other = {
        "a column": private_run(client, dataset),
        "a table": another,
        "a validation file": private_run(
            client, dataset, validation_dataset=another["settings"]["dataset"], **WIND_LEFT_OUT
        ),
        "the file's name": private_run(client, dataset, **WIND_LEFT_OUT),
    }[news]
    if news == "the file's name":
        client.patch(f"/api/runs/{run['id']}", json={"name": "Week 3"}).raise_for_status()
    present_in_same_tab(client, run, other)
    assert stranger.get(f"/api/runs/{other['id']}").status_code == 404
    assert is_waiting(stranger, run)
    assert "Your class is at" in text_of(client.get(f"/runs/{other['id']}?present=1").text, "elsewhere")

    client.post(f"/runs/{other['id']}/class", data={"code": run["join_code"]})
    assert class_run(stranger, run) == other["id"]
    assert not is_waiting(stranger, run)


def test_looking_at_another_run_moves_nobody(client, stranger, run):
    other = private_run(client, "iris")
    client.get(f"/runs/{other['id']}?present=1")
    assert (class_run(stranger, run), is_waiting(stranger, run)) == (run["id"], False)

    client.get(f"/runs/{run['id']}?present=1")
    client.post(f"/runs/{run['id']}/settings")  # in a window that is not the projector's
    assert (class_run(stranger, run), is_waiting(stranger, run)) == (run["id"], False)
    present_in_same_tab(client, run, other)
    assert class_run(stranger, run) == other["id"]
    assert stranger.get(f"/api/runs/{other['id']}/nodes/0").status_code == 403  # presented from the first


def test_a_run_that_was_shared_by_itself_keeps_its_own_class(client, stranger, live, run):
    own, third = shared_run(client, "iris"), private_run(client, csv=TENNIS)
    for other in own, third:
        client.post(f"/api/runs/{other['id']}/class", json={"code": run["join_code"]}).raise_for_status()
    with live.client() as outsider:
        assert third["id"] not in scene_of(outsider, own)
    stranger.get(f"/join?code={run['join_code']}")
    assert third["id"] in scene_of(stranger, own)
    client.delete(f"/api/runs/{third['id']}/share")
    assert class_run(stranger, own) == own["id"]


def test_a_class_outlives_any_one_of_its_runs(client, stranger, run, api):
    second, third = (private_run(client)["id"] for _ in range(2))
    for other in second, third:
        client.post(f"/api/runs/{other}/class", json={"code": run["join_code"]})
    client.delete(api)
    assert class_run(stranger, run) == third
    client.delete(f"/api/runs/{third}")
    assert class_run(stranger, run) == second


def test_only_its_lecturer_moves_a_class(live, stranger, run):
    with live.client(new_key()) as student:
        own = private_run(student)
        assert student.post(f"/api/runs/{own['id']}/class", json={"code": run["join_code"]}).status_code == 404
        present_in_same_tab(student, run, own)
        student.post("/lessons/gain-ratio/1", data={"shown": run["id"]})
    assert (class_run(stranger, run), is_waiting(stranger, run)) == (run["id"], False)
