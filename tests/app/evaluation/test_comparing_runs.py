"""Compare with other runs' trees, as they stand."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.clients import finished, ok, upload

X = np.random.default_rng(0).normal(size=(200, 2)).round(4)
NOISE = np.random.default_rng(1).normal(size=200)
ROWS = [(a, b, "uv"[at % 2], "yes" if a + b + NOISE[at] > 1 else "no") for at, (a, b) in enumerate(X.tolist())]


def table(rows=ROWS, header="a,b,c,y"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode()


def compare(client, url, *runs, status=200):
    variants = [{}, *({"run": run.rpartition("/")[2]} for run in runs)]
    return ok(client.post(f"{url}/compare", json={"variants": variants}), status)


def study(client, url, other):
    page, form = url.removeprefix("/api"), {"recipe1": "own", "recipe2": f"run:{other.rpartition('/')[2]}"}
    return client.post(f"{page}/studies/compare?tab=studies", data=form | {"max_depth2": "1"}, follow_redirects=True)


def test_a_saved_run_made_by_hand_is_compared_as_it_stands(client):
    url, run = finished(client, csv=table(), metric="auc", max_depth=3)
    other, _ = finished(client, run["settings"]["dataset"], max_depth=0)
    made = ok(client.post(f"{other}/nodes/0/split", json={"attribute": "b", "thresholds": [-1, 0, 1]}))
    opened = ok(client.post("/api/runs/open", files={"file": client.get(f"{other}/save").content}), 201)
    found = compare(client, url, opened["id"], url)
    own, theirs, same = found["variants"]
    assert (theirs["leaves"], theirs["edited"], theirs["optimistic"], found["notes"]) == (4, True, False, [])
    assert theirs["validation"]["accuracy"] == made["metrics"]["validation"]["accuracy"]
    assert theirs["validation"]["judged"]["value"] == pytest.approx(made["metrics"]["validation"]["auc"])
    assert same["validation"] == own["validation"] == run["metrics"]["validation"]
    assert found["first_difference"]["decisions"][1]["attribute"] == "b"
    aucs = [each["validation"]["auc"] for each in (own, theirs)]
    assert compare(client, url, other)["best"] == aucs.index(max(aucs))
    page = study(client, url, other).text
    assert all(words in page for words in ("edited by hand", "Validation AUC", "validation accuracy", "Best AUC"))


def test_a_tree_from_other_rows_is_scored_on_these(client):
    held = ROWS[150:]
    url, _ = finished(client, csv=table(ROWS[:80]), validation_dataset=upload(client, table(held))["id"], max_depth=2)
    backwards = sorted((row[::-1] for row in ROWS[80:150]), reverse=True)  # other codes for columns and labels alike
    other, _ = finished(client, csv=table(backwards, "y,c,b,a"), target="y", max_depth=3)
    rows = [dict(zip("abc", row, strict=False)) for row in held]
    answers = ok(client.post(f"{other}/predict", json={"rows": rows}))["predictions"]
    found, actual = compare(client, url, other), np.array([row[-1] for row in held])
    scored = found["variants"][1]["validation"]
    assert scored["accuracy"] == np.mean(actual == [each["prediction"] for each in answers])
    shares = [each["probabilities"]["yes"] for each in answers]
    assert scored["auc"] == pytest.approx(roc_auc_score(actual == "yes", shares))
    assert (found["notes"], found["matched"], found["first_difference"]) == ([], False, None)
    assert "nodes are not matched" in study(client, url, other).text


@pytest.mark.parametrize("rows", [ROWS, ROWS[::-1]], ids=["another division", "another file"])
def test_rows_that_a_tree_learned_from_are_counted(client, rows):
    url, _ = finished(client, csv=table())
    other, _ = finished(client, csv=table(rows), seed=1)
    held, learned = (
        {tuple(row["cells"]) for row in ok(client.get(f"{run}/rows", params={"part": part, "limit": 200}))["rows"]}
        for run, part in ((url, "validation"), (other, "train"))
    )
    found = compare(client, url, other)
    assert f"Tree 2 learned from {len(held & learned)} of the 60 validation rows" in found["notes"][0]
    assert ([each["optimistic"] for each in found["variants"]], found["best"]) == ([False, True], None)


@pytest.mark.parametrize(
    ("content", "settings", "words"),
    [
        (table(header="a,other,c,y"), {}, "Tree 2: It reads “other”"),
        (table(), {"target": "c"}, "Tree 2: It predicts “c”, and this run “y”"),
        (table([*ROWS, (0, 0, "u", "maybe")]), {}, "classes that this run lacks: “maybe”"),
        (table([(*row[:3], row[0]) for row in ROWS]), {}, "It predicts a number, and this run classes"),
        (table(), {"ensemble": "bagging", "trees": 2}, "Tree 2: Compare"),
    ],
    ids=range(5),
)
def test_a_run_that_does_not_fit_is_refused(client, content, settings, words):
    url, other = finished(client, csv=table(), max_depth=1)[0], finished(client, csv=content, **settings)[0]
    assert words in compare(client, url, other, status=422)["detail"]


def test_nobody_sees_a_run_of_someone_else(client, stranger):
    url, private = finished(client, "iris")[0], finished(client, "iris", algorithm="c45")[0]
    theirs = finished(stranger, "iris", algorithm="id3")[0]
    for owner, run in ((client, private), (stranger, theirs)):
        ok(owner.patch(run, json={"name": "Hidden"}))
    ok(client.post(f"{url}/share"))
    assert "2. Hidden" in study(client, url, private).text
    page = f"{url.removeprefix('/api')}?tab=studies&study=compare"
    seen = stranger.get(page).text
    assert "2. Hidden" not in seen
    assert private.rpartition("/")[2] not in seen
    assert "no such run of yours" in compare(stranger, url, private, status=404)["detail"]
    own = study(stranger, url, theirs)
    assert "2. Hidden" in own.text
    assert "Hidden" not in stranger.get(own.url, headers={"authorization": f"Bearer {'x' * 43}"}).text
