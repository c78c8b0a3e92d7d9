"""An ensemble's exported code is run, and must predict what the app does."""

import ast
import json
import math
import sqlite3
import sys
from contextlib import closing

import pytest

from app.exports import FORMATS, python, sql_ensemble
from app.exports.sql_literals import Literals
from engine import Job, Override, Stopped, TooLarge, predictions
from engine.ensembles import program
from tests.app.exports import from_json
from tests.app.exports.running import (
    DECISION_RULES,
    assert_agree,
    assert_sql_agrees,
    by_sql,
    exported,
    module,
    new_rows,
    own_rows,
    typed,
)
from tests.app.models import grown, planted, planted_at_random

CODE = "python", "sql", "json"
MEMBERS = [
    {},
    {"convention": "sklearn", "class_weight": "balanced"},
    {"missing": "fractional"},
    {"convention": "sklearn", "missing": "fractional"},
    {"algorithm": "id3", "missing": "most_common"},
    {"algorithm": "id3", "missing": "own_branch", "numeric": "equal_width", "bins": 4},
    {"algorithm": "cart", "missing": "surrogate"},
]
CASES = [
    *(
        ({"ensemble": method} | members, classes)
        for method, kinds in {
            "bagging": (2,),
            "forest": (3, 0),
            "adaboost": (2, 3),
            "gradient_boosting": (2, 3, 0),
        }.items()
        for classes in kinds
        for members in MEMBERS[:: 2 if classes == 2 else 1]
    ),
    *(
        (method | rule, classes)
        for method in (
            {"ensemble": "forest", "missing": "fractional"},
            {"ensemble": "adaboost", "convention": "sklearn"},
            {"ensemble": "gradient_boosting", "learning_rate": 0.8},
        )
        for rule, classes in DECISION_RULES
    ),
    ({"ensemble": "bagging", "algorithm": "c45"}, 3),
    ({"ensemble": "bagging", "algorithm": "chaid", "alpha_split": 0.9}, 3),
    ({"ensemble": "bagging", "missing": "most_common_in_class"}, 3),
    ({"ensemble": "adaboost", "max_depth": 3, "missing": "fractional", "learning_rate": 0.3}, 4),
    ({"ensemble": "gradient_boosting", "criterion": "absolute_error", "subsample": 0.6}, 0),
    ({"ensemble": "gradient_boosting", "l2": 1, "max_leaves": 5, "initial_prediction": 0.5}, 0),
    ({"ensemble": "gradient_boosting", "l2": 1, "missing": "fractional"}, 3),
]


def assert_all_agree(model, rows):
    """In every form that Python and SQL take, and as JSON. Returns the predictions."""
    wanted, document = predictions(model, rows), json.loads(exported(model, "json"))
    found = assert_agree(model, rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(python, "MOST_SPELLED_OUT", -1)
        probabilities = module(model).get("probabilities")
        for limit in ("MOST_CASE_BRANCHES", "MOST_LISTED_BRANCHES"):
            patch.setattr(sql_ensemble, limit, -1)
            assert_sql_agrees(model, rows, found)
    for row, answer in zip(rows, wanted, strict=True):
        prediction, shares = from_json.predict(document, row)
        assert prediction == (pytest.approx(answer.prediction) if model.task.regression else answer.prediction)
        if answer.probabilities:
            assert [probabilities(row), shares] == [pytest.approx(answer.probabilities, abs=1e-12)] * 2
    return found


@pytest.mark.parametrize(
    ("settings", "classes"), CASES, ids=["-".join(map(str, [*settings.values(), k])) for settings, k in CASES]
)
def test_every_method_convention_and_missing_value_rule(settings, classes):
    settings = settings if classes else settings | {"class_weight": None}
    model = planted_at_random(3, classes=classes, trees=4, **settings).stepped()
    assert len(set(assert_all_agree(model, typed(model, own_rows(model)[:15]) + new_rows(4)[-36:]))) > 1


@pytest.mark.parametrize(("convention", "winner"), [("textbook", "z"), ("sklearn", "a")])
def test_two_trees_that_disagree_tie_in_the_conventions_order(convention, winner):
    samples = [[1, 3], [2, 3]]  # cuts at 2 and 2.5
    model = grown("x,y\n1,z\n2,z\n3,a", ensemble="bagging", convention=convention, samples=samples)
    rows = [{"x": x} for x in (1, 2.25, 3)]
    assert predictions(model, rows)[1].probabilities == {"z": 0.5, "a": 0.5}
    assert assert_all_agree(model, rows) == ["z", winner, "a"]


def test_log_odds_of_nothing_predict_the_second_class():
    model = grown("x,y\n1,a\n1,b\n2,a\n3,b", ensemble="gradient_boosting", trees=2, columns={"x": "numeric"})
    assert assert_all_agree(model, [{"x": 1}, {"x": 2}]) == ["b", "a"]


def test_a_shared_row_that_ties_within_a_tree_votes_for_the_earlier_class():
    model = grown("x,y\n1,z\n2,a", ensemble="bagging", missing="fractional", samples=[[1, 2]], columns={"x": "numeric"})
    assert assert_all_agree(model, [{"x": None}, {"x": 2}]) == ["z", "a"]


@pytest.mark.parametrize("convention", ["textbook", "sklearn"])
@pytest.mark.parametrize(("method", "classes"), [("forest", 0), ("adaboost", 3), ("gradient_boosting", 3)])
def test_only_complete_rounds_count(method, classes, convention):
    start = planted_at_random(5, classes=classes, ensemble=method, convention=convention, trees=3)
    rows = new_rows(6)[:20]
    first = start.completed(start.per_round)
    assert len(set(assert_all_agree(first.at(first.step - 1), rows))) == 1
    assert len(set(assert_all_agree(start.completed(2 * start.per_round - 1).stepped(1), rows))) > 1


@pytest.mark.parametrize("convention", ["textbook", "sklearn"])
@pytest.mark.parametrize("table", ["1,a\n2,a\n3,b", "1,b\n1,a\n2,b\n2,a"], ids=["no error", "chance"])
def test_boosting_that_ends_early(table, convention):
    model = grown(f"x,y\n{table}", ensemble="adaboost", convention=convention, columns={"x": "numeric"})
    assert model.rounds == 1
    assert_all_agree(model, [{"x": x} for x in (1, 2, 3, None)])


@pytest.mark.parametrize("method", ["forest", "adaboost", "gradient_boosting"])
def test_members_changed_by_hand_and_a_kept_round(method):
    split = Override(attribute="more", groups=[["p", None], ["q", "r"]])
    model = planted_at_random(5, rows=120, ensemble=method, trees=6, validation=0.3).completed(1)
    model = model.edited(lambda tree: tree.split_at(0, split)).completed(2)
    model = model.edited(lambda tree: tree.pruned_at(0)).stepped()
    assert_all_agree(model, new_rows(6)[:40])
    assert_all_agree(model.kept(), new_rows(6)[:40])


@pytest.mark.parametrize("method", ["forest", "gradient_boosting"])
@pytest.mark.parametrize("missing", ["own_branch", "fractional"])
def test_awkward_names_and_labels(method, missing):
    names = [
        "vote",
        "label",
        "place",
        "start",
        "score",
        "most",
        "value",
        "column1",
        "roots",
        "tree",
        'it\'s ""so""',
        "É\n-- ;",
    ]
    labels = ["O'Neil", 'say ""hi""', "back\\slash", "Été 🌳", "{0} %s", "a\r\nb", "NULL)", "'''"]
    lines = [[labels[(row * (at + 1) + row // 8 * at) % 8] for at in range(len(names) + 1)] for row in range(48)]
    text = "\n".join(",".join(f'"{cell}"' for cell in line) for line in [[*names, "y"], *lines])
    model = grown(text, ensemble=method, trees=2, missing=missing, attributes_per_node=2, target="y")
    assert len(set(assert_all_agree(model, [*own_rows(model), dict.fromkeys(model.task.table.names)]))) > 4


def test_a_date_is_predicted_as_text():
    model = grown(
        "x,y\n1,2024-01-01\n2,2024-01-03", ensemble="bagging", samples=[[1, 2], [1]], columns={"y": "numeric"}
    )
    assert module(model)["predict"]({"x": 2}) == "2024-01-02"
    assert by_sql(exported(model, "sql"), ["x"], [{"x": 1}, {"x": 2}]) == ["2024-01-01", "2024-01-02"]


def test_a_cell_that_is_no_number_gets_no_prediction():
    model = grown("x,y\n1,a\n2,a\n7,b\n9,b", ensemble="adaboost", columns={"x": "numeric"})
    assert by_sql(exported(model, "sql"), ["x"], [{"x": "8"}, {"x": "about 8"}]) == ["b", None]


def test_more_trees_than_sqlite_allows_terms_or_levels():
    model = planted_at_random(1, classes=11, gaps=0, ensemble="gradient_boosting", max_depth=1).stepped()
    assert len(model.members) == 1100
    assert "RECURSIVE" not in exported(model, "sql")
    assert_agree(model, own_rows(model)[:5])


def test_sqlite_indexes_a_table_whose_length_overflows_its_estimate():
    with closing(sqlite3.connect(":memory:")) as database:
        literal = Literals(database)
        table = "".join(literal.table("", "long(n)", [literal.rows(map(str, range(40_000)))], is_long=True))
        walk = "walk(n) AS (SELECT 0 UNION ALL SELECT long.n + 1 FROM walk CROSS JOIN long ON long.n = walk.n)"
        plan = database.execute(f"EXPLAIN QUERY PLAN WITH\n{table}, {walk} SELECT * FROM walk").fetchall()
    assert any("long USING AUTOMATIC" in line for *_, line in plan)


@pytest.mark.parametrize("most", [0, math.inf])
def test_python_needs_only_the_standard_library_and_sql_no_exp(monkeypatch, most):
    monkeypatch.setattr(python, "MOST_SPELLED_OUT", most)
    model = planted_at_random(1, ensemble="gradient_boosting", trees=2).stepped()
    nodes = list(ast.walk(ast.parse(exported(model, "python"))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert imported | {node.names[0].name for node in nodes if isinstance(node, ast.Import)} <= sys.stdlib_module_names
    assert "exp(" not in exported(model, "sql")


@pytest.mark.parametrize("name", CODE)
@pytest.mark.parametrize(("limit", "what"), [("MOST_BRANCHES", "branches"), ("MOST_PROBABILITIES", "probabilities")])
def test_too_large_an_export_is_refused_before_it_starts(monkeypatch, name, limit, what):
    monkeypatch.setattr(program, limit, 100)
    model = planted("iris", ensemble="forest", convention="sklearn", trees=20).stepped()
    with pytest.raises(TooLarge, match=rf"20 trees have \d+ {what}, and an export may list 100\. Go back to about \d+"):
        FORMATS[name].write(model, "", Job())


@pytest.mark.parametrize("name", CODE)
def test_a_tree_is_read_only_when_it_is_due(name):
    job = Job()
    pieces = FORMATS[name].write(planted("iris", ensemble="forest", trees=3).stepped(), "", job)
    next(pieces)
    job.stopped = True
    with pytest.raises(Stopped):
        list(pieces)
