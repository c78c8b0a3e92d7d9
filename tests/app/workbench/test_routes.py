"""The workbench's routes, as a browser without JavaScript and htmx use them."""

import html
import re
from collections import Counter
from importlib import import_module

import numpy as np
import pytest

from app.datasets.examples import EXAMPLES
from app.features import API, PAGES
from app.runs.query import ViewQuery
from tests.clients import HTMX, run_page
from tests.files import pitfall_file


def address(reply, element):
    """Where the button or link with this id leads."""
    return html.unescape(re.search(rf'id="{element}"[^>]*(?:formaction|href)="([^"]*)"', reply.text)[1])


def text_of(reply, element):
    return html.unescape(re.search(rf'id="{element}"[^>]*>([^<]*)', reply.text)[1])


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_starts_steps_and_finishes_with_plain_forms(client, example):
    assert f'action="/examples/{example}"' in client.get("/").text
    page = client.post(f"/examples/{example}", follow_redirects=True)
    for button in ("step", "step", "finish"):
        page = client.post(address(page, button), follow_redirects=True)
        assert page.status_code == 200
    run = client.get(f"/api{page.url.path}").json()
    assert run["done"]
    assert run["settings"].items() >= EXAMPLES[example].settings.items()
    for tab in ("leaves", "outline"):
        assert client.get(f"{page.url.path}/tabs/{tab}").status_code == 200


def test_the_score_names_its_rows(client):
    assert "10 made-up rows" in client.get(run_page(client)).text
    assert "Training accuracy" in client.get(run_page(client, "golf")).text
    assert re.search(r"Validation RMSE.*103 rows · R²", client.get(run_page(client, "penguin-mass")).text, re.DOTALL)


def test_the_preview_is_what_pruning_and_restoring_then_give(client):
    run = run_page(client, "penguins")
    page = client.post(f"{run}/finish", headers=HTMX)
    for action in ("prune", "restore"):
        foretold = text_of(client.get(f"{run}?node=1"), "score-then")
        assert foretold != text_of(page, "score-now")
        page = client.post(f"{run}/nodes/1/{action}", headers=HTMX)
        assert text_of(page, "score-now") == foretold


def test_after_finish_the_arrow_shows_the_whole_change(client):
    run = run_page(client, algorithm="id3")
    client.post(f"{run}/step")
    page = client.post(f"{run}/finish", follow_redirects=True)
    assert (text_of(page, "score-now"), text_of(page, "tree-size")) == ("90.0%", "5 leaves")
    assert "▲</span>&nbsp;20.0" in page.text
    assert "the change since step 1." in page.text
    assert "since" not in client.post(address(page, "back")).headers["location"]


def test_the_arrow_spans_all_that_find_a_good_tree_did(client):
    run = run_page(client, "noisy", finish=True)
    grown = client.get(f"/api{run}").json()
    page = client.post(f"{run}/auto", follow_redirects=True)
    before, after = (one["metrics"]["validation"]["accuracy"] for one in (grown, client.get(f"/api{run}").json()))
    assert f"▲</span>&nbsp;{100 * (after - before):.1f}" in page.text


@pytest.mark.parametrize(("back", "forward"), [("undo", "step"), ("present/back", "present/next")])
def test_going_back_from_pruning_into_growth_lets_the_tree_grow_again(client, back, forward):
    run = run_page(client, "iris", finish=True)
    client.post(f"{run}/{forward}?method=cost_complexity")
    queries = [client.post(f"{run}/{back}?method=cost_complexity").headers["location"] for _ in range(2)]
    assert ["method" in query for query in queries] == [True, False]


def test_choosing_a_method_selects_the_node_that_it_cuts_first(client):
    run = run_page(client, "noisy", finish=True)
    page = client.get(f"{run}?method=reduced_error")
    cut = client.post(f"/api{run}/prune/step", json={"method": "reduced_error"}).json()["steps"][0]
    assert re.search(r'id="n(\d+)"[^>]*aria-selected="true"', page.text)[1] == str(cut["node"])
    assert text_of(page, "headline").startswith("To come")


def test_many_classes_have_their_mistakes_listed_beside_the_matrix(client):
    csv = "x,y\n" + "".join(f"{row % 7},class {row % 19}\n" for row in range(400))
    text = client.get(f"{run_page(client, csv=csv)}?tab=confusion").text
    assert "frequent mistakes" in text
    assert '<table class="confusion many' in text


def test_revisiting_changes_nothing_until_one_continues_from_there(client):
    run = run_page(client, algorithm="id3")
    client.post(f"{run}/finish")
    page = client.get(f"{run}?step=1")
    assert (page.text.count('role="treeitem"'), address(page, "step")) == (4, f"{run}?step=2")
    assert "Prune here" not in page.text
    assert client.get(f"/api{run}").json()["step"] == 8
    assert client.post(f"{run}/rewind/1?step=1").headers["location"] == run
    assert client.get(f"/api{run}").json()["step"] == 1


def test_the_leaf_that_is_picked_is_the_one_grown(client):
    run = run_page(client, algorithm="id3")
    client.post(f"{run}/step")
    assert f"{run}/nodes/3/grow" in client.get(f"{run}?node=3").text
    client.post(f"{run}/nodes/3/grow")
    assert [node["attribute"] for node in client.get(f"/api{run}/tree").json()["nodes"][:4]] == [
        "Outlook",
        None,
        None,
        "Wind",
    ]


def test_leaves_are_sorted_and_paged(client):
    run = run_page(client, "noisy")
    client.post(f"{run}/finish")
    rows = {node["id"]: node["n"] for node in client.get(f"/api{run}/tree").json()["nodes"] if not node["attribute"]}
    pages = [client.get(f"{run}/tabs/leaves?leaves_sort=train_n&node_leaves_page={page}").text for page in (1, 2, 3, 4)]
    listed = [rows[int(node)] for node in re.findall(r'id="leaf-(\d+)"', "".join(pages))]
    assert listed == sorted(rows.values())


@pytest.mark.parametrize(
    "query",
    ["node=99999&step=99999", "node=-1&step=x&method=none&tab=?&beside=..", f"node={'9' * 5000}",
     "step=0&node=5", "node=3&swap=1&beside=leaves.outline", "node_leaves_page=0&leaves_sort=--", "method=rules&step=2",
     "since=99", "since=5&step=2"],
)  # fmt: skip
def test_a_place_that_makes_no_sense_still_shows_the_tree(client, query):
    run = run_page(client, algorithm="id3")
    client.post(f"{run}/finish")
    assert 'role="treeitem"' in client.get(f"{run}?{query}").text
    assert client.get(f"{run}/tabs/leaves?{query}").status_code == 200


def test_a_place_keeps_features_parameters_but_not_those_of_another_node():
    place = ViewQuery.of({"node": "1", "node_cut": "5", "rows_sort": "age", "revision": "3", "_once": "x"})
    assert place.but(tab="fit").encoded == "node=1&node_cut=5&rows_sort=age&tab=fit"
    assert place.but(node=None).encoded == "rows_sort=age"


def test_refusals_name_the_cause_and_change_nothing(client, stranger):
    run = run_page(client, "golf")
    client.post(f"{run}/step")
    for path, status, words in [
        ("/step?revision=0", 409, "has changed meanwhile"),
        ("/nodes/77/prune", 404, "no node 77"),
        ("/nodes/1/restore", 422, "not pruned"),
        ("/rewind/9", 404, "steps 0 to 1"),
        ("/step?method=reduced_error", 422, "needs validation rows"),
    ]:
        reply = client.post(run + path, headers=HTMX)
        assert (reply.status_code, words in reply.text, "#notice" in reply.headers["hx-retarget"]) == (
            status,
            True,
            True,
        )
    assert {stranger.get(run).status_code, stranger.post(f"{run}/undo").status_code} == {404}
    assert client.get(f"/api{run}").json()["revision"] == 1


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"\x89PNG\r\n\x1a\n" + bytes(64)])
def test_a_bad_upload_gets_the_readers_message(client, content):
    file = {"file": ("table.csv", content)}
    page, problem = client.post("/data", files=file), client.post("/api/datasets", files=file).json()
    assert page.status_code == 422
    assert problem["detail"] in html.unescape(page.text)


def test_a_reply_does_not_grow_with_the_tree(client):
    def noise(rows):
        cells = np.random.default_rng(0).random((rows, 3))
        return "a,b,y\n" + "\n".join(f"{a:.6f},{b:.6f},{'pq'[int(y > 0.5)]}" for a, b, y in cells)

    def sizes(csv):
        """The number of nodes, then the bytes at the root and at the last leaf."""
        run = run_page(client, csv=csv, validation=0)
        nodes = client.post(f"/api{run}/finish").json()["nodes"]
        return np.array([nodes, *(len(client.get(f"{run}?node={node}").content) for node in (0, nodes - 1))])

    small, large, deep = map(sizes, (noise(600), noise(70_000), pitfall_file(18).read_bytes()))
    assert large[0] > 50_000
    assert (np.maximum(large, deep)[1:] < 1.25 * small[1:]).all()


def test_the_timeline_leaves_a_previewed_tree_from_the_step_of_the_run(client):
    run_id = client.post("/api/runs", json={"dataset": "noisy"}).json()["id"]
    client.post(f"/api/runs/{run_id}/finish")
    page = client.get(f"/runs/{run_id}?step=40&path_tree=2")
    assert address(page, "back") == f"/runs/{run_id}?step=40"
    assert address(page, "step") == f"/runs/{run_id}?step=41"
    assert text_of(page, "moment-now") == "40"
    timeline = re.search(r'<form id="timeline".*?</form>', page.text, re.DOTALL)[0]
    assert 'value="40"' in timeline
    assert "path_tree" not in timeline


def test_no_two_routes_share_the_name_that_links_find_them_by():
    routes = [route for module in (*API, *PAGES) for route in import_module(module).router.routes]
    named = Counter(name for name, _ in {(route.name, route.endpoint) for route in routes})
    assert [name for name, count in named.items() if count > 1] == []
