"""A decision and its reasons, in column names and labels. A figure that does not apply is null."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress, repeat
from typing import Any, Literal

from pydantic import BaseModel, Field

from engine.arrays import Floats
from engine.data.task import Task
from engine.growth import candidates
from engine.growth.impurity import impurity
from engine.growth.parameters import Criterion, Search
from engine.growth.search import inspecting
from engine.growth.splitter import Splitter
from engine.pruning.methods import VARIANT_OF
from engine.steps import Step
from engine.tree.codes import Action
from engine.tree.conditions import Condition, group_condition
from engine.tree.node import Surrogate

ACTIONS: dict[Action, Any] = {action: action.name.lower() for action in Action} | {Action.RESTORE: "split"}
MOST_COUNTS = 1_000_000
MERGE_OUTCOMES: list[Any] = ["kept_apart", "merged", "merged_for_size", "taken_back"]


class Branch(BaseModel):
    test: Condition
    n: float
    counts: dict[str, float] | None = Field(
        description="Classes with no rows are left out if branches, classes and attributes multiply to over a million.",
        examples=[{"No": 3, "Yes": 2}],
    )
    mean: float | None
    impurity: float = Field(description="By the run's criterion.")
    similarity: float | None = Field(None, description="XGBoost's: (sum of residuals)^2 / (sum of hessians + l2).")
    expected: dict[str, float] | None = Field(description="CHAID: the counts if the attribute told nothing.")


@dataclass(slots=True)  # a step of CHAID has a thousand, and a BaseModel takes five times as long to make
class PairTest:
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
        description="Information gain, less any penalty; in regression, the criterion's fall or XGBoost's gain.",
        examples=[0.2467498],
    )
    split_info: float | None = None
    gain_ratio: float | None = None
    gini: float | None = Field(None, description="The weighted Gini of the branches.")
    gini_gain: float | None = None
    errors: float | None = Field(None, description="Training errors if each branch predicts its majority.")
    weighted_impurity: float | None = Field(None, description="Of the branches, by the run's criterion.")
    similarity: float | None = Field(None, description="Of its branches' rows together. Gain is theirs less this.")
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

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Printing leaves out the branches and the other scores."""
        yield from _given(self, "attribute", "threshold", "gain", "refused").items()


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


class Optimality(BaseModel):
    """Training errors among the node's rows, by weight, within the depth that is left."""

    errors: float | None = Field(
        description="Of the best subtree. Null until it is searched for: an undecided node then shows greedy's split."
    )
    proven: bool | None = Field(description="False if the search was stopped, so that a better subtree may exist.")
    greedy: Candidate | None = Field(description="The split that the criterion prefers.")
    errors_under_greedy: float | None = Field(
        description="Of the best subtree that begins with it. Null if the search was stopped before that was known."
    )
    greedy_errors: float = Field(description="Of greedy growth all the way.")


class Decision(BaseModel):
    node: int
    step: int | None = Field(description="Null at an undecided node, where this is what growth would do.")
    member: int | None = Field(None, description="In an ensemble, whose tree the node is in.")
    action: Literal["split", "leaf", "prune", "raise", "drop", "start", "join", "keep", "smooth"]
    reason: str = Field(examples=["best", "pure"])
    attribute: str | None
    n: float
    entropy: float | None = Field(examples=[0.9402859586706311])
    gini: float | None
    impurity: float = Field(description="By the run's criterion.")
    similarity: float | None = Field(description="XGBoost's, of the node.")
    candidates: list[Candidate] = Field(description="Each attribute's best split, in column order.")
    drawn: list[str] | None = Field(description="In a forest, the attributes that may compete at this node.")
    best_undrawn: str | None = Field(description="The best of the others. Its split is among the candidates.")
    split: Candidate | None = Field(description="The split at the node, which may have been made by hand.")
    surrogates: list[Surrogate]
    average_gain: float | None
    tested_p_value: float | None = Field(
        description="The best candidate's p that alpha_split is compared with. "
        "Outside CHAID, it counts the rows with a missing value in the branches that they are sent down."
    )
    outdated: bool = Field(description="An earlier version decided this node, and the candidates now lead elsewhere.")
    swayed: Swayed | None = Field(description="Set when one of C4.5's extra rules changed the winner.")
    optimal: Optimality | None = Field(None, description="In an optimal tree, where there is a choice to make.")
    half_space: HalfSpace | None = Field(description="A threshold between two classes, as a linear classifier.")
    figures: dict[str, float | None] = Field(description="The numbers behind a cut, or behind validation_stop.")
    other: int | None = Field(description="The child that was raised, or the node whose condition a rule dropped.")

    @classmethod
    def of(cls, task: Task, step: Step) -> "Decision":
        splitter, node = step.splitter, step.result
        shown = [candidate_of(task, splitter, candidate) for candidate in splitter.candidates]
        stats, applied, split, params = node.stats, splitter.applied, None, splitter.params
        if applied:
            searched = splitter.was_found(applied)
            split = shown[applied.attribute] if searched else candidate_of(task, splitter, applied, searched)
        validated = step.validated.figures if step.validated else {}
        return cls(
            node=step.node,
            step=step.number,
            action=ACTIONS[step.action],
            reason=VARIANT_OF.get(step.reason, step.reason).name.lower(),
            attribute=node.attribute,
            n=node.n,
            entropy=None if task.regression else impurity(stats, Criterion.ENTROPY),
            gini=None if task.regression else impurity(stats, Criterion.GINI),
            impurity=impurity(stats, params.criterion),
            similarity=candidates.similarity_of(stats, params.l2) if params.criterion == Criterion.SIMILARITY else None,
            candidates=shown,
            drawn=None if splitter.drawn is None else [each.attribute for each in compress(shown, splitter.drawn)],
            best_undrawn=shown[splitter.best_undrawn.attribute].attribute if splitter.best_undrawn else None,
            split=split,
            surrogates=node.surrogates,
            average_gain=splitter.average_gain,
            tested_p_value=None if splitter.tested_log_p is None else math.exp(splitter.tested_log_p),
            outdated=splitter.outdated and not task.settings.is_optimal,
            optimal=_optimality(step, shown),
            swayed=_swayed(task, splitter),
            half_space=_half_space(task, applied),
            figures={name: _finite(figure) for name, figure in (step.figures | validated).items()},
            other=step.other if step.action in (Action.RAISE, Action.DROP) else None,
        )

    @property
    def _place(self) -> str:
        return f"node {self.node}" + ("" if self.member is None else f" of member {self.member}")

    def __repr__(self) -> str:
        on = f" on {self.attribute!r}" if self.action == "split" else ""
        return f"<Decision at {self._place}: {self.action}{on} ({self.reason})>"

    def __str__(self) -> str:
        """A line for the decision, one for its figures, and one for each candidate of a split."""
        on = f" on {self.attribute}" if self.action == "split" else ""
        own = _given(self, "n", *(("impurity",) if self.entropy is None else ("entropy", "gini")))
        lines = [f"{self._place}: {self.action}{on} ({self.reason})", _listed(own | self.figures)]
        for candidate in self.candidates if self.action == "split" else ():
            scores = _given(candidate, "threshold", "gain", "gain_ratio", "gini", "refused")
            lines.append(f"{candidate.attribute}: {_listed(scores)}")
        return "\n  ".join(lines)


def _given(shown: BaseModel, *fields: str) -> dict[str, Any]:
    return {field: value for field in fields if (value := getattr(shown, field)) is not None}


def _listed(fields: dict[str, Any]) -> str:
    given = ((name, value) for name, value in fields.items() if value is not None)
    return ", ".join(f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value}" for name, value in given)


def candidate_of(
    task: Task, splitter: Splitter, candidate: candidates.CandidateSplit, searched: bool = True
) -> Candidate:
    """One that was not `searched` for has no merges to show."""
    chaid, split = splitter.params.nominal_search == Search.MERGE, candidate.branching
    merged = chaid and searched and candidate.attribute in splitter.varying
    return Candidate(
        attribute=task.attributes[candidate.attribute].name,
        refused=candidate.refusal.name.lower() if candidate.refusal else None,
        tied=candidate.tied,
        merges=_merges(task, candidate.attribute, splitter.merges(candidate.attribute)) if merged else None,
        **_scores(task, candidate, split, chaid) if split else {},
    )


def _scores(
    task: Task, candidate: candidates.CandidateSplit, split: candidates.Branching, chaid: bool
) -> dict[str, Any]:
    by_similarity = split.criterion == Criterion.SIMILARITY
    fall = split.fall(Criterion.VARIANCE if by_similarity else split.criterion)
    test, log_p = split.significance, candidate.adjusted_log_p
    sparse = split.table.size * len(task.attributes) > MOST_COUNTS
    expected = [_by_class(task, stats) for stats in split.expected] if chaid else repeat(None)
    branches = [
        {
            "test": condition,
            "n": n,
            "counts": _by_class(task, stats, sparse),
            "mean": task.target.mean(stats),
            "impurity": mixed,
            "expected": if_unrelated,
        }
        for condition, n, stats, mixed, if_unrelated in zip(
            split.tests(task), split.sizes.tolist(), split.table, fall.branches.tolist(), expected, strict=False
        )
    ]
    scores = {
        "branches": branches,
        "threshold": split.threshold,
        "heuristic": split.heuristic,
        "weighted_impurity": fall.after,
        "known": fall.known,
        "split_info": split.split_information,
        "df": test.df,
        "raw_p_value": math.exp(test.log_p),
        "p_value": math.exp(log_p),
        "log10_p": log_p / math.log(10),
        "bonferroni": candidate.multiplier if chaid else None,
    }
    if by_similarity:
        rise = split.fall(Criterion.SIMILARITY)
        for branch, own in zip(branches, rise.branches.tolist(), strict=True):
            branch["similarity"] = own
        return scores | {"gain": rise.gain, "similarity": rise.before, "known": rise.known}
    if task.regression:
        return scores | {"gain": fall.gain, "f_statistic": _finite(test.statistic)}
    gini = fall if split.criterion == Criterion.GINI else split.fall(Criterion.GINI)
    return scores | {
        "gain": candidate.information_gain,
        "gain_ratio": candidate.gain_ratio,
        "penalty": candidate.penalty or None,
        "gini": gini.after,
        "gini_gain": gini.gain,
        "chi_square": test.statistic,
        "errors": split.errors,
    }


def _by_class(task: Task, stats: Floats, sparse: bool = False) -> dict[str, float] | None:
    if sparse and task.classes:
        return {task.classes[label]: stats.item(label) for label in stats.nonzero()[0].tolist()}
    return task.target.counts(stats)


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


def _optimality(step: Step, shown: list[Candidate]) -> Optimality | None:
    if step.greedy_errors is None:
        return None
    subtree, proven = step.optimum or (None, None)
    return Optimality(
        errors=subtree.errors if subtree else None,
        proven=proven,
        greedy=None if step.splitter.best is None else shown[step.splitter.best],
        errors_under_greedy=subtree.under_greedy if subtree else None,
        greedy_errors=step.greedy_errors,
    )


def _half_space(task: Task, candidate: candidates.CandidateSplit | None) -> HalfSpace | None:
    if not (candidate and (plane := candidate.half_space)):
        return None
    return HalfSpace(v=plane.v, b=plane.b, positive=task.classes[plane.positive], negative=task.classes[plane.negative])


def _merges(task: Task, attribute: int, merges: inspecting.Merges) -> list[list[PairTest]]:
    column, values = task.attributes[attribute], merges.values.tolist()
    group = cache(lambda *members: group_condition(column, values, members))  # most are in many tests
    return [
        [
            PairTest(group(*first), group(*second), _finite(statistic), df, math.exp(log_p), MERGE_OUTCOMES[outcome])
            for first, second, statistic, df, _, log_p, outcome in tests
        ]
        for tests in merges.rounds
    ]
