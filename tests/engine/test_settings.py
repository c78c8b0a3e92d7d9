"""Settings: their defaults, when they apply, and the words in which they are refused."""

from itertools import product
from typing import get_args

import pytest

import engine
from engine import Refusal, Settings
from engine.conventions import ENSEMBLE_NAMES, RECIPES
from engine.settings import DECLARED

TABLE = {"x": [1, 2, 3, 4], "y": ["a", "a", "b", "b"]}
SOURCES = [
    ({"ensemble": None, "algorithm": algorithm, "convention": convention}, regression)
    for ((algorithm, convention), recipe), regression in product(RECIPES.items(), (False, True))
    if recipe.criteria(regression)
]
SOURCES += [
    ({"ensemble": ensemble}, regression)
    for ensemble, regression in product(ENSEMBLE_NAMES, (False, True))
    if not (regression and ensemble == "adaboost")
]


def in_force(regression=False, rows=400, **asked):
    return Settings(**asked).in_force(regression, rows, has_validation_table=True)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, {"algorithm": "cart", "criterion": "gini", "min_split": 2, "bins": None, "confidence": None}),
        ({"convention": "weka"}, {"algorithm": "c45", "min_split": 4, "min_leaf": 2, "confidence": 0.25}),
        ({"convention": "weka", "min_leaf": None}, {"min_split": 2, "min_leaf": 1}),
        ({"convention": "weka", "cp": 0.1}, {"pruning": "cost_complexity", "raising": None, "cross_validation": None}),
        ({"convention": "rpart"}, {"min_split": 20, "min_leaf": 7, "max_depth": 30, "cp": 0.01}),
        ({"convention": "rpart", "min_leaf": 0.01}, {"min_split": 12, "min_leaf": 0.01}),
        ({"convention": "rpart", "min_leaf": 10**9}, {"min_split": 10**9}),
        ({"convention": "rpart", "max_depth": None, "cp": None}, {"max_depth": None, "cross_validation": "one_se"}),
        ({"convention": "rpart", "ccp_alpha": 0.1}, {"cp": None, "cross_validation": None}),
        ({"algorithm": "chaid"}, {"bins": 10, "min_leaf": 20, "min_split": 40, "bonferroni": "kass"}),
        ({"algorithm": "id3", "numeric": "equal_width"}, {"bins": 3, "alpha_merge": None}),
        ({"confidence": 0.1}, {"pruning": "none", "confidence": 0.1}),
    ],
    ids=str,
)
def test_defaults_follow_the_other_settings(asked, expected):
    settings = in_force(**asked)
    assert settings.model_dump(include=set(expected)) == expected
    assert in_force(**settings.model_dump()).model_dump() == settings.model_dump(), "they can be sent back"


@pytest.mark.parametrize(("source", "regression"), SOURCES, ids=str)
def test_what_is_offered_is_what_is_accepted(source, regression):
    resolver = Settings.resolver(source, regression, 400)
    for name in DECLARED.keys() - source.keys():
        if resolver.applies(name) and (offered := resolver.options(name)):
            for value in get_args(get_args(Settings.model_fields[name].annotation)[0]):
                if value in offered:
                    assert getattr(in_force(regression, **source, **{name: value}), name) == value
                else:
                    with pytest.raises(Refusal):
                        in_force(regression, **source, **{name: value})


def test_a_convention_names_only_settings():
    assert all(recipe.defaults.keys() <= DECLARED.keys() for recipe in RECIPES.values())


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"max_depth": "deep"}, 'max_depth should be a valid integer, not "deep".'),
        ({"min_leaf": 1.5}, "min_leaf should be a whole number of rows, or a share between 0 and 1, not 1.5."),
        ({"class_weight": {"a": 0}}, "for each class a number from 0.0001 to 10000, not 0."),
        ({"depth": 3}, "depth is not a known field. Use confidence, "),
        ({"columns": {"x": "text"}}, "columns.x should be 'numeric', "),
        ({"algorithm": "c45", "convention": "rpart", "target": "x"}, "no rpart convention. Use weka or textbook."),
        ({"target": "x", "pruning": "rules"}, "needs validation rows"),
        ({"exhaustive": False}, "exhaustive is a setting of CHAID, not of CART."),
    ],
    ids=str,
)
def test_a_refusal_names_the_cause(asked, message):
    with pytest.raises(Refusal) as refusal:
        engine.start(TABLE, **asked)
    assert message in str(refusal.value)
