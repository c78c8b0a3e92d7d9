"""Why a pruner did what it did. A step's figures are described in the pruner that made it."""

import math

import numpy as np

from app.arithmetic import pruning as formulas
from app.arithmetic.expressions import Name
from app.services.pruning import judge_of_rules
from app.wording.passages import Block, Topic
from app.wording.tables import left_out
from app.wording.voice import Voice
from engine.arrays import Floats
from engine.codes import Action, Reason, State
from engine.decisions import Decision
from engine.impurity import total_impurity, weight_of
from engine.nodes import risk_measure
from engine.pruning.pessimistic import SLACK, Confidence
from engine.pruning.rule_list import RuleList
from engine.tree import Tree

MOST_LEAVES = 12  # worked out one by one


def said(voice: Voice, decision: Decision) -> tuple[str, str]:
    """A headline and a sentence."""
    tree = decision.working.tree
    node, figures = tree.nodes[decision.node], decision.figures
    if decision.action == Action.DROP:
        return f"Drop the condition {voice.condition(tree, decision.other)}", _dropped(voice, decision)
    name = voice.name(int(node["attribute"]))
    if decision.action == Action.RESTORE:
        return f"Restore the split on {name}", "It was restored by hand, with all that was under it."
    if decision.action == Action.RAISE:
        leaf, subtree, raised = map(voice.figure, figures[:3])
        return f"Raise the split on {name}", (
            f"Raising the largest branch in place of the node gives a pessimistic estimate of {raised} errors, "
            f"against {subtree} for the subtree as it was and {leaf} for a leaf.{_benefit(figures[2], figures[1])}"
        )
    return (
        f"Prune the split on {name}",
        f"{_why_cut(voice, decision)} The leaf predicts {voice.answer(node['prediction'])}.",
    )


def arithmetic(voice: Voice, decision: Decision) -> list[Block]:
    working, (first, second, third, fourth) = decision.working, decision.figures.tolist()
    if decision.action == Action.DROP:
        return [formulas.rule_score(judge_of_rules(voice.study), third, fourth, second)]
    if decision.action not in (Action.PRUNE, Action.RAISE):
        return []
    match decision.reason:
        case Reason.COLLAPSE:
            wrong = [stats.sum() - stats.max() for stats in _leaf_stats(decision)]
            return [
                formulas.leaf_errors(working.stats, first),
                formulas.summed(Name("Errors", "subtree"), wrong, second, counts=True),
            ]
        case Reason.PESSIMISTIC:
            return _pessimistic(voice, decision)
        case Reason.COST_COMPLEXITY:
            weight = weight_of(working.tree.stats[0], voice.rules.criterion)
            return [
                f"Risk is {_risk_name(voice, decision, weight)}, divided by the {voice.count(weight)} training rows:",
                formulas.risk("leaf", second, weight),
                formulas.risk("subtree", third, weight),
                *formulas.link_strength(first, second, third, fourth),
            ]
        case Reason.REDUCED_ERROR if third:
            return [formulas.saving(second, first)]
    return []


def topics(voice: Voice, decision: Decision) -> dict[str, Topic]:
    if decision.reason != Reason.PESSIMISTIC or decision.action not in (Action.PRUNE, Action.RAISE):
        return {}
    return {"leaves": Topic("Each leaf's estimate", lambda: _each_leaf(voice, decision))}


def _why_cut(voice: Voice, decision: Decision) -> str:
    first, second, third, fourth = decision.figures.tolist()
    match decision.reason:
        case Reason.COLLAPSE:
            return (
                f"Its subtree makes {voice.counted(second, 'training error')}, and a leaf makes "
                f"{voice.count(first)}, so the split achieves nothing."
            )
        case Reason.PESSIMISTIC:
            return (
                f"As a leaf its pessimistic estimate is {voice.figure(first)} errors, against "
                f"{voice.figure(second)} for its subtree.{_benefit(first, min(second, third))}"
            )
        case Reason.COST_COMPLEXITY:
            return (
                f"It is the weakest link: its subtree of {voice.counted(fourth, 'leaf', 'leaves')} saves a risk of "
                f"only α = {voice.figure(first)} for each extra leaf."
            )
        case Reason.REDUCED_ERROR if not third:
            return "No validation rows come here, so nothing speaks for the split."
        case Reason.REDUCED_ERROR:
            made = (
                f"has a squared error of {voice.count(first)}"
                if voice.study.regression
                else f"gets {voice.count(first)} wrong"
            )
            better = "No other cut helps more." if first < second else "That is no worse, and the tree is smaller."
            rows = voice.counted(third, "validation row")
            return f"On the {rows} here, a leaf {made}, against {voice.count(second)} for the subtree. {better}"
        case Reason.TIDY:
            return f"All its {voice.count(first)} leaves give the same answer, so the split decides nothing."
        case Reason.AUTO if math.isnan(second):
            return f"Cross-validation chose a depth limit of {voice.count(first)}, and this node is at it."
        case Reason.AUTO:
            rows = voice.count(decision.working.tree.nodes[decision.node]["n"])
            return f"Cross-validation chose to split no node under {voice.count(second)} rows, and this has {rows}."
    return "It was pruned by hand, and stays a leaf until it is restored."


def _benefit(simpler: float, other: float) -> str:
    return f" C4.5 takes the smaller tree unless it is worse by more than {SLACK}." * bool(simpler > other)


def _dropped(voice: Voice, decision: Decision) -> str:
    tree, judge = decision.working.tree, judge_of_rules(voice.study)
    before, after, rows, _ = decision.figures
    kept = RuleList(tree, judge).kept(decision.node)
    rule = "… " * (len(kept) > 6) + " and ".join(voice.condition(tree, node) for node in kept[-6:])
    answer = voice.answer(tree.nodes[decision.node]["prediction"])
    part = "training" if judge.data is voice.study.parts["train"] else "validation"
    return (
        f"Without it the rule's estimated {'RMSE falls' if voice.study.regression else 'accuracy rises'} from "
        f"{voice.figure(before)} to {voice.figure(after)}, on the {voice.counted(rows, f'{part} row')} that it now "
        f"covers. The rule becomes: {f'if {rule}, then' if kept else 'always'} {answer}."
    )


def _pessimistic(voice: Voice, decision: Decision) -> list[Block]:
    stats, (_, subtree, raised, _) = decision.working.stats, decision.figures.tolist()
    confidence = _confidence(decision)

    def estimates(table: Floats) -> list[float]:
        return [formulas.estimate(leaf, confidence) for leaf in table if leaf.any()]

    lines: list[Block] = [
        (
            f"U is the upper limit on a leaf's error rate, at a confidence factor of {confidence.factor:.6g} "
            f"(z = {voice.figure(confidence.z)})."
        ),
        *formulas.pessimistic_estimate(stats, confidence, Name("E", "leaf"), f"As a leaf: {_wrong(voice, stats)}"),
        formulas.summed(Name("E", "subtree"), estimates(_leaf_stats(decision)), subtree),
    ]
    if decision.action == Action.RAISE:
        tree = decision.working.tree
        after = tree.stats[tree.nodes["stats"][_leaves_under(tree, decision.node)]]
        lines.append(formulas.summed(Name("E", "raised"), estimates(after), raised))
    elif math.isfinite(raised) and raised != decision.figures[0]:
        lines.append(f"Raising its largest branch would give {voice.figure(raised)}.")
    return lines


def _each_leaf(voice: Voice, decision: Decision) -> list[Block]:
    tree, confidence, lines = _before(decision), _confidence(decision), list[Block]()
    leaves = [leaf for leaf in _leaves_under(tree, decision.node) if tree.nodes[leaf]["n"]]
    for number, leaf in enumerate(leaves[:MOST_LEAVES], 1):
        stats = tree.stats_of(leaf)
        caption = f"{voice.condition(tree, leaf)}: {_wrong(voice, stats)}"
        lines += formulas.pessimistic_estimate(stats, confidence, Name("E", str(number)), caption)
    return lines + left_out(len(leaves) - MOST_LEAVES, "leaf", "leaves")


def _wrong(voice: Voice, stats: Floats) -> str:
    return f"{voice.count(stats.sum() - stats.max())} wrong of {voice.count(stats.sum())}"


def _confidence(decision: Decision) -> Confidence:
    return Confidence.of(decision.figures[3])


def _risk_name(voice: Voice, decision: Decision, weight: float) -> str:
    errors = total_impurity(decision.working.stats, risk_measure(voice.rules.criterion))
    if not math.isclose(errors, decision.figures[1] * weight, rel_tol=1e-9):
        return f"each leaf's rows times its {voice.impurity_name}"
    return "the summed error of the leaves" if voice.study.regression else "the number of wrong rows"


def _before(decision: Decision) -> Tree:
    """A pruned node keeps its subtree, and a raised one does not."""
    tree = decision.working.tree
    return tree.at(decision.step - 1) if decision.action == Action.RAISE and decision.step else tree


def _leaf_stats(decision: Decision) -> Floats:
    tree = _before(decision)
    stats: Floats = tree.stats[tree.nodes["stats"][np.array(_leaves_under(tree, decision.node))]]
    return stats


def _leaves_under(tree: Tree, node: int) -> list[int]:
    """From left to right."""
    state, leaves, stack = tree.nodes["state"], [], list(tree.children(node))[::-1]
    while stack:
        if state[at := stack.pop()] == State.SPLIT:
            stack += reversed(tree.children(at))
        else:
            leaves.append(at)
    return leaves
