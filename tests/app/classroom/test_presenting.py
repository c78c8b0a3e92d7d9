"""While a run is presented, viewers see what the projector does and no more."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.app.classroom.room import TENNIS, following, scene_of, shared_run, text_of, until, vote
from tests.app.classroom.test_access import GAINS, OF_A_RUN, OUTLINE, VOTING, attempt
from tests.clients import HTMX


def present(client, run, query=""):
    return client.get(f"/runs/{run['id']}?present=1&{query}", headers=HTMX).raise_for_status().text


def press(client, run, key, query="present=1"):
    return client.post(f"/runs/{run['id']}/{key}?{query}", headers=HTMX)


def query_of(reply):
    return re.search('data-query="([^"]*)"', reply.raise_for_status().text)[1].replace("&amp;", "&")


def change_stored(server, run, assignment):
    with closing(sqlite3.connect(server.database_url.removeprefix("sqlite:///"))) as database, database:
        database.execute(f"UPDATE runs SET {assignment} WHERE id = ?", [run["id"]])


@pytest.mark.parametrize("query", ["", "?node=0&node_show=1&node_reveal=1&node_attribute=0&step=1"])
def test_no_route_is_ahead_of_the_projector(client, stranger, query):
    run = shared_run(client, csv=TENNIS)
    api = f"/api/runs/{run['id']}"
    client.post(f"{api}/finish")
    present(client, run, "step=0")
    found = {route: attempt(stranger, route, run, query) for route in OF_A_RUN}
    assert {route[0] for route, (status, _) in found.items() if status not in (204, 403)} == OUTLINE | VOTING
    told = re.compile(f"{GAINS.pattern}|Split on|Overcast")
    assert not [route for route, (status, text) in found.items() if status >= 500 or told.search(text)]
    assert (stranger.get(api).json()["step"], len(stranger.get(f"{api}/tree").json()["nodes"])) == (0, 1)
    assert client.get(api).json()["step"] == 8


def test_phones_follow_the_reveal_the_node_and_the_slider(client, stranger, run, api):
    present(client, run)
    with following(stranger, f"/runs/{run['id']}/live/events") as scenes:
        hidden = until(scenes, lambda scene: "Which attribute" in scene)
        assert not re.search(f'{GAINS.pattern}|id="fork"|id="explore"|data-go', hidden)
        query = query_of(press(client, run, "present/next"))
        assert 'id="fork"' in until(scenes, lambda scene: "0.247" in scene)
        query = query_of(press(client, run, "present/next", query))
        press(client, run, "present/next", query)
        assert "0.971" not in text_of(until(scenes, lambda s: "Step 1" in s and "Which attribute" in s), "candidates")
        press(client, run, "finish")
        until(scenes, lambda scene: "<b>Step 8" in scene)
        present(client, run, "step=2")
        assert text_of(until(scenes, lambda scene: "<b>Step 2" in scene), "headline") == "Split on Humidity"
    assert stranger.post(f"{api}/fork").json()["step"] == 2
    assert stranger.post(f"{api}/fork", json={"step": 3}).status_code == 409
    assert "made-up" in text_of(scene_of(stranger, run), "live-step")


def test_viewers_are_not_locked_out_for_good(client, stranger, live, run, api):
    def is_open():
        return stranger.get(f"{api}/nodes/0").status_code == 200

    present(client, run)
    client.get(f"/runs/{run['id']}")  # in another window
    assert not is_open()
    press(client, run, "present/exit")
    press(client, run, "present/renew")  # one that was still on its way
    assert is_open()

    present(client, run)
    with following(stranger, f"/runs/{run['id']}/live/events") as scenes:
        until(scenes, lambda scene: 'id="explore"' not in scene)
        change_stored(live, run, "projector_until = 1")  # the laptop is closed
        until(scenes, lambda scene: 'id="explore"' in scene)
        assert is_open()
        press(client, run, "present/renew")
        until(scenes, lambda scene: 'id="explore"' not in scene)
    client.post(f"{api}/question")
    change_stored(live, run, "projector_until = 1, question = json_set(question, '$.until', 1)")
    assert is_open()


@pytest.mark.parametrize("route", ["present/back", "undo"])
def test_going_back_keeps_a_vote(client, live, run, api, route):
    client.post(f"{api}/step")
    client.post(f"{api}/question")
    vote(live, api, "Wind")
    for button in "Cancel", "Close":
        assert f"Press {button} first" in press(client, run, route).text
        assert client.get(f"{api}/question").json()["votes"]["Wind"] == 1
        client.post(f"{api}/question/reveal")


def test_the_clicker_grows_and_then_prunes(client):
    run, query = shared_run(client, "iris", algorithm="cart"), "present=1&method=reduced_error"
    api = f"/api/runs/{run['id']}"
    for _ in range(40):
        query = query_of(press(client, run, "present/next", query))
    twin = f"/api/runs/{shared_run(client, 'iris', algorithm='cart')['id']}"
    grown = client.post(f"{twin}/finish").json()
    pruned = client.post(f"{twin}/prune", json={"method": "reduced_error"}).json()
    assert client.get(api).json()["step"] == pruned["step"] > grown["step"]
    assert client.get(f"{api}/tree").json() == client.get(f"{twin}/tree").json()


@pytest.mark.parametrize(
    ("settings", "query", "headline"),
    [
        ({}, "method=standard_error", "To come: Prune the split on Hun"),
        ({}, "method=chi_square&node=0", "Keep the split on Pat"),
        ({}, "method=chi_square&node=0&node_show=1", "Split on Pat"),
        ({"pruning": "chi_square"}, "node=0&node_review=1", "Keep the split on Pat"),
    ],
)
def test_phones_show_the_pruners_verdict_that_the_projector_does(client, stranger, settings, query, headline):
    run = shared_run(client, "restaurant", **settings)
    client.post(f"/api/runs/{run['id']}/finish")
    assert text_of(present(client, run, query), "headline") == headline
    assert text_of(scene_of(stranger, run), "headline") == headline


@pytest.mark.parametrize("method", ["chi_square", "rules"])
def test_phones_follow_each_cut(client, stranger, method):
    run = shared_run(client, "restaurant")
    client.post(f"/api/runs/{run['id']}/finish")
    for _ in range(4):
        shown = press(client, run, "present/next", f"present=1&method={method}").text
        assert text_of(scene_of(stranger, run), "headline") == text_of(shown, "headline")


def test_from_an_earlier_step_the_clicker_moves_the_slider(client, stranger, run, api):
    client.post(f"{api}/step", json={"count": 3})
    query = "present=1&step=1"
    for key, step in ("back", 0), ("back", 0), ("next", 1), ("next", 2), ("next", 3):
        query = query_of(press(client, run, f"present/{key}", query))
        assert (stranger.get(api).json()["step"], client.get(api).json()["step"]) == (step, 3)
    assert query == "present=1"


def test_an_attribute_that_is_not_on_the_ballot_is_greyed(client, run, api):
    client.post(f"{api}/step")
    assert re.findall('<tr class="refused">.*?<span>(.*?)<', present(client, run, "node=1")) == ["Outlook"]
