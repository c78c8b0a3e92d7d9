"""Ensembles through the REST API."""

import json
import math
import re

import pytest

from tests.clients import finished, ok, run_page

KINDS = [
    {"dataset": "penguins", "ensemble": "forest"},
    {"dataset": "hours-played", "ensemble": "bagging"},
    {"dataset": "golf-unknown", "ensemble": "adaboost"},
    {"dataset": "iris", "ensemble": "gradient_boosting", "subsample": 0.8},
    {"dataset": "penguin-mass", "ensemble": "gradient_boosting", "criterion": "absolute_error"},
]
each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: f"{kind['ensemble']} on {kind['dataset']}")


def started(client, dataset="penguins", **settings):
    return f"/api{run_page(client, dataset, **settings)}"


def members(client, url, **query):
    return ok(client.get(f"{url}/members", params=query))["members"]


@each_kind
def test_steps_by_tree_by_node_and_finishing_give_the_same_members(client, kind):
    whole, run = finished(client, trees=4, **kind)
    url = started(client, trees=4, **kind)
    [first] = members(client, url)
    assert (first["joined"], first["weight"], first["error"], first["metrics"]) == (False, None, None, None)
    client.post(f"{url}/step")
    stepped = ok(client.post(f"{url}/step", json={"unit": "tree", "count": 2}))
    assert [(step["action"], step["member"]) for step in stepped["steps"]] == [("join", 0), ("join", 1)]
    assert members(client, url)[-1]["metrics"] == stepped["run"]["metrics"]
    client.post(f"{url}/step", json={"count": 2})
    lines = client.post(f"{url}/step/stream", json={"unit": "tree"}).text.splitlines()
    listed = members(client, url)
    assert [json.loads(line)["step"] for line in lines] == [member["last_step"] for member in listed[2:]]
    assert listed == members(client, whole)
    assert listed[1:3] == members(client, url, offset=1, limit=2)
    assert listed[-1]["metrics"] == run["metrics"]
    assert ("out_of_bag" in run["metrics"]) == (kind["ensemble"] in ("bagging", "forest"))
    assert sum(member["leaves"] for member in listed) == run["leaves"]
    assert ok(client.post(f"{url}/step", json={"unit": "tree"}))["steps"] == []


def test_a_step_by_tree_finishes_a_single_tree(client):
    url = started(client, "play-tennis")
    assert client.post(f"{url}/step", json={"unit": "tree", "node": 0}).status_code == 422
    stepped = ok(client.post(f"{url}/step", json={"unit": "tree"}))
    assert stepped["run"]["done"]
    assert [step["step"] for step in stepped["steps"]] == [stepped["run"]["step"]]
    for reply in (client.get(f"{url}/members"), client.post(f"{url}/keep"), client.get(f"{url}/tree?member=1")):
        assert reply.is_client_error
        assert "single tree" in reply.text


def test_any_member_can_be_read_and_only_the_newest_changed(client):
    url, _ = finished(client, "penguins", ensemble="forest", trees=3)
    listed = members(client, url)
    trees = [ok(client.get(f"{url}/tree", params={"member": number})) for number in range(3)]
    assert trees[0] != trees[2] == ok(client.get(f"{url}/tree"))
    root = ok(client.get(f"{url}/nodes/0?member=1"))
    assert (root["member"], root["step"]) == (1, listed[1]["first_step"] + 1)
    assert ok(client.get(f"{url}/nodes/0"))["member"] == 2
    assert {client.get(f"{url}/tree?member={number}").status_code for number in (-1, 3)} == {404}
    split = {"attribute": root["candidates"][0]["attribute"]}
    ok(client.post(f"{url}/nodes/0/try?member=1", json=split))
    assert "Only the newest" in client.post(f"{url}/nodes/0/split?member=1", json=split).text

    assert ok(client.post(f"{url}/rewind", json={"member": 1}))["step"] == listed[1]["last_step"]
    assert {client.post(f"{url}/rewind", json=body).status_code for body in ({}, {"step": 0, "member": 0})} == {422}
    ok(client.post(f"{url}/nodes/0/split?member=1", json=split))
    assert [member["joined"] for member in members(client, url)] == [True, False]
    assert ok(client.post(f"{url}/finish"))["done"]
    assert ok(client.get(f"{url}/nodes/0?member=1"))["reason"] == "by_hand"


def test_routes_for_a_single_tree_say_so(client):
    url, _ = finished(client, "penguins", ensemble="bagging", trees=2)
    replies = [client.get(f"{url}/{path}") for path in ("rules", "prune/gains", "prune/path", "nodes/0/preview")]
    for reply in (*replies, client.post(f"{url}/prune", json={"method": "pessimistic"})):
        assert reply.status_code == 422
        assert "single tree" in reply.text


def test_keeping_the_best_round_can_be_undone(client):
    url, run = finished(client, "noisy", ensemble="gradient_boosting", trees=30, learning_rate=1)
    listed = ok(client.get(f"{url}/members"))
    scores = [member["metrics"]["validation"]["accuracy"] for member in listed["members"]]
    assert listed["best_round"] == scores.index(max(scores)) + 1 < 30
    kept = ok(client.post(f"{url}/keep"))
    assert (kept["done"], kept["metrics"]["validation"]["accuracy"]) == (True, max(scores))
    assert len(members(client, url)) == listed["best_round"]
    assert ok(client.post(f"{url}/undo"))["metrics"] == run["metrics"]


@pytest.mark.parametrize(("table", "cause"), [("1,a\n2,b", "every training row right"), ("1,a\n1,b", "chance")])
def test_notes_say_why_boosting_ended_early(client, table, cause):
    _, run = finished(client, csv=f"x,y\n{table}", ensemble="adaboost", columns={"x": "numeric"})
    assert cause in run["notes"][-1]


def test_rows_show_a_members_arithmetic(client):
    def rows(member, **settings):
        url, _ = finished(client, trees=3, **settings)
        found = ok(client.get(f"{url}/members/{member}/rows"))["rows"]
        assert ok(client.get(f"{url}/members/{member}/rows?offset=2&limit=3"))["rows"] == found[2:5]
        return members(client, url)[member], found

    _, bagged = rows(1, dataset="play-tennis", ensemble="bagging", samples=[[1], [2, 2, 14], [3]])
    assert {at: row["drawn"] for at, row in enumerate(bagged, 1) if row["drawn"]} == {2: 2, 14: 1}

    member, weighted = rows(1, dataset="play-tennis", ensemble="adaboost")
    wrong = [row for row in weighted if row["prediction"] != row["actual"]]
    assert sum(row["weight_before"] for row in wrong) == pytest.approx(member["error"])
    assert sum(row["weight_after"] for row in wrong) == pytest.approx(0.5)

    settings = {"dataset": "play-tennis", "ensemble": "gradient_boosting"}
    (member, first), (_, second) = rows(0, **settings), rows(1, **settings)
    assert member["label"] == "Yes"
    for row, later in zip(first, second, strict=True):
        assert row["score_before"] == pytest.approx(math.log(9 / 5))
        assert row["residual"] == pytest.approx((row["actual"] == "Yes") - 9 / 14)
        assert row["score_after"] == pytest.approx(later["score_before"])


ONE_ROW = {"csv": "x,y\n1,a", "columns": {"x": "numeric"}}
AWKWARD = [{"ensemble": method, **ONE_ROW} for method in ("forest", "adaboost", "gradient_boosting")]
READS = "", "/tree", "/nodes/0", "/members", "/members/0/rows", "/confusion", "/residuals", "/importance", "/rows"
READS += "/regions", "/rules", "/prune/auto", "/export/json"
POSTS = {"/predict": {"rows": [{}]}, "/cross-validation": {"folds": 2}, "/keep": {}, "/fork": {}}


@pytest.mark.parametrize("kind", KINDS + AWKWARD, ids=lambda kind: f"{kind['ensemble']} on {kind.get('dataset')}")
def test_every_route_answers_or_refuses_at_every_stage(client, kind):
    url = started(client, trees=2, **kind)
    for advance in ({"count": 1}, {"unit": "tree"}, {"count": 10_000}, {}):
        replies = [client.get(url + path) for path in READS]
        for reply in replies + [client.post(url + path, json=body) for path, body in POSTS.items()]:
            assert reply.status_code in (200, 201, 422), (reply.url, reply.text)
            assert not re.search(r'NaN|Infinity|"(accuracy|rmse|baseline|score)":null', reply.text)
        ok(client.post(f"{url}/rewind", json={"step": 0}))
        ok(client.post(f"{url}/step", json=advance))
