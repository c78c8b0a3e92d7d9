"""The candidates at a node, ranked, with the scores that their table shows."""

from collections.abc import Callable

from app.explanations.formatter import Formatter, capital
from app.explanations.passages import Grid
from app.explanations.reasons import refusal
from engine.growth.candidates import Branching, Candidate
from engine.growth.parameters import Bonferroni, Criterion
from engine.growth.splitter import Splitter

Score = Callable[[Candidate, Branching], str]


def other_scores(fmt: Formatter) -> dict[str, Score]:
    """Two more columns beside the criterion in force."""
    regression = fmt.task.regression
    if fmt.chaid:
        return {
            "F" if regression else "Chi-square": lambda _, split: fmt.figure(split.significance.statistic),
            "df": lambda _, split: fmt.count(split.significance.df),
        }
    if regression:
        return {"Left after": lambda _, split: fmt.figure(split.fall(fmt.measure).after)}
    scores: dict[str, Score] = {
        "Information gain": lambda candidate, _: fmt.figure(candidate.information_gain),
        "Split information": lambda _, split: fmt.figure(split.split_information),
        "Gain ratio": lambda candidate, _: fmt.figure(candidate.gain_ratio),
        "Gini gain": lambda _, split: fmt.figure(split.fall(Criterion.GINI).gain),
        "Weighted Gini": lambda _, split: fmt.figure(split.fall(Criterion.GINI).after),
        "Errors": lambda _, split: fmt.count(split.errors),
    }
    shown = {
        Criterion.ENTROPY: ("Gain ratio", "Gini gain"),
        Criterion.GAIN_RATIO: ("Information gain", "Split information"),
        Criterion.GINI: ("Weighted Gini", "Information gain"),
        Criterion.ERROR: ("Errors", "Information gain"),
    }
    return {name: scores[name] for name in shown[Criterion(fmt.params.criterion)]}


def remark(fmt: Formatter, splitter: Splitter, candidate: Candidate) -> str:
    if not splitter.was_found(candidate):
        if fmt.chaid and fmt.params.bonferroni != Bonferroni.NONE:
            return "This p is not adjusted, since the search did not make these groups."
        if fmt.params.threshold_penalty and candidate.branching and candidate.branching.threshold is not None:
            return "It pays no threshold penalty, since the search did not choose it."
    heuristic = candidate.branching and candidate.branching.split["heuristic"]
    return refusal(fmt, splitter, candidate) or ("Found by a heuristic search." if heuristic else "")


def candidate_grid(fmt: Formatter, splitter: Splitter, attributes: list[int]) -> Grid:
    scores, rows = other_scores(fmt), []
    for candidate in splitter.candidates_for(attributes):
        split, note = candidate.branching, remark(fmt, splitter, candidate)
        figures = [fmt.score(candidate), *(score(candidate, split) for score in scores.values())] if split else []
        test = ". ".join(filter(None, (fmt.test(split) if split else "", note)))
        rows.append([fmt.name(candidate.attribute), test, *(figures or ["–"] * (len(scores) + 1))])
    return Grid("Candidates", ["Attribute", "Split", capital(fmt.score_name), *scores], rows, labels=2)
