"""The Titanic as a table of counts, through the server."""

from collections import Counter

import numpy as np
import pytest

from app.runs.saving.archive import pack
from tests.app.runs.test_saving import parts_of
from tests.clients import finished, ok, run_page
from tests.files import EXAMPLE_FILES

HEAD, *PASSENGERS = (EXAMPLE_FILES / "titanic.csv").read_text("utf-8").splitlines()
COUNTS = "\n".join([f"{HEAD},Freq", *(f"{row},{n}" for row, n in Counter(PASSENGERS).items()), "Crew,Male,Child,No,0"])
WEIGHTED = {"csv": COUNTS, "target": "Survived", "columns": {"Freq": "weight"}, "validation": 0}


def nodes(client, url):
    return ok(client.get(f"{url}/tree"))["nodes"]


@pytest.mark.parametrize(
    "settings",
    [{"algorithm": "c45", "costs": {"Yes": {"No": 3}}}, {"algorithm": "chaid", "cutoff": 0.2}, {"algorithm": "cart"}],
    ids=str,
)
def test_it_is_the_tree_of_the_passengers_when_shared_forked_and_saved(client, stranger, settings):
    url, run = finished(client, **WEIGHTED, **settings)
    listed, expected = finished(client, "titanic", validation=0, **settings)
    for name in ("n", "accuracy", "interval", "baseline", "auc", "log_loss"):
        assert run["metrics"]["train"][name] == pytest.approx(expected["metrics"]["train"][name])
    tree = nodes(client, listed)
    ok(client.post(f"{url}/share"))
    fork = ok(stranger.post(f"{url}/fork"), 201)
    opened = ok(client.post("/api/runs/open", files={"file": ("run", client.get(f"{url}/save").content)}), 201)
    for who, each in ((client, run), (stranger, run), (stranger, fork), (client, opened)):
        path = f"/api/runs/{each['id']}"
        assert ok(who.get(path))["metrics"] == run["metrics"]
        assert nodes(who, path) == tree


@pytest.mark.parametrize("ensemble", ["forest", "adaboost", "gradient_boosting"])
def test_an_ensemble_is_saved_and_lists_its_rows(client, ensemble):
    url, run = finished(client, **WEIGHTED, ensemble=ensemble, trees=3, cutoff=0.3, class_weight="balanced")
    opened = ok(client.post("/api/runs/open", files={"file": ("run", client.get(f"{url}/save").content)}), 201)
    assert opened["metrics"] == run["metrics"]
    assert ok(client.get(f"{url}/rows?member=1"))["weight"] == pytest.approx(1 if ensemble == "adaboost" else 2201)
    for tab in ("decision", "rows", "regions", "try", "importance", "members"):
        assert client.get(f"{url.removeprefix('/api')}?tab={tab}").status_code == 200


def test_the_page_counts_passengers_and_lists_their_lines(client):
    url, _ = finished(client, **WEIGHTED, algorithm="id3")
    rows = ok(client.get(f"{url}/rows?node=1"))
    assert rows["weight"] == sum(row["weight"] for row in rows["rows"]) == nodes(client, url)[1]["n"] > rows["total"]
    page = client.get(f"{url.removeprefix('/api')}?tab=rows&node=0").text
    assert "2,201 training rows, counted by Freq" in page
    assert 'Freq <span class="condition">Σ 2,201</span>' in page
    [answer] = ok(client.post(f"{url}/predict", json={"rows": [{"Class": "1st", "Sex": "Female", "Age": "Adult"}]}))[
        "predictions"
    ]
    assert answer["probabilities"]["Yes"] == 140 / 144


def test_an_edit_of_a_count_is_run_with_its_weight(client):
    url, _ = finished(client, csv="x,n,y\na,3,p\nb,2,q\n", target="y", columns={"n": "weight"})
    page = client.post(f"{url[4:]}/data", data={"cell": ["a", "3", "p", "b", "9", "q"]}, follow_redirects=True)
    assert nodes(client, f"/api{page.url.path}")[0]["counts"] == {"p": 3, "q": 9}
    reply = client.post(f"{url[4:]}/data", data={"cell": ["a", "-3", "p", "b", "9", "q"]})
    assert (reply.status_code, "negative" in reply.text) == (422, True)


@pytest.mark.parametrize(
    ("settings", "paths"),
    [({}, ["rules", "prune/gains", "prune/path"]), ({"ensemble": "bagging", "trees": 2}, ["members/0/rows"])],
    ids=str,
)
def test_fractional_weights_are_counted_in_every_reply(client, settings, paths):
    table = "x,n,y\n" + "".join(f"{x},{1 + x % 3 / 7},{'pq'[x % 5 > 2]}\n" for x in range(30))
    url, _ = finished(
        client, csv=table, target="y", columns={"x": "numeric", "n": "weight"}, validation=0.3, **settings
    )
    for path in [*paths, "rows", "importance", "regions"]:
        assert ok(client.get(f"{url}/{path}"))


def test_practise_shows_the_counts(client):
    page = client.get(f"{run_page(client, **WEIGHTED)}/practise").text
    assert "2,201 rows here" in page
    assert "<td>670</td>" in page


def test_counts_are_held_out_case_by_case_when_stored_saved_and_compared(client):
    url, run = finished(client, **WEIGHTED | {"validation": 0.3})
    _, listed = finished(client, "titanic", validation=0.3)
    scores = run["metrics"]["validation"], listed["metrics"]["validation"]
    assert scores[0]["n"] == scores[1]["n"] == 660
    assert scores[0]["accuracy"] == pytest.approx(scores[1]["accuracy"], abs=0.04)
    assert ok(client.get(f"{url}/rows?part=validation"))["weight"] == 660
    opened = ok(client.post("/api/runs/open", files={"file": ("run", client.get(f"{url}/save").content)}), 201)
    assert ok(client.get(f"/api/runs/{opened['id']}"))["metrics"] == run["metrics"]


def test_an_edit_of_a_count_leaves_the_other_held_out_cases(client):
    table = "x,n,y\na,30,p\na,10,q\nb,20,p\nb,40,q\n"
    url, _ = finished(client, csv=table, target="y", columns={"n": "weight"}, validation=0.3)
    cells = ["a", "130", "p", "a", "10", "q", "b", "20", "p", "b", "1", "q"]
    edited = "/api" + client.post(f"{url[4:]}/data", data={"cell": cells}, follow_redirects=True).url.path
    before, after = (
        [row["weight"] for row in ok(client.get(f"{each}/rows?part=validation"))["rows"]] for each in (url, edited)
    )
    assert after == [*before[:3], 1]
    assert nodes(client, edited)[0]["n"] == 161 - sum(after)


@pytest.mark.parametrize("change", [2, -1, np.nan, np.inf])
def test_a_saved_run_whose_parts_are_not_its_counts_is_refused(client, change):
    url, _ = finished(client, **WEIGHTED | {"validation": 0.3})
    parts = parts_of(client.get(f"{url}/save").content)
    roles = np.frombuffer(parts["roles"]).copy()
    roles[0] *= change
    reply = client.post("/api/runs/open", files={"file": ("run", pack(parts | {"roles": roles.tobytes()}))})
    assert (reply.status_code, "its rows" in reply.text) == (422, True)
