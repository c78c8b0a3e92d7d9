"""The REST API's main job, and its refusals, against a live server."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.clients import ok, run_page, upload
from tests.engine.models import random_table

TENNIS = {"dataset": "play-tennis", "algorithm": "id3"}


def start(client, **settings):
    return f"/api{run_page(client, **settings or TENNIS)}"


def refusal(reply, status):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text
    return reply.json()["detail"]


def test_the_main_job(stranger, live):
    text, _ = random_table(0, rows=300)
    dataset = ok(stranger.post("/api/datasets", files={"file": ("mine.csv", text)}), 201)
    assert (dataset["name"], dataset["rows"], dataset["target"]) == ("mine", 300, "y")
    with live.client(dataset["owner_key"]) as client:
        assert dataset["id"] in [listed["id"] for listed in ok(client.get("/api/datasets"))["datasets"]]
        url = start(client, dataset=dataset["id"])
        run = ok(client.get(url))
        assert "owner_key" not in run
        assert (run["nodes"], run["done"], run["metrics"]["validation"]["n"], run["metrics"]["test"]) == (
            1,
            False,
            90,
            None,
        )

        stepped = ok(client.post(f"{url}/step", json={"count": 2}))
        assert [(step["node"], len(step["candidates"])) for step in stepped["steps"]] == [(0, 5), (1, 5)]
        assert ok(client.get(f"{url}/nodes/0")) == stepped["steps"][0]

        finished = ok(client.post(f"{url}/finish"))
        tree = ok(client.get(f"{url}/tree"))["nodes"]
        assert (finished["done"], len(tree)) == (True, finished["nodes"])
        assert all(node["parent"] < node["id"] for node in tree[1:])
        assert ok(client.post(f"{url}/step")) == {"steps": [], "run": finished}

        preview, pruned = ok(client.get(f"{url}/nodes/1/preview")), ok(client.post(f"{url}/nodes/1/prune"))
        assert preview == {name: pruned[name] for name in preview}
        assert pruned["nodes"] < finished["nodes"]
        assert pruned["metrics"] != finished["metrics"]
        assert ok(client.post(f"{url}/nodes/1/restore"))["metrics"] == finished["metrics"]

        undone = [ok(client.post(f"{url}/undo"))["nodes"] for _ in range(4)]
        assert undone == [pruned["nodes"], finished["nodes"], stepped["run"]["nodes"], 1]
        assert "nothing to undo" in refusal(client.post(f"{url}/undo"), 409)
        assert ok(client.post(f"{url}/redo"))["nodes"] == stepped["run"]["nodes"]
        ok(client.post(f"{url}/step"))
        assert "nothing to redo" in refusal(client.post(f"{url}/redo"), 409)

        assert client.delete(url).status_code == 204
        refusal(client.get(url), 404)


def test_textbook_tables_train_whole_and_validate_on_a_companion(client):
    run = ok(client.get(start(client)))
    assert (run["metrics"]["train"]["n"], run["metrics"]["validation"]["n"]) == (14, 10)
    assert ok(client.get(start(client, **TENNIS, validation=0)))["metrics"]["validation"] is None
    assert ok(client.get(start(client, dataset="chaid-three-groups")))["metrics"]["train"]["n"] == 120
    assert [part["n"] for part in ok(client.get(start(client, dataset="titanic")))["metrics"].values()] == [
        1321,
        440,
        440,
    ]


def test_every_example_finishes_and_its_settings_can_be_sent_back(client):
    for dataset in ok(client.get("/api/datasets"))["datasets"]:
        for settings in ({"algorithm": "id3"}, {"convention": "rpart"}, {"algorithm": "chaid"}, {"algorithm": "stump"}):
            run = ok(client.post(f"{start(client, dataset=dataset['id'], **settings)}/finish"))
            again = ok(client.post(f"{start(client, **run['settings'])}/finish"))
            assert run["done"]
            assert again | {"id": run["id"]} == run


def test_stepping_goes_on_into_the_pruning(client):
    url = start(client, dataset="titanic", algorithm="c45", confidence=0.01)
    steps = ok(client.post(f"{url}/step", json={"count": 100}))["steps"]
    assert (steps[-1]["action"], steps[-1]["reason"]) == ("prune", "pessimistic")
    assert steps[-1]["figures"]["leaf_estimate"] < steps[-1]["figures"]["subtree_estimate"] + 0.1
    assert not ok(client.post(f"{url}/rewind", json={"step": len(steps) - 1}))["done"]
    assert ok(client.post(f"{url}/step"))["run"]["done"]
    assert ok(client.post(f"{url}/nodes/{steps[-1]['node']}/restore"))["done"]  # the pruner does not argue


def test_streaming_gives_the_same_decisions(client):
    expected = ok(client.post(f"{start(client)}/step", json={"count": 99}))["steps"]
    url = start(client)
    assert "revision 0, not 5" in refusal(client.post(f"{url}/step/stream", json={"revision": 5}), 409)
    first = client.post(f"{url}/step/stream", json={"count": 3})
    assert first.headers["content-type"] == "application/jsonl"
    lines = first.text.splitlines() + client.post(f"{url}/step/stream").text.splitlines()
    assert [json.loads(line) for line in lines] == expected
    assert ok(client.get(url))["revision"] == len(expected) == 8


def test_an_undecided_node_shows_what_growth_would_do(client):
    url = start(client)
    ahead = ok(client.get(f"{url}/nodes/0"))
    assert (ahead["step"], ok(client.get(url))["nodes"]) == (None, 1)
    assert ahead | {"step": 1} == ok(client.post(f"{url}/step"))["steps"][0]


def test_overriding(client):
    url = start(client, dataset="penguins", validation=0)
    split = {"attribute": "body_mass_g", "threshold": 4000}
    tried = ok(client.post(f"{url}/nodes/0/try", json=split))
    ok(client.post(f"{url}/nodes/0/split", json=split))
    assert ok(client.get(f"{url}/nodes/0"))["split"] == tried
    ok(client.post(f"{url}/nodes/1/split", json={"attribute": "island", "groups": [["Dream"]]}))
    assert [node["test"] for node in ok(client.get(f"{url}/tree"))["nodes"][1:]] == [
        {"op": "<=", "value": 4000},
        {"op": ">", "value": 4000},
        {"op": "in", "values": ["Dream"]},
        {"op": "in", "values": ["Torgersen", "Biscoe"]},
    ]
    assert ok(client.post(f"{url}/finish"))["metrics"]["train"]["accuracy"] > 0.99


def test_predicting(client):
    url = start(client)
    ok(client.post(f"{url}/finish"))
    rows = [
        {"Outlook": "Overcast"},
        {"Outlook": "sunny ", "Humidity": "Normal", "PlayTennis": "No"},
        {"Outlook": "Hail"},
    ]
    overcast, sunny, hail = ok(client.post(f"{url}/predict", json={"rows": rows}))["predictions"]
    assert (
        overcast | {"prediction": "Yes", "probabilities": {"No": 0, "Yes": 1}, "path": [0, 2], "notes": []} == overcast
    )
    assert (sunny["prediction"], sunny["path"], hail["probabilities"]["Yes"]) == ("Yes", [0, 1, 5], 9 / 14)
    assert "Did you mean “Outlook”" in refusal(client.post(f"{url}/predict", json={"rows": [{"Outlok": "Rain"}]}), 422)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"a,b,c\n", "no rows"), (b"\x89PNG\r\n\x1a\n" + bytes(99), "image")]
)
def test_a_file_that_is_no_table(client, content, cause):
    before = ok(client.get("/api/datasets"))
    assert cause in refusal(client.post("/api/datasets", files={"file": ("t.csv", content)}), 422)
    assert ok(client.get("/api/datasets")) == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "Nothing"}, "no column named “Nothing”"),
        ({"columns": {"island": "numeric"}}, "Torgersen"),
        ({"columns": {"species": "ignore"}}, "is the target"),
        ({"max_depth": -1}, "max_depth should be greater"),
        ({"min_leaf": 0}, "min_leaf"),
        ({"validation": 0.6, "test": 0.6}, "too few training rows"),
        ({"depth": 3}, "not a known field"),
        ({"algorithm": "chaid", "convention": "weka"}, "no weka convention"),
        ({"algorithm": "c45", "target": "body_mass_g"}, "predicts classes"),
        ({"criterion": "variance"}, "cannot use the criterion"),
        ({"algorithm": "id3", "missing": "surrogate"}, "two-way splits"),
        ({"target": "body_mass_g", "missing": "most_common_in_class"}, "no classes"),
        ({"alpha_merge": 0.1}, "setting of CHAID"),
        ({"cp": 0.1, "ccp_alpha": 0.1}, "only one"),
        ({"cp": 0.1, "pruning": "none"}, "Only cost_complexity"),
        ({"pruning": "reduced_error", "validation": 0}, "needs validation rows"),
        ({"class_weight": {"Emperor": 2}}, "Emperor"),
    ],
    ids=str,
)
def test_settings_that_make_no_sense(client, settings, cause):
    assert cause in refusal(client.post("/api/runs", json={"dataset": "penguins"} | settings), 422)


@pytest.mark.parametrize(
    ("action", "body", "status", "cause"),
    [
        ("nodes/99/prune", None, 404, "no node 99"),
        ("nodes/-1/restore", None, 404, "no node -1"),
        ("nodes/1/prune", None, 422, "is a leaf"),
        ("nodes/0/restore", None, 422, "not pruned"),
        ("nodes/0/split", {"attribute": "species"}, 422, "is the target"),
        ("nodes/0/split", {"attribute": "island", "threshold": 1}, 422, "give it groups"),
        ("nodes/0/split", {"attribute": "island", "groups": [["Mars"]]}, 422, "no label “Mars”"),
        ("nodes/0/split", {"attribute": "island", "groups": [["Dream"], ["Dream"]]}, 422, "twice"),
        ("nodes/0/split", {"attribute": "body_mass_g", "threshold": 1}, 422, "the same way"),
        ("step", {"node": 0}, 422, "already decided"),
        ("step", {"count": 0}, 422, "count should"),
        ("step", {"revision": 0}, 409, "revision 1, not 0"),
        ("undo", {"revision": 7}, 409, "revision 1, not 7"),
        ("rewind", {"step": 2}, 404, "steps 0 to 1"),
    ],
    ids=str,
)
def test_a_refused_change_changes_nothing(client, action, body, status, cause):
    url = start(client, dataset="penguins")
    before = ok(client.post(f"{url}/step"))["run"]
    assert cause in refusal(client.post(f"{url}/{action}", json=body), status)
    assert ok(client.get(url)) == before


def test_others_cannot_tell_that_it_exists(client, stranger):
    dataset = upload(client, "a,b\nx,y\nz,w")["id"]
    url = start(client, dataset=dataset)
    refusal(stranger.post("/api/runs", json={"dataset": dataset}), 404)
    refusal(stranger.post("/api/runs", json=TENNIS | {"validation_dataset": dataset}), 404)
    for reply in (stranger.get(url), stranger.get(f"{url}/tree"), stranger.post(f"{url}/step"), stranger.delete(url)):
        assert refusal(reply, 404) == refusal(stranger.get("/api/runs/nothing"), 404)


def test_simultaneous_steps_lose_and_double_nothing(client):
    url = start(client, dataset="noisy")
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: ok(client.post(f"{url}/step")), range(48)))
    assert sorted(reply["steps"][0]["node"] for reply in replies) == list(range(48))
    assert ok(client.get(url))["revision"] == 48


def test_every_acknowledged_action_survives_sigkill(start_server, key):
    server = start_server()
    with server.client(key) as client:
        dataset = upload(client, random_table(1, rows=200)[0])["id"]
        url, states = start(client, dataset=dataset), []
        for action in ("step", "step", "nodes/1/prune", "step", "nodes/1/restore", "finish", "undo"):
            ok(client.post(f"{url}/{action}"))
            states.append((ok(client.get(url)), ok(client.get(f"{url}/tree"))))
    server.kill()
    with server.start().client(key) as client:
        assert (ok(client.get(url)), ok(client.get(f"{url}/tree"))) == states[-1]
        for run, tree in states[3::-1]:
            assert ok(client.post(f"{url}/undo"))["metrics"] == run["metrics"]
            assert ok(client.get(f"{url}/tree")) == tree
        ok(client.post(f"{url}/finish"))
        assert ok(client.get(f"{url}/tree")) == states[-2][1]
