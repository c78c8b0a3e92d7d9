import pytest

from engine.growth.overrides import Override
from engine.tree.codes import State
from tests.engine.models import planted_at_random

SHAPES = {
    "cart": {},
    "c45": {"algorithm": "c45", "convention": "textbook"},
    "id3": {"algorithm": "id3", "missing": "own_branch"},
    "chaid": {"algorithm": "chaid", "alpha_split": 0.9, "alpha_merge": 0.6, "min_leaf": 2, "bonferroni": "none"},
    "rpart": {"convention": "rpart", "min_split": 4, "cp": None},
    "weighted": {"missing": "fractional", "class_weight": {"0": 3}, "min_leaf": 2},
    "regression": {"classes": 0},
    "fractional regression": {"classes": 0, "missing": "fractional", "min_leaf": 2},
    "unfinished": {"missing": "fractional"},
    "edited": {"missing": "fractional", "min_leaf": 2},
}


@pytest.fixture(scope="session", params=[(name, seed) for name in SHAPES for seed in (1, 2)], ids=str)
def overgrown(request):
    """An unpruned tree on a noisy table with gaps, with validation rows."""
    name, seed = request.param
    model = planted_at_random(seed, rows=110, validation=0.4, pruning="none", **SHAPES[name])
    if name == "edited":
        model = model.split_at(0, Override(attribute="more")).stepped()
        return model.pruned_at(int(model.tree.having(State.SPLIT)[-3]))
    return model.stepped(14) if name == "unfinished" else model.stepped()
