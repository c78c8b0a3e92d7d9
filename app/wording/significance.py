"""CHAID's working: the tables, each round of merging, the test and the multiplier."""

import math
from itertools import chain

from app.arithmetic import significance as formulas
from app.arithmetic.expressions import Number
from app.services.conditions import group_condition
from app.wording.conditions import condition_text
from app.wording.passages import Block, Grid
from app.wording.tables import MOST_BRANCHES, branch_grid, left_out, stats_grid
from app.wording.voice import MOST_LABELS, Voice
from engine.candidates import Branching, Candidate
from engine.data import Kind
from engine.rules import Bonferroni, Criterion
from engine.search.inspecting import Merges, PairTest, Placing
from engine.search.merging import KEPT_APART, MERGED, MERGED_FOR_SIZE
from engine.working import Working

MOST_ROUNDS, MOST_PAIRS = 40, 15  # the most similar pairs of a round are shown


def tables(voice: Voice, split: Branching) -> list[Block]:
    if voice.study.regression:
        return [branch_grid(voice, split, Criterion.VARIANCE)]
    split, names = formulas.unweighted(split), voice.branches(split, MOST_BRANCHES)
    return [
        stats_grid(voice, "Observed", names, split.table, "Group"),
        "If the groups did not differ, each cell would hold its row's total times its column's, over all the rows:",
        formulas.expected_count(split),
        stats_grid(voice, "Expected", names, split.expected, "Group"),
    ]


def test(voice: Voice, split: Branching) -> list[Block]:
    statistic = formulas.f_test(split) if voice.study.regression else formulas.chi_square(formulas.unweighted(split))
    return [*statistic, formulas.p_value(split)]


def adjustment(voice: Voice, working: Working, candidate: Candidate, brief: bool = False) -> list[Block]:
    assert candidate.branching
    rules, ordered = voice.rules, working.training.data.kinds[candidate.attribute] != Kind.NOMINAL
    if brief:
        return [formulas.adjusted_p(candidate)]
    present = working.merges(candidate.attribute).values
    c, r, floating = len(present), len(candidate.branching.sizes), math.isnan(present[-1])
    if rules.bonferroni == Bonferroni.NONE:
        why = "is 1, since the adjustment is switched off"
    elif rules.bonferroni == Bonferroni.PAIRS:
        why = f"is the number of pairs that can be compared among {c} values"
    elif rules.exhaustive:
        why = f"of exhaustive CHAID depends only on the number of values, {c}"
    else:
        order = ", keeping their order" + " while the missing one may join any" * floating if ordered else ""
        why = f"counts the ways to put {c} values into {r} groups{order}"
    multiplier = formulas.multiplier(candidate, c, ordered, floating, rules)
    return [f"The Bonferroni multiplier {why}.", multiplier, formulas.adjusted_p(candidate)]


def merges(voice: Voice, working: Working, attribute: int) -> list[Block]:
    found = working.merges(attribute)
    rounds = (merge_round(voice, attribute, found, number) for number in range(min(len(found.rounds), MOST_ROUNDS)))
    rest = left_out(len(found.rounds) - MOST_ROUNDS, "round", "rounds")
    return [*values(voice, attribute, found), *chain.from_iterable(rounds), *rest]


def values(voice: Voice, attribute: int, found: Merges) -> list[Block]:
    names = [_group(voice, attribute, found, [value]) for value in range(min(len(found.values), MOST_BRANCHES))]
    order = "The known values are merged first, and the missing one is placed last."
    grid = stats_grid(voice, f"The values of {voice.name(attribute)}", names, found.table, "Value")
    return [grid, order] if found.placing else [grid]


def merge_round(voice: Voice, attribute: int, found: Merges, number: int) -> list[Block]:
    tests = sorted(found.rounds[number], key=lambda pair: (pair.outcome == KEPT_APART, -pair.log_p))
    pairs = [
        [_group(voice, attribute, found, side) for side in (pair.first, pair.second)] for pair in tests[:MOST_PAIRS]
    ]
    rows = [
        [*names, voice.figure(pair.statistic), voice.count(pair.df), voice.p(pair.log_p)]
        for names, pair in zip(pairs, tests, strict=False)
    ]
    caption = f"Round {number + 1}" + f" (the {MOST_PAIRS} most alike of {len(tests):,} pairs)" * (
        len(tests) > MOST_PAIRS
    )
    head = ["Group", "Against", "F" if voice.study.regression else "Chi-square", "df", "p-value"]
    grid = Grid(caption, head, rows, labels=2)
    if found.placing and number == len(found.rounds) - 1:
        return [grid, _placed(voice, found.placing, _group(voice, attribute, found, found.placing.nearest.first))]
    return [grid, _outcome(voice, tests[0], "{{{}}} and {{{}}}".format(*pairs[0]), bool(found.placing))]


def _outcome(voice: Voice, pair: PairTest, names: str, known_only: bool) -> str:
    rules = voice.rules
    p, level = voice.p_against(pair.log_p, rules.alpha_merge), voice.given(rules.alpha_merge)
    if pair.outcome == MERGED_FOR_SIZE:
        return f"{names} merge, because one has fewer than {voice.counted(rules.min_leaf, 'row')}."
    if pair.outcome == MERGED:
        return f"{names} are the most alike, with p = {p}{f', above {level}' * (not rules.exhaustive)}: they merge."
    if pair.outcome != KEPT_APART:
        return f"{names} are the most alike, but the groups differed more before this merge, so it is taken back."
    known = " of known values" * known_only
    if pair.log_p > math.log(rules.alpha_merge):
        return f"Only two groups{known} are left, so they stay apart unless one is too small."
    return f"Even the most alike, {names}, differ with p = {p}, within {level}: merging{known} stops."


def _placed(voice: Voice, placing: Placing, name: str) -> str:
    nearest, apart, joined = placing
    finer = voice.apart(Number(apart, "log"), joined)
    said = (
        f"The missing value is most like {{{name}}}. "
        f"The whole table has p = {finer.p(joined)} with the two joined, and p = {finer.p(apart)} with them apart"
    )
    if nearest.outcome == MERGED_FOR_SIZE:
        return f"{said}. They merge anyway, because one has fewer than {voice.counted(voice.rules.min_leaf, 'row')}."
    return f"{said}: they {'merge' if nearest.outcome == MERGED else 'stay apart'}."


def _group(voice: Voice, attribute: int, found: Merges, members: list[int]) -> str:
    condition = group_condition(voice.study.attributes[attribute], found.values, members)
    return condition_text(voice.study, attribute, condition, MOST_LABELS)
