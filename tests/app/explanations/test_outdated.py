"""A run whose CHAID had other bins, and let the missing value merge in any round, keeps its tree and says so."""

from tests.app.explanations.reading import words_in
from tests.clients import ok
from tests.files import ROOT

SAVED = ROOT / "tests" / "data" / "old-bins.v1.treestep"  # two steps on random rows; `flag`, 8% ones, was one bin


def opened(client, content):
    return ok(client.post("/api/runs/open", files={"file": ("run.treestep", content)}), 201)["id"]


def test_it_is_explained_grown_and_saved_again(client):
    run = opened(client, SAVED.read_bytes())
    before = ok(client.get(f"/api/runs/{run}/tree"))["nodes"]
    assert [(node["attribute"], node["state"]) for node in before[:2]] == [("amount", "split"), (None, "leaf")]

    root, leaf = (words_in(client.get(f"/runs/{run}?node={node}").text) for node in (0, 1))
    assert "An earlier version of Treestep decided this node" in root
    assert "the best is a split on flag" in root
    assert "This p is not adjusted" in root
    assert "the best is a split on amount" in leaf
    assert "chosen by the earlier version" in client.get(f"/runs/{run}/solution").text

    ok(client.post(f"/api/runs/{run}/finish"))
    after = ok(client.get(f"/api/runs/{run}/tree"))["nodes"]
    assert after[:2] == before[:2]
    assert "flag" in [node["attribute"] for node in after]
    outdated = [ok(client.get(f"/api/runs/{run}/nodes/{node['id']}"))["outdated"] for node in after]
    assert outdated == [True, True, *[False] * (len(after) - 2)]
    again = opened(client, client.get(f"/api/runs/{run}/save").content)
    assert ok(client.get(f"/api/runs/{again}/tree"))["nodes"] == after
