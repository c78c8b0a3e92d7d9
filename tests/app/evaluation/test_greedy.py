"""The optimal tree in the API and on the page, and "How good is greedy?"."""

import html
import re

import pytest

from tests.clients import finished, ok, run_page

XYZ = {"dataset": "greedy-xyz", "algorithm": "optimal", "max_depth": 2}


def words(reply):
    assert reply.status_code == 200, reply.text
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", reply.text)).split())


def test_a_node_says_what_greedy_would_cost(client):
    path = run_page(client, steps=1, **XYZ)
    found = ok(client.get(f"/api{path}/nodes/0"))["optimal"]
    assert (found["errors"], found["errors_under_greedy"], found["greedy"]["attribute"]) == (20, 60, "Z")
    page = words(client.get(path))
    assert "This split leads to 20 training errors, and no subtree within the 2 levels left makes fewer." in page
    assert "Greedy would split on Z. That leads to 60 (40 more) at best" in page
    assert "Practise" not in page
    assert "Not proven" not in page
    assert ok(client.get(f"/api{path}"))["proven"] is True


def test_a_search_out_of_time_is_not_proven_and_is_saved_as_it_is(client):
    url, run = finished(client, "noisy", algorithm="optimal", max_depth=8, time_limit=0.01)
    assert (run["proven"], run["done"]) == (False, True)
    assert "Not proven" in words(client.get(url.removeprefix("/api")))
    saved = client.get(f"{url}/save").content
    opened = ok(client.post("/api/runs/open", files={"file": ("run.treestep", saved)}), 201)
    assert (opened["proven"], opened["metrics"]) == (False, run["metrics"])


def test_a_long_search_waits_to_be_asked_for(client):
    path = run_page(client, "noisy", algorithm="optimal", max_depth=8)
    assert "Step searches for the subtree with the fewest" in words(client.get(f"{path}?node_show=1"))
    assert ok(client.get(f"/api{path}"))["proven"] is None
    ok(client.post(f"/api{path}/share"))
    assert "The search for the best tree comes first" in client.post(f"/api{path}/question").text


@pytest.mark.parametrize("settings", [{"algorithm": "id3"}, {"ensemble": "forest"}, {"max_leaves": 3}, XYZ], ids=str)
def test_any_run_on_classes_can_ask_how_good_greedy_is(client, settings):
    path = run_page(client, steps=1, **{"dataset": "greedy-xyz"} | settings)
    assert "How good is greedy?" in words(client.get(f"{path}?tab=studies&study=greedy"))
    page = words(client.post(f"{path}/studies/greedy?tab=studies", data={"depth": 2}, follow_redirects=True))
    assert "Greedy makes 60 training errors. The best tree makes 20 ." in page


def test_a_run_on_numbers_cannot(client):
    path = run_page(client, "hours-played")
    assert "to-study-greedy" not in client.get(f"{path}?tab=studies").text
    assert "this run predicts a number" in client.post(f"{path}/studies/greedy").text


def test_everything_else_takes_the_optimal_tree(client):
    path = run_page(client, "penguins", algorithm="optimal", max_depth=2, class_weight="balanced")
    for query in ("node_show=1", "present=1", "fine=1&node_stage=2"):
        assert "Traceback" not in words(client.get(f"{path}?{query}"))
    nodes = ok(client.post(f"/api{path}/finish"))["nodes"]
    for node in range(nodes):
        assert "earlier version" not in words(client.get(f"{path}?node={node}&node_show=1"))
    assert "earlier version" not in words(client.get(f"{path}/solution"))
    for export in ("sql", "python", "json", "svg"):
        assert client.get(f"/api{path}/export/{export}").status_code == 200
    for study, plan in {"cross-validation": {"folds": 2}, "bootstrap": {"samples": 2, "trees": 1}}.items():
        assert ok(client.post(f"/api{path}/{study}", json=plan))
    assert "many quick trees" in client.post(f"/api{path}/forest", json={}).text


def test_the_room_can_vote_on_a_quick_search(client):
    url = f"/api{run_page(client, **XYZ)}"
    ok(client.post(f"{url}/share"))
    assert client.post(f"{url}/question").is_success
    assert client.post(f"{url}/question/vote", json={"attribute": "X"}).is_success
    assert client.post(f"{url}/question/apply").is_success
    assert ok(client.get(f"{url}/nodes/0"))["reason"] == "best"
