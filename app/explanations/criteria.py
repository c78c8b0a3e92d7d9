"""How each criterion is named and written out. A new criterion needs one entry here."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from app.explanations.arithmetic.expressions import (
    ONE,
    Call,
    Expression,
    Fraction,
    Number,
    count,
    figure,
    minus,
    residual,
    share,
    squared,
    summed,
    times,
    total,
)
from app.explanations.arithmetic.similarity import similarity
from engine import (
    Branching,
    CandidateSplit,
    Criterion,
    Floats,
    Task,
    impurity,
    residual_sum,
    similarity_of,
    total_impurity,
)


class Score(NamedTuple):
    """A column in the table of candidates."""

    name: str
    short_name: str
    of: Callable[[CandidateSplit, Branching], Number]


GAIN = Score("Information gain", "Info gain", lambda candidate, _: figure(candidate.information_gain))
SPLIT_INFORMATION = Score("Split information", "Split info", lambda _, split: figure(split.split_information))
GAIN_RATIO = Score("Gain ratio", "Gain ratio", lambda candidate, _: figure(candidate.gain_ratio))
GINI_GAIN = Score("Gini gain", "Gini gain", lambda _, split: figure(split.fall(Criterion.GINI).gain))
ERRORS = Score("Errors", "Errors", lambda _, split: count(split.errors))


def _after(name: str, measure: Criterion) -> Score:
    """The impurity that remains in the branches."""
    return Score(f"{name} after", f"{name} after", lambda _, split: figure(split.fall(measure).after))


class Wording(NamedTuple):
    title: str  # in the settings
    help: str
    measure: Criterion  # the impurity that it goes by
    impurity: str
    fall: str  # what a fall in the impurity is called
    symbols: tuple[str, str]  # of the impurity, and of the fall
    formula: Callable[[Floats, float], Expression]  # the impurity, from some rows' stats and their weight
    in_box: tuple[str, Criterion] | None  # what a drawn node shows of how mixed it is
    working: tuple[Score, ...]  # the columns that lead to the score, from the impurity that remains
    others: tuple[Score, ...] = ()  # the scores that it is compared with
    score: str = ""  # what attributes compete on, if not the fall
    centre: str = ""  # that a leaf predicts, if the criterion is for numbers
    l2: float = 0.0  # the similarity's λ

    @property
    def rises(self) -> bool:
        """A split raises a similarity, summed over its branches, where it lowers any other measure's average."""
        return self.measure == Criterion.SIMILARITY

    def of(self, stats: Floats) -> float:
        return similarity_of(stats, self.l2) if self.rises else impurity(stats, self.measure)


def entropy(counts: Floats, whole: float) -> Expression:
    shares = (share(part, whole) for part in counts[counts > 0].tolist())
    return total((times(part, Call("log2", part)) for part in shares), -1)


def _mean_deviation(measure: Criterion, stats: Floats, whole: float) -> Expression:
    return Fraction(summed(total_impurity(stats, int(measure)), whole), count(whole))


def _similarity(l2: float, stats: Floats, cover: float) -> Expression:
    return similarity(residual(residual_sum(stats)), cover, l2)


_ENTROPY = Wording(
    title="Information gain",
    help="The largest fall in entropy.",
    measure=Criterion.ENTROPY,
    impurity="entropy",
    fall="information gain",
    symbols=("H", "Gain"),
    formula=entropy,
    in_box=("entropy", Criterion.ENTROPY),
    working=(_after("Entropy", Criterion.ENTROPY),),
    others=(GAIN_RATIO, GINI_GAIN),
)
_VARIANCE = Wording(
    title="Variance",
    help="The least squared error. Leaves predict the mean.",
    measure=Criterion.VARIANCE,
    impurity="variance",
    fall="variance reduction",
    symbols=("Var", "Reduction"),
    formula=partial(_mean_deviation, Criterion.VARIANCE),
    in_box=("SD", Criterion.STANDARD_DEVIATION),
    working=(_after("Variance", Criterion.VARIANCE),),
    centre="mean",
)
CRITERIA = {  # by the setting's value
    "entropy": _ENTROPY,
    "gain_ratio": _ENTROPY._replace(
        title="Gain ratio",
        help="Information gain, discounted for making many branches.",
        working=(*_ENTROPY.working, GAIN, SPLIT_INFORMATION),
        others=(),
        score="gain ratio",
    ),
    "gini": Wording(
        title="Gini",
        help="The largest fall in the chance that two rows of a node differ in class.",
        measure=Criterion.GINI,
        impurity="Gini impurity",
        fall="Gini gain",
        symbols=("Gini", "GiniGain"),
        formula=lambda counts, whole: minus(ONE, *(squared(share(part, whole)) for part in counts[counts > 0])),
        in_box=("Gini", Criterion.GINI),
        working=(_after("Gini", Criterion.GINI),),
        others=(GAIN,),
    ),
    "chi_square": _ENTROPY._replace(
        title="Chi-square", help="The most significant difference between the branches' classes.", in_box=None
    ),
    "error": Wording(
        title="Errors",
        help="The fewest training rows classified wrongly.",
        measure=Criterion.ERROR,
        impurity="error rate",
        fall="fall in error rate",
        symbols=("Error", "ErrorFall"),
        formula=lambda counts, whole: minus(ONE, share(counts.max(), whole)),
        in_box=("error", Criterion.ERROR),
        working=(_after("Error", Criterion.ERROR),),
        others=(ERRORS, GAIN),
    ),
    "variance": _VARIANCE,
    "absolute_error": _VARIANCE._replace(
        title="Absolute error",
        help="Less swayed by outliers. Leaves predict the median.",
        measure=Criterion.ABSOLUTE_ERROR,
        impurity="mean absolute error",
        fall="error reduction",
        symbols=("MAE", "Reduction"),
        formula=partial(_mean_deviation, Criterion.ABSOLUTE_ERROR),
        in_box=("MAE", Criterion.ABSOLUTE_ERROR),
        working=(_after("MAE", Criterion.ABSOLUTE_ERROR),),
        centre="median",
    ),
    "standard_deviation": _VARIANCE._replace(
        title="Standard deviation",
        help="The largest fall in standard deviation.",
        measure=Criterion.STANDARD_DEVIATION,
        impurity="standard deviation",
        fall="deviation reduction",
        symbols=("SD", "Reduction"),
        formula=lambda stats, whole: Call("sqrt", _VARIANCE.formula(stats, whole)),
        working=(_after("SD", Criterion.STANDARD_DEVIATION),),
    ),
    "similarity": Wording(
        title="Similarity",
        help="XGBoost's: the largest rise in similarity.",
        measure=Criterion.SIMILARITY,
        impurity="similarity",
        fall="gain",
        symbols=("Sim", "Gain"),
        formula=partial(_similarity, 0.0),
        in_box=("Sim", Criterion.SIMILARITY),
        working=(_after("Similarity", Criterion.SIMILARITY),),
        centre="mean",
    ),
}


def wording_of(task: Task) -> Wording:
    """Of the criterion that the task's tree is grown by."""
    return _wording(str(task.settings.criterion), task.settings.l2 or 0.0, task.settings.ensemble == "adaboost")


@lru_cache(64)
def _wording(name: str, l2: float, by_weight: bool) -> Wording:
    wording = CRITERIA[name]
    if wording.rises:
        return wording._replace(formula=partial(_similarity, l2), l2=l2)
    if by_weight and wording.measure == Criterion.ERROR:
        return wording._replace(impurity="weighted error", fall="fall in error", others=(GAIN,))
    return wording
