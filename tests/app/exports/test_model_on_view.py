"""Whichever model a request looks at, every way of asking it gives the same answers."""

import html
import re

import pytest

from app.exports.outline import BEFORE_RULES
from tests.app.exports.running import by_sql, csv_rows
from tests.clients import finished, ok
from tests.files import EXAMPLE_FILES

TABLE = (EXAMPLE_FILES / "noisy.csv").read_text("utf-8")
ROWS = csv_rows(TABLE)
FILE = {"file": ("new.csv", TABLE)}


def predicted(client, run, query="", **body):
    found = ok(client.post(f"{run}/predict?{query}", json={"rows": ROWS} | body))["predictions"]
    return [row["prediction"] for row in found]


def scored(reply):
    return [row["prediction"] for row in csv_rows(reply.content.decode("utf-8-sig"))]


def from_dialog(client, run, query):
    """What its Python, its SQL and its form predict."""
    dialog = client.get(f"{run.removeprefix('/api')}/export?{query}").text
    python, sql, form = (
        html.unescape(re.search(f'"([^"]*/{route}[^"]*)"', dialog)[1])
        for route in ("export/python", "export/sql", "score")
    )
    module = {}
    exec(client.get(python).text, module)
    return [
        [module["predict"](row) for row in ROWS],
        by_sql(client.get(sql).text, list(ROWS[0]), ROWS),
        scored(client.post(form, files=FILE)),
    ]


@pytest.fixture
def run(client):
    return finished(client, "noisy", validation=0.3)[0]


def test_a_previewed_tree_is_exported_as_it_would_be_kept(client, run):
    trees = ok(client.get(f"{run}/prune/path?cross_validate=false"))["trees"]
    query = f"path_tree={len(trees) - 2}"
    whole, found = predicted(client, run), [predicted(client, run, query), *from_dialog(client, run, query)]
    assert from_dialog(client, run, f"{query}&step={ok(client.get(run))['step'] + 5}") == found[1:]
    ok(client.post(f"{run}/prune/path", json={"tree": len(trees) - 2}))
    assert found == [predicted(client, run)] * 4 != [whole] * 4


def test_pruned_rules_answer_unless_the_tree_is_asked_for(client, run):
    by_tree, step = predicted(client, run), ok(client.get(run))["step"]
    metrics = ok(client.post(f"{run}/prune", json={"method": "rules"}))["metrics"]
    by_rules = predicted(client, run)
    assert by_rules == predicted(client, run, using="rules") != by_tree
    assert [*from_dialog(client, run, ""), scored(client.post(f"{run}/score", files=FILE))] == [by_rules] * 4
    assert metrics == ok(client.get(f"{run}/rules"))["metrics"]
    assert ok(client.get(f"{run}/confusion"))["accuracy"] == metrics["validation"]["accuracy"]
    wrong = ok(client.get(f"{run}/rows?wrong=true"))["total"]
    assert wrong == round((1 - metrics["train"]["accuracy"]) * metrics["train"]["n"]) > 0

    assert predicted(client, run, using="tree") == by_tree
    assert scored(client.post(f"{run}/score", files=FILE, data={"using": "tree"})) == by_tree
    for query in ("using=tree", f"step={step}"):
        assert from_dialog(client, run, query) == [by_tree] * 3
        assert scored(client.post(f"{run}/score?{query}", files=FILE)) == by_tree
        assert ok(client.get(f"{run}/rows?wrong=true&{query}"))["total"] < wrong


def test_no_export_of_pruned_rules_passes_the_tree_off_for_them(client, run):
    ok(client.post(f"{run}/prune", json={"method": "rules"}))
    listed, document = ok(client.get(f"{run}/rules"))["rules"], ok(client.get(f"{run}/export/json"))
    assert document["format"] == "treestep-rules"
    assert document["rules"] == [
        {"leaf": rule["leaf"], "conditions": sorted(node for clause in rule["conditions"] for node in clause["nodes"])}
        for rule in listed
    ]
    assert client.get(f"{run}/export/text").text == client.get(f"{run}/export/rules").text
    for picture in ("svg", "dot"):
        assert BEFORE_RULES in client.get(f"{run}/export/{picture}").text
        assert BEFORE_RULES not in client.get(f"{run}/export/{picture}?using=tree").text


def test_an_example_is_answered_by_the_rules(client, run):
    ok(client.post(f"{run}/prune", json={"method": "rules"}))
    [answer] = ok(client.post(f"{run}/predict", json={"rows": [{}]}))["predictions"]
    assert answer["notes"] == ["No rule covers this row, so the default answers."]
    assert answer["notes"][0] in client.get(f"{run.removeprefix('/api')}?tab=try&try_on=1").text


@pytest.mark.parametrize(("query", "status"), [("step=9999", 404), ("path_tree=-1", 422), ("using=forest", 422)])
def test_a_view_that_cannot_be_had_is_refused(client, run, query, status):
    for route in ("export/sql", "rows", "confusion"):
        assert ok(client.get(f"{run}/{route}?{query}"), status)["detail"]
