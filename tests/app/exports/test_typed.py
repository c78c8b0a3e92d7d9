"""SQL by dialect and PMML are run by other programs, which must answer as the app does on every row."""

import json
import math
import shutil
from contextlib import ExitStack
from datetime import date, datetime, time, timedelta
from functools import cache

import pytest
import sqlglot

import engine
from app.datasets.reading import ReadOptions, read_table
from app.exports import formula, sql_case
from engine.evaluation.predicting import predictions
from engine.growth.overrides import Override
from engine.pruning.plan import Pruner
from engine.pruning.smoothing import smooth
from engine.settings import Settings
from tests.app.exports import evaluators
from tests.app.exports.evaluators import RUNNABLE, Database, in_dialect
from tests.app.exports.running import assert_agree, exported, new_rows, own_rows, typed
from tests.app.models import grown, planted, planted_at_random
from tests.conftest import require
from tests.engine.models import random_table

ROWS = new_rows(4)[-70:]
SKEWED = {"class_weight": {"0": 1, "1": 3.5}}
COSTS = {"costs": {"0": {"1": 2}, "1": {"0": 5}}}
FRACTIONAL = {"missing": "fractional"}
TREES = [
    ({}, 2),
    ({}, 3),
    ({}, 0),
    ({"convention": "rpart", "min_split": 4}, 3),
    ({"convention": "sklearn"}, 2),
    ({"algorithm": "id3"}, 3),
    ({"algorithm": "id3", "missing": "own_branch", "numeric": "equal_width", "bins": 4}, 0),
    ({"algorithm": "chaid", "alpha_split": 0.9, "alpha_merge": 0.5}, 2),
    ({"algorithm": "c45"}, 2),
    ({"algorithm": "c45", "pruning": "none"}, 3),
    ({"algorithm": "id3"} | FRACTIONAL, 0),
    ({"algorithm": "optimal", "max_depth": 2}, 3),
    ({"cutoff": 0.25, "min_leaf": 4}, 2),
    ({"cutoff": 0.3, "positive": "0"} | FRACTIONAL | SKEWED, 2),
    (SKEWED | FRACTIONAL | {"min_leaf": 4}, 3),
    (COSTS | FRACTIONAL | {"min_leaf": 4}, 3),
]
ENSEMBLES = [
    ({"ensemble": "bagging"}, 2),
    ({"ensemble": "bagging", "algorithm": "c45"}, 2),
    ({"ensemble": "bagging", "algorithm": "c45"} | COSTS, 3),
    ({"ensemble": "forest"} | SKEWED, 3),
    ({"ensemble": "forest", "convention": "sklearn"}, 3),
    ({"ensemble": "forest", "cutoff": 0.25}, 2),
    ({"ensemble": "forest"} | FRACTIONAL, 0),
    ({"ensemble": "adaboost"}, 2),
    ({"ensemble": "adaboost", "convention": "sklearn"}, 3),
    ({"ensemble": "gradient_boosting"}, 0),
    ({"ensemble": "gradient_boosting", "cutoff": 0.4} | SKEWED, 2),
    ({"ensemble": "gradient_boosting", "learning_rate": 0.8} | COSTS | FRACTIONAL, 3),
]


@pytest.fixture(scope="module", params=[*RUNNABLE, "pmml"])
def scorer(request):
    """A Database, or JPMML's `score`."""
    with ExitStack() as stack:
        if request.param == "pmml":
            require(shutil.which("java"), "Java")
            yield stack.enter_context(evaluators.jpmml())
            return
        if request.param == "postgresql":
            opened = evaluators.postgresql(request.getfixturevalue("postgres").new_database())
        elif request.param == "mysql":
            opened = require(evaluators.find_mariadb(), "MariaDB") and evaluators.mariadb()
        else:
            opened = evaluators.embedded(request.param)
        yield Database(request.param, stack.enter_context(opened))


def assert_scores(scorer, model, rows, cells=None, types=None):
    """`cells` are the rows as the table holds them, and `types` its columns, if it is not the one exported."""
    task, wanted, cells = model.task, predictions(model, rows), cells or typed(model, rows)
    is_pmml = not isinstance(scorer, Database)
    if is_pmml:
        cells = [{k: v.isoformat() if hasattr(v, "isoformat") else v for k, v in row.items()} for row in cells]
        found = scorer(exported(model, "pmml"), cells)
    else:
        if scorer.dialect == "sqlite":
            cells = [{k: str(v) if hasattr(v, "isoformat") else v for k, v in row.items()} for row in cells]
        values = [
            [row.get(name) for name in types or (task.table.known_as(n)[-1] for n in task.table.names)] for row in cells
        ]
        scorer.declare(types, values) if types else scorer.load(in_dialect(model, scorer.dialect, "table"), values)
        found = scorer.select(in_dialect(model, scorer.dialect))
    prediction, probability, leaf = (
        name + "_" * (name in task.table.names) for name in ("prediction", "probability", "leaf")
    )
    for row, answer, given in zip(found, wanted, rows, strict=True):
        predicted = row[task.target.name if is_pmml else prediction]
        assert predicted == (pytest.approx(answer.prediction, abs=1e-12) if task.regression else answer.prediction), (
            given
        )
        if is_pmml:
            shares = {label: row[f"probability({label})"] for label in task.classes}
            assert shares == pytest.approx(answer.probabilities or {}, abs=1e-12)
        elif task.classes:
            shown = task.classes[task.positive] if len(task.classes) == 2 else answer.prediction
            assert row[probability] == pytest.approx(answer.probabilities[shown], abs=1e-12)
        assert str(row.get(leaf)) == str(answer.path[-1] if answer.path else None)
    return [answer.prediction for answer in wanted]


def random_model(settings, classes):
    return _random_model(json.dumps(settings), classes)


@cache
def _random_model(spelled, classes):
    """Each is run by five programs."""
    settings = json.loads(spelled)
    sizes = {"trees": 4, "max_depth": 3} if "ensemble" in settings else {}
    return planted_at_random(3, rows=90, classes=classes, **sizes | settings).stepped()


def named(case):
    return "-".join(str(value) for value in case.values()) if isinstance(case, dict) else None


@pytest.mark.parametrize(("settings", "classes"), TREES + ENSEMBLES, ids=named)
def test_every_kind_of_model(scorer, settings, classes):
    model = random_model(settings, classes)
    assert len(set(assert_scores(scorer, model, ROWS))) > 1


@pytest.mark.parametrize("settings", [{}, {"algorithm": "id3", "missing": "own_branch"}], ids=named)
def test_a_rule_list(scorer, settings):
    tree = planted_at_random(3, rows=150, validation=0.4, **settings).stepped()
    assert_scores(scorer, tree.pruned((Pruner(method="rules"),)), ROWS)


@pytest.mark.parametrize("missing", ["surrogate", "fractional", "own_branch"])
def test_bands_made_by_hand(scorer, missing):
    model = planted_at_random(3, rows=90, missing=missing, max_depth=3)
    model = model.split_at(0, Override(attribute="smooth", thresholds=[-0.5, 0.5, 40]))
    model = model.split_at(2, Override(attribute="more", groups=[["p"], ["q", "r"], ["s", "t", "u"]]))
    assert_scores(scorer, model.stepped(), ROWS)


@pytest.mark.parametrize(("settings", "classes"), [({"cutoff": 0.4}, 2), (SKEWED | FRACTIONAL, 3), (FRACTIONAL, 0)])
def test_smoothed_answers_of_weighted_rows(scorer, settings, classes):
    text, kinds = random_table(3, 90, classes)
    model = grown(text, columns=kinds | {"tied": "weight"}, max_depth=3, **settings)
    tree = model.tree.copy()
    smooth(tree, 20, model.task.training)
    smoothed = engine.TreeModel(model.task, tree)
    assert predictions(smoothed, ROWS) != predictions(model, ROWS)
    assert "tied" not in in_dialect(smoothed, "duckdb")
    assert_scores(scorer, smoothed, ROWS)
    if getattr(scorer, "dialect", "") == "sqlite":
        assert_agree(smoothed, ROWS)


def test_a_model_that_reads_nothing(scorer):
    for settings in ({}, {"ensemble": "forest"}, {"ensemble": "gradient_boosting"}):
        for classes in (2, 3, 0):
            assert_scores(scorer, planted_at_random(3, classes=classes, **settings), ROWS[:2])


def test_cases_too_deep_to_nest_and_sums_too_long(scorer, monkeypatch):
    monkeypatch.setattr(sql_case.Sql, "most_nested", 1)
    monkeypatch.setattr(sql_case, "MOST_TERMS", 2)
    for settings in ({}, {"algorithm": "id3"}, {"algorithm": "c45"}, {"ensemble": "adaboost"}):
        assert_scores(scorer, random_model(settings, 2), ROWS)


def test_scores_too_large_for_exp(scorer):
    model = random_model({"ensemble": "gradient_boosting", "learning_rate": 1, "trees": 3}, 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formula, "MOST_POWER", 40.0)
        assert "40" in in_dialect(model, "duckdb")
        assert_scores(scorer, model, ROWS)


def each_its_own(column, cells, **settings):
    """A tree that gives each cell a class of its own, so that no mistake goes unseen."""
    quoted = ['"' + text.replace('"', '""') + '"' for text in (column, *cells)]
    lines = [f"{quoted[0]},y", *(f"{cell},y{at}" for at, cell in enumerate(quoted[1:]) for _ in "12")]
    return grown("\n".join(lines), **{"target": "y"} | settings)


def test_thresholds_keep_their_last_bit(scorer):
    numbers = [-1e300, -2.5, 0.1, 0.30000000000000004, 0.3, 2.4499999999999997, 2.45, 1e-7, 123456789.12345679, 2.0**60]
    for convention in ("weka", "rpart", "textbook"):
        sizes = {"algorithm": "c45" if convention == "weka" else "cart", "min_leaf": 1, "pruning": "none"}
        model = each_its_own("x", list(map(repr, numbers)), convention=convention, columns={"x": "numeric"}, **sizes)
        thresholds = {
            route for split in engine.program_of(model, engine.Job()).splits.values() for route in split.tests[0].routes
        }
        near = [math.nextafter(at, to) for at in thresholds - {math.inf} for to in (-math.inf, at, math.inf)]
        assert_scores(
            scorer, model, [{"x": value} for value in [*numbers, *near]], [{"x": v} for v in [*numbers, *near]]
        )


def test_whole_numbers_in_an_integer_column(scorer):
    model = each_its_own("x", ["1", "2", "7"], columns={"x": "numeric"})
    rows = [{"x": x} for x in range(9)]
    assert_scores(scorer, model, rows, rows, {"x": "INTEGER"})


@pytest.mark.parametrize(
    ("labels", "others"),
    [
        (["AA", "Aa", "aa"], ["aA", "AA ", " aa"]),
        (["cafe", "Été", "late fall", "ΟΔΟΣ"], ["café", "CAFE", "cafe  ", "ÉTÉ", "été", "ete", "Late Fall", "", " "]),
        (["it's", 'a "b"', "back\\", "*/ --", "100%s", "line\nbreak", "a\tb", "😀", "<&>"], ["it", "😁"]),
    ],
)
def test_labels_are_told_apart_as_the_app_does(scorer, labels, others):
    name = "a \"b\" `c` [d] 'e' */ -- f"
    for algorithm in ("id3", "cart"):
        model = each_its_own(name, labels, algorithm=algorithm, columns={name: "nominal"})
        rows = [{name: cell} for cell in [*labels, *others, None]]
        assert len(set(assert_scores(scorer, model, rows, rows))) == len(labels)


def test_a_collation_that_ignores_case_does_not_decide(scorer):
    model, rows = each_its_own("x", ["AA", "Aa", "aa"], algorithm="id3"), [{"x": x} for x in ("aa", "Aa", "aA", "AA")]
    collation = " COLLATE NOCASE" * (getattr(scorer, "dialect", "") in ("sqlite", "duckdb"))
    assert_scores(scorer, model, rows, rows, {"x": f"TEXT{collation}"})


@pytest.mark.parametrize(
    ("labels", "cells", "kinds"),
    [
        (["0", "2", "30"], [0, 2, 30, 4], ["INTEGER", "DOUBLE PRECISION", "TEXT"]),
        (["1.5", "2", "3.0"], [1.5, 2.0, 3.0, 4.0], ["DOUBLE PRECISION", "DECIMAL(5, 2)"]),
        (["00501", "00502", "10001"], [501, 502, 10001, 7], ["INTEGER"]),
        (["FALSE", "TRUE"], [False, True], ["BOOLEAN"]),
        (["No", "Yes"], [False, True], ["BOOLEAN"]),
    ],
)
def test_labels_in_a_typed_column(scorer, labels, cells, kinds):
    model = each_its_own("x", labels, algorithm="id3", columns={"x": "nominal"})
    rows = [{"x": x} for x in [*labels, *map(str, cells[len(labels) :]), None]]
    for kind in kinds:
        given = rows if kind == "TEXT" else [{"x": cell} for cell in [*cells, None]]
        assert_scores(scorer, model, rows, given, {"x": kind})


@pytest.mark.parametrize(
    "moments",
    [
        [date(1969, 12, 30) + timedelta(days) for days in (0, 1, 2, 3, 4, 5, 30_000, 30_001, 30_002)],
        [
            datetime.fromisoformat("2024-03-16T08:30") + timedelta(seconds=at)
            for at in (0, 1, 2, 3, 4, 9, 9e4, 1e5, 2e5)
        ],
        [time(8, 30, second) for second in (0, 1, 2, 3, 4)] + [time(hour) for hour in (9, 12, 22, 23)],
    ],
)
def test_dates_and_times(scorer, moments):
    for convention in ("textbook", "rpart"):
        sizes = {"min_leaf": 1, "pruning": "none", "columns": {"x": "numeric"}}
        model = each_its_own("x", list(map(str, moments[::2])), convention=convention, **sizes)
        rows = [{"x": moment and str(moment)} for moment in [*moments, None]]
        assert len(set(assert_scores(scorer, model, rows, [{"x": moment} for moment in [*moments, None]]))) == 5


def test_the_options_of_the_reading_hold(scorer):
    text = "x,c,y\n" + "1,p,a\n2,q,b\n-999,p,c\n3,Q.,b\n99,none,d\n5,r,e\n4,?,d\n" * 2
    options = {"missing": ["-999", "none"], "replace": {"c": {"Q.": "q"}, "x": {"99": "4"}}, "rename": {"x": "size"}}
    table = read_table(text.encode(), "table.csv", ReadOptions(**options))
    model = engine.planted(Settings(validation=0, missing="own_branch"), table).stepped()
    rows = own_rows(model)
    cells = [{"x": float(row["size"]), "c": row["c"]} for row in rows]
    assert assert_scores(scorer, model, rows, cells) == [row["y"] for row in rows]


def test_columns_may_be_named_like_the_outputs(scorer):
    names = ["leaf", "prediction", "probability", "score", "answer", "node", "data", "step_1"]
    lines = [",".join("pq"[n == at] for at in range(len(names))) + f",y{n % 2}" for n in range(len(names) + 1)]
    for settings in ({}, FRACTIONAL, {"ensemble": "gradient_boosting", "trees": 2}):
        model = grown("\n".join([",".join([*names, "y"]), *lines]), target="y", **settings)
        if isinstance(scorer, Database) or "leaf" in engine.columns_read(model).tested:
            assert_scores(scorer, model, own_rows(model))


def nesting(node):
    return max((nesting(child) for child in node.iter_expressions()), default=0) + isinstance(node, sqlglot.exp.Case)


@pytest.mark.parametrize(("settings", "classes"), TREES[::2] + ENSEMBLES[::3], ids=named)
def test_sql_server_s_parses_and_means_the_same(settings, classes):
    """No SQL Server is at hand, so it is translated for DuckDB."""
    model, rows = random_model(settings, classes), ROWS
    query = sqlglot.parse_one(in_dialect(model, "sqlserver"), read="tsql")
    assert not query.find(sqlglot.exp.Boolean, sqlglot.exp.Limit)
    for collate in list(query.find_all(sqlglot.exp.Collate)):
        collate.replace(collate.this)
    with evaluators.embedded("duckdb") as connection:
        database = Database("duckdb", connection)
        cells = [[row.get(name) for name in model.task.table.names] for row in typed(model, rows)]
        database.load(sqlglot.transpile(in_dialect(model, "sqlserver", "table"), "tsql", "duckdb")[0], cells)
        found = [row["prediction"] for row in database.select(query.sql("duckdb"))]
    assert found == pytest.approx([answer.prediction for answer in predictions(model, rows)])


def test_sql_server_s_cases_nest_no_deeper_than_it_allows():
    model = grown(
        "x,z,y\n" + "".join(f"{x},{-x},{x}\n" for x in range(600)) + ",1,0",
        columns=dict.fromkeys("xzy", "numeric"),
        target="y",
    )
    assert nesting(sqlglot.parse_one(in_dialect(model, "sqlserver"), read="tsql")) in (9, 10)


def test_a_chain_of_splits_is_one_flat_case():
    model = grown(18, columns={planted(18).task.table.names[0]: "numeric"})
    assert in_dialect(model, "sqlite").count("CASE") < 6
    with pytest.raises(engine.TooLarge, match="200 levels in PMML"):
        exported(model, "pmml")


@pytest.mark.parametrize("dialect", [*RUNNABLE, "sqlserver"])
def test_twelve_leaves_are_short(dialect):
    for missing in ("most_common", "own_branch", "fractional"):
        model = planted_at_random(3, rows=300, classes=2, max_leaves=12, missing=missing).stepped()
        assert model.leaves == 12
        assert len(in_dialect(model, dialect)) < 4000 + 4000 * (missing == "fractional")


@pytest.mark.parametrize(
    ("limit", "settings", "cause"),
    [
        ("MOST_BRANCHES", {}, "branches, surrogates included"),
        ("MOST_CLASSES", {"ensemble": "forest"}, "shares of 3 classes"),
        ("MOST_SHARED_LABELS", {"algorithm": "c45"}, "so many categories"),
        ("MOST_NAMES", {"ensemble": "bagging", "algorithm": "c45"}, "a column for each class"),
    ],
)
def test_what_is_too_large_is_refused_with_the_cause(limit, settings, cause, monkeypatch):
    monkeypatch.setattr(formula, limit, 2)
    model = random_model(settings, 3)
    for write in (lambda: in_dialect(model, "mysql"), lambda: exported(model, "pmml")):
        with pytest.raises(engine.TooLarge, match=cause):
            write()


def test_what_cannot_be_spelled_is_refused_with_the_cause():
    with pytest.raises(engine.Refusal, match="control character"):
        exported(each_its_own("x", ["a\x01b", "c"]), "pmml")
    with pytest.raises(engine.Refusal, match="parts of a second"):
        exported(each_its_own("x", ["08:30:00.5", "09:00:00"], columns={"x": "numeric"}), "pmml")
    model = grown("age,Age,y\n" + "1,1,a\n1,2,b\n2,1,c\n2,2,d\n" * 2, columns={"age": "numeric", "Age": "numeric"})
    with pytest.raises(engine.Refusal, match="cannot tell the columns"):
        in_dialect(model, "duckdb")
