"""The algorithms and the ensembles in words."""

from typing import NamedTuple

from engine import ALGORITHM_NAMES, ENSEMBLE_NAMES


class AlgorithmWords(NamedTuple):
    name: str
    known_for: str  # whoever brings a table from an exercise may know its measure, but not the algorithm's name
    help: str
    unit: str = "tree"  # what an ensemble of this kind is counted in


ALGORITHMS = {
    key: AlgorithmWords(ALGORITHM_NAMES[key], known_for, line)
    for key, known_for, line in (
        (
            "id3",
            "entropy and information gain",
            "A branch for each category, on the attribute with the most information gain.",
        ),
        ("c45", "gain ratio", "ID3's heir: gain ratio, thresholds, fractional missing values and pruning."),
        ("cart", "Gini, or variance", "Always two branches, by Gini for classes and by variance for numbers."),
        ("chaid", "chi-square", "Merges categories that do not differ, and splits only where it is significant."),
        ("stump", "one split", "One split: the one with the fewest training errors."),
        ("optimal", "fewest errors", "Searches for the two-way tree with the fewest training errors within a depth."),
    )
}

ENSEMBLES = {
    key: AlgorithmWords(ENSEMBLE_NAMES[key], *words)
    for key, *words in (
        ("bagging", "bootstrap samples", "Each tree learns from its own random sample of the rows, and all vote."),
        ("forest", "random attributes too", "Bagging in which each node chooses among a few attributes, drawn afresh."),
        ("adaboost", "reweighted rows", "Each stump gives more weight to the rows that the last got wrong.", "round"),
        ("gradient_boosting", "residuals", "Each small tree is fitted to what those before it still miss.", "round"),
    )
}
