"""The tree as JSON: the nodes as the API gives them, and with each split all that it takes to route a row."""

import math
from collections.abc import Iterator
from typing import Any

from app.exports.program import Program, Split
from app.web.chunked import json_pieces
from engine.jobs import Job
from engine.model import Model
from engine.tree.codes import SHARE, STAY
from engine.tree.nodes import Node, each_node

VERSION = 1


def write(model: Model, name: str, job: Job) -> Iterator[str]:
    program, task = Program(model, job), model.task
    document = {
        "format": "treestep-tree",
        "version": VERSION,
        "name": name,
        "target": task.target.name,
        "classes": None if task.regression else task.classes,
        "attributes": [
            {"name": column.name, "kind": column.kind, "is_date": column.is_date, "labels": column.labels or None}
            for column in task.attributes
        ],
        "settings": task.settings.model_dump(exclude={"dataset", "validation_dataset"}),
        "nodes": (_in_full(program, node) for node in each_node(model)),
    }
    return json_pieces(document, inf_nan="strings")


def _in_full(program: Program, node: Node) -> dict[str, Any]:
    full: dict[str, Any] = dict(node)
    if split := program.splits.get(node["id"]):
        full["routing"] = _routing(program, split)
    if not program.task.regression:
        full["probabilities"] = dict(zip(program.task.classes, program.probabilities(node["id"]), strict=True))
    return full


def _routing(program: Program, split: Split) -> dict[str, Any]:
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
