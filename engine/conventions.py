"""Algorithms and conventions as named sets of choices: their defaults, what they refuse, and their engine rules."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeVar, get_args

from engine.errors import Refusal
from engine.growth.parameters import NO_LIMIT, Bonferroni, Criterion, Missing, Order, Parameters, Search, Threshold
from engine.settings import Algorithm, Convention, CriterionName, MissingName, Settings

Kept = TypeVar("Kept", bound=Settings)  # a caller's own kind of settings stays that kind

NAMES = {"id3": "ID3", "c45": "C4.5", "cart": "CART", "chaid": "CHAID", "stump": "Decision stump"}
NULL_IS_NO_LIMIT = {"max_depth": None, "min_split": 2, "min_leaf": 1, "min_gain": None, "cp": None}
CHAID_ONLY = ("alpha_merge", "bonferroni", "exhaustive")
SPSS_MIN_LEAF, ROWS_PER_MIN_LEAF = 50, 20  # CHAID's default, and how it scales down on small tables


@dataclass(frozen=True)
class Recipe:
    for_classes: tuple[CriterionName, ...]  # the criteria it takes, the default first
    for_numbers: tuple[CriterionName, ...]
    defaults: dict[str, Any]
    params: dict[str, Any] = field(default_factory=dict)

    def criteria(self, regression: bool) -> tuple[CriterionName, ...]:
        return self.for_numbers if regression else self.for_classes


ID3 = {"nominal_search": Search.MULTIWAY, "ordinal_search": Search.MULTIWAY}
C45 = {"nominal_search": Search.MULTIWAY, "two_big_branches": True, "needs_gain": True}
J48 = {"scaled_min_leaf": True, "threshold_penalty": True, "average_gain": True, "least_gap": 1e-5, "tolerance": 1e-6}
RPART = {"rpart": True, "needs_gain": True, "threshold": Threshold.BELOW_MIDPOINT, "exhaustive_subsets": 20}

RECIPES: dict[tuple[Algorithm, Convention], Recipe] = {  # an algorithm's first convention is its default
    ("id3", "textbook"): Recipe(
        ("entropy", "gini", "gain_ratio", "error"), ("standard_deviation", "variance"), {"missing": "most_common"}, ID3
    ),
    ("id3", "weka"): Recipe(("entropy",), (), {"missing": "most_common", "min_gain": 1e-6}, ID3 | {"needs_gain": True}),
    ("c45", "weka"): Recipe(
        ("gain_ratio",),
        (),
        {"missing": "fractional", "min_leaf": 2, "pruning": "pessimistic"},
        C45 | J48 | {"threshold": Threshold.SEEN_VALUE},
    ),
    ("c45", "textbook"): Recipe(
        ("gain_ratio", "entropy"), (), {"missing": "fractional", "pruning": "pessimistic"}, C45
    ),
    ("cart", "textbook"): Recipe(
        ("gini", "entropy", "error"), ("variance", "absolute_error"), {"missing": "surrogate"}
    ),
    ("cart", "rpart"): Recipe(
        ("gini", "entropy"),
        ("variance",),
        {"missing": "surrogate", "min_split": 20, "max_depth": 30, "pruning": "cost_complexity"},
        RPART,
    ),
    ("cart", "sklearn"): Recipe(("gini", "entropy"), ("variance", "absolute_error"), {"missing": "own_branch"}),
    ("chaid", "textbook"): Recipe(
        ("chi_square",),
        ("variance",),
        {
            "missing": "own_branch",
            "numeric": "equal_frequency",
            "max_depth": 3,
            "bonferroni": "kass",
            "exhaustive": False,
        }
        | {"alpha_merge": 0.05, "alpha_split": 0.05},
        {"nominal_search": Search.MERGE, "ordinal_search": Search.MERGE},
    ),
    ("stump", "textbook"): Recipe(
        ("error", "entropy", "gini"), ("variance", "absolute_error"), {"missing": "most_common", "max_depth": 1}
    ),
}
COMMON = {"numeric": "threshold", "order": "breadth_first", "pruning": "none", "min_leaf": 1, "seed": 0}


def conventions_of(algorithm: str) -> list[Convention]:
    return [convention for name, convention in RECIPES if name == algorithm]


def missing_methods(algorithm: str, regression: bool) -> list[MissingName]:
    unfit = {"surrogate": algorithm not in ("cart", "stump"), "most_common_in_class": regression}
    return [method for method in get_args(MissingName) if not unfit.get(method)]


def with_defaults(asked: Kept, regression: bool, training_rows: int, has_validation_table: bool = False) -> Kept:
    """The algorithm's settings in force. Refuses what makes no sense."""
    algorithm = asked.algorithm or ("c45" if asked.convention == "weka" else "cart")
    convention = asked.convention or conventions_of(algorithm)[0]
    if (recipe := RECIPES.get((algorithm, convention))) is None:
        raise Refusal(f"{NAMES[algorithm]} has no {convention} convention. Use {_either(conventions_of(algorithm))}.")
    name, criteria = f"{NAMES[algorithm]} ({convention})", recipe.criteria(regression)
    if not criteria:
        raise Refusal(
            f"{name} predicts classes, but the target is numeric. Use CART or CHAID, or make the target nominal."
        )
    if asked.criterion not in (None, *criteria):
        task = "a numeric target" if regression else "classes"
        raise Refusal(f"{name} cannot use the criterion {asked.criterion} for {task}. Use {_either(criteria)}.")

    given = {key: value for key, value in asked if value is not None}
    given = {key: value for key, value in NULL_IS_NO_LIMIT.items() if key in asked.model_fields_set} | given
    chosen = COMMON | {"algorithm": algorithm, "convention": convention, "criterion": criteria[0]} | recipe.defaults
    chosen |= _sizes(algorithm, convention, given, training_rows)
    if any(given.get(key) is not None for key in ("cp", "ccp_alpha", "cross_validation")):
        chosen["pruning"] = "cost_complexity"
    chosen |= given
    if chosen["numeric"] != "threshold":
        chosen.setdefault("bins", 10 if algorithm == "chaid" else 3)
    if chosen["pruning"] == "pessimistic":
        chosen = {"confidence": 0.25, "raising": True} | chosen
    if chosen["pruning"] == "cost_complexity" and chosen.get("ccp_alpha") is None:
        chosen.setdefault("cp", 0.01 if convention == "rpart" else None)
        chosen.setdefault("cross_validation", "one_se" if chosen["cp"] is None else None)
    settings = asked.model_copy(update=chosen)
    _check(settings, regression, has_validation_table)
    return settings


def _sizes(algorithm: str, convention: str, given: dict[str, Any], rows: int) -> dict[str, int]:
    """Where one of min_leaf and min_split is given, the other follows it as in the tool."""
    if convention == "rpart":
        leaf = given.get("min_leaf") or max(round(count(given.get("min_split", 20), rows) / 3), 1)
        return {"min_leaf": count(leaf, rows), "min_split": 3 * count(leaf, rows) if "min_leaf" in given else 20}
    usual = {"chaid": max(min(SPSS_MIN_LEAF, rows // ROWS_PER_MIN_LEAF), 1), "c45": 2 if convention == "weka" else 1}
    leaf = count(given.get("min_leaf", usual.get(algorithm, 1)), rows)
    return {"min_leaf": leaf, "min_split": min(2 * leaf, 10**9) if algorithm in usual else 2}


def count(size: float, rows: int) -> int:
    """A size that may be a share, in rows."""
    return int(size) if size >= 1 else max(math.ceil(round(size * rows, 9)), 1)


def _check(settings: Settings, regression: bool, has_validation_table: bool) -> None:
    s, name = settings, NAMES[str(settings.algorithm)]
    chaid, strengths = (
        s.algorithm == "chaid",
        [key for key in ("cp", "ccp_alpha", "cross_validation") if getattr(s, key) is not None],
    )
    for wrong, why in (
        (
            s.missing == "surrogate" and s.missing not in missing_methods(str(s.algorithm), regression),
            f"Surrogates stand in for two-way splits, and {name} makes others. Use CART, or set missing otherwise.",
        ),
        (
            regression and s.missing == "most_common_in_class",
            "A numeric target has no classes. Use most_common for missing values.",
        ),
        (regression and s.class_weight, "A numeric target has no classes to weight. Leave class_weight out."),
        (
            regression and s.pruning == "pessimistic",
            "Pessimistic pruning counts wrong classes. Use cost_complexity for a numeric target.",
        ),
        (chaid and s.class_weight, "CHAID's tests need plain counts of rows. Leave class_weight out."),
        (
            chaid and s.numeric == "threshold",
            "CHAID merges bins and has no thresholds. Set numeric to equal_frequency or equal_width.",
        ),
        (
            s.numeric != "threshold" and s.algorithm not in ("id3", "chaid"),
            f"{name} finds its own thresholds. Bins are for ID3 and CHAID.",
        ),
        (
            s.numeric == "threshold" and s.bins,
            "bins has no effect on thresholds. Set numeric to equal_width or equal_frequency.",
        ),
        *(
            (not chaid and getattr(s, key) is not None, f"{key} is a setting of CHAID, not of {name}. Leave it out.")
            for key in CHAID_ONLY
        ),
        (
            s.cp is not None and s.ccp_alpha is not None,
            "cp and ccp_alpha are two scales for one strength. Give only one.",
        ),
        (
            strengths and s.pruning != "cost_complexity",
            f"Only cost_complexity pruning takes {' or '.join(strengths)}, and pruning is {s.pruning}. Leave one out.",
        ),
        (
            s.pruning == "reduced_error" and not s.validation and not has_validation_table,
            "Reduced-error pruning needs validation rows. Set validation above 0, or choose another method.",
        ),
    ):
        if wrong:
            raise Refusal(why)


def parameters_for(settings: Settings, training_rows: int, has_missing: bool, max_nodes: int) -> Parameters:
    """The engine's rules for settings in force."""
    s = settings
    assert s.algorithm and s.convention and s.criterion and s.missing and s.order  # noqa: PT018
    params = Parameters(**RECIPES[s.algorithm, s.convention].params)
    criterion = Criterion[s.criterion.upper()]
    return params._replace(
        criterion=criterion,
        missing=Missing[s.missing.upper()],
        order=Order[s.order.upper()],
        numeric_search=Search.CUT if s.numeric == "threshold" else params.nominal_search,
        bins=s.bins or params.bins,
        equal_width=s.numeric == "equal_width",
        boundaries_only=s.algorithm == "id3" and criterion < Criterion.VARIANCE,
        surrogates=params.surrogates if has_missing or params.rpart else 0,  # they would double the time for nothing
        max_depth=NO_LIMIT if s.max_depth is None else s.max_depth,
        min_split=count(s.min_split or 2, training_rows),
        min_leaf=count(s.min_leaf or 1, training_rows),
        min_gain=s.min_gain or 0,
        needs_gain=params.needs_gain or criterion == Criterion.ERROR,
        alpha_split=s.alpha_split or 1,
        cp=s.cp or 0 if params.rpart else 0,
        alpha_merge=s.alpha_merge or params.alpha_merge,
        bonferroni=Bonferroni[(s.bonferroni or "none").upper()],
        exhaustive=bool(s.exhaustive),
        max_nodes=max_nodes,
    ).plain()


def _either(names: Any) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else str(last)
