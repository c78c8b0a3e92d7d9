"""Why growth stopped at a node, and why an attribute could not compete."""

from app.wording.voice import Voice
from engine.candidates import Candidate
from engine.codes import Reason
from engine.impurity import total_impurity
from engine.nodes import risk_measure
from engine.working import Working

GUARDS = {
    Reason.AVERAGE_GAIN: "the average gain rule",
    Reason.THRESHOLD_PENALTY: "the threshold penalty",
    Reason.MIN_LEAF: "the minimum branch size",
}


def refusal(voice: Voice, working: Working, candidate: Candidate) -> str:
    match candidate.refusal:
        case Reason.ONE_VALUE:
            return "No two rows here have different values."
        case Reason.MIN_LEAF:
            return _too_small(voice)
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
    if working.best is None:
        if (working.found["refusal"] == Reason.ONE_VALUE).all():
            return f"No attribute tells these {rows} apart, so they cannot be split."
        return "No attribute offers a split that the rules allow."
    return _not_good_enough(voice, working.candidates_for([working.best])[0], reason)


def _not_good_enough(voice: Voice, best: Candidate, reason: Reason) -> str:
    assert best.branching
    rules, name = voice.rules, voice.name(best.attribute)
    if reason == Reason.NOT_SIGNIFICANT:
        p = f"adjusted p {voice.score(best)}" if voice.chaid else f"p-value {voice.p(best.adjusted_log_p)}"
        unplaced = " on the rows whose value is known" * bool(best.branching.unplaced and not voice.chaid)
        return (
            f"No split passes the significance level of {voice.given(rules.alpha_split)}: "
            f"the best, {name}, has {p}{unplaced}."
        )
    if reason == Reason.MIN_GAIN:
        return (
            f"The best split, on {name}, gains {voice.figure(best.branching.fall(voice.measure).gain)}, "
            f"less than the {voice.given(rules.min_gain)} that a split must gain."
        )
    return f"No split lowers the {voice.impurity_name}, so growth stops here."


def _too_small(voice: Voice) -> str:
    rules = voice.rules
    least = voice.counted(rules.min_leaf, "row")
    if rules.scaled_min_leaf:
        return f"No split of it gives two branches enough rows (at least {least}, more in a large node)."
    if rules.two_big_branches:
        return f"No split of it gives two branches at least {least}."
    where = " between different classes" * rules.boundaries_only
    return f"No split of it{where} leaves at least {least} in every branch."
