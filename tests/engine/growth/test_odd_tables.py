"""Tiny, gappy and degenerate tables under random settings and edits give results or refusals, never a fault.

Kernels check no bounds, so after changing one, also run this with NUMBA_BOUNDSCHECK=1 and a NUMBA_CACHE_DIR of its own.
"""

import json
import os
import random
from contextlib import suppress

import pytest

from engine.conventions import RECIPES
from engine.data.matrix import row_losses
from engine.errors import Refusal
from engine.growth.overrides import Override
from engine.pruning.methods import METHODS
from engine.pruning.plan import Pruner
from engine.tree.codes import State
from tests.engine.models import decision, missing_methods, nodes, planted, predicted

CELLS = {
    "numeric": [["1"], ["0", "-0.0", "1"], ["-inf", "inf", "2.5", "1e308", "-1e308"], [str(n / 7) for n in range(30)]],
    "nominal": [["a"], ["a", "b"], list("abcdefghijklmnopq")],
    "ordinal": [["1"], list("12345")],
}
EXTRAS = [
    {"min_leaf": 3},
    {"min_split": 2},
    {"alpha_split": 1},
    {"alpha_split": 0.4},
    {"order": "best_first"},
    {"class_weight": "balanced"},
    {"validation": 0.4},
    {"numeric": "equal_width"},
    {"exhaustive": True},
]


def odd_model(draw):
    (algorithm, convention), recipe = draw.choice(list(RECIPES.items()))
    regression = bool(recipe.for_numbers) and draw.random() < 0.4
    rows, kinds = draw.choice([1, 2, 3, 6, 15, 50]), [draw.choice(list(CELLS)) for _ in range(draw.randint(1, 4))]
    columns = []
    for kind in kinds:
        cells, gaps = draw.choice(CELLS[kind]), draw.choice([0, 0, 0.3, 0.8, 1])
        columns.append(["?" if draw.random() < gaps else draw.choice(cells) for _ in range(rows)])
    columns.append(draw.choices(["0.5", "7.25", "-3.5", "1000000.5"][: draw.randint(1, 4)], k=rows))
    names = [*"abcd"[: len(kinds)], "y"]
    text = "\n".join(",".join(row) for row in [names, *zip(*columns, strict=True)])
    settings = {
        "algorithm": algorithm,
        "convention": convention,
        "criterion": draw.choice(recipe.for_numbers if regression else recipe.for_classes),
        "missing": draw.choice(missing_methods(algorithm, regression)),
        "target": "y",
        "columns": dict(zip(names, [*kinds, "numeric" if regression else "nominal"], strict=True)),
    }
    return planted(text, **settings | draw.choice(EXTRAS) | draw.choice(EXTRAS))


def edited(model, draw):
    node, column = int(draw.choice(model.live.nonzero()[0])), draw.choice(model.task.attributes)
    groups = [draw.sample([*column.labels, None], 1)] if column.labels else None
    override = draw.choice([{}, {"groups": groups} if groups else {"threshold": draw.choice([0.0, 1.5, 3.0])}])
    return draw.choice(
        [
            model.stepped,
            lambda: model.stepped(2),
            lambda: model.toggled_at(node),
            lambda: model.split_at(node, Override(attribute=column.name, **override)),
            lambda: model.pruned((Pruner(method=draw.choice(tuple(METHODS))),)),
        ]
    )()


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREESTEP_FUZZ", "4"))))
def test_odd_tables(seed):
    draw, checked = random.Random(seed), 0
    while checked < 100:
        with suppress(Refusal):
            model = odd_model(draw)
            for _ in range(6):
                with suppress(Refusal):
                    model = edited(model, draw)
                check(model, draw)
                checked += 1


def check(model, draw):
    node, train = int(draw.choice(model.live.nonzero()[0])), model.task.parts["train"]
    json.dumps([decision(model, node).model_dump(), nodes(model), predicted(model).prediction], allow_nan=False)
    splitter = model.splitter_at(node)
    for attribute, column in enumerate(model.task.attributes):
        assert column.kind == "nominal" or (splitter.curve(attribute).gains >= 0).all()
    wrong = row_losses(model.route(train.attributes).value, train.target, train.n_classes).sum()
    assert model.losses("train")[-1] == pytest.approx(wrong, rel=1e-12, abs=1e-3)
    for inner in model.tree.having(State.SPLIT):
        assert model.tree.nodes["n"][model.tree.children(inner)].sum() <= model.tree.nodes[inner]["n"] + 1e-9
