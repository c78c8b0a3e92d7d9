"""A convention is an algorithm as one source has it: named values for the settings, and for the kernels' fine print."""

import math
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from engine.growth.parameters import Search, Threshold

if TYPE_CHECKING:
    from engine.resolver import Resolver

Algorithm = Literal["id3", "c45", "cart", "chaid", "stump", "optimal"]
Convention = Literal["textbook", "weka", "rpart", "sklearn"]
EnsembleMethod = Literal["bagging", "forest", "adaboost", "gradient_boosting"]

ENSEMBLE_NAMES = {
    "bagging": "Bagging",
    "forest": "Random forest",
    "adaboost": "AdaBoost",
    "gradient_boosting": "Gradient boosting",
}
ALGORITHM_NAMES = {
    "id3": "ID3",
    "c45": "C4.5",
    "cart": "CART",
    "chaid": "CHAID",
    "stump": "Decision stump",
    "optimal": "Optimal tree",
}
LARGEST_SIZE = 10**9
SPSS_MIN_LEAF, ROWS_PER_MIN_LEAF = 50, 20  # CHAID's default, and how it scales down on small tables
RPART_MIN_SPLIT = 20
BREIMAN_NODE_SIZE = 5  # his regression forests split no node of so few rows


@dataclass(frozen=True)
class Recipe:
    for_classes: tuple[str, ...]  # the criteria it takes, the default first
    for_numbers: tuple[str, ...]
    defaults: dict[str, Any]  # of settings: values, or functions of the other settings
    params: dict[str, Any] = field(default_factory=dict)  # of `Parameters`

    def criteria(self, regression: bool) -> tuple[str, ...]:
        return self.for_numbers if regression else self.for_classes


def _leaves(count: int, s: "Resolver") -> int:
    """The rows that so many of the smallest leaves hold."""
    return min(count * s.rows(s.min_leaf), LARGEST_SIZE)


def rate_rows(training_rows: float) -> int:
    """The smallest leaf whose rate of a class is worth ranking by: 20 rows, or a hundredth of a small table."""
    return max(min(int(training_rows) // 100, 20), 1)


CART_DEFAULTS = {
    "missing": "surrogate",
    "min_leaf": lambda s: rate_rows(s.training_rows) if s.pruning == "auto" and s.metric == "auc" else 1,
}
TWO_LEAVES = {"min_split": lambda s: _leaves(2, s)}
C45_DEFAULTS = TWO_LEAVES | {"missing": "fractional", "pruning": "pessimistic"}
RPART_DEFAULTS = {
    "missing": "surrogate",
    "max_depth": 30,
    "min_split": lambda s: _leaves(3, s) if "min_leaf" in s.given else RPART_MIN_SPLIT,
    "min_leaf": lambda s: max(round(s.rows(s.min_split) / 3), 1),
    "pruning": "cost_complexity",
    "cp": lambda s: 0.01 if s.ccp_alpha is None else None,
}
CHAID_DEFAULTS = TWO_LEAVES | {
    "missing": "own_branch",
    "numeric": "equal_frequency",
    "bins": 10,
    "max_depth": 3,
    "min_leaf": lambda s: max(min(SPSS_MIN_LEAF, int(s.training_rows) // ROWS_PER_MIN_LEAF), 1),
    "alpha_split": 0.05,
}

ID3 = {"nominal_search": Search.MULTIWAY, "ordinal_search": Search.MULTIWAY}
C45 = {"nominal_search": Search.MULTIWAY, "two_big_branches": True, "needs_gain": True}
J48 = {"scaled_min_leaf": True, "threshold_penalty": True, "average_gain": True, "least_gap": 1e-5, "tolerance": 1e-6}
RPART = {"rpart": True, "needs_gain": True, "threshold": Threshold.BELOW_MIDPOINT, "exhaustive_subsets": 20}
CHAID = {"nominal_search": Search.MERGE, "ordinal_search": Search.MERGE}

RECIPES: dict[tuple[Algorithm, Convention], Recipe] = {  # an algorithm's first convention is its default
    ("id3", "textbook"): Recipe(
        ("entropy", "gini", "gain_ratio", "error"), ("standard_deviation", "variance"), {}, ID3
    ),
    ("id3", "weka"): Recipe(("entropy",), (), {"min_gain": 1e-6}, ID3 | {"needs_gain": True}),
    ("c45", "weka"): Recipe(
        ("gain_ratio",), (), C45_DEFAULTS | {"min_leaf": 2}, C45 | J48 | {"threshold": Threshold.SEEN_VALUE}
    ),
    ("c45", "textbook"): Recipe(("gain_ratio", "entropy"), (), C45_DEFAULTS, C45),
    ("cart", "textbook"): Recipe(("gini", "entropy", "error"), ("variance", "absolute_error"), CART_DEFAULTS),
    ("cart", "rpart"): Recipe(("gini", "entropy"), ("variance",), RPART_DEFAULTS, RPART),
    ("cart", "sklearn"): Recipe(("gini", "entropy"), ("variance", "absolute_error"), {"missing": "own_branch"}),
    ("chaid", "textbook"): Recipe(("chi_square",), ("variance",), CHAID_DEFAULTS, CHAID),
    ("stump", "textbook"): Recipe(("error", "entropy", "gini"), ("variance", "absolute_error"), {"max_depth": 1}),
    ("stump", "sklearn"): Recipe(
        ("gini", "entropy"), ("variance", "absolute_error"), {"max_depth": 1, "missing": "own_branch"}
    ),
    ("optimal", "textbook"): Recipe(("gini", "entropy"), (), {"max_depth": 3, "missing": "own_branch"}),  # greedy's
}


def _attributes_per_node(s: "Resolver") -> int:
    """For numbers, Breiman draws a third of the attributes and scikit-learn takes them all."""
    for_numbers = s.attributes if s.convention == "sklearn" else s.attributes // 3
    return max(for_numbers if s.regression else math.isqrt(s.attributes), 1)


ENSEMBLE_CONVENTIONS = "textbook", "sklearn"
ENSEMBLE_DEFAULTS: dict[EnsembleMethod, dict[str, Any]] = {  # they go before those of the members' algorithm
    "bagging": {"trees": lambda s: len(s.samples or ()) or 10},
    "forest": {"trees": lambda s: len(s.samples or ()) or 100, "attributes_per_node": _attributes_per_node},
    "adaboost": {"trees": 50, "learning_rate": 1.0, "max_depth": lambda s: None if s.max_leaves else 1},
    "gradient_boosting": {
        "trees": 100,
        "learning_rate": 0.1,
        "max_depth": lambda s: None if s.max_leaves and s.convention == "textbook" else 3,
    },
}


@cache
def recipe_of(algorithm: Algorithm, convention: Convention, ensemble: EnsembleMethod | None) -> Recipe:
    recipe = RECIPES[algorithm, convention]
    if ensemble is None:
        return recipe
    defaults = recipe.defaults | {"pruning": "none"} | ENSEMBLE_DEFAULTS[ensemble]
    if (algorithm, convention, ensemble) == ("cart", "textbook", "forest"):
        defaults["min_split"] = lambda s: BREIMAN_NODE_SIZE + 1 if s.regression else 2
    recipe = replace(recipe, defaults=defaults, params=recipe.params | {"draws_on": convention == "sklearn"})
    if ensemble == "gradient_boosting":  # the criterion is then the loss, and entropy is log loss
        return replace(recipe, for_classes=("entropy",), for_numbers=("variance", "absolute_error"))
    return recipe


def conventions_of(algorithm: str, regression: bool = False, ensemble: str | None = None) -> list[Convention]:
    """Those that can predict this kind of target. All can predict classes."""
    return [
        convention
        for (name, convention), recipe in RECIPES.items()
        if name == algorithm and recipe.criteria(regression) and (not ensemble or convention in ENSEMBLE_CONVENTIONS)
    ]
