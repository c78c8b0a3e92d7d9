"""A model as JSON: the nodes as the API gives them, and with each split all that it takes to route a row.

A rule list has the nodes of its tree, which its rules name. An ensemble has those of each member.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from app.web.chunked import json_pieces
from engine import SHARE, STAY, EnsembleProgram, Job, Model, Program, Routing, Task, columns_read, each_node, program_of

VERSION = 1


def write(model: Model, name: str, job: Job) -> Iterator[str]:
    program, task = program_of(model, job), model.task
    document = {
        "format": f"treestep-{model.kind}",
        "version": VERSION,
        "name": name,
        "target": task.target.name,
        "classes": None if task.regression else task.classes,
        "attributes": [
            {
                "name": column.name,
                "source_name": column.source_name,
                "kind": column.kind,
                "is_date": column.is_date,
                "labels": column.labels or None,
            }
            for column in task.attributes
        ],
        "reads": columns_read(model),
        "decision": _decision(task),
        "settings": task.settings.model_dump(exclude={"dataset", "validation_dataset", "test_dataset"}),
    }
    return _pieces(document | (_tree(program) if isinstance(program, Program) else _ensemble(program, job)))


def _decision(task: Task) -> dict[str, Any]:
    rule = task.rule
    costs, order, tolerance = rule.choice
    return {
        "costs": costs.tolist() or None,
        "order": [task.classes[at] for at in order.tolist()] or None,
        "tolerance": tolerance,
        "class_weights": None if rule.weights is None else rule.weights.tolist(),
    }


def _pieces(fields: Mapping[str, object]) -> Iterator[str]:
    return json_pieces(fields, inf_nan="strings")


def _tree(program: Program) -> dict[str, Any]:
    nodes = (_in_full(program, node) for node in each_node(program.model))
    rules = ({"leaf": leaf, "conditions": [child for _, child in tests]} for leaf, tests in program.rules.items())
    return {"nodes": nodes, "rules": rules} if program.rules else {"nodes": nodes}


def _ensemble(ensemble: EnsembleProgram, job: Job) -> dict[str, Any]:
    return {
        "vote": ensemble.vote,
        "start": ensemble.start,
        "divisor": ensemble.divisor,
        "tie_order": ensemble.tie_order or None,
        "temperature": ensemble.temperature,
        "members": (
            _pieces({"index": number, "weight": weight, "class": label} | _tree(program))
            for number, weight, label, program in ensemble.members(job)
        ),
    }


def _in_full(program: Program, node: Mapping[str, Any]) -> dict[str, Any]:
    full = dict(node)
    if split := program.splits.get(node["id"]):
        full["routing"] = _routing(program, split)
    if program.task.classes:
        full["probabilities"] = program.probabilities(node["id"])
    return full


def _routing(program: Program, split: Routing) -> dict[str, Any]:
    tests = [
        {
            "attribute": program.columns[test.attribute].name,
            "routes": [
                {"equals" if test.exact else "up_to": None if key == math.inf else key, "child": child}
                for key, child in test.routes.items()
            ],
        }
        for test in split.tests
    ]
    words = {STAY: "stay", SHARE: "share"}
    return {
        "tests": tests,
        "missing": words.get(split.missing, split.missing),
        "unseen": words.get(split.unseen, split.unseen),
        "shares": split.shares,
    }
