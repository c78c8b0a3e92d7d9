"""Compiles every kernel, or loads it from disk, so that no request waits for one.

It does so by using each feature once, on a bundled table. tests/api/test_warming.py checks that none is left out.
"""

from functools import cache
from typing import get_args

from app.config import Config
from app.examples import EXAMPLES
from app.services.cuts import Candidates
from app.services.model import Model
from app.services.overrides import Override, overridden
from app.services.predicting import predictions
from app.services.pruning import Method, Pruner
from app.services.regions import regions
from app.services.settings import Settings
from app.services.study import Study, design
from engine.intervals import rmse_interval
from engine.nodes import plant


@cache
def warm_up() -> None:
    c45 = _finished(algorithm="c45", min_leaf=1)
    for method in get_args(Method):
        c45.pruned((Pruner(method=method),))
    Candidates.of(c45)
    _finished(algorithm="c45", min_leaf=1, validation=0).pruned((Pruner(method="rules"),))
    working = c45.working_at(0)
    _ = working.swayed, working.average_gain, working.curve(2)
    predictions(c45, [{}])
    regions(c45, None, None)
    rmse_interval(c45.study.parts["train"].target + 1)
    overridden(c45, 0, Override(attribute="AnnualIncome", threshold=90.0))
    _finished(convention="rpart", min_split=2)
    _finished(algorithm="id3", alpha_split=0.9)
    _finished(algorithm="chaid").working_at(0).merges(0)


def _finished(**settings: object) -> Model:
    table, config = EXAMPLES["loan-default"].table(), Config()
    in_force, roles = design(
        Settings.model_validate({"dataset": "", "validation": 0.1} | settings), table, False, config
    )
    study = Study(in_force, table, roles, None, config)
    model = Model(study, plant(study.training)).stepped()
    model.metric("train")
    for candidate in model.working_at(0).candidates:
        if branching := candidate.branching:
            _ = branching.significance, candidate.gain_ratio, candidate.half_space
    return model
