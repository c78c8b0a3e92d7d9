"""CHAID's working: the tables, each round of merging, the test and the multiplier."""

import math
from itertools import chain

from app.explanations.arithmetic import significance as formulas
from app.explanations.arithmetic.expressions import Number
from app.explanations.blocks import Block, Grid
from app.explanations.conditions import MOST_LABELS, condition_text
from app.explanations.criteria import CRITERIA
from app.explanations.formatter import Formatter
from app.explanations.tables import MOST_BRANCHES, branch_grid, left_out, stats_grid
from engine import MERGE_OUTCOMES, Branching, CandidateSplit, Merges, Splitter, group_condition

MOST_ROUNDS, MOST_PAIRS = 40, 15  # the most similar pairs of a round are shown


def tables(fmt: Formatter, split: Branching) -> list[Block]:
    if fmt.task.regression:
        return [branch_grid(fmt, split, CRITERIA["variance"])]
    split, names = split.unweighted, fmt.branches(split, MOST_BRANCHES)
    return [
        stats_grid(fmt, "Observed", names, split.table, "Group"),
        "If the groups did not differ, each cell would hold its row's total times its column's, over all the rows:",
        formulas.expected_count(split),
        stats_grid(fmt, "Expected", names, split.expected, "Group"),
    ]


def test(fmt: Formatter, split: Branching) -> list[Block]:
    statistic = formulas.f_test(split) if fmt.task.regression else formulas.chi_square(split.unweighted)
    return [*statistic, formulas.p_value(split)]


def adjustment(fmt: Formatter, splitter: Splitter, candidate: CandidateSplit) -> list[Block]:
    assert candidate.branching
    settings, ordered = fmt.task.settings, fmt.task.attributes[candidate.attribute].kind != "nominal"
    present = splitter.merges(candidate.attribute).values
    c, r, floating = len(present), len(candidate.branching.sizes), math.isnan(present[-1])
    if settings.bonferroni == "none":
        why = "is 1, since the adjustment is switched off"
    elif settings.bonferroni == "pairs":
        why = f"is the number of pairs that can be compared among {c} values"
    elif settings.exhaustive:
        why = f"of exhaustive CHAID depends only on the number of values, {c}"
    else:
        order = ", keeping their order" + " while the missing one may join any" * floating if ordered else ""
        why = f"counts the ways to put {c} values into {r} groups{order}"
    multiplier = formulas.multiplier(candidate, c, ordered, floating, settings)
    return [f"The Bonferroni multiplier {why}.", multiplier, formulas.adjusted_p(candidate)]


def merges(fmt: Formatter, splitter: Splitter, attribute: int) -> list[Block]:
    found = splitter.merges(attribute)
    rounds = (merge_round(fmt, attribute, found, number) for number in range(min(len(found.rounds), MOST_ROUNDS)))
    rest = left_out(len(found.rounds) - MOST_ROUNDS, "round", "rounds")
    return [*values(fmt, attribute, found), *chain.from_iterable(rounds), *rest]


def values(fmt: Formatter, attribute: int, found: Merges) -> list[Block]:
    names = [_group(fmt, attribute, found, [value]) for value in range(min(len(found.values), MOST_BRANCHES))]
    order = "The known values are merged first, and the missing one is placed last."
    grid = stats_grid(fmt, f"The values of {fmt.name(attribute)}", names, found.table, "Value")
    return [grid, order] if found.placing else [grid]


def merge_round(fmt: Formatter, attribute: int, found: Merges, number: int) -> list[Block]:
    tests = sorted(found.rounds[number], key=lambda pair: (MERGE_OUTCOMES[pair.outcome] == "kept_apart", -pair.log_p))
    pairs = [[_group(fmt, attribute, found, side) for side in (pair.first, pair.second)] for pair in tests[:MOST_PAIRS]]
    rows = [
        [*names, fmt.figure(pair.statistic), fmt.count(pair.df), fmt.p(pair.log_p)]
        for names, pair in zip(pairs, tests, strict=False)
    ]
    shown = f" (the {MOST_PAIRS} most alike of {len(tests):,} pairs)" * (len(tests) > MOST_PAIRS)
    head = ["Group", "Against", fmt.words.statistic, "df", "p-value"]
    grid = Grid(f"Round {number + 1}{shown}", head, rows, labels=2)
    if found.placing and number == len(found.rounds) - 1:
        return [grid, _placed(fmt, attribute, found)]
    names = "{{{}}} and {{{}}}".format(*pairs[0])
    return [grid, _outcome(fmt, MERGE_OUTCOMES[tests[0].outcome], tests[0].log_p, names, bool(found.placing))]


def _outcome(fmt: Formatter, outcome: str, log_p: float, names: str, known_only: bool) -> str:
    params = fmt.params
    p, level = fmt.p_against(log_p, params.alpha_merge), fmt.given(params.alpha_merge)
    if outcome == "merged_for_size":
        return f"{names} merge, because one has fewer than {fmt.counted(params.min_leaf, 'row')}."
    if outcome == "merged":
        return f"{names} are the most alike, with p = {p}{f', above {level}' * (not params.exhaustive)}: they merge."
    if outcome != "kept_apart":
        return f"{names} are the most alike, but the groups differed more before this merge, so it is taken back."
    known = " of known values" * known_only
    if log_p > math.log(params.alpha_merge):
        return f"Only two groups{known} are left, so they stay apart unless one is too small."
    return f"Even the most alike, {names}, differ with p = {p}, within {level}: merging{known} stops."


def _placed(fmt: Formatter, attribute: int, found: Merges) -> str:
    assert found.placing
    nearest, apart, joined = found.placing
    finer = fmt.apart(Number(apart, "log"), joined)
    said = (
        f"The missing value is most like {{{_group(fmt, attribute, found, nearest.first)}}}. "
        f"The whole table has p = {finer.p(joined)} with the two joined, and p = {finer.p(apart)} with them apart"
    )
    if MERGE_OUTCOMES[nearest.outcome] == "merged_for_size":
        return f"{said}. They merge anyway, because one has fewer than {fmt.counted(fmt.params.min_leaf, 'row')}."
    return f"{said}: they {'merge' if MERGE_OUTCOMES[nearest.outcome] == 'merged' else 'stay apart'}."


def _group(fmt: Formatter, attribute: int, found: Merges, members: list[int]) -> str:
    condition = group_condition(fmt.task.attributes[attribute], found.values, members)
    return condition_text(fmt.task, attribute, condition, MOST_LABELS)
