"""The exported Python and SQL are run, and must predict what the app does."""

import ast
import sqlite3
import sys
from contextlib import closing
from datetime import date, datetime, timedelta

import numpy as np
import pytest

import engine
from app.datasets.examples import EXAMPLES
from app.datasets.reading import ReadOptions, read_table
from app.exports import sql_case, sql_walk
from app.exports.sql_literals import Literals
from engine.evaluation.predicting import predictions
from engine.growth.overrides import Override
from engine.pruning.plan import Pruner
from engine.settings import Settings
from tests.app.exports.running import DECISION_RULES, assert_agree, by_sql, exported, module, new_rows, own_rows, typed
from tests.app.models import grown, planted, planted_at_random
from tests.engine.models import missing_methods

RECIPES = [
    *({"algorithm": name} for name in ("id3", "c45", "cart", "stump")),
    {"algorithm": "id3", "numeric": "equal_width", "bins": 4},
    {"algorithm": "cart", "convention": "rpart", "min_split": 4},
    {"algorithm": "cart", "convention": "sklearn"},
    {"algorithm": "chaid", "alpha_split": 0.9, "alpha_merge": 0.5},
]
CASES = [
    pytest.param(recipe | {"missing": missing}, classes, id="-".join(map(str, [*recipe.values(), missing, classes])))
    for recipe in RECIPES
    for classes in (3, 0)[: 1 if recipe["algorithm"] == "c45" else 2]
    for missing in missing_methods(recipe["algorithm"], not classes)
]


@pytest.fixture(params=["case", "walk"])
def either_form(request, monkeypatch):
    if request.param == "walk":
        monkeypatch.setattr(sql_walk, "MOST_LINES", 0)


def from_file(text, options, **settings):
    table = read_table(text.encode(), "table.csv", ReadOptions(**options))
    return engine.planted(Settings(validation=0, **settings), table).stepped()


@pytest.mark.parametrize(("settings", "classes"), CASES)
def test_every_algorithm_and_missing_value_method(settings, classes, either_form):
    model = planted_at_random(3, rows=90, classes=classes, **settings).stepped()
    rows = own_rows(model) + new_rows(4)
    assert model.leaves > 1
    assert_agree(model, rows)
    assert_agree(model, typed(model, rows))


@pytest.mark.parametrize(("settings", "classes"), CASES[::3])
def test_a_pruned_rule_list(settings, classes):
    tree = planted_at_random(3, rows=150, classes=classes, validation=0.4, **settings).stepped()
    model = tree.pruned((Pruner(method="rules"),))
    assert_agree(model, own_rows(model) + new_rows(4))
    assert_agree(tree.using("rules"), typed(model, new_rows(4)))


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
@pytest.mark.parametrize(("settings", "classes"), DECISION_RULES)
def test_a_cut_off_costs_and_class_weights(settings, classes, missing, either_form):
    model, rows = planted_at_random(3, 120, classes, missing=missing, min_leaf=5, **settings).stepped(), new_rows(4)
    assert len(set(assert_agree(model, rows))) > 1
    probabilities = module(model)["probabilities"]
    assert [probabilities(row) for row in rows] == [pytest.approx(p.probabilities) for p in predictions(model, rows)]


def test_a_renamed_column_is_read_by_its_name_in_the_file():
    model = from_file("x,y\n1,a\n2,a\n7,b\n9,b", {"rename": {"x": "size"}}, columns={"size": "numeric"})
    assert by_sql(exported(model, "sql"), ["x"], [{"x": 1}, {"x": 8}]) == ["a", "b"]
    assert list(map(module(model)["predict"], [{"x": 8}, {"size": 8}, {"X": 1}])) == ["b", "b", "a"]
    assert "-- Reads: x (renamed size)" in exported(model, "sql")


def test_a_long_rule_is_bracketed_and_a_rule_may_have_no_conditions(monkeypatch):
    monkeypatch.setattr(sql_case, "MOST_TERMS", 2)
    model = planted_at_random(3, rows=150, validation=0.4).stepped().pruned((Pruner(method="rules"),))
    assert max(len(model.rules.kept(leaf)) for leaf in model.rules.leaves) > 4
    assert_agree(model, new_rows(4))
    root = planted_at_random(3).using("rules")
    assert set(assert_agree(root, new_rows(4))) == {root.rules.default}


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples(example):
    settings = {k: v for k, v in EXAMPLES[example].settings.items() if k != "pruning"}
    model = grown(example, validation=0.3 * EXAMPLES[example].book_validates, **settings)
    for declared in ("TEXT", "NUMERIC"):
        assert_agree(model, own_rows(model), declared)


def test_a_tree_half_grown_overruled_and_pruned(either_form):
    model = planted_at_random(5, rows=120, algorithm="cart").stepped(1)
    model = model.split_at(0, Override(attribute="more", groups=[["p", None], ["q", "r"]])).stepped(9)
    assert_agree(model.pruned_at(model.tree.children(0)[0]), new_rows(6))


def test_python_gives_the_probabilities_and_needs_only_the_standard_library():
    model, rows = planted_at_random(1, algorithm="c45").stepped(), new_rows(2)
    assert [module(model)["probabilities"](row) for row in rows[:20]] == [
        found.probabilities for found in predictions(model, rows[:20])
    ]
    tree = ast.parse(exported(model, "python"))
    imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    imported |= {node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)}
    assert imported <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        *((number, {}) for number in (1, 2, 5, 6, 18, 19, 27)),
        (3, {"columns": {"nanos": "ignore", "day": "numeric"}}),
        (10, {"columns": {"grade": "nominal"}}),
        *((number, {"algorithm": "id3"}) for number in (8, 11, 14, 16, 22)),
        (27, {"missing": "own_branch"}),
        *(
            (
                25,
                {
                    "target": y,
                    "columns": dict.fromkeys(("plain", "tiny", "shifted"), "ignore") | {y: "numeric", "x": "numeric"},
                },
            )
            for y in ("tiny", "shifted")
        ),
    ],
)
def test_pitfalls(number, settings):
    if number == 18:
        settings = {"columns": {planted(18).task.table.names[0]: "numeric"}}
    model = grown(number, **settings)
    rows = own_rows(model)
    found = assert_agree(model, rows)
    if number != 27 or settings:
        truth = [row[model.task.target.name] for row in rows]
        assert found == (list(map(float, truth)) if model.task.regression else truth)
    if number == 18:
        assert model.leaves == 1200
    else:
        assert_agree(model, typed(model, rows))


def test_unseen_labels_get_the_answer_of_the_node_reached(either_form):
    rows = [{"shape": "round", "colour": "green"}, {"shape": "oval", "colour": "red"}]
    assert assert_agree(grown(7, algorithm="id3"), rows) == ["yes", "no"]


def test_a_missing_value_blends_the_branches():
    rows = [{"road": None, "light": "red"}, {"road": "", "light": "green"}]
    assert assert_agree(grown(26, algorithm="c45", pruning="none", min_leaf=1), rows) == ["yes", "no"]


def test_a_root_alone_is_a_bare_literal():
    assert exported(grown(14), "sql").endswith("SELECT 'yes' AS prediction, data.* FROM data\n")


def test_thresholds_are_written_in_full():
    model = grown(3, columns={"nanos": "ignore", "day": "numeric"})
    assert all("20240316.5" in exported(model, name) for name in ("python", "sql"))


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_tens_of_thousands_of_nodes(missing):
    model = planted_at_random(8, rows=14_000, classes=0, gaps=0.01, missing=missing).stepped()
    assert model.nodes > 20_000
    assert_agree(model, own_rows(model)[:2000])


def test_every_number_reaches_sqlite_exactly():
    random = np.random.default_rng(0)
    values = [*random.normal(size=3000) * 10.0 ** random.integers(-300, 300, 3000), 5e-324, -np.inf, 2.0**63, 0.0]
    with closing(sqlite3.connect(":memory:")) as database:
        literal = Literals(database)
        assert [database.execute(f"SELECT {literal(float(value))}").fetchone()[0] for value in values] == values


@pytest.mark.parametrize("convention", ["weka", "rpart"])
def test_cells_that_lie_on_a_threshold(convention):
    """Also those that SQLite, given them as text, reads a last bit off."""
    with closing(sqlite3.connect(":memory:")) as database:
        texts = (f"{n / 10**6:.6f}" for n in range(1, 300_000))
        off = [text for text in texts if Literals(database).as_read(text) != float(text)][:12]
    for text in [*off, "0.1"]:
        low, high = (f"{float(text) + by:.7f}" for by in ((0 if convention == "weka" else -1e-4), 1e-4))
        model = grown("x,y\n" + f"{low},a\n{high},b\n" * 20, convention=convention)
        assert model.leaves == 2
        assert_agree(model, [{"x": text}, {"x": float(text)}])


SPELLINGS = {
    "decimal comma": lambda n: f"{n / 8:.3f}".replace(".", ","),
    "points group": lambda n: f"{n * 137.5:,.2f}".translate(str.maketrans(",.", ".,")),
    "commas group": lambda n: f"${n * 1370.5:,.2f}",
    "spaces group": lambda n: f"{n * 1370:,} kg".replace(",", "\xa0"),
    "accountant": lambda n: f"({n}.50)" if n % 2 else f"{n}.25",
    "accounts": lambda n: f"$ ({n * 137:,})" if n % 4 < 2 else f"$ {n * 137:,}",
    "abbreviated": lambda n: f"{n * 25}K" if n < 40 else f"{n / 40}M",
    "time": lambda n: f"{n // 4}:{n % 4 * 15:02}",
    "time with seconds": lambda n: (datetime.fromisoformat("1999-11-20") + timedelta(seconds=n * 947)).strftime(
        "%I:%M:%S %p"
    ),
    "percent": lambda n: f"{n}%",
    "iso": lambda n: str(date(2023, 12, 1) + timedelta(n * 3)),
    "iso with a zone": lambda n: (
        datetime.fromisoformat("2024-01-01T00:00+02:00") + timedelta(hours=n * 5.1)
    ).isoformat(),
    **{
        form: lambda n, form=form: (datetime.fromisoformat("1999-11-20") + timedelta(hours=n * 61.25)).strftime(form)
        for form in (
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y %H:%M",
            "%d %b %Y",
            "%B %d, %Y",
            "%m/%d/%Y %I:%M:%S %p",
            "%Y/%m/%d",
        )
    },
}


@pytest.mark.parametrize("form", SPELLINGS)
def test_numbers_and_dates_as_the_file_spells_them(form, either_form):
    spell = SPELLINGS[form]
    lines = [f"{spell(n)};{'abc'[n // 2 % 3]}" for n in range(2, 80, 2)] + [f"{spell(81)};a", "NA;b"]
    model = grown(
        "\n".join(["x;y", *lines]),
        algorithm="c45",
        pruning="none",
        min_leaf=1,
        convention="textbook",
        missing="most_common",
    )
    assert model.task.attributes[0].kind == "numeric"
    assert model.leaves > 10
    assert_agree(model, own_rows(model))
    assert_agree(model, [{"x": spell(n)} for n in range(1, 90)])


def test_limits_dashes_and_codes_for_missing(either_form):
    cells = ["<0.1", "0.1", "(3.5)", "-", "7.5", ">90", "90", "-9999", "unknown"]
    model = grown(
        "x,y\n" + "".join(f"{cell},y{at}\n" for at, cell in enumerate(cells)), target="y", missing="own_branch"
    )
    assert assert_agree(model, own_rows(model)) == [f"y{at}" for at in (0, 1, 2, 3, 4, 5, 6, 7, 7)]


def test_points_for_thousands_beside_a_decimal_comma():
    model = grown("x;y\n120,5;a\n130,5;a\n800,5;b\n900,5;b\n")
    assert assert_agree(model, [{"x": x} for x in ("2.900", "130.5", "810,5", 2.875)]) == list("baba")


def test_python_takes_the_values_of_data_frames():
    model = grown(
        "when,size,ok,y\n2024-01-01,1,TRUE,a\n2024-02-01,1,FALSE,b\n2024-03-01,2,TRUE,c\n2024-01-02,2,FALSE,d"
    )
    predict = module(model)["predict"]
    for row in own_rows(model):
        given = {
            "when": date.fromisoformat(row["when"]),
            "size": np.int64(row["size"]),
            "ok": np.bool_(row["ok"] == "TRUE"),
        }
        assert predict(given) == row["y"]
    assert predict({"when": np.nan, "size": np.float32("nan")}) == predictions(model, [{}])[0].prediction


def test_labels_in_another_case_or_as_numbers(either_form):
    text = "season,class,y\n" + "Été,1,a\nété,2,b\nLate Fall,1,c\nlate  fall,2,d\nHiver,3,e\n" * 2
    model = grown(text, algorithm="id3", columns={"class": "nominal"})
    rows = [{"season": s, "class": c} for s in ("ÉTÉ", " late fall ", "HIVER", "?") for c in (1, 2.0, "3.0", None)]
    assert len(set(assert_agree(model, own_rows(model) + rows))) == 5


def test_labels_whose_case_matters(either_form):
    model = grown("gene,y\n" + "AA,a\nAa,b\naa,c\n" * 2, algorithm="id3")
    assert assert_agree(model, [{"gene": gene} for gene in ("AA", "Aa", "aa")]) == ["a", "b", "c"]


def test_the_options_of_the_reading_hold(either_form):
    text = "x,c,y\n" + "1,p,a\n2,q,b\n-999,p,c\n3,Q.,b\nabout 4,none,d\nlost,p,c\n5,r,e\n" * 2
    options = {
        "missing": ["-999", "none"],
        "strays_missing": ["x"],
        "replace": {"c": {"Q.": "q"}, "x": {"about 4": "4"}},
    }
    model = from_file(text, options, missing="own_branch")
    assert assert_agree(model, [*own_rows(model)[:7], {"x": -999.0, "c": "p"}]) == list("abcbdcec")


def test_a_cell_that_is_no_number_gets_no_prediction(either_form):
    model = grown("x,y\n1,a\n2,a\n7,b\n9,b", columns={"x": "numeric"})
    assert by_sql(exported(model, "sql"), ["x"], [{"x": "8"}, {"x": "about 8"}, {"x": "8 kg"}]) == ["b", None, None]
    with pytest.raises(ValueError, match="'x' needs a number, not 'about 8'"):
        module(model)["predict"]({"x": "about 8"})


def test_sql_refuses_a_table_that_lacks_a_column():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        by_sql(exported(grown("play-tennis"), "sql"), ["Wind"], [{}])


def test_columns_may_be_named_like_the_query_s_own(either_form):
    names = ["step", "part", "label", "cells", "data", "answer", "class", "a", "text", "next"]
    rows = [",".join("pq"[n == i] for i in range(len(names))) + f",y{n}" for n in range(len(names) + 1)]
    for missing in ("most_common", "fractional"):
        model = grown("\n".join([",".join([*names, "y"]), *rows]), missing=missing, target="y")
        assert len(set(assert_agree(model, [*own_rows(model), dict.fromkeys(names)]))) == len(rows)
