"""Why growth stopped at a node, and why an attribute could not compete."""

import math

import numpy as np

from app.explanations import validating
from app.explanations.arithmetic.expressions import count, figure
from app.explanations.formatter import Formatter, joined
from engine import CandidateSplit, Reason, Search, Splitter, Step

MOST_NAMED = 12  # of the attributes drawn
MOST_TESTED = 6  # of the best candidates, in looking for one that would have been significant


def refusal(fmt: Formatter, splitter: Splitter, candidate: CandidateSplit) -> str:
    match candidate.refusal:
        case Reason.ONE_VALUE if fmt.is_binned(candidate.attribute):
            return "No two rows here are in different bins."
        case Reason.ONE_VALUE:
            return "No two rows here have different values."
        case Reason.MIN_LEAF:
            return _too_small(fmt) + _too_close(fmt, splitter, candidate.attribute)
        case Reason.THRESHOLD_PENALTY:
            return f"The threshold penalty, {fmt.figure(candidate.penalty)}, takes all its gain."
        case Reason.AVERAGE_GAIN if splitter.average_gain is None:
            return "It has too many values to set the average gain, and no other attribute can."
        case Reason.AVERAGE_GAIN:
            average = splitter.average_gain or 0
            finer = fmt.apart(figure(average), candidate.information_gain)
            own = f", {finer.figure(candidate.information_gain)}," * (finer is not fmt)
            return f"Its gain{own} is below the average gain, {finer.figure(average)}."
        case Reason.KNOWN_ROWS_PURE:
            return "The rows that have a value for it are already pure."
        case Reason.ALL_MERGED:
            return "Its values all merged into one group."
        case Reason.NOT_DRAWN:
            return "It was not drawn at this node."
    return ""


def stop(fmt: Formatter, step: Step) -> str:
    params, node = fmt.params, step.result
    rows = fmt.counted(node.n, "row")
    match step.reason:
        case Reason.EMPTY:
            return "No training row comes here, so the leaf takes its parent's answer."
        case Reason.PURE if fmt.task.residuals_of:
            return "The node is pure: " + (
                "it has one row." if rows == "1 row" else f"all {rows} have the same residual."
            )
        case Reason.PURE if not fmt.task.regression and np.count_nonzero(node.stats) > 1:
            return f"The node is pure but for rows that weigh next to nothing: it has {fmt.tally(node.stats)}."
        case Reason.PURE:
            subject = "its one row has" if rows == "1 row" else f"all {rows} have"
            value = node.value if fmt.task.regression else float(node.stats.argmax())
            return f"The node is pure: {subject} the {fmt.words.value} {fmt.answer(value)}."
        case Reason.MAX_DEPTH:
            return f"Growth stops here because the node is at the depth limit, {params.max_depth}."
        case Reason.MAX_LEAVES:
            return _no_more_leaves(fmt, step)
        case Reason.MIN_SPLIT:
            rows = fmt.apart(count(node.n), params.min_split).rows(node.n)
            return f"Growth stops here because a split needs {fmt.counted(params.min_split, 'row')}, and it has {rows}."
        case Reason.CP:
            own, root = map(fmt.count, step.splitter.risks)
            return (
                f"No split could save enough: the node's whole risk, {own}, is no more than "
                f"the complexity parameter, {fmt.given(params.cp)}, times the root's, {root}."
            )
        case Reason.PESSIMISTIC:
            return f"Raising a subtree sent other rows here: the leaf now has {rows}."
    return after_search(fmt, step)


def after_search(fmt: Formatter, step: Step) -> str:
    """Why the search makes no split."""
    splitter = step.splitter
    if splitter.best is None:
        here = " drawn here" * (splitter.drawn is not None and bool(splitter.varying))
        if not np.isin(splitter.refusals, (Reason.ONE_VALUE, Reason.NOT_DRAWN)).all():
            return f"No attribute{here} offers a split that the rules allow."
        rows = fmt.counted(step.result.n, "row")
        bins = " once numbers are in bins" * any(map(fmt.is_binned, range(len(fmt.task.attributes))))
        return f"No attribute{here} tells these {rows} apart{bins}, so they cannot be split."
    [best] = splitter.candidates_for([splitter.best])
    if splitter.reason == Reason.NOT_SIGNIFICANT:
        return _not_significant(fmt, splitter, best)
    if splitter.reason == Reason.NO_VALIDATION_GAIN:
        return validating.why_stopped(fmt, step)
    if splitter.reason == Reason.MIN_GAIN:
        return _too_little_gain(fmt, best)
    if fmt.criterion.rises:
        gains = f"the best, on {fmt.name(best.attribute)}, gains {fmt.score(best)}"
        return f"{no_split(fmt, splitter)} raises the similarity, so growth stops here: {gains}."
    return f"{no_split(fmt, splitter)} lowers the {fmt.impurity_name}, so growth stops here."


def no_split(fmt: Formatter, splitter: Splitter) -> str:
    """The subject of a claim about every split, which holds only for those that were searched."""
    refused = not np.isin(splitter.refusals, (Reason.NONE, Reason.ONE_VALUE, Reason.NOT_DRAWN)).all()
    limited = refused or fmt.params.min_leaf > 1 or fmt.params.numeric_search != Search.THRESHOLD
    return f"No split{' on a drawn attribute' * (splitter.drawn is not None)}{' that the rules allow' * limited}"


def drawn(fmt: Formatter, splitter: Splitter) -> str:
    """Which attributes may compete at a forest's node."""
    assert splitter.drawn is not None
    names, due = [fmt.name(at) for at in np.flatnonzero(splitter.drawn).tolist()], fmt.params.attributes_per_node
    said = f"This node draws {due:,} of the {len(splitter.drawn):,} attributes at random"
    if len(names) > due:
        said += ", and since those have one value here, draws on until one varies"
    return f"{said}: {joined(names, MOST_NAMED)}. No other can compete."


def undrawn(fmt: Formatter, splitter: Splitter) -> str:
    """What the best of the others would have scored."""
    if not (rival := splitter.best_undrawn):
        return ""
    verb = "scored" if fmt.chaid or fmt.by_ratio else "gained"
    said = f"The best of those not drawn, {fmt.name(rival.attribute)}, would have {verb}"
    if splitter.best is None:
        return f"{said} {fmt.score(rival)}."
    [best] = splitter.candidates_for([splitter.best])
    if abs(rival.score - best.score) <= splitter.tolerance(best.score):
        return f"{said} the same."
    more, less = ("more", "less") if verb == "gained" else ("better", "worse")
    score = fmt.apart(fmt.score_of(rival), fmt.score_of(best).value).score(rival)
    return f"{said} {more if rival.score > best.score else less}: {score}."


def _no_more_leaves(fmt: Formatter, step: Step) -> str:
    splitter, most = step.splitter, fmt.counted(fmt.params.max_leaves, "leaf", "leaves")
    best = splitter.candidates_for(splitter.ranking[:1])[0]
    if step.leaves >= fmt.params.max_leaves or not best.branching:
        return f"Growth stops here because the tree has reached its limit of {most}."
    return (
        f"Its best split, on {fmt.name(best.attribute)}, has {len(best.branching.sizes):,} branches, which would take "
        f"the tree from {fmt.counted(step.leaves, 'leaf', 'leaves')} past its limit of {most}."
    )


def _not_significant(fmt: Formatter, splitter: Splitter, best: CandidateSplit) -> str:
    assert best.branching
    assert splitter.tested_log_p is not None
    alpha, name = fmt.params.alpha_split, fmt.name(best.attribute)
    p, level = fmt.p_against(splitter.tested_log_p, alpha), fmt.given(alpha)
    if fmt.chaid:
        return f"No split passes the significance level of {level}: the best, {name}, has adjusted p {p}."
    sent = " once the rows that lack a value are sent down" * bool(best.branching.unplaced)
    said = f"The best split, on {name}, has p-value {p}{sent}, above the significance level of {level}."
    for other in splitter.candidates_for(splitter.ranking[1:MOST_TESTED]):
        if other.competes and (log_p := splitter.tested(other).significance.log_p) <= math.log(alpha):
            return (
                f"{said} {fmt.name(other.attribute)} would pass, with {fmt.p_against(log_p, alpha)}, "
                f"but only the best by {fmt.score_name} is tested."
            )
    return said


def _too_little_gain(fmt: Formatter, best: CandidateSplit) -> str:
    assert best.branching
    least, gain = fmt.params.min_gain, best.branching.fall(fmt.measure).gain
    by, what = "", ""
    if fmt.chaid or fmt.by_ratio:  # another may then gain more
        by, what = f" by {fmt.score_name}", f" in {fmt.impurity_name}"
    return (
        f"The best split{by}, on {fmt.name(best.attribute)}, gains {fmt.apart(figure(gain), least).figure(gain)}"
        f"{what}{' before the threshold penalty' * bool(best.penalty)}, "
        f"less than the {fmt.given(least)} that a split must gain."
    )


def _too_small(fmt: Formatter) -> str:
    params = fmt.params
    least = fmt.counted(params.min_leaf, "row")
    if params.scaled_min_leaf:
        return f"No split of it gives two branches enough rows (at least {least}, more in a large node)."
    if params.two_big_branches:
        return f"No split of it gives two branches at least {least}."
    where = " between different classes" * params.boundaries_only
    return f"No split of it{where} leaves at least {least} in every branch."


def _too_close(fmt: Formatter, splitter: Splitter, attribute: int) -> str:
    gap, values = fmt.params.least_gap, splitter.values(attribute)
    if gap and (np.diff(np.unique(values[np.isfinite(values)])) <= gap).any():
        return f" Values within {fmt.given(gap)} of each other count as one."
    return ""
