"""Compiles every kernel, or loads it from disk, so that no request waits for one.

It does so by using each feature once, on a bundled table. tests/app/runs/test_warming.py checks that none is left out.
"""

from functools import cache

from app.datasets.examples import EXAMPLES
from engine import PRUNERS, Override, Pruner, TreeModel, first_difference, predictions, regions, rmse_interval, start


@cache
def warm_up() -> None:
    c45 = _finished(algorithm="c45", min_leaf=1)
    for pruner in PRUNERS.values():
        c45.pruned((pruner,))
    _ = c45.path().errors
    first_difference([c45.tree], c45.task.training.data.attributes)
    _finished(validation=0).pruned((Pruner(method="rules"),)).losses("train")
    splitter = c45.splitter_at(0)
    _ = splitter.swayed, splitter.average_gain, splitter.curve(2)
    predictions(c45, [{}])
    regions(c45, None, None)
    regions(c45.using("rules"), None, None)
    rmse_interval(c45.task.parts["train"].target + 1)
    c45.split_at(0, Override(attribute="AnnualIncome", threshold=90.0))
    _finished(validation_stop=True)
    _finished(convention="rpart", min_split=2)
    _finished(algorithm="id3", alpha_split=0.9, class_weight="balanced")
    start(EXAMPLES["iris"].table(), algorithm="optimal", validation=0).finish()  # where it beats a greedy threshold
    _finished(algorithm="chaid").splitter_at(0).merges(0)
    start(dict.fromkeys("abcdefg", range(2000)), validation=0, max_depth=1).finish()  # large enough to be screened
    _ensemble(ensemble="forest", convention="sklearn")
    _ensemble(ensemble="adaboost")
    _ensemble(ensemble="gradient_boosting")
    _ensemble(ensemble="gradient_boosting", l2=1)
    _ensemble(ensemble="gradient_boosting", target="AnnualIncome", criterion="absolute_error")


def _ensemble(**settings: object) -> None:
    model = start(EXAMPLES["loan-default"].table(), trees=1, **settings).finish()
    model.metric("train")
    model.decision(1)


def _finished(**settings: object) -> TreeModel:
    model = start(EXAMPLES["loan-default"].table(), **{"validation": 0.1} | settings).finish().member()
    model.metric("train")
    for candidate in model.splitter_at(0).candidates:
        if branching := candidate.branching:
            _ = branching.significance, candidate.gain_ratio, candidate.half_space
    return model
