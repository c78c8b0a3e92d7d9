"""Forking while the lecturer moves, and handing forks in."""

import re

import pytest

from app.errors import TooLarge
from app.storage import Store, hand_ins
from tests.app.classroom.room import TENNIS, class_run, private_run, run_in, shared_run, text_of
from tests.clients import HTMX, new_key, ok, upload


def fork_form(student, run):
    html = student.get(f"/runs/{run['id']}/fork").raise_for_status().text
    return dict(re.findall(r'name="(head|seen|step)"[^>]*? value="(\d+)"', html))


def confirm(student, run, form):
    return student.post(f"/runs/{run['id']}/fork", data=form)


@pytest.mark.parametrize(("move", "body"), [("undo", {}), ("rewind", {"step": 0}), ("finish", {})])
def test_a_fork_is_of_what_the_student_saw(client, stranger, run, api, move, body):
    client.post(f"{api}/step", json={"count": 2})
    form, seen = fork_form(stranger, run), client.get(f"{api}/tree").json()
    client.post(f"{api}/{move}", json=body).raise_for_status()
    assert stranger.get(f"/api/runs/{run_in(confirm(stranger, run, form))}/tree").json() == seen


def test_a_fork_that_cannot_be_had_says_why_and_leads_back(client, stranger, run, api):
    stranger.get(f"/runs/{run['id']}")
    client.post(f"{api}/step")
    form = fork_form(stranger, run)

    def refused(status, why):
        reply = confirm(stranger, run, form)
        assert (reply.status_code, why in reply.text) == (status, True)
        way_back = re.search('id="to-class"[^>]* href="([^"]*)"', reply.text)[1]
        assert 'id="live"' in stranger.get(way_back, follow_redirects=True).text

    client.post(f"{api}/question")
    refused(403, "The room is voting")
    client.post(f"{api}/undo")
    client.get(f"/runs/{run['id']}?present=1")
    refused(403, "hiding the scores")
    client.get(f"/runs/{run['id']}?present=1&node_reveal=1")
    refused(409, "now at step 0")
    client.post(f"{api}/nodes/0/split", json={"attribute": "Wind"})
    refused(409, "undone and replaced")
    form |= {"head": 99, "seen": -5}
    refused(409, "undone and replaced")
    form = {"step": 99}
    client.post(f"/runs/{run['id']}/present/exit")
    refused(404, "99")


def handed_in(live, run, name, **settings):
    """By a new student, who may first change the settings."""
    with live.client(new_key()) as student:
        fork = ok(student.post(f"/api/runs/{run['id']}/fork"), 201)["id"]
        if settings:
            fork = run_in(student.post(f"/runs/{fork}/settings", data=settings))
        student.post(f"/api/runs/{fork}/step")
        ok(student.put(f"/api/runs/{fork}/hand-in", json={"name": name}))


def test_a_hand_in_is_a_snapshot_and_can_be_taken_back(client, stranger, live, run, api):
    mine = f"/api/runs/{ok(stranger.post(f'{api}/fork'), 201)['id']}"
    stranger.post(f"{mine}/nodes/0/split", json={"attribute": "Wind"})
    assert ok(client.get(f"{api}/hand-ins")) == {"hand_ins": []}
    tree, score = stranger.get(f"{mine}/tree").json(), stranger.get(mine).json()["metrics"]["validation"]["accuracy"]
    first, again = (ok(stranger.put(f"{mine}/hand-in", json={"name": "<i>Team 1"})) for _ in range(2))
    assert first == again
    stranger.post(f"{mine}/finish")
    (listed,) = ok(client.get(f"{api}/hand-ins"))["hand_ins"]
    assert (listed["name"], listed["step"], listed["score"]["value"], listed["differs"]) == ("<i>Team 1", 1, score, [])
    page = client.get(f"/runs/{run['id']}?tab=forks").text
    assert ("&lt;i&gt;Team 1" in page, "<i>Team" in page, mine[-24:] in page) == (True, False, False)
    assert "Team" not in stranger.get(f"/runs/{run['id']}?tab=forks").text
    assert client.get(mine).status_code == 404

    copy, same = (ok(client.post(f"{api}/hand-ins/{first['id']}/project"))["id"] for _ in range(2))
    assert class_run(stranger, run) == copy == same
    assert stranger.get(f"/api/runs/{copy}/tree").json() == tree
    client.post(f"{api}/class")
    assert class_run(stranger, run) == run["id"]

    assert {stranger.delete(f"{mine}/hand-in").status_code for _ in range(2)} == {204}
    assert ok(client.get(f"{api}/hand-ins")) == {"hand_ins": []}
    assert client.post(f"{api}/hand-ins/{first['id']}/project").status_code == 404
    client.delete(f"{api}/share")
    assert "class has ended" in stranger.put(f"{mine}/hand-in").json()["detail"]


def test_only_fair_scores_compete(client, live):
    run = shared_run(client, "iris", algorithm="cart", validation=0.3)
    handed_in(live, run, "other rows", seed=5)
    handed_in(live, run, "other metric", metric="log_loss")
    api = f"/api/runs/{run['id']}"
    with live.client(new_key()) as student:
        for name in "replaced", "tuned":
            fork = f"/api/runs/{student.post(f'{api}/fork').json()['id']}"
            student.post(f"{fork}/finish")
            student.post(f"{fork}/prune", json={"method": "reduced_error"})
            student.put(f"{fork}/hand-in", json={"name": name})
    handed_in(live, run, "")
    found = [
        (each["name"], each["optimistic"], each["differs"]) for each in client.get(f"{api}/hand-ins").json()["hand_ins"]
    ]
    assert found == [
        ("", False, []),
        ("tuned", True, []),
        ("other rows", False, ["rows"]),
        ("other metric", False, ["metric"]),
    ]
    page = client.get(f"/runs/{run['id']}?tab=forks", headers=HTMX).text
    assert text_of(page, "forks-count") == "4 forks handed in"
    assert "its rows are not this run’s" in page


def test_a_student_cannot_hand_in_data_of_their_own(client, stranger):
    run = shared_run(client, csv=TENNIS)
    fork = stranger.post(f"/api/runs/{run['id']}/fork").json()["id"]
    own = run_in(stranger.post(f"/runs/{fork}/settings", data={"validation_dataset": upload(stranger, TENNIS)["id"]}))
    assert "data that the class does not have" in stranger.put(f"/api/runs/{own}/hand-in").json()["detail"]
    assert stranger.put(f"/api/runs/{private_run(stranger)['id']}/hand-in").status_code == 409


def test_hand_ins_are_bounded_and_count_as_their_owners(database_url, monkeypatch):
    monkeypatch.setattr(hand_ins, "MOST_HAND_INS", 2)
    store = Store(database_url)
    place, *forks = (
        store.runs.add(owner=owner, name="", dataset="iris", settings={}, roles=b"", outcome=b"") for owner in "Labc"
    )
    for fork in *forks[:2], forks[0]:
        store.hand_ins.add(place, "CODE", fork, "", {}, bytes(1000))
    with pytest.raises(TooLarge):
        store.hand_ins.add(place, "CODE", forks[2], "", {}, b"")
    assert 1000 < store.runs.get(forks[0].id).size - forks[0].size < 2000
    store.hand_ins.remove(place, "CODE", "a")
    store.runs.delete(forks[1].id)
    assert (store.hand_ins.of_class("CODE"), store.runs.get(forks[0].id).size) == ([], forks[0].size)
    store.close()
