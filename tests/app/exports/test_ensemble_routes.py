"""Through the API and the dialog, code and scoring are of the whole ensemble, and pictures of one of its trees."""

import html
import re

import pytest

from app.exports import FORMATS, scored
from tests.app.exports.running import csv_rows
from tests.app.exports.test_model_on_view import FILE, ROWS, from_dialog, predicted
from tests.clients import finished, ok

OF_ONE_TREE = [name for name, described in FORMATS.items() if described.of_one_tree]


def scored_rows(client, run, file):
    return csv_rows(client.post(f"{run}/score", files=file).content.decode("utf-8-sig"))


@pytest.mark.parametrize("method", ["forest", "gradient_boosting"])
def test_code_and_scoring_are_of_the_whole_whichever_tree_is_open(client, method):
    run = finished(client, "noisy", ensemble=method, trees=4, max_depth=3)[0]
    whole, earlier = predicted(client, run), predicted(client, run, "step=25")
    assert from_dialog(client, run, "member=1") == [whole] * 3
    assert from_dialog(client, run, "step=25") == [earlier] * 3 != [whole] * 3


def test_a_file_is_scored_in_batches_and_keeps_its_notes(client, monkeypatch):
    run = finished(client, "noisy", ensemble="adaboost", trees=5)[0]
    rows, wanted = scored_rows(client, run, FILE), ok(client.post(f"{run}/predict", json={"rows": ROWS}))["predictions"]
    labels = list(wanted[0]["probabilities"])
    assert list(rows[0]) == [*ROWS[0], "prediction", *(f"P({label})" for label in labels), "note"]
    assert [{at: float(row[f"P({at})"]) for at in labels} for row in rows] == [row["probabilities"] for row in wanted]
    monkeypatch.setattr(scored, "BATCH_FIGURES", 0)
    monkeypatch.setattr(scored, "LEAST_BATCH", 70)
    assert scored_rows(client, run, FILE) == rows

    table = "x,z,y\n1,p,a\n2,p,a\n3,q,b\n4,q,b\n"
    run = finished(client, csv=table, validation=0, ensemble="adaboost", columns={"x": "numeric"})[0]
    monkeypatch.setattr(scored, "LEAST_BATCH", 1)
    rows = scored_rows(client, run, {"file": ("new.csv", "x,z\n4,q\nfour,q\n,p\n1,p\n")})
    assert [(row["prediction"], bool(row["note"])) for row in rows] == [("b", 0), ("", 1), ("a", 1), ("a", 0)]
    assert "missing" in rows[2]["note"]


@pytest.mark.parametrize("name", OF_ONE_TREE)
def test_pictures_and_words_are_of_one_tree_and_say_so(client, name):
    run = finished(client, "iris", ensemble="gradient_boosting", trees=2, max_depth=1)[0]
    newest, fifth = (client.get(f"{run}/export/{name}{query}") for query in ("", "?member=4"))
    assert "tree-6-of-6" in newest.headers["content-disposition"]
    assert "tree-5-of-6-round-2-for" in fifth.headers["content-disposition"]
    assert name == "png" or re.search(r"tree 5 of 6 \(round 2, for “\S*versicolor”\)", fifth.text)
    assert name != "rules" or "RMSE" not in fifth.text
    assert "members 0 to 5" in ok(client.get(f"{run}/export/{name}?member=6"), 404)["detail"]


def test_the_dialog_says_which_files_are_of_one_tree(client):
    run = finished(client, "iris", ensemble="bagging", trees=3)[0]
    dialog = html.unescape(client.get(f"{run.removeprefix('/api')}/export?member=1").text)
    one, whole = dialog.split("<h2>Words: the whole ensemble</h2>")
    assert "<h2>Picture: only tree 2 of 3</h2>" in one
    assert "<h2>Code: the whole ensemble</h2>" in whole
    assert set(re.findall(r'/export/(\w+)(?:"|\?dialect)', whole)) == set(FORMATS) - set(OF_ONE_TREE)
    assert re.findall(r'/export/(\w+)\?member=1"', one) == OF_ONE_TREE
    assert "Nothing is complete yet" in client.get(f"{run.removeprefix('/api')}/export?step=1").text
