"""Why a pruner did what it did. A step's figures are described in the pruner that made it."""

import math

import numpy as np

from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import Name
from app.explanations.formatter import Formatter
from app.explanations.passages import Block, Topic
from app.explanations.tables import left_out
from engine.arrays import Floats
from engine.growth.impurity import total_impurity, weight_of
from engine.growth.nodes import risk_measure
from engine.pruning.pessimistic import SLACK, Confidence
from engine.pruning.plan import judge_of_rules
from engine.pruning.rule_list import RuleList
from engine.steps import Step
from engine.tree.codes import Action, Reason, State
from engine.tree.log import Tree

MOST_LEAVES = 12  # worked out one by one


def said(fmt: Formatter, decision: Step) -> tuple[str, str]:
    """A headline and a sentence."""
    tree = decision.splitter.tree
    node, figures = tree.nodes[decision.node], decision.figures
    if decision.action == Action.DROP:
        return f"Drop the condition {fmt.condition(tree, decision.other)}", _dropped(fmt, decision)
    name = fmt.name(int(node["attribute"]))
    if decision.action == Action.RESTORE:
        return f"Restore the split on {name}", "It was restored by hand, with all that was under it."
    if decision.action == Action.RAISE:
        leaf, subtree, raised = map(fmt.figure, figures[:3])
        return f"Raise the split on {name}", (
            f"Raising the largest branch in place of the node gives a pessimistic estimate of {raised} errors, "
            f"against {subtree} for the subtree as it was and {leaf} for a leaf.{_benefit(figures[2], figures[1])}"
        )
    return (
        f"Prune the split on {name}",
        f"{_why_cut(fmt, decision)} The leaf predicts {fmt.answer(node['prediction'])}.",
    )


def arithmetic(fmt: Formatter, decision: Step) -> list[Block]:
    splitter, (first, second, third, fourth) = decision.splitter, decision.figures.tolist()
    if decision.action == Action.DROP:
        return [formulas.rule_score(judge_of_rules(fmt.task), third, fourth, second)]
    if decision.action not in (Action.PRUNE, Action.RAISE):
        return []
    match decision.reason:
        case Reason.COLLAPSE:
            wrong = [stats.sum() - stats.max() for stats in _leaf_stats(decision)]
            return [
                formulas.leaf_errors(splitter.stats, first),
                formulas.summed(Name("Errors", "subtree"), wrong, second, counts=True),
            ]
        case Reason.PESSIMISTIC:
            return _pessimistic(fmt, decision)
        case Reason.COST_COMPLEXITY:
            weight = weight_of(splitter.tree.stats[0], fmt.params.criterion)
            return [
                f"Risk is {_risk_name(fmt, decision, weight)}, divided by the {fmt.count(weight)} training rows:",
                formulas.risk("leaf", second, weight),
                formulas.risk("subtree", third, weight),
                *formulas.link_strength(first, second, third, fourth),
            ]
        case Reason.REDUCED_ERROR if third:
            return [formulas.saving(second, first)]
    return []


def topics(fmt: Formatter, decision: Step) -> dict[str, Topic]:
    if decision.reason != Reason.PESSIMISTIC or decision.action not in (Action.PRUNE, Action.RAISE):
        return {}
    return {"leaves": Topic("Each leaf's estimate", lambda: _each_leaf(fmt, decision))}


def _why_cut(fmt: Formatter, decision: Step) -> str:
    first, second, third, fourth = decision.figures.tolist()
    match decision.reason:
        case Reason.COLLAPSE:
            return (
                f"Its subtree makes {fmt.counted(second, 'training error')}, and a leaf makes "
                f"{fmt.count(first)}, so the split achieves nothing."
            )
        case Reason.PESSIMISTIC:
            return (
                f"As a leaf its pessimistic estimate is {fmt.figure(first)} errors, against "
                f"{fmt.figure(second)} for its subtree.{_benefit(first, min(second, third))}"
            )
        case Reason.COST_COMPLEXITY:
            return (
                f"It is the weakest link: its subtree of {fmt.counted(fourth, 'leaf', 'leaves')} saves a risk of "
                f"only α = {fmt.figure(first)} for each extra leaf."
            )
        case Reason.REDUCED_ERROR if not third:
            return "No validation rows come here, so nothing speaks for the split."
        case Reason.REDUCED_ERROR:
            made = (
                f"has a squared error of {fmt.count(first)}"
                if fmt.task.regression
                else f"gets {fmt.count(first)} wrong"
            )
            better = "No other cut helps more." if first < second else "That is no worse, and the tree is smaller."
            rows = fmt.counted(third, "validation row")
            return f"On the {rows} here, a leaf {made}, against {fmt.count(second)} for the subtree. {better}"
        case Reason.TIDY:
            return f"All its {fmt.count(first)} leaves give the same answer, so the split decides nothing."
        case Reason.AUTO if math.isnan(second):
            return f"Cross-validation chose a depth limit of {fmt.count(first)}, and this node is at it."
        case Reason.AUTO:
            rows = fmt.count(decision.splitter.tree.nodes[decision.node]["n"])
            return f"Cross-validation chose to split no node under {fmt.count(second)} rows, and this has {rows}."
    return "It was pruned by hand, and stays a leaf until it is restored."


def _benefit(simpler: float, other: float) -> str:
    return f" C4.5 takes the smaller tree unless it is worse by more than {SLACK}." * bool(simpler > other)


def _dropped(fmt: Formatter, decision: Step) -> str:
    tree, judge = decision.splitter.tree, judge_of_rules(fmt.task)
    before, after, rows, _ = decision.figures
    kept = RuleList(tree, judge).kept(decision.node)
    rule = "… " * (len(kept) > 6) + " and ".join(fmt.condition(tree, node) for node in kept[-6:])
    answer = fmt.answer(tree.nodes[decision.node]["prediction"])
    part = "training" if judge.data is fmt.task.parts["train"] else "validation"
    return (
        f"Without it the rule's estimated {'RMSE falls' if fmt.task.regression else 'accuracy rises'} from "
        f"{fmt.figure(before)} to {fmt.figure(after)}, on the {fmt.counted(rows, f'{part} row')} that it now "
        f"covers. The rule becomes: {f'if {rule}, then' if kept else 'always'} {answer}."
    )


def _pessimistic(fmt: Formatter, decision: Step) -> list[Block]:
    stats, (_, subtree, raised, _) = decision.splitter.stats, decision.figures.tolist()
    confidence = _confidence(decision)

    def estimates(table: Floats) -> list[float]:
        return [formulas.estimate(leaf, confidence) for leaf in table if leaf.any()]

    lines: list[Block] = [
        (
            f"U is the upper limit on a leaf's error rate, at a confidence factor of {confidence.factor:.6g} "
            f"(z = {fmt.figure(confidence.z)})."
        ),
        *formulas.pessimistic_estimate(stats, confidence, Name("E", "leaf"), f"As a leaf: {_wrong(fmt, stats)}"),
        formulas.summed(Name("E", "subtree"), estimates(_leaf_stats(decision)), subtree),
    ]
    if decision.action == Action.RAISE:
        tree = decision.splitter.tree
        after = tree.stats[tree.nodes["stats"][_leaves_under(tree, decision.node)]]
        lines.append(formulas.summed(Name("E", "raised"), estimates(after), raised))
    elif math.isfinite(raised) and raised != decision.figures[0]:
        lines.append(f"Raising its largest branch would give {fmt.figure(raised)}.")
    return lines


def _each_leaf(fmt: Formatter, decision: Step) -> list[Block]:
    tree, confidence, lines = _before(decision), _confidence(decision), list[Block]()
    leaves = [leaf for leaf in _leaves_under(tree, decision.node) if tree.nodes[leaf]["n"]]
    for number, leaf in enumerate(leaves[:MOST_LEAVES], 1):
        stats = tree.stats_of(leaf)
        caption = f"{fmt.condition(tree, leaf)}: {_wrong(fmt, stats)}"
        lines += formulas.pessimistic_estimate(stats, confidence, Name("E", str(number)), caption)
    return lines + left_out(len(leaves) - MOST_LEAVES, "leaf", "leaves")


def _wrong(fmt: Formatter, stats: Floats) -> str:
    return f"{fmt.count(stats.sum() - stats.max())} wrong of {fmt.count(stats.sum())}"


def _confidence(decision: Step) -> Confidence:
    return Confidence.of(decision.figures[3])


def _risk_name(fmt: Formatter, decision: Step, weight: float) -> str:
    errors = total_impurity(decision.splitter.stats, risk_measure(fmt.params.criterion))
    if not math.isclose(errors, decision.figures[1] * weight, rel_tol=1e-9):
        return f"each leaf's rows times its {fmt.impurity_name}"
    return "the summed error of the leaves" if fmt.task.regression else "the number of wrong rows"


def _before(decision: Step) -> Tree:
    """A pruned node keeps its subtree, and a raised one does not."""
    tree = decision.splitter.tree
    return tree.at(decision.number - 1) if decision.action == Action.RAISE and decision.number else tree


def _leaf_stats(decision: Step) -> Floats:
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
