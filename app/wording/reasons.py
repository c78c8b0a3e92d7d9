"""Why growth stopped at a node, and why an attribute could not compete."""

import math

import numpy as np

from app.arithmetic.expressions import count, figure
from app.wording.voice import Voice, competes
from engine.candidates import Candidate
from engine.codes import Reason
from engine.impurity import total_impurity
from engine.nodes import risk_measure
from engine.rules import Search
from engine.working import Working

MOST_TESTED = 6  # of the best candidates, in looking for one that would have been significant


def refusal(voice: Voice, working: Working, candidate: Candidate) -> str:
    match candidate.refusal:
        case Reason.ONE_VALUE if voice.is_binned(candidate.attribute):
            return "No two rows here are in different bins."
        case Reason.ONE_VALUE:
            return "No two rows here have different values."
        case Reason.MIN_LEAF:
            return _too_small(voice) + _too_close(voice, working, candidate.attribute)
        case Reason.THRESHOLD_PENALTY:
            return f"The threshold penalty, {voice.figure(candidate.penalty)}, takes all its gain."
        case Reason.AVERAGE_GAIN if working.average_gain is None:
            return "It has too many values to set the average gain, and no other attribute can."
        case Reason.AVERAGE_GAIN:
            return f"Its gain is below the average gain, {voice.figure(working.average_gain or 0)}."
        case Reason.KNOWN_ROWS_PURE:
            return "The rows that have a value for it are already pure."
        case Reason.ALL_MERGED:
            return "Its values all merged into one group."
        case Reason.NOT_DRAWN:
            return "It was not among the attributes drawn for this node."
    return ""


def stop(voice: Voice, working: Working, reason: Reason) -> str:
    rules, node = voice.rules, working.tree.nodes[working.node]
    rows = voice.counted(node["n"], "row")
    match reason:
        case Reason.EMPTY:
            return "No training row comes here, so the leaf takes its parent's answer."
        case Reason.PURE:
            subject = "its one row has" if rows == "1 row" else f"all {rows} have"
            what = "value" if voice.study.regression else "class"
            return f"The node is pure: {subject} the {what} {voice.answer(node['prediction'])}."
        case Reason.MAX_DEPTH:
            return f"Growth stops here because the node is at the depth limit, {rules.max_depth}."
        case Reason.MIN_SPLIT:
            rows = voice.apart(count(node["n"]), rules.min_split).counted(node["n"], "row")
            return (
                f"Growth stops here because a split needs {voice.counted(rules.min_split, 'row')}, and it has {rows}."
            )
        case Reason.CP:
            own, root = (
                voice.count(total_impurity(stats, risk_measure(rules.criterion)))
                for stats in (working.stats, working.tree.stats[0])
            )
            return (
                f"No split could save enough: the node's whole risk, {own}, is no more than "
                f"cp = {voice.given(rules.cp)} times the root's, {root}."
            )
        case Reason.PESSIMISTIC:
            return f"Raising a subtree sent other rows here: the leaf now has {rows}."
    return after_search(voice, working)


def after_search(voice: Voice, working: Working) -> str:
    """Why the search makes no split."""
    if working.best is None:
        if (working.found["refusal"] != Reason.ONE_VALUE).any():
            return "No attribute offers a split that the rules allow."
        rows = voice.counted(working.tree.nodes[working.node]["n"], "row")
        bins = " once numbers are in bins" * any(map(voice.is_binned, range(len(working.found))))
        return f"No attribute tells these {rows} apart{bins}, so they cannot be split."
    [best] = working.candidates_for([working.best])
    if working.reason == Reason.NOT_SIGNIFICANT:
        return _not_significant(voice, working, best)
    if working.reason == Reason.MIN_GAIN:
        return _too_little_gain(voice, best)
    return f"{no_split(voice, working)} lowers the {voice.impurity_name}, so growth stops here."


def no_split(voice: Voice, working: Working) -> str:
    """The subject of a claim about every split, which holds only for those that were searched."""
    refused = not np.isin(working.found["refusal"], (Reason.NONE, Reason.ONE_VALUE)).all()
    limited = refused or voice.rules.min_leaf > 1 or voice.rules.numeric_search != Search.CUT
    return "No split that the rules allow" if limited else "No split"


def _not_significant(voice: Voice, working: Working, best: Candidate) -> str:
    assert best.branching
    assert working.tested_log_p is not None
    alpha, name = voice.rules.alpha_split, voice.name(best.attribute)
    p, level = voice.p_against(working.tested_log_p, alpha), voice.given(alpha)
    if voice.chaid:
        return f"No split passes the significance level of {level}: the best, {name}, has adjusted p {p}."
    sent = " once the rows that lack a value are sent down" * bool(best.branching.unplaced)
    said = f"The best split, on {name}, has p-value {p}{sent}, above the significance level of {level}."
    for other in filter(competes, working.candidates_for(working.ranking[1:MOST_TESTED])):
        if (log_p := working.tested(other).significance.log_p) <= math.log(alpha):
            return (
                f"{said} {voice.name(other.attribute)} would pass, with {voice.p_against(log_p, alpha)}, "
                f"but only the best by {voice.score_name} is tested."
            )
    return said


def _too_little_gain(voice: Voice, best: Candidate) -> str:
    assert best.branching
    least, gain = voice.rules.min_gain, best.branching.fall(voice.measure).gain
    by, what = "", ""
    if voice.chaid or voice.by_ratio:  # another may then gain more
        by, what = f" by {voice.score_name}", f" in {voice.impurity_name}"
    return (
        f"The best split{by}, on {voice.name(best.attribute)}, gains {voice.apart(figure(gain), least).figure(gain)}"
        f"{what}{' before the threshold penalty' * bool(best.penalty)}, "
        f"less than the {voice.given(least)} that a split must gain."
    )


def _too_small(voice: Voice) -> str:
    rules = voice.rules
    least = voice.counted(rules.min_leaf, "row")
    if rules.scaled_min_leaf:
        return f"No split of it gives two branches enough rows (at least {least}, more in a large node)."
    if rules.two_big_branches:
        return f"No split of it gives two branches at least {least}."
    where = " between different classes" * rules.boundaries_only
    return f"No split of it{where} leaves at least {least} in every branch."


def _too_close(voice: Voice, working: Working, attribute: int) -> str:
    gap, values = voice.rules.least_gap, working.training.data.values[attribute, working.rows.row]
    if gap and (np.diff(np.unique(values[np.isfinite(values)])) <= gap).any():
        return f" Values within {voice.given(gap)} of each other count as one."
    return ""
