"""A decision and its reasons, in column names and labels. A figure that does not apply is null."""

import math
from typing import Any, Literal

from pydantic import BaseModel, Field

from engine.arrays import Floats
from engine.data.task import Task
from engine.growth import candidates
from engine.growth.impurity import impurity, mean_of
from engine.growth.parameters import Criterion, Search
from engine.growth.search import inspecting
from engine.growth.splitter import Splitter
from engine.steps import Step
from engine.tree.codes import Action, Reason
from engine.tree.conditions import Condition, conditions, group_condition, split_conditions
from engine.tree.log import tests_of

ACTIONS: dict[Action, Any] = {action: action.name.lower() for action in Action} | {Action.RESTORE: "split"}
MOST_COUNTS = 1_000_000
OUTCOMES: list[Any] = ["kept_apart", "merged", "merged_for_size", "taken_back"]
FIGURES = {  # what each pruner's figures are
    Reason.COLLAPSE: ("leaf_errors", "subtree_errors"),
    Reason.PESSIMISTIC: ("leaf_estimate", "subtree_estimate", "raised_estimate", "confidence"),
    Reason.COST_COMPLEXITY: ("alpha", "leaf_risk", "subtree_risk", "leaves"),
    Reason.REDUCED_ERROR: ("leaf_errors", "subtree_errors", "rows"),
    Reason.TIDY: ("leaves",),
    Reason.RULES: ("estimate_before", "estimate_after", "rows", "errors"),
    Reason.AUTO: ("max_depth", "min_split"),
}


class Branch(BaseModel):
    test: Condition
    n: float
    counts: dict[str, float] | None = Field(
        description="Classes with no rows are left out if branches, classes and attributes multiply to over a million.",
        examples=[{"No": 3, "Yes": 2}],
    )
    mean: float | None
    impurity: float = Field(description="By the run's criterion.")
    expected: dict[str, float] | None = Field(description="CHAID: the counts if the attribute told nothing.")


class PairTest(BaseModel):
    first: Condition
    second: Condition
    statistic: float | None
    df: float
    p_value: float
    outcome: Literal["kept_apart", "merged", "merged_for_size", "taken_back"]


class Candidate(BaseModel):
    attribute: str = Field(examples=["Outlook"])
    threshold: float | None = None
    branches: list[Branch] = Field(
        [], description="Rows with a missing value are counted only if the rules place them."
    )
    gain: float | None = Field(
        None,
        description="Information gain, less any penalty; in regression, the criterion's fall.",
        examples=[0.2467498],
    )
    split_info: float | None = None
    gain_ratio: float | None = None
    gini: float | None = Field(None, description="The weighted Gini of the branches.")
    gini_gain: float | None = None
    errors: float | None = Field(None, description="Training errors if each branch predicts its majority.")
    weighted_impurity: float | None = Field(None, description="Of the branches, by the run's criterion.")
    known: float | None = Field(None, description="The share of the node that the gains are scaled by.")
    penalty: float | None = Field(None, description="C4.5's charge for choosing among thresholds.")
    chi_square: float | None = None
    f_statistic: float | None = None
    df: float | None = None
    p_value: float | None = Field(None, description="After any Bonferroni adjustment.")
    log10_p: float | None = Field(None, description="Of p_value, which may be too small for a float.")
    raw_p_value: float | None = None
    bonferroni: float | None = Field(None, description="The multiplier; null if too large for a float.")
    merges: list[list[PairTest]] | None = Field(None, description="CHAID: the pairwise tests of each round.")
    heuristic: bool = Field(False, description="Whether a better division of the categories may exist.")
    refused: str | None = Field(None, description="Why it could not compete.")
    tied: bool = False


class Surrogate(BaseModel):
    attribute: str
    tests: list[Condition] = Field(description="One for each branch of the split.")
    agreement: float


class Swayed(BaseModel):
    rules: list[str] = Field(
        description="Those that are each enough to change the winner, or else all.",
        examples=[["average_gain", "min_leaf"]],
    )
    attribute: str = Field(description="What would have won without any of the extra rules.")
    threshold: float | None = Field(description="Its threshold then, which may differ from its candidate's.")
    gain_ratio: float = Field(description="Its gain ratio then.")


class HalfSpace(BaseModel):
    """sign(v * x + b) is +1 for `positive` and otherwise -1 for `negative`."""

    v: int
    b: float
    positive: str
    negative: str


class Decision(BaseModel):
    node: int
    step: int | None = Field(description="Null at an undecided node, where this is what growth would do.")
    action: Literal["split", "leaf", "prune", "raise", "drop"]
    reason: str = Field(examples=["best", "pure"])
    attribute: str | None
    n: float
    entropy: float | None = Field(examples=[0.9402859586706311])
    gini: float | None
    impurity: float = Field(description="By the run's criterion.")
    candidates: list[Candidate] = Field(description="Each attribute's best split, in column order.")
    split: Candidate | None = Field(description="The split at the node, which may have been made by hand.")
    surrogates: list[Surrogate]
    average_gain: float | None
    tested_p_value: float | None = Field(
        description="The best candidate's p that alpha_split is compared with. "
        "Outside CHAID, it counts the rows with a missing value in the branches that they are sent down."
    )
    outdated: bool = Field(description="An earlier version decided this node, and the candidates now lead elsewhere.")
    swayed: Swayed | None = Field(description="Set when one of C4.5's extra rules changed the winner.")
    half_space: HalfSpace | None = Field(description="A threshold between two classes, as a linear classifier.")
    figures: dict[str, float | None] = Field(description="The numbers behind a cut.")
    other: int | None = Field(description="The child that was raised, or the node whose condition a rule dropped.")

    @classmethod
    def of(cls, task: Task, decision: Step) -> "Decision":
        splitter, names = decision.splitter, [column.name for column in task.attributes]
        stats, applied = splitter.stats, splitter.applied
        shown = {id(candidate): candidate_of(task, splitter, candidate) for candidate in splitter.candidates}
        cut = FIGURES.get(decision.reason, ()) if decision.action >= Action.PRUNE else ()
        plane = applied.half_space if applied else None
        return cls(
            node=decision.node,
            step=decision.number,
            action=ACTIONS[decision.action],
            reason=decision.reason.name.lower(),
            attribute=names[applied.attribute] if applied else None,
            n=splitter.tree.nodes[splitter.node]["n"],
            entropy=None if task.regression else impurity(stats, Criterion.ENTROPY),
            gini=None if task.regression else impurity(stats, Criterion.GINI),
            impurity=impurity(stats, splitter.params.criterion),
            candidates=list(shown.values()),
            split=shown.get(id(applied)) or candidate_of(task, splitter, applied, searched=False) if applied else None,
            surrogates=_surrogates(task, splitter),
            average_gain=splitter.average_gain,
            tested_p_value=None if splitter.tested_log_p is None else math.exp(splitter.tested_log_p),
            outdated=splitter.outdated,
            swayed=_swayed(task, splitter),
            half_space=plane
            and HalfSpace(
                v=plane.v, b=plane.b, positive=task.classes[plane.positive], negative=task.classes[plane.negative]
            ),
            figures={name: _finite(figure) for name, figure in zip(cut, decision.figures.tolist(), strict=False)},
            other=decision.other if decision.action in (Action.RAISE, Action.DROP) else None,
        )


def candidate_of(task: Task, splitter: Splitter, candidate: candidates.Candidate, searched: bool = True) -> Candidate:
    """One that was not `searched` for has no merges to show."""
    refused = candidate.refusal.name.lower() if candidate.refusal else None
    shown = Candidate(attribute=task.attributes[candidate.attribute].name, refused=refused, tied=candidate.tied)
    chaid, branching = splitter.params.nominal_search == Search.MERGE, candidate.branching
    if chaid and searched and candidate.refusal != Reason.ONE_VALUE:
        shown.merges = _merges(task, candidate.attribute, splitter.merges(candidate.attribute))
    if branching is None:
        return shown
    tests, fall, test = (
        split_conditions(task, branching.split, branching.routes),
        branching.fall(branching.criterion),
        branching.significance,
    )
    sparse = branching.table.size * len(task.attributes) > MOST_COUNTS
    shown.branches = [
        Branch(
            test=condition,
            n=n,
            counts=_by_class(task, stats, sparse),
            mean=float(mean_of(stats)) if task.regression and n else None,
            impurity=mixed,
            expected=_by_class(task, expected) if chaid else None,
        )
        for condition, n, stats, mixed, expected in zip(
            tests, branching.sizes, branching.table, fall.branches, branching.expected, strict=True
        )
    ]
    shown.threshold, shown.heuristic = branching.threshold, bool(branching.split["heuristic"])
    shown.gain, shown.weighted_impurity, shown.known, shown.split_info = (
        fall.gain,
        fall.after,
        fall.known,
        branching.split_information,
    )
    shown.df, shown.raw_p_value = test.df, math.exp(test.log_p)
    shown.p_value, shown.log10_p = math.exp(candidate.adjusted_log_p), candidate.adjusted_log_p / math.log(10)
    shown.bonferroni = candidate.multiplier if chaid else None
    if task.regression:
        shown.f_statistic = _finite(test.statistic)
    else:
        gini = branching.fall(Criterion.GINI)
        shown.gain, shown.gain_ratio, shown.penalty = (
            candidate.information_gain,
            candidate.gain_ratio,
            candidate.penalty or None,
        )
        shown.gini, shown.gini_gain, shown.chi_square, shown.errors = (
            gini.after,
            gini.gain,
            test.statistic,
            branching.errors,
        )
    return shown


def _by_class(task: Task, stats: Floats, sparse: bool = False) -> dict[str, float] | None:
    if task.regression:
        return None
    if sparse:
        return {task.classes[label]: stats.item(label) for label in stats.nonzero()[0].tolist()}
    return dict(zip(task.classes, stats.tolist(), strict=True))


def _finite(figure: float) -> float | None:
    return figure if math.isfinite(figure) else None


def _swayed(task: Task, splitter: Splitter) -> Swayed | None:
    if not splitter.swayed:
        return None
    rules, winner = splitter.swayed
    assert winner.branching
    return Swayed(
        rules=[rule.name.lower() for rule in rules],
        attribute=task.attributes[winner.attribute].name,
        threshold=winner.branching.threshold,
        gain_ratio=winner.gain_ratio,
    )


def _surrogates(task: Task, splitter: Splitter) -> list[Surrogate]:
    tests = tests_of(splitter.tree.nodes[splitter.node], splitter.tree.routes)[1:]
    return [
        Surrogate(attribute=column.name, tests=conditions(column, test, 2), agreement=test[0]["agreement"])
        for test in tests
        for column in task.attributes[test[0]["attribute"] :][:1]  # not those on the target
    ]


def _merges(task: Task, attribute: int, merges: inspecting.Merges) -> list[list[PairTest]]:
    column = task.attributes[attribute]
    return [
        [
            PairTest(
                first=group_condition(column, merges.values, test.first),
                second=group_condition(column, merges.values, test.second),
                statistic=_finite(test.statistic),
                df=test.df,
                p_value=math.exp(test.log_p),
                outcome=OUTCOMES[test.outcome],
            )
            for test in tests
        ]
        for tests in merges.rounds
    ]
