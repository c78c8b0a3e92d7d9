"""Practise and exercises over HTTP."""

import re

import pytest

from app.practice.exercises import TOPICS
from tests.clients import run_page, upload
from tests.files import pitfall_file


def test_a_whole_tree_through_the_api(client):
    run = f"/api{run_page(client, algorithm='id3')}"
    asked = client.get(f"{run}/practice")
    assert [question["key"] for question in asked.json()["questions"]] == [
        "impurity", "gain-0", "gain-1", "gain-2", "gain-3", "choice"
    ]  # fmt: skip
    assert not re.search(r"\d\.\d", asked.text)

    answers = {"impurity": 0.94, "gain-0": "0,171", "gain-1": "", "choice": "split-2"}
    marks = client.post(f"{run}/practice/check", json={"answers": answers}).json()["marks"]
    assert {key: mark["diagnosis"] for key, mark in marks.items()} == {
        "impurity": None, "gain-0": "natural_log", "choice": "not_the_best"
    }  # fmt: skip
    assert marks["impurity"] == {"right": True, "diagnosis": None, "message": "Right: 0.9403."}
    assert client.post(f"{run}/practice/next", json={"answers": answers}).status_code == 422
    assert client.post(f"{run}/practice/check", json={"answers": {"gain-9": "1"}}).status_code == 422
    assert client.post(f"{run}/practice/check", json={"node": 7}).status_code == 422
    assert client.post(f"{run}/practice/next", json={"revision": 5}).status_code == 409
    assert client.get(run).json()["revision"] == 0

    for choice in "split-0", "split-2", "split-3":
        left = client.post(f"{run}/practice/next", json={"answers": {"choice": choice}}).json()
    assert left == {"node": None, "revision": 3, "questions": []}
    assert (client.get(run).json()["done"], client.get(run).json()["leaves"]) == (True, 5)
    assert client.post(f"{run}/practice/next", json={}).status_code == 422


def test_only_the_owner_practises_and_a_fork_is_ones_own(client, stranger):
    run = run_page(client, algorithm="id3")
    routes = [("GET", f"/api{run}/practice"), ("GET", f"{run}/practise"), ("POST", f"{run}/practise/next")]
    routes += [("POST", f"/api{run}/practice/check"), ("POST", f"/api{run}/practice/next")]
    routes += [("POST", f"{run}/practise/restart")]
    for status in 404, 403:
        assert {stranger.request(method, path, json={}).status_code for method, path in routes} == {status}
        client.post(f"/api{run}/share")
    assert stranger.get(f"/runs/{stranger.post(f'/api{run}/fork').json()['id']}/practise").status_code == 200


def test_bagging_is_neither_offered_nor_taken(client):
    run = run_page(client, steps=1, ensemble="bagging")
    assert 'id="practise"' not in client.get(run).raise_for_status().text
    assert "this run is an ensemble" in client.get(f"{run}/practise").text
    replies = [client.get(f"/api{run}/practice")]
    replies += [client.post(f"/api{run}/practice/{verb}", json={}) for verb in ("check", "next")]
    replies += [client.post(f"{run}/practise/{verb}") for verb in ("next", "restart")]
    assert {(reply.status_code, "this run is an ensemble" in reply.text) for reply in replies} == {(422, True)}
    assert client.get(f"/api{run}").json()["step"] == 1


def test_the_page_holds_no_score_until_it_is_asked_for(client):
    run = run_page(client, algorithm="id3")
    page = client.get(f"{run}/practise").text
    assert not re.search(r"0\.94|0\.24[67]|0\.15[12]", page)
    assert "0.247" in client.get(f"{run}/practise?revision=0&show=0").text


def test_a_second_click_and_old_answers_change_nothing(client):
    run = run_page(client, algorithm="id3")
    for _ in range(2):
        assert client.post(f"{run}/practise/next?revision=0", data={"choice": "split-0"}).status_code == 303
    assert client.get(f"/api{run}").json()["revision"] == 1
    page = client.get(f"{run}/practise?revision=0&impurity=0.94").text
    assert "The tree has changed" in page
    assert "0.94" not in page


def test_the_page_says_where_it_does_not_apply(client):
    run = run_page(client, "titanic", algorithm="chaid")
    assert "CHAID chooses by significance" in client.get(f"{run}/practise").raise_for_status().text
    assert "CHAID chooses by significance" in client.get(f"/api{run}/practice").json()["detail"]


@pytest.mark.parametrize("number", [1, 3, 5, 8, 13, 14, 16, 19, 22, 23, 27])
@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_awkward_tables(client, number, algorithm):
    table = pitfall_file(number).read_bytes()
    dataset = upload(client, table)
    columns = {column["name"]: column["kind"].replace("ignore", "nominal") for column in dataset["columns"]}
    run = run_page(client, dataset["id"], algorithm=algorithm, columns=columns | {dataset["target"]: "nominal"})
    for revision in range(3):
        keys = [question["key"] for question in client.get(f"/api{run}/practice").json()["questions"]]
        query = dict.fromkeys(keys, "0") | {"revision": revision, "show": [key.split("-")[-1] for key in keys]}
        page = client.get(f"{run}/practise", params=query).raise_for_status().text
        assert not re.search(r"\bnan\b|<script>", page)
        assert client.post(f"{run}/practise/next").status_code == 303


def test_an_exercise_its_key_and_its_run_agree(stranger):
    order = {"seed": 7, "criterion": "gini", "size": "large", "numeric": True}
    sheet, key = (stranger.get(f"/api/exercises{path}", params=order).json() for path in ("", "/key"))
    run = f"/api/runs/{stranger.post('/api/exercises', json=order).json()['id']}"
    assert [row["cells"] for row in stranger.get(f"{run}/rows").json()["rows"]] == sheet["rows"]
    stranger.post(f"{run}/finish")
    assert stranger.get(f"{run}/tree").json()["nodes"] == key["nodes"]
    assert [split["attribute"] for split in key["splits"]] == [
        node["attribute"] for node in key["nodes"] if node["attribute"]
    ]


@pytest.mark.parametrize("query", ["seed=-1", "seed=1000000", "seed=x", "seed=1&size=huge"])
def test_a_bad_order_is_refused(stranger, query):
    assert {stranger.get(f"{path}?{query}").status_code for path in ("/exercises", "/api/exercises")} == {422}


def answer(client, run, topic=None, node=None):
    """The questions that are asked, once the page has shown the working of each."""
    place = {name: value for name, value in (("topic", topic), ("node", node)) if value is not None}
    asked = client.get(f"/api{run}/practice", params=place).raise_for_status().json()
    keys = [question["key"] for question in asked["questions"]]
    parts = ["impurity", "0", "sides", "choice", "row-1", "error", "round", "residuals", "update"]
    query = dict.fromkeys(keys, "1") | {"topic": topic, "at": node, "revision": asked["revision"], "show": parts}
    page = client.get(f"{run}/practise", params=query).raise_for_status().text
    assert all(f'id="reply-{key}"' in page for key in keys)
    assert not re.search(r"\bnan\b|\bNone\b", page)
    return keys


@pytest.mark.parametrize("topic", TOPICS)
def test_every_topic_has_a_sheet_a_key_and_a_run_that_agree(stranger, topic):
    order = {"seed": 3, "topic": topic, "criterion": "error", "numeric": True}
    sheet, key = (stranger.get(f"/api/exercises{path}", params=order).json() for path in ("", "/key"))
    assert [question["key"] for question in sheet["questions"]] == list(key["answers"])
    for path in "/exercises", "/exercises/key":
        assert sheet["name"] in stranger.get(path, params=order).raise_for_status().text
    run, _, query = stranger.post("/exercises/practise", params=order).headers["location"].partition("/practise")
    place = {"topic": topic} if query else {}
    shared = {name: key["answers"][name] for name in answer(stranger, run, **place) if name in key["answers"]}
    shared.pop("error_rate", None)  # Practise takes fewer rows
    marks = stranger.post(f"/api{run}/practice/check", json=place | {"answers": shared}).json()["marks"]
    assert len(marks) >= 3
    assert all(mark["right"] for mark in marks.values())


@pytest.mark.parametrize(
    ("topic", "method"),
    [
        ("pruning", {"method": "reduced_error", "prune_order": "bottom_up"}),
        ("pessimistic_pruning", {"method": "pessimistic", "estimate": "leaf_penalty"}),
    ],
)
def test_practised_pruning_ends_at_the_algorithms_tree(client, topic, method):
    own, other = (run_page(client, "noisy", max_depth=4) for _ in range(2))
    assert client.get(f"/api{own}/practice", params={"topic": topic}).status_code == 422
    for run in own, other:
        client.post(f"/api{run}/finish")
    assert f"?topic={topic}" in client.get(f"{own}/practise").text
    grown, asked = client.get(f"/api{own}").json()["leaves"], client.get(f"/api{own}/practice?topic={topic}").json()
    assert answer(client, own, topic) == [f"{name}-{asked['node']}" for name in ("leaf", "subtree", "choice")]
    while asked["node"] is not None:
        asked = client.post(f"/api{own}/practice/next", json={"topic": topic, "node": asked["node"]}).json()
    client.post(f"/api{other}/prune", json=method).raise_for_status()
    splits = [
        [node["id"] for node in client.get(f"/api{run}/tree").json()["nodes"] if node["state"] == "split"]
        for run in (own, other)
    ]
    assert splits[0] == splits[1]
    assert len(splits[0]) + 1 < grown


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("adaboost-ten-points", {"ensemble": "adaboost"}),
        ("penguins", {"ensemble": "adaboost", "convention": "sklearn", "learning_rate": 0.5}),
        ("body-weight", {"ensemble": "gradient_boosting"}),
        ("hours-played", {"ensemble": "gradient_boosting", "criterion": "absolute_error"}),
        ("dosage", {"ensemble": "gradient_boosting", "l2": 1}),
        ("titanic", {"ensemble": "gradient_boosting"}),
        ("iris", {"ensemble": "gradient_boosting"}),
    ],
)
def test_boosting_is_practised_a_tree_at_a_time(client, source, settings):
    run = run_page(client, source, trees=2, **settings)
    assert 'id="practise"' in client.get(run).text
    trees = 0
    while keys := answer(client, run):
        assert len(keys) >= 3
        assert client.post(f"{run}/practise/next").status_code == 303
        trees += 1
    assert trees == len(client.get(f"/api{run}/members").json()["members"]) >= 2
    assert "The last round is over" in client.get(f"{run}/practise").text
    for topic in "splits", "classify", "pruning":
        assert client.get(f"/api{run}/practice", params={"topic": topic}).status_code == 422


@pytest.mark.parametrize("source", ["play-tennis", "hours-played", "penguins", "golf-unknown"])
def test_a_grown_tree_classifies_rows(client, source):
    run = run_page(client, source, max_depth=2)
    client.post(f"/api{run}/finish")
    assert client.get(f"/api{run}/practice").json()["node"] is None
    assert "prediction-4" in answer(client, run, "classify")
    assert client.post(f"{run}/practise/next?topic=classify").headers["location"] == f"{run}/practise"


@pytest.mark.parametrize("query", ["topic=x", "topic=pruning&at=0", "topic=adaboost", "at=-1", "at=x", f"at={10**30}"])
def test_a_place_that_is_not_there_gives_the_first_questions(client, query):
    run = run_page(client, algorithm="id3")
    assert "At the root" in client.get(f"{run}/practise?{query}").raise_for_status().text
