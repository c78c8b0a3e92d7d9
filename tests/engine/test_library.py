"""The engine as its users call it."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from tests.engine.models import frame, random_table, shape
from tests.files import ROOT

FORMS = {
    "dict": lambda table: table.to_dict(as_series=False),
    "polars": lambda table: table,
    "pandas": lambda table: pd.DataFrame(table.to_dict(as_series=False)),
    "nullable pandas": lambda table: pd.DataFrame(table.to_dict(as_series=False)).convert_dtypes(),
    "categories": lambda table: table.cast({pl.String: pl.Categorical}),
}


def test_the_manuals_example_prints_what_it_says(capsys):
    code, printed = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "library.md").read_text("utf-8"), re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_play_tennis_gives_mitchells_figures():
    table = frame("play-tennis")
    model = engine.start(table, target="PlayTennis", algorithm="id3")
    root = next(model.grow())
    assert (root.attribute, root.entropy, root.gini) == (
        "Outlook",
        pytest.approx(0.940, abs=1e-3),
        pytest.approx(45 / 98),
    )
    gains = {candidate.attribute: candidate.gain for candidate in root.candidates}
    assert gains == pytest.approx({"Outlook": 0.246, "Temperature": 0.029, "Humidity": 0.151, "Wind": 0.048}, abs=1e-3)
    assert [decision.attribute for decision in model.grow() if decision.attribute] == ["Humidity", "Wind"]
    assert model.predict(table) == table["PlayTennis"].to_list()


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "chaid"])
def test_stopping_and_going_on_gives_the_finished_tree(algorithm):
    table = frame(random_table(3, rows=120)[0])
    stepped, finished = (engine.start(table, algorithm=algorithm) for _ in range(2))
    while next(stepped.grow(), None) or next(stepped.prune(), None):
        pass
    assert stepped.step > 1
    assert shape(stepped) == shape(finished.finish())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_model(form):
    table = frame(random_table(5)[0])
    wanted, model = (engine.start(each, validation=0).finish() for each in (table, FORMS[form](table)))
    assert model.leaves > 3
    assert shape(model) == shape(wanted)
    assert model.predict(table) == wanted.predict(FORMS[form](table))


@pytest.mark.parametrize("labels", [[1, 2], [-7, 10**6], [True, False], ["NA", "?"], ["a", "a "], [0.5, 2.25]])
def test_labels_come_back_as_they_were_given(labels):
    table = {"x": labels * 3, "y": labels * 3}
    predicted = engine.start(table).finish().predict(table)
    assert predicted == table["y"]
    assert type(predicted[0]) is type(labels[0])


@pytest.mark.parametrize(
    "values",
    [
        [date(2024, 1, day) for day in (1, 2, 20, 21)],
        pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-20", "2024-01-21"], utc=True),
        pl.Series([timedelta(day) for day in (1, 2, 20, 21)]),
        [timedelta(day) for day in (1, 2, 20, 21)],
        [np.timedelta64(hours, "h") for hours in (1, 2, 20, 21)],
        [np.datetime64(f"2024-01-{day:02}", "ns") for day in (1, 2, 20, 21)],
        pd.Categorical(list("zyba"), list("zyba"), ordered=True),
        pl.Series(list("zyba"), dtype=pl.Enum(list("zyba"))),
    ],
)
def test_dates_durations_and_ordered_categories_are_in_order(values):
    model = engine.start({"x": values, "y": list("ppqq")}).finish()
    assert model.task.attributes[0].kind != "nominal"
    assert (model.leaves, model.predict({"x": values})) == (2, list("ppqq"))


@pytest.mark.parametrize("flags", [[1, 0], [1.0, 0.0], np.array([1, 0], np.uint8), ["True", "false"]])
def test_flags_are_known_in_another_dtype(flags):
    model = engine.start({"x": [True, True, False, False], "y": list("ppqq")}).finish()
    assert model.predict({"x": flags}) == ["p", "q"]


def test_a_model_that_was_handed_out_stays_as_it_was():
    table = frame(random_table(3, rows=120)[0])
    model = engine.start(table)
    root = model.at(0)
    tree = model.finish().using("tree")
    predicted = tree.predict(table)
    assert list(model.prune("rules"))
    assert (root.step, tree.kind, tree.predict(table)) == (0, "tree", predicted)


def test_the_last_choice_of_tree_or_rules_holds():
    model = engine.start(frame(random_table(3)[0])).finish()
    assert model.using("rules").using("tree").kind == "tree"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.using("forest"), "'forest'"),
        (lambda model: model.metric("valid"), "'valid'"),
        (lambda model: list(model.prune(confidence=0.1)), "needs its method"),
    ],
)
def test_unusable_arguments_are_refused(call, cause):
    with pytest.raises(engine.Refusal, match=cause):
        call(engine.start({"x": [1, 2], "y": list("ab")}))


def test_columns_may_be_numbered():
    table = pd.DataFrame(np.array([[0, 5], [1, 6]] * 2))
    assert engine.start(table, target=0).finish().predict(table) == [0, 1, 0, 1]


def test_the_table_given_is_left_alone():
    values = np.array([3.0, 1.0, 2.0])
    model = engine.start({"x": values, "y": list("abb")})
    values[0] = 0
    assert model.finish().predict({"x": [3.0]}) == ["a"]


@pytest.mark.parametrize(
    ("table", "settings", "cause"),
    [
        ([{"x": 1, "y": 2}], {}, "dict of columns"),
        (pl.LazyFrame({"x": [1], "y": [2]}), {}, "not a LazyFrame"),
        ({}, {}, "no columns"),
        ({"x": [], "y": []}, {}, "empty"),
        ({"x": 1, "y": 2}, {}, "one value for each row"),
        ({"x": [1, 2], "y": [1]}, {}, "equally long"),
        ({"x": [[1], [2, 3]], "y": [1, 2]}, {}, "holds lists"),
        ({"x": [10**400, 1], "y": [1, 2]}, {}, "too large"),
        ({"y": [1, 2]}, {}, "no attribute"),
        ({"x": [1, 2], "y": [1, 2]}, {"target": "z"}, "no column named “z”"),
        ({"x": [1, 2], "y": [1, 2]}, {"max_depth": -1}, "max_depth"),
        ({"x": [1, 2], "y": [1, 2]}, {"depth": 1}, "depth"),
        ({"x": [1, 2], "y": [0.5, np.inf]}, {}, "infinite"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(table, settings, cause):
    with pytest.raises(engine.Refusal, match=cause):
        engine.start(table, **settings)


@pytest.mark.parametrize(("table", "cause"), [({"z": [1]}, "no column named “x”"), ({"x": ["1", "four"]}, "“four”")])
def test_rows_that_cannot_be_predicted_are_refused(table, cause):
    model = engine.start({"x": [1, 2, 3, 4], "y": list("aabb")}).finish()
    with pytest.raises(engine.Refusal, match=cause):
        model.predict(table)
