"""The tree as a Python module: flat tables, and a loop that walks them. python.j2 is its text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from app.exports.program import Program, Split, missing_texts
from app.services.jobs import Job
from app.services.model import Model
from app.tables import Column, forms
from engine.codes import SHARE, STAY
from engine.impurity import CLASS_TOLERANCE

# Whatever comes from a user enters the module through repr, and never in a comment or a docstring.
TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
)
TEMPLATES.filters["repr"] = repr


def write(model: Model, name: str, job: Job) -> str:
    program, study = Program(model, job), model.study
    columns = program.columns.values()
    missing = list(dict.fromkeys(tuple(missing_texts(column)) for column in columns))
    return TEMPLATES.get_template("python.j2").render(
        name=name,
        target=study.target.name,
        classes=list(study.classes),
        missing=missing,
        columns={column.name: (missing.index(tuple(missing_texts(column))), _reading(column)) for column in columns},
        splits={node: _split(program, split) for node, split in program.splits.items()},
        answers={node: _answer(program, node) for node in job.through(program.answering, "Writing")},
        has_labels=any(column.kind != "numeric" for column in columns),
        has_dates=any(column.form.date_order for column in columns),
        forms=forms,
        tolerance=CLASS_TOLERANCE,
    )


def _reading(column: Column) -> dict[str, Any]:
    """Only what differs from the defaults of the module's Column."""
    form = column.form.model_dump(exclude_defaults=True, exclude={"markers"})
    labels = {"labels": column.labels} if column.kind != "numeric" else {}
    marked = {"marked": column.marked.tolist()} if not labels and len(column.marked) else {}
    return {"kind": column.kind, **labels, **form, **marked}


def _split(program: Program, split: Split) -> tuple[object, ...]:
    tests = [
        (program.columns[test.attribute].name, test.routes if test.exact else list(test.routes.items()))
        for test in split.tests
    ]
    special = {STAY: None, SHARE: {child: share for child, share in split.shares.items() if share > 0}}
    unseen = split.unseen if split.tests[0].exact else STAY
    return tests, special.get(split.missing, split.missing), special.get(unseen, unseen)


def _answer(program: Program, node: int) -> object:
    if program.study.regression:
        return program.predictions[node]
    return {label: p for label, p in zip(program.study.classes, program.probabilities(node), strict=True) if p}
