"""An ensemble in the classroom."""

import html
import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from app.datasets.examples import EXAMPLES
from tests.app.classroom.room import following, shared_run, until, vote
from tests.clients import ok

METHODS = "bagging", "forest", "adaboost", "gradient_boosting"
OPEN_TILE = re.compile(r'title="Tree (\d)[^>]*aria-current')


def shared(client, ensemble, done=0, dataset="play-tennis", **settings):
    """The path of its page, once so many trees are complete."""
    path = f"/runs/{shared_run(client, dataset, algorithm='cart', ensemble=ensemble, trees=3, **settings)['id']}"
    if done:
        ok(client.post(f"/api{path}/step", json={"count": done, "unit": "tree"}))
    return path


def pressed(client, page, button):
    action = re.search(rf'id="{button}"[^>]*formaction="([^"]*)"', page.text)[1]
    return client.post(html.unescape(action), follow_redirects=True).raise_for_status()


def beat(client, page):
    """The run's step, the node pointed at, and whether its scores are revealed."""
    query = dict(parse_qsl(urlsplit(str(page.url)).query))
    return ok(client.get(f"/api{page.url.path}"))["step"], query.get("node"), "node_reveal" in query


@pytest.mark.parametrize("ensemble", METHODS)
def test_the_clicker_goes_through_start_nodes_and_join_both_ways(client, ensemble):
    page = client.get(f"{shared(client, ensemble, max_depth=1)}?present=1")
    root = [(0, None, False), (0, "0", False), (0, "0", True)]
    beats = [*root, *((step, None, False) for step in (1, 2, 3, 4, 5)), (5, "0", False), (5, "0", True)]
    for button, route in ("present-next", beats[1:]), ("present-back", beats[-2::-1]):
        for expected in route:
            page = pressed(client, page, button)
            assert beat(client, page) == expected


def test_the_clicker_takes_whole_trees_both_ways(client):
    path = shared(client, "adaboost")
    for _ in range(7):
        client.post(f"/api{path}/step")
    page = client.get(f"{path}?present=trees")
    for button, steps in ("present-next", [9, 14, 14]), ("present-back", [9, 4, 0, 0]):
        for step in steps:
            page = pressed(client, page, button)
            assert beat(client, page) == (step, None, False)


def test_the_clicker_first_comes_back_from_an_earlier_tree(client):
    path = shared(client, "adaboost", done=2)
    for button in "present-next", "present-back":
        page = pressed(client, client.get(f"{path}?present=1&member=0&node=1"), button)
        assert (beat(client, page), page.url.params.get("member")) == ((9, None, False), None)


def test_a_stale_page_decides_nothing_in_the_next_tree(client):
    path = shared(client, "adaboost")
    stale = client.get(f"{path}?present=1&node=0&node_reveal=1")
    question = ok(client.post(f"/api{path}/question"), 201)
    ok(client.post(f"/api{path}/step", json={"count": 5}))  # to the next tree's undecided root
    assert beat(client, pressed(client, stale, "present-next")) == (5, "0", False)
    assert client.post(f"/api{path}/question/apply").status_code == 404
    assert client.post(f"/api{path}/question", json={"node": 0, "revision": 0}).status_code == 409
    again = ok(client.post(f"/api{path}/question"), 201)
    assert [(each["member"], each["node"]) for each in (question, again)] == [(0, 0), (1, 0)]
    late = {"attribute": "Wind", "question": question["id"]}
    assert client.post(f"/api{path}/question/vote", json=late).status_code == 409


def test_a_forests_ballot_has_the_drawn_attributes(client, live, stranger):
    path = shared(client, "forest", done=1)
    assert "Step on to the next tree" in client.post(f"/api{path}/question").text
    client.post(f"/api{path}/step")
    root, options = ok(client.get(f"/api{path}/nodes/0")), ok(client.post(f"/api{path}/question"), 201)["options"]
    assert options == root["drawn"]
    assert vote(live, f"/api{path}", root["best_undrawn"]).status_code == 422
    assert 'id="only-drawn"' in stranger.get(f"{path}/live").text
    assert "Tree 2 · Root" in client.get(f"{path}?member=0").text


@pytest.mark.parametrize("ensemble", METHODS)
def test_the_room_overrules_the_newest_tree(client, live, stranger, ensemble):
    path = shared(client, ensemble, done=1)
    client.post(f"/api{path}/step")
    first, best = client.get(f"/api{path}/tree?member=0").json(), client.get(f"/api{path}/nodes/0").json()["attribute"]
    choice = next(name for name in ok(client.post(f"/api{path}/question"), 201)["options"] if name != best)
    assert 'id="ballot"' in stranger.get(f"{path}/live").raise_for_status().text
    ok(vote(live, f"/api{path}", choice))
    ok(client.post(f"/api{path}/question/apply"))
    root = ok(stranger.get(f"/api{path}/nodes/0?member=1"))
    assert (root["attribute"], root["reason"]) == (choice, "by_hand")
    assert client.get(f"/api{path}/tree?member=0").json() == first


@pytest.mark.parametrize(
    ("dataset", "heading", "figures"),
    [
        ("bagging-ten-points", "Drawn", ["1"] * 7 + ["3"]),
        ("adaboost-ten-points", "Weight", ["0.07143"] * 6 + ["0.1667"] * 3 + ["0.07143"]),
        ("body-weight", "Residual", ["15.15", "4.35", "−13.7", "1.45", "5.45", "−12.7"]),
    ],
)
def test_voters_see_what_the_second_tree_learns_from(client, stranger, dataset, heading, figures):
    path = f"/runs/{shared_run(client, dataset, **EXAMPLES[dataset].settings)['id']}"
    client.post(f"/api{path}/step", json={"unit": "tree"})
    client.post(f"/api{path}/step")
    ok(client.post(f"/api{path}/question"), 201)
    assert re.findall(r">([^<]*)</t[hd]></tr>", stranger.get(f"{path}/live").text) == [heading, *figures]


@pytest.mark.parametrize("ensemble", METHODS)
def test_followers_see_the_tree_among_the_others_and_the_ensembles_score(client, stranger, ensemble):
    path = shared(client, ensemble, done=1)
    with following(stranger, f"{path}/live/events") as events:
        run = ok(client.post(f"/api{path}/step", json={"unit": "tree"}))["run"]
        scene = until(events, lambda scene: f"Step {run['step']}<" in scene)
    assert f"validation accuracy {run['metrics']['validation']['accuracy']:.1%} after 2 of 3" in scene
    assert ("out of bag" in scene.partition("</section>")[0]) == (ensemble in ("bagging", "forest"))
    assert OPEN_TILE.findall(scene) == ["2"]
    for query, opened in ("member=0", "1"), ("step=1", "1"), ("member=99", "2"), ("member=x", "2"):
        assert OPEN_TILE.findall(stranger.get(f"{path}/embed/live?{query}").text) == [opened]


@pytest.mark.parametrize("ensemble", METHODS)
def test_a_fork_from_within_a_tree_ends_as_the_run_does(client, stranger, ensemble):
    api = f"/api{shared(client, ensemble, done=3)}"
    fork = f"/api/runs/{ok(stranger.post(f'{api}/fork', json={'step': ok(client.get(api))['step'] // 2}), 201)['id']}"
    ok(stranger.post(f"{fork}/finish"))
    for route in "members", "tree", "tree?member=1":
        assert ok(stranger.get(f"{fork}/{route}")) == ok(client.get(f"{api}/{route}"))


def test_a_viewer_opens_a_large_ensembles_trees_but_grows_none(client, stranger):
    rows = np.random.default_rng(0).integers(0, 9, (26_000, 20))
    csv = "\n".join([",".join(f"x{column}" for column in range(20)), *(",".join(map(str, row)) for row in rows)])
    path = shared(client, "forest", done=3, csv=csv.encode(), max_depth=2, validation=0)
    page = stranger.get(f"{path}?member=0").raise_for_status().text
    assert ("data-single-tree" in page, "data-single-tree" in client.get(path).text) == (False, True)
    assert stranger.get(f"{path}/embed?member=1").status_code == 200
    heavy = [stranger.post(f"{path}/single-tree"), stranger.post(f"/api{path}/cross-validation", json={})]
    assert [reply.status_code for reply in heavy] == [403, 403]


def test_the_clicker_takes_back_one_tree_of_a_finish(client):
    path = shared(client, "adaboost", done=3)
    page = client.get(f"{path}?present=trees")
    for step in 9, 4, 0:
        page = pressed(client, page, "present-back")
        assert beat(client, page)[0] == step


def test_the_room_is_not_asked_to_choose_the_only_attribute_drawn(client):
    refused = client.post(f"/api{shared(client, 'forest', 0, 'iris', attributes_per_node=1)}/question")
    assert refused.status_code == 422
    assert "nothing to vote on" in refused.text
