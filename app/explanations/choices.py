"""The settings in words: a label for each, and a name and a line of help for each value that it can take."""

from typing import NamedTuple

from app.explanations.criteria import CRITERIA
from app.explanations.cuts import WORDINGS
from app.explanations.metrics import METRICS
from app.runs.algorithms import ALGORITHMS, ENSEMBLES
from app.web.figures import plural
from engine import Settings


class Choice(NamedTuple):
    name: str
    help: str


# In the order of the form, where a field may depend only on those before it for whether it applies.
GROUPS = {
    "Model": {
        "ensemble": "One tree or many",
        "trees": "Trees",
        "learning_rate": "Learning rate",
        "subsample": "Share of rows drawn",
        "attributes_per_node": "Attributes at a node",
        "initial_prediction": "First prediction",
    },
    "Algorithm": {
        "algorithm": "Algorithm",
        "convention": "Convention",
        "criterion": "Criterion",
        "l2": "Regularisation λ",
        "missing": "Missing values",
        "numeric": "Numeric attributes",
        "bins": "Bins",
        "class_weight": "Class weights",
    },
    "Merging": {"alpha_merge": "Level for merging", "bonferroni": "Bonferroni adjustment", "exhaustive": "Exhaustive"},
    "Growth": {
        "max_depth": "Greatest depth",
        "time_limit": "Seconds to search",
        "max_leaves": "Most leaves",
        "min_split": "Rows to split",
        "min_leaf": "Rows in a leaf",
        "min_gain": "Least gain",
        "alpha_split": "Level for splitting",
        "order": "Order of growth",
    },
    "Pruning": {
        "validation_stop": "Stop on validation",
        "pruning": "Pruning",
        "estimate": "Estimate",
        "confidence": "Confidence",
        "raising": "Subtree raising",
        "cp": "Complexity parameter",
        "ccp_alpha": "Complexity α",
        "cross_validation": "Cross-validation",
        "prune_order": "Order of cuts",
        "prune_ties": "Ties",
        "alpha_prune": "Level for pruning",
    },
    "Judging": {"metric": "Judged by", "positive": "Class of interest", "cutoff": "Cut-off", "costs": "Costs"},
    "Held-out rows": {
        "hold_out_by": "Held out by",
        "validation": "Validation share",
        "validation_dataset": "Validation data set",
        "test": "Test share",
        "test_dataset": "Test data set",
        "seed": "Seed",
    },
}
LABELS = {name: label for group in GROUPS.values() for name, label in group.items()}

PRUNING = {
    "none": Choice("None", "Keep the tree as it grew. You can still prune it afterwards."),
    **{name: Choice(words.name, words.help) for name, words in WORDINGS.items()},
    "no_validation_gain": Choice("Zhou’s pre-pruning", "Make a split only if it raises the validation score."),
}

CHOICES: dict[str, dict[str, Choice]] = {
    "ensemble": {
        "none": Choice("One tree", "Or an ensemble of many: bagging, a random forest, AdaBoost or gradient boosting."),
        **{name: Choice(words.name, words.help) for name, words in ENSEMBLES.items()},
    },
    "algorithm": {name: Choice(words.name, words.help) for name, words in ALGORITHMS.items()},
    "convention": {
        "textbook": Choice("Textbook", "The plain algorithm, whose numbers match a calculation by hand."),
        "weka": Choice("Weka", "The rules and defaults of Weka's Id3 or J48."),
        "rpart": Choice("rpart", "The rules and defaults of R's rpart."),
        "sklearn": Choice("scikit-learn", "The rules and defaults of scikit-learn's trees."),
    },
    "criterion": {name: Choice(words.title, words.help) for name, words in CRITERIA.items()},
    "missing": {
        "most_common": Choice("Most common value", "The row counts as having the node's most common value."),
        "most_common_in_class": Choice(
            "Most common in its class", "A training row gets its class's most common value; other rows, the node's."
        ),
        "fractional": Choice("Fractional weights", "A part of the row goes down every branch."),
        "own_branch": Choice("A value of its own", "Being missing is treated as one more value."),
        "surrogate": Choice("Surrogate splits", "A similar test on another attribute places the row."),
    },
    "numeric": {
        "threshold": Choice("Thresholds", "Each node finds its own best cut."),
        "equal_width": Choice("Bins of equal width", "The range is cut into equal parts before growth."),
        "equal_frequency": Choice("Bins of equal count", "Each bin gets about as many rows."),
    },
    "order": {
        "breadth_first": Choice("Breadth first", "Level by level."),
        "depth_first": Choice("Depth first", "One branch to its end, then the next."),
        "best_first": Choice("Best first", "Whichever split gains most."),
    },
    "class_weight": {
        "none": Choice("None", "Every row counts once."),
        "balanced": Choice("Balanced", "Every class counts the same in all, however few its rows."),
        "given": Choice("My own", "Each row counts as much as its class's weight."),
    },
    "bonferroni": {
        "kass": Choice("Kass", "Multiply p by the number of ways to make that many groups."),
        "pairs": Choice("Pairs", "Multiply p by the number of pairs compared."),
        "none": Choice("None", "Leave p as it is, which favours attributes with many categories."),
    },
    "exhaustive": {
        "false": Choice("No", "Stop merging once every pair differs."),
        "true": Choice("Yes", "Merge all the way, then keep the best stage."),
    },
    "validation_stop": {
        "false": Choice("No", "The validation rows have no say in growth."),
        "true": Choice("Yes", "A split has to do better on the validation rows than a leaf."),
    },
    "pruning": PRUNING,
    "estimate": {
        "c45": Choice("C4.5’s", "An upper limit on each leaf's errors, as C4.5 and Weka work it out."),
        "witten_frank": Choice("Witten and Frank’s", "An upper limit by the plain normal approximation."),
        "leaf_penalty": Choice("Half an error a leaf", "The training errors, and a charge for each leaf."),
        "standard_error": Choice("One standard error", "Half an error a leaf, and a margin in favour of the cut."),
    },
    "prune_order": {
        "best_first": Choice("Best first", "The cut that helps most comes first."),
        "bottom_up": Choice("From the leaves up", "The deepest splits are judged first."),
    },
    "prune_ties": {
        "cut": Choice("Cut", "A subtree goes if a leaf does as well."),
        "keep": Choice("Keep", "A subtree goes only if a leaf does better."),
    },
    "metric": {name: Choice(words.title, words.help) for name, words in METRICS.items()},
    "costs": {
        "none": Choice("All equal", "Every mistake costs 1, and a right answer nothing."),
        "given": Choice("My own", "Without a cut-off, the class of least expected cost is predicted."),
    },
    "raising": {
        "true": Choice("Yes", "A node's largest branch may take its place."),
        "false": Choice("No", "A subtree can only become a leaf."),
    },
    "cross_validation": {
        "one_se": Choice("Within one standard error", "The smallest tree that is about as good as the best."),
        "best": Choice("The best", "The tree with the least cross-validated error."),
    },
}

LOSSES = {
    "entropy": Choice("Log loss", "The trees add up to each class's log odds."),
    "variance": Choice("Squared error", "The trees fit the residuals, so large errors count most."),
    "absolute_error": Choice("Absolute error", "The trees fit the residuals' signs, so outliers count for less."),
}


def label_of(name: str, ensemble: str | None) -> str:
    if name == "trees" and ensemble in ENSEMBLES:
        return f"{ENSEMBLES[ensemble].unit}s".capitalize()
    return "Loss" if _is_loss(name, ensemble) else LABELS.get(name, name.capitalize())


def choices_of(name: str, ensemble: str | None) -> dict[str, Choice]:
    return LOSSES if _is_loss(name, ensemble) else CHOICES.get(name, {})


def _is_loss(name: str, ensemble: str | None) -> bool:
    return (name, ensemble) == ("criterion", "gradient_boosting")


def summary(settings: Settings) -> str:
    """ "C4.5 (Weka) · Gain ratio", or "Random forest, 100 trees · CART · Gini"."""
    algorithm, convention, criterion = (
        choices_of(name, settings.ensemble)[getattr(settings, name)].name
        for name in ("algorithm", "convention", "criterion")
    )
    tree = f"{algorithm}{'' if settings.convention == 'textbook' else f' ({convention})'} · {criterion}"
    if not settings.ensemble:
        return algorithm if settings.is_optimal else tree
    words = ENSEMBLES[settings.ensemble]
    return f"{words.name}, {plural(settings.trees or 1, words.unit)} · {tree}"
