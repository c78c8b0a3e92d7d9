"""From a table to a good tree in one click or one request, and how its smoothing is explained."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from app.explanations import cuts
from app.explanations.formatter import Formatter
from app.explanations.sentences import verdict
from engine import Action, predictions
from tests.app import models
from tests.app.explanations.test_arithmetic import PLACES, worked_out
from tests.app.exports.running import assert_agree, new_rows
from tests.browsing import assert_accessible
from tests.clients import finished, ok, run_page, upload
from tests.engine.models import grown, planted_at_random, random_table
from tests.engine.pruning.test_auto import with_smoothing

TABLE = random_table(1, 400, classes=2)[0].replace(",0\n", ",no\n").replace(",1\n", ",yes\n").rpartition("\n")[0]


def test_one_request_gives_a_finished_run(client):
    dataset = upload(client, TABLE)["id"]
    found = ok(client.post("/api/runs/auto", json={"dataset": dataset, "metric": "log_loss"}), 201)
    run, url = found["run"], f"/api/runs/{found['run']['id']}"
    tried = {each["algorithm"]: each for each in found["tried"]}
    assert (list(tried), found["metric"], run["done"]) == (["cart", "c45", "chaid"], "log_loss", True)
    trials = ok(client.get(f"{url}/prune/auto"))
    chosen, own = trials["trials"][trials["chosen"]], tried[run["settings"]["algorithm"]]
    assert (chosen["leaves"], chosen["score"]) == (run["leaves"], own["score"])
    assert chosen["smoothing"] > 0
    assert client.post(f"{url}/prune", json={"method": "auto"}).json()["step"] == run["step"]
    page = url.removeprefix("/api")
    assert "Smooth the answers" in client.get(f"{page}/solution").text + client.get(f"{page}?method=auto").text


@pytest.mark.parametrize(
    ("asked", "status"), [({"dataset": "nothing"}, 404), ({"dataset": "iris", "pruning": "rules"}, 422)]
)
def test_a_search_that_is_refused_leaves_no_run(client, asked, status):
    assert client.post("/api/runs/auto", json=asked).status_code == status
    assert "Iris" not in client.get("/api/runs").text


# Yes is 40% of one group and 5% of the other, so a split ranks the rows but changes no answer.
RARE = "x,y\n" + "a,yes\n" * 40 + "a,no\n" * 60 + "b,yes\n" * 5 + "b,no\n" * 95


@pytest.mark.parametrize("query", ["", "?method=auto"])
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"metric": "auc"}, ["Every leaf predicts “no”"]),
        ({"metric": "accuracy"}, ["judge by AUC"]),
        ({"metric": "auc", "cutoff": 0.9}, []),
        ({"metric": "auc", "class_weight": "balanced"}, []),
    ],
)
def test_a_tree_with_one_answer_says_what_to_do(client, settings, expected, query):
    path = run_page(client, csv=RARE, finish=True, pruning="auto", validation=0, **settings)
    page = client.get(path + query).text
    assert [said for said in ("Every leaf predicts “no”", "judge by AUC") if said in page] == expected


def test_a_split_by_hand_that_finish_cuts_is_named_and_can_be_restored(client):
    path, said = run_page(client, "noisy", finish=True, pruning="auto"), "that you made by hand"
    node = ok(client.get(f"/api{path}/tree"))["nodes"][-1]["id"]
    client.post(f"{path}/nodes/{node}/split", params={"node": node, "node_attribute": 0})
    assert said not in client.get(path).text
    client.post(f"{path}/finish")
    page = client.get(path).text
    assert said in page
    client.post(re.search('id="overruled".*?action="(.*?)"', page)[1])
    assert said not in client.get(path).text
    assert node in [each["parent"] for each in ok(client.get(f"/api{path}/tree"))["nodes"]]
    assert ok(client.get(f"/api{path}"))["done"]
    client.post(f"{path}/nodes/{node}/prune")
    ok(client.post(f"/api{path}/prune", json={"method": "cost_complexity", "cp": 0}))
    assert said not in client.get(path).text


def test_one_click_from_the_preview(page):
    dataset = page.request.post(
        "/api/datasets", multipart={"file": {"name": "t.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}}
    )
    page.goto(f"/data/{dataset.json()['id']}")
    page.click("#start-good-tree")
    expect(page.locator("#good-tree")).to_contain_text("tried CART, C4.5 and CHAID by accuracy, and chose")
    expect(page.locator("#algorithms tbody tr")).to_have_count(3)
    expect(page.locator("#score")).not_to_contain_text("optimistic")
    assert_accessible(page)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "auc", "f1", "log_loss", "cost"])
def test_the_trials_are_shown_by_the_metric(client, metric):
    url, _ = finished(client, "golf", pruning="auto", metric=metric)
    text = client.get(f"{url.removeprefix('/api')}/tabs/auto").text
    assert "Up to 1 leaf" in text
    assert metric.split("_")[0] in text.lower()


@pytest.mark.parametrize("settings", [{"classes": 2, "class_weight": "balanced"}, {"algorithm": "c45"}, {"classes": 0}])
def test_the_arithmetic_of_smoothing_gives_each_nodes_answer(settings):
    model = with_smoothing(planted_at_random(1, max_depth=3, **settings).stepped(), 5)
    fmt, task, last = Formatter(model.task, PLACES), model.task, model.step_at(model.step)
    assert (last.action, verdict(fmt, last).headline) == (Action.SMOOTH, "Smooth the answers")
    assert worked_out(cuts.arithmetic(fmt, last))
    for node in (node for node in model.walk() if node.id and node.n):
        [shown] = worked_out(cuts.topics(fmt, step := model.step_of(node.id))["smoothing"].blocks()).values()
        label = node.prediction if task.positive is None else task.classes[task.positive]
        assert np.isclose(shown, node.value if task.regression else node.probabilities[label], atol=1e-6)
        assert node.is_split or "is smoothed" in " ".join(verdict(fmt, step))


def test_autos_weakest_links_are_said_to_go_by_entropy():
    model = grown("noisy", pruning="auto", metric="log_loss")
    assert "times its entropy" in cuts.arithmetic(Formatter(model.task), model.step_at(model.last_grown + 1))[0]


@pytest.mark.parametrize("settings", [{"algorithm": "c45"}, {"classes": 2, "cutoff": 0.4}, {"classes": 0}])
def test_exports_give_the_smoothed_answers(settings):
    plain, rows = models.planted_at_random(1, max_depth=4, **settings).stepped(), new_rows(2)
    assert assert_agree(with_smoothing(plain, 50), rows) != [found.prediction for found in predictions(plain, rows)]
