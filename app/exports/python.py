"""A model as a Python module: flat tables, and a loop that walks them. python.j2 is its text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from app.exports.outline import MODEL_TITLES, reading_lines
from app.web.jobs import giving_way
from engine import (
    CLASS_TOLERANCE,
    ENSEMBLE_NAMES,
    SHARE,
    STAY,
    Column,
    EnsembleProgram,
    Job,
    Model,
    Program,
    Routing,
    Task,
    dates,
    forms,
    numerals,
    program_of,
)

# Whatever comes from a user enters the module through repr, or in a comment through `one_line`.
TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
)
TEMPLATES.filters |= {"repr": repr, "giving_way": giving_way}

# What pandas reads as NaN, though it may be a label.
NAN_IN_PANDAS = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "#NA"}
MOST_SPELLED_OUT = 20_000  # branches of an ensemble: Python takes some kilobytes to compile each, so more go as JSON


def write(model: Model, name: str, job: Job) -> str | Iterator[str]:
    """An ensemble is written as it is sent, a tree at a time."""
    program, task = program_of(model, job), model.task
    columns = program.columns.values()
    readings = {column.name: _reading(column) for column in columns}
    markers = {column.name: ("", *column.form.markers) for column in columns}
    missing = list(dict.fromkeys(markers.values()))
    pieces = TEMPLATES.get_template("python.j2").generate(
        _tables(program, job) if isinstance(program, Program) else _ensemble(program, job),
        kind=MODEL_TITLES[model.kind],
        name=name,
        reads=reading_lines(model, "# "),
        former={column.name: column.source_name for column in columns if column.source_name != column.name},
        **_rule(task),
        target=task.target.name,
        classes=list(task.classes),
        missing=missing,
        columns={column: (missing.index(markers[column]), reading) for column, reading in readings.items()},
        has_labels=any(column.kind != "numeric" for column in columns),
        has_dates=any(column.form.holds != "number" for column in columns),
        has_doubts=any("nan" in readings[column.name] or _has_equal_labels(column) for column in columns),
        predicts=task.target.form.holds if task.regression else "class",
        forms=forms,
        dates=dates,
        numerals=numerals,
        respellings=_in_python(numerals.RESPELLINGS),
        tolerance=CLASS_TOLERANCE,
    )
    return "".join(pieces) if isinstance(program, Program) else pieces


def _rule(task: Task) -> dict[str, Any]:
    """By label: the costs of each choice, in the order that ties go, and the class weights that shares are clear of."""
    rule, classes = task.rule, task.classes
    costs, order, tolerance = rule.choice
    return {
        "costs": {classes[at]: dict(zip(classes, costs[:, at].tolist(), strict=True)) for at in order.tolist()},
        "cost_tolerance": tolerance,
        "weights": None if rule.weights is None else dict(zip(classes, rule.weights.tolist(), strict=True)),
    }


def _tables(program: Program, job: Job, as_probabilities: bool = True) -> dict[str, Any]:
    classes = program.task.classes if as_probabilities else ()
    return {
        "ensemble": None,
        "rules": program.rules,
        "splits": {node: _split(program, split) for node, split in giving_way(program.splits.items())},
        "answers": {
            node: {classes[at]: p for at, p in program.distributions[node].items()}
            if classes
            else program.predictions[node]
            for node in job.through(program.answering, "Writing")
        },
    }


def _ensemble(ensemble: EnsembleProgram, job: Job) -> dict[str, Any]:
    trees = ((member, _tables(member.program, job, ensemble.needs_probabilities)) for member in ensemble.members(job))
    return {
        "ensemble": ensemble,
        "title": ENSEMBLE_NAMES[str(ensemble.task.settings.ensemble)],
        "start": dict(zip(ensemble.task.classes, ensemble.start, strict=False)) or ensemble.start[0],
        "trees": trees,
        "packed": _packed if ensemble.branches > MOST_SPELLED_OUT else None,
        "rules": None,
    }


def _packed(table: dict[int, object]) -> str:
    """JSON has only text for keys, so a dict goes as its items."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {"": [(key, plain(item)) for key, item in value.items()]}
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    return json.dumps(plain(table), separators=(",", ":"))


def _reading(column: Column) -> dict[str, Any]:
    """Only what differs from the defaults of the module's Column."""
    form = column.form.model_dump(exclude_defaults=True, exclude={"markers", "unit", "abbreviated"})
    if column.form.unit or column.form.abbreviated:
        form["respellings"] = _in_python(numerals.respellings(column.form.unit, column.form.abbreviated))
    if column.kind == "numeric":
        if column.form.points_group and numerals.is_whole(column.values):
            form["whole"] = True
        return {"kind": column.kind, **form} | ({"marked": column.marked.tolist()} if len(column.marked) else {})
    if lost := [label for label in column.labels if label in NAN_IN_PANDAS]:
        form["nan"] = lost + [""] * bool(np.isnan(column.values).any())
    return {"kind": column.kind, "labels": column.labels, **form}


def _has_equal_labels(column: Column) -> bool:
    """As numbers, that is: 1.1 and 1.10."""
    amounts = numerals.plain_numbers(pl.Series(column.labels, dtype=pl.String))
    return bool(len(np.unique(amounts, equal_nan=False)) < len(amounts))


def _in_python(respellings: list[numerals.Respelling]) -> list[numerals.Respelling]:
    return [(pattern, re.sub(r"\$\{(\d)\}", r"\\g<\1>", new)) for pattern, new in respellings]


def _split(program: Program, split: Routing) -> tuple[object, ...]:
    tests = [
        (program.columns[test.attribute].name, test.routes if test.exact else list(test.routes.items()))
        for test in split.tests
    ]
    special = {STAY: None, SHARE: {child: share for child, share in split.shares.items() if share > 0}}
    unseen = split.unseen if split.tests[0].exact else STAY
    return tests, special.get(split.missing, split.missing), special.get(unseen, unseen)
