"""Holding out by a date or a partition column, and a test table."""

from datetime import date, timedelta

import numpy as np
import pytest

import engine
from engine import FoldPlan, Job, Refusal, cross_validation

ROWS = 100
DAYS = [date(2024, 1, 1) + timedelta(days=row * 7 % 20) for row in range(ROWS)]  # five rows a day, out of order


def table(rows=ROWS, seed=0, **more):
    x = np.random.default_rng(seed).normal(size=rows)
    return {"x": x, **more, "y": np.where(x > 0, "a", "b")}


def marked(*labels):
    return table(part=[labels[row % len(labels)] for row in range(ROWS)])


def sizes(model):
    return [len(data) for data in model.task.parts.values()]


@pytest.mark.parametrize("days", [DAYS, list(map(str, DAYS))], ids=["dates", "text"])
def test_the_latest_rows_test_and_those_before_them_validate(days):
    model = engine.start(table(day=days), hold_out_by="day", validation=0.22, test=0.11)
    spans = [{DAYS[row].day for row in rows} for rows in model.task.rows.values()]
    assert spans == [set(range(1, 14)), set(range(14, 19)), {19, 20}]
    assert [column.name for column in model.task.attributes] == ["x"]
    assert model.task.notes[0] == (
        "Held out by “day”: training rows from 2024-01-01 to 2024-01-13; validation rows from 2024-01-14 to "
        "2024-01-18; test rows from 2024-01-19 to 2024-01-20."
    )
    assert any("learn from later rows" in note for note in cross_validation(model, FoldPlan(folds=2), Job()).notes)


def test_shares_count_weights_and_rows_without_a_date_are_left_out():
    data = table(6, year=[2001, 2002, 2003, 2004, 2005, None], n=[1, 1, 1, 1, 4, 1])
    model = engine.start(data, hold_out_by="year", validation=0.5, columns={"n": "weight", "year": "numeric"})
    assert model.task.rows["validation"].tolist() == [4]
    assert [column.name for column in model.task.attributes] == ["x", "year"]
    assert "Left out: 1 row with no “year”." in model.task.notes


@pytest.mark.parametrize(
    "labels",
    [
        ("train", "valid", "test"),
        ("Training", "VALIDATION", "hold-out"),
        ("1_Training", "3_Validation", "2_Testing"),
        ("training set", "dev", "test_data"),
    ],
)
def test_a_partition_is_known_by_its_usual_spellings(labels):
    model = engine.start(marked(*labels), hold_out_by="part")
    assert [rows.tolist() for rows in model.task.rows.values()] == [list(range(at, ROWS, 3)) for at in range(3)]
    assert model.task.settings.partition == dict(zip(labels, engine.PARTS, strict=True))
    model.finish()
    assert list(model.prune("reduced_error")) == []  # which would refuse a run without validation rows


def test_other_labels_are_given_their_parts_and_a_share_fills_a_gap():
    model = engine.start(marked(1, 1, 1, 0), hold_out_by="part", partition={"1": "train", "0": "test"}, validation=0.2)
    assert sizes(model) == [60, 15, 25]
    assert model.task.rows["test"].tolist() == list(range(3, ROWS, 4))


def test_a_partition_in_the_last_column_is_not_taken_for_the_target():
    data = table() | {"part": ["train", "test"] * 50}
    assert engine.start(data, hold_out_by="part").task.target.name == "y"


@pytest.mark.parametrize(
    ("data", "settings", "words"),
    [
        (marked(0, 1, 2), {}, "not clear whether its rows of “0”, “1”, “2”"),
        (marked("train", "other"), {}, "rows of “other” train"),
        (marked("train", "test", "holdout"), {}, "“test”, “holdout” could each mean"),
        (marked("valid", "test"), {}, "marks rows to train on"),
        (marked("train", "test"), {"test": 0.2}, "marks the test rows already"),
        (marked("train", "test"), {"test_dataset": table()}, "marks the test rows already"),
        (marked("train", "test"), {"target": "part"}, "is the target"),
        (marked(2020, 2021), {"validation": 0.2, "test": 0.2}, "too few different values"),
        (marked(2020, 2021), {"validation": 0}, "No rows would be held out"),
        (marked(None), {}, "empty in every row"),
        (table(), {}, "no column"),
        (marked("a"), {"hold_out_by": None, "partition": {"a": "train"}}, "needs the column"),
    ],
)
def test_what_is_unclear_is_refused_by_its_cause(data, settings, words):
    with pytest.raises(Refusal, match=words):
        engine.start(data, **{"hold_out_by": "part"} | settings)


@pytest.mark.parametrize("ensemble", [None, "gradient_boosting"])
def test_a_class_that_only_comes_late_is_named(ensemble):
    data = {"x": range(10), "year": range(2000, 2010), "y": list("ababababcc")}
    model = engine.start(data, hold_out_by="year", validation=0.2, ensemble=ensemble, trees=ensemble and 2).finish()
    assert model.score("validation") == 0
    assert "so never predicted: “c”." in model.task.notes[-1]


def test_a_test_table_gives_the_test_rows_with_its_own_weights():
    test = table(40, seed=1, n=[3, 0] * 20)
    model = engine.start(table(n=[1] * ROWS), test_dataset=test, columns={"n": "weight"}).finish()
    assert sizes(model) == [70, 30, 20]
    assert model.task.parts["test"].n == 60
    assert model.measure("test", "accuracy") == np.mean((model.predict(test) == test["y"])[::2])
    plain = engine.start(table(n=[1] * ROWS), test_dataset=table(40, seed=1), columns={"n": "weight"})
    assert plain.task.notes == ["The test file has no column of weights, so each of its rows counts once."]
    with pytest.raises(Refusal, match="either a test share or a test data set"):
        engine.start(table(), test_dataset=test, test=0.1)


def test_test_rows_that_were_seen_are_noted_without_blaming_validation():
    other = table(40, seed=1)
    for model in (
        engine.start(table(), test_dataset=table()),
        engine.start(table(), validation_dataset=other, test_dataset=other),
    ):
        assert "so the test score is optimistic" in model.task.test_overlap
        assert not model.is_optimistic


@pytest.mark.parametrize("part", ["validation", "test"])
def test_a_file_that_lacks_a_column_is_named(part):
    with pytest.raises(Refusal, match=f"The {part} file does not fit. There is no column named"):
        engine.start(table(), **{f"{part}_dataset": {"y": table()["y"]}})
