"""The tree as JSON: the nodes as the API gives them, and with each split all that it takes to route a row."""

import math
from typing import Any

from pydantic_core import to_json

from app.exports.program import Program, Split
from app.services.model import Model
from app.services.nodes import nodes_of
from engine.codes import SHARE, STAY

VERSION = 1


def write(model: Model, name: str) -> bytes:
    program, study = Program(model), model.study
    nodes: list[dict[str, Any]] = [dict(node) for node in nodes_of(model)["nodes"]]
    for node in nodes:
        if split := program.splits.get(node["id"]):
            node["routing"] = _routing(program, split)
        if not study.regression:
            node["probabilities"] = dict(zip(study.classes, program.probabilities(node["id"]), strict=True))
    document = {
        "format": "treestep-tree",
        "version": VERSION,
        "name": name,
        "target": study.target.name,
        "classes": None if study.regression else study.classes,
        "attributes": [
            {"name": column.name, "kind": column.kind, "is_date": column.is_date, "labels": column.labels or None}
            for column in study.attributes
        ],
        "settings": study.settings.model_dump(exclude={"dataset", "validation_dataset"}),
        "nodes": nodes,
    }
    return to_json(document, inf_nan_mode="strings")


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
