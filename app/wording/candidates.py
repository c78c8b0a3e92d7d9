"""The candidates at a node, ranked, with the scores that their table shows."""

from collections.abc import Callable

from app.wording.passages import Grid
from app.wording.reasons import refusal
from app.wording.voice import Voice, capital
from engine.candidates import Branching, Candidate
from engine.rules import Bonferroni, Criterion
from engine.working import Working

Score = Callable[[Candidate, Branching], str]


def other_scores(voice: Voice) -> dict[str, Score]:
    """Two more columns beside the criterion in force."""
    regression = voice.study.regression
    if voice.chaid:
        return {
            "F" if regression else "Chi-square": lambda _, split: voice.figure(split.significance.statistic),
            "df": lambda _, split: voice.count(split.significance.df),
        }
    if regression:
        return {"Left after": lambda _, split: voice.figure(split.fall(voice.measure).after)}
    scores: dict[str, Score] = {
        "Information gain": lambda candidate, _: voice.figure(candidate.information_gain),
        "Split information": lambda _, split: voice.figure(split.split_information),
        "Gain ratio": lambda candidate, _: voice.figure(candidate.gain_ratio),
        "Gini gain": lambda _, split: voice.figure(split.fall(Criterion.GINI).gain),
        "Weighted Gini": lambda _, split: voice.figure(split.fall(Criterion.GINI).after),
        "Errors": lambda _, split: voice.count(split.errors),
    }
    shown = {
        Criterion.ENTROPY: ("Gain ratio", "Gini gain"),
        Criterion.GAIN_RATIO: ("Information gain", "Split information"),
        Criterion.GINI: ("Weighted Gini", "Information gain"),
        Criterion.ERROR: ("Errors", "Information gain"),
    }
    return {name: scores[name] for name in shown[Criterion(voice.rules.criterion)]}


def remark(voice: Voice, working: Working, candidate: Candidate) -> str:
    if not working.was_found(candidate):
        if voice.chaid and voice.rules.bonferroni != Bonferroni.NONE:
            return "This p is not adjusted, since the search did not make these groups."
        if voice.rules.threshold_penalty and candidate.branching and candidate.branching.threshold is not None:
            return "It pays no threshold penalty, since the search did not choose it."
    heuristic = candidate.branching and candidate.branching.split["heuristic"]
    return refusal(voice, working, candidate) or ("Found by a heuristic search." if heuristic else "")


def candidate_grid(voice: Voice, working: Working, attributes: list[int]) -> Grid:
    scores, rows = other_scores(voice), []
    for candidate in working.candidates_for(attributes):
        split, note = candidate.branching, remark(voice, working, candidate)
        figures = [voice.score(candidate), *(score(candidate, split) for score in scores.values())] if split else []
        test = ". ".join(filter(None, (voice.test(split) if split else "", note)))
        rows.append([voice.name(candidate.attribute), test, *(figures or ["–"] * (len(scores) + 1))])
    return Grid("Candidates", ["Attribute", "Split", capital(voice.score_name), *scores], rows, labels=2)
