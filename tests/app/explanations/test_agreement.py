"""What is said of a decision agrees with the figures shown beside it, whatever the settings."""

import re

import numpy as np
import pytest

from app.explanations import significance
from app.explanations.arithmetic.expressions import Equation
from app.explanations.candidates import CandidateTable
from app.explanations.finer_steps import was_searched
from app.explanations.formatter import Formatter
from app.explanations.scoring import Scoring
from app.explanations.sentences import verdict
from engine.conventions import RECIPES
from tests.app.explanations.reading import NUMBER, rounds, value
from tests.app.models import planted_at_random
from tests.engine.models import missing_methods

STOPPING = {"alpha_split": (0.01, 0.05, 0.3, 1), "min_gain": (0.03, 0.1, 0.3), "min_leaf": (1, 3, 8)}
GREEDY = [(key, recipe) for key, recipe in RECIPES.items() if key[0] != "optimal"]  # whose best candidate wins


def grown_at_random(seed):
    random = np.random.default_rng(seed)

    def one_of(choices):
        return choices[random.integers(len(choices))]

    (algorithm, convention), recipe = one_of([*GREEDY, *[(("c45", "weka"), RECIPES["c45", "weka"])] * 2])
    classes = one_of((2, 3, 0) if recipe.for_numbers else (2, 3))
    settings = {name: one_of(values) for name, values in STOPPING.items() if random.random() < 0.4}
    settings |= {
        "criterion": one_of(recipe.criteria(not classes)),
        "missing": one_of(missing_methods(algorithm, not classes)),
    }
    if algorithm == "chaid":
        settings |= {"exhaustive": one_of((False, True)), "bonferroni": one_of(("kass", "pairs", "none"))}
    elif classes:
        settings["class_weight"] = one_of((None, None, {"0": 2.5}))
    if algorithm == "id3":
        settings["numeric"] = one_of(("threshold", "equal_frequency"))
    settings |= {"algorithm": algorithm, "convention": convention, "pruning": "none", "max_depth": 4, "min_split": 2}
    model = planted_at_random(seed, one_of((20, 50, 120)), classes, one_of((0, 0.25)), **settings)
    return model.stepped(12), one_of((1, 3))


class Pane:
    """The words to so many places, beside the table to all of them."""

    def __init__(self, task, decision, places):
        self.fmt, self.step, self.splitter = Formatter(task, places), decision, decision.splitter
        self.words = " ".join(verdict(self.fmt, decision)[1:])
        table = CandidateTable(Formatter(task, 10), decision, 0)
        self.rows = {row.name: row for row in table.ranked()}
        self.score = {name: value(row.scores[0]) for name, row in self.rows.items() if row.scores}
        self.merit = {name: -score if self.fmt.chaid else score for name, score in self.score.items()}
        self.able = [name for name, row in self.rows.items() if not row.refused]
        self.chosen = next((name for name, row in self.rows.items() if row.chosen), None)

    def tops(self, name, others):
        return all(self.merit[name] >= self.merit[other] - 2e-6 for other in others)

    def candidate(self, name):
        return self.splitter.candidates[self.rows[name].attribute]

    def p(self, name):
        """As in the table, or else under the topic Significance."""
        if self.fmt.chaid:
            return self.score[name]
        last = Scoring(self.fmt, self.step, self.candidate(name)).significance()[-1]
        assert isinstance(last, Equation)
        return np.exp(last.result.value)

    def gain(self, name):
        return self.candidate(name).branching.fall(self.fmt.measure).gain


def highest(pane, score, among):
    rivals = pane.score if not among else pane.able
    if "average gain" in among:
        rivals = [
            name for name in pane.score if pane.gain(name) - pane.candidate(name).penalty >= pane.splitter.average_gain
        ]
    alpha = pane.fmt.params.alpha_split
    return pane.tops(pane.chosen, rivals) and rounds(score, pane.score[pane.chosen]) and pane.p(pane.chosen) <= alpha


def runner_up(pane, name, score):
    return pane.tops(name, set(pane.able) - {pane.chosen}) and name in pane.able and rounds(score, pane.score[name])


def ties(pane, names, score):
    tied = [pane.chosen, *re.split(", | and ", names)]
    first = min(tied, key=lambda name: pane.rows[name].attribute)
    return first == pane.chosen and all(pane.tops(name, pane.able) and pane.rows[name].tied for name in tied)


def fails(pane, name, p, level):
    return pane.tops(name, pane.able) and rounds(p, pane.p(name)) and value(p) > value(level)


def would_have_won(pane, name, test, score, why):
    """What stands in the table for it is either the same split with the same score, or accounted for."""
    row = pane.rows[name]
    if instead := re.search("the candidate is (.*) instead", why):
        return row.test == instead[1]
    if "too few rows" in why:
        return "enough rows" in row.remark
    if test and row.test != test:
        return False
    if lowered := re.search(f"lowers that to {NUMBER}", why):
        return rounds(lowered[1], pane.score[name]) and ("average" in why) == ("average" in row.remark)
    return rounds(score, pane.score[name]) and ("average" in row.remark if "average" in why else name in pane.able)


CLAIMS = {
    rf"It (?:has the highest [\w ]+, |lowers the [\w ]+ the most, by ){NUMBER}((?:, among [\w ]+)?)": highest,
    rf"most significantly: the adjusted p is {NUMBER}, within the {NUMBER}": lambda pane, p, level: (
        highest(pane, p, "") and value(p) <= value(level)
    ),
    rf"The runner-up, (\w+), (?:has|falls just short:) {NUMBER}": runner_up,
    rf"falls just short: {NUMBER} against {NUMBER}": lambda pane, its, best: (
        value(its) > value(best) if pane.fmt.chaid else value(its) < value(best)
    ),
    "No other attribute could compete": lambda pane: pane.able == [pane.chosen],
    rf"It ties with ([\w, ]+), at {NUMBER}": ties,
    "No split lowers": lambda pane: max(pane.score.values()) < 2e-6,
    "No split that the rules allow lowers": lambda pane: max(pane.score[name] for name in pane.able) < 2e-6,
    "No attribute offers a split": lambda pane: not pane.able,
    "No attribute tells": lambda pane: not any(row.usable for row in pane.rows.values()),
    rf"No split passes the significance level of {NUMBER}: the best, (\w+), has (?:adjusted p|p-value) {NUMBER}": (
        lambda pane, level, name, p: fails(pane, name, p, level) and min(map(pane.p, pane.able)) > value(level)
    ),
    rf"The best split, on (\w+), has p-value {NUMBER}[\w ]*, above the significance level of {NUMBER}": fails,
    rf"(\w+) would pass, with {NUMBER}": lambda pane, name, p: (
        name in pane.able and rounds(p, pane.p(name)) and value(p) <= pane.fmt.params.alpha_split
    ),
    rf"The best split([\w ]*), on (\w+), gains {NUMBER}([\w ]*), less than the {NUMBER}": (
        lambda pane, by, name, gain, what, least: (
            pane.tops(name, pane.able)
            and rounds(gain, pane.gain(name) if by else pane.score[name])
            and ("penalty" in what) == bool(pane.candidate(name).penalty)
            and value(gain) < value(least)
        )
    ),
    rf"extra rules, (\w+) ?(.*?) would have had the highest gain ratio, {NUMBER}\. (.*)": would_have_won,
}


def searched(seeds):
    for seed in seeds:
        model, places = grown_at_random(seed)
        decisions = (model.step_at(step) for step in range(1, model.tree.step + 1))
        yield from ((seed, Pane(model.task, each, places)) for each in decisions if was_searched(each))


def test_every_claim_holds_in_the_table():
    met = set()
    for seed, pane in searched(range(150)):
        found = {claim: match for claim in CLAIMS if (match := re.search(claim, pane.words))}
        assert found, (seed, pane.words)
        assert not pane.splitter.outdated, seed
        for claim, match in found.items():
            assert CLAIMS[claim](pane, *match.groups()), (seed, pane.words, pane.rows)
        met |= found.keys()
    assert met == CLAIMS.keys()


@pytest.mark.parametrize("seed", range(8))
def test_each_round_of_merging_does_what_its_figures_say(seed):
    settings = {"alpha_merge": 0.26, "min_leaf": (1, 15)[seed % 2], "exhaustive": seed > 5}
    model = planted_at_random(seed, 90, (2, 0, 3)[seed % 3], algorithm="chaid", **settings)
    fmt, splitter = Formatter(model.task, 1), model.splitter_at(0)
    for candidate in splitter.candidates:
        blocks = significance.merges(fmt, splitter, candidate.attribute)
        words = " ".join(block for block in blocks if isinstance(block, str))
        assert all(value(p) > 0.26 for p in re.findall(f"p = {NUMBER}, above", words))
        assert all(value(p) <= 0.26 for p in re.findall(f"p = {NUMBER}, within", words))
        merges = len(re.findall(r"hey merge|\} merge, because", words))
        groups = len(candidate.branching.sizes) if candidate.branching else 1
        assert len(splitter.merges(candidate.attribute).values) - merges == groups
        placed = re.search(f"p = {NUMBER} with the two joined, and p = {NUMBER} with them apart(.*)", blocks[-1])
        assert bool(placed) == (model.task.attributes[candidate.attribute].kind != "nominal")
        assert not placed or (value(placed[1]) < value(placed[2])) == (placed[3] == ": they merge.")
