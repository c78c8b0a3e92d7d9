"""Runs exported code on rows, beside the app."""

import csv
import io
import sqlite3
from contextlib import closing

import pytest

from app.exports import FORMATS
from engine.evaluation.predicting import predictions
from engine.jobs import Job
from tests.engine.models import random_table

DECISION_RULES = [
    ({"cutoff": 0.25}, 2),
    ({"cutoff": 0.5, "positive": "0", "class_weight": {"0": 1, "1": 3.5}}, 2),
    ({"class_weight": {"0": 1, "1": 3.5}}, 3),
    ({"costs": {"0": {"1": 2}, "1": {"0": 3, "2": 2}}, "class_weight": {"2": 1.5}}, 3),
]


def exported(model, name):
    content = FORMATS[name].write(model, "A tree", Job())
    return content if isinstance(content, str | bytes) else "".join(content)


def module(model):
    found = {}
    exec(compile(exported(model, "python"), "tree.py", "exec"), found)
    return found


def by_sql(query, names, rows, declared=""):
    quoted = ", ".join('"' + name.replace('"', '""') + f'" {declared}' for name in names)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({quoted})")
        cells = [[row.get(name) for name in names] for row in rows]
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(names))})", cells)
        cursor = database.execute(query)
        assert [column[0] for column in cursor.description] == ["prediction", *names]
        return [row[0] for row in cursor]


def own_rows(model):
    """The training file's rows, as text."""
    table = model.task.table
    return [dict(zip(table.names, cells, strict=True)) for cells in zip(*table.texts(), strict=True)]


def csv_rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text, newline=""), **dialect))


def new_rows(seed):
    """Many gaps, and labels that training never saw."""
    rows = csv_rows(random_table(seed, rows=150, missing=0.35)[0])
    for row in rows[::5]:
        row["few"], row["grade"] = "never seen", "9"
    for row in rows[::7]:
        row["more"] = "z"
    return [*rows, dict.fromkeys(rows[0])]


def typed(model, rows):
    """With numbers as floats and gaps as None."""
    numeric = {column.name for column in model.task.attributes if column.kind == "numeric"}
    return [{k: None if not v else float(v) if k in numeric else v for k, v in row.items()} for row in rows]


def assert_agree(model, rows, declared=""):
    """Returns the predictions."""
    wanted = [found.prediction for found in predictions(model, rows)]
    predict = module(model)["predict"]
    assert [predict(row) for row in rows] == wanted
    assert_sql_agrees(model, rows, wanted, declared)
    return wanted


def assert_sql_agrees(model, rows, wanted, declared=""):
    found = by_sql(exported(model, "sql"), model.task.table.names, rows, declared)
    assert found == (pytest.approx(wanted, rel=1e-12, abs=0) if model.task.regression else wanted)
