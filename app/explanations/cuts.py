"""Each pruning method in words: its name, why it made a cut, and the arithmetic behind that."""

import math
from collections.abc import Callable
from typing import NamedTuple

from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import Name
from app.explanations.blocks import Block, Topic
from app.explanations.conditions import MOST_LABELS
from app.explanations.formatter import Formatter
from app.explanations.nodes import branch_sentence
from app.explanations.scores import PART_NAMES
from app.explanations.tables import left_out
from engine import PRUNING_SLACK, Action, Confidence, Floats, Node, RuleList, Step, judge_of_rules, node_at, weight_of

MOST_LEAVES = 12  # worked out one by one
MOST_CONDITIONS = 6  # of a rule, said one by one


class Wording(NamedTuple):
    name: str
    help: str
    why: Callable[[Formatter, Step], str]
    arithmetic: Callable[[Formatter, Step], list[Block]] = lambda fmt, step: []
    topics: Callable[[Formatter, Step], dict[str, Topic]] = lambda fmt, step: {}


def said(fmt: Formatter, step: Step) -> tuple[str, str]:
    """A headline and a sentence."""
    node, wording = step.result, _wording(step)
    why = wording.why(fmt, step) if wording else "It was pruned by hand, and stays a leaf until it is restored."
    match step.action:
        case Action.DROP:
            return f"Drop the condition {_condition(step, step.other)}", why
        case Action.RESTORE:
            return f"Restore the split on {node.attribute}", "It was restored by hand, with all that was under it."
        case Action.RAISE:
            return f"Raise the split on {node.attribute}", why
    return f"Prune the split on {node.attribute}", f"{why} The leaf predicts {fmt.answer(node.value)}."


def arithmetic(fmt: Formatter, step: Step) -> list[Block]:
    return wording.arithmetic(fmt, step) if (wording := _wording(step)) else []


def topics(fmt: Formatter, step: Step) -> dict[str, Topic]:
    return wording.topics(fmt, step) if (wording := _wording(step)) else {}


def _wording(step: Step) -> Wording | None:
    return WORDINGS.get(step.reason.name.lower()) if step.action >= Action.PRUNE else None


def _condition(step: Step, node: int) -> str:
    return branch_sentence(node_at(step.result.task, step.result.tree, node), MOST_LABELS)


# Reduced error


def _why_reduced_error(fmt: Formatter, step: Step) -> str:
    leaf, subtree, rows = step.figures["leaf_errors"], step.figures["subtree_errors"], step.figures["rows"]
    if not rows:
        return "No validation rows come here, so nothing speaks for the split."
    made = f"has a squared error of {fmt.count(leaf)}" if fmt.task.regression else f"gets {fmt.count(leaf)} wrong"
    better = "No other cut helps more." if leaf < subtree else "That is no worse, and the tree is smaller."
    here = fmt.counted(rows, "validation row")
    return f"On the {here} here, a leaf {made}, against {fmt.count(subtree)} for the subtree. {better}"


def _saving(fmt: Formatter, step: Step) -> list[Block]:
    figures = step.figures
    return [formulas.saving(figures["subtree_errors"], figures["leaf_errors"])] if figures["rows"] else []


# Pessimistic


def _why_pessimistic(fmt: Formatter, step: Step) -> str:
    leaf, subtree, raised = (step.figures[f"{way}_estimate"] for way in ("leaf", "subtree", "raised"))
    slack = f" C4.5 takes the smaller tree unless it is worse by more than {PRUNING_SLACK}."
    if step.action == Action.RAISE:
        return (
            f"Raising the largest branch in place of the node gives a pessimistic estimate of {fmt.figure(raised)} "
            f"errors, against {fmt.figure(subtree)} for the subtree as it was and {fmt.figure(leaf)} for a leaf."
            f"{slack if raised > subtree else ''}"
        )
    return (
        f"As a leaf its pessimistic estimate is {fmt.figure(leaf)} errors, against {fmt.figure(subtree)} for its "
        f"subtree.{slack if leaf > min(subtree, raised) else ''}"
    )


def _estimates(fmt: Formatter, step: Step) -> list[Block]:
    stats, figures, confidence = step.result.stats, step.figures, Confidence.of(step.figures["confidence"])

    def summed(way: str, leaves: list[Node]) -> Block:
        estimates = [confidence.estimate(leaf.stats) for leaf in leaves if leaf.n]
        return formulas.summed(Name("E", way), estimates, figures[f"{way}_estimate"])

    lines: list[Block] = [
        (
            f"U is the upper limit on a leaf's error rate, at a confidence factor of {confidence.factor:.6g} "
            f"(z = {fmt.figure(confidence.z)})."
        ),
        *formulas.pessimistic_estimate(stats, confidence, Name("E", "leaf"), f"As a leaf: {_wrong(fmt, stats)}"),
        summed("subtree", step.leaves(before=True)),
    ]
    if step.action == Action.RAISE:
        lines.append(summed("raised", step.leaves()))
    elif math.isfinite(raised := figures["raised_estimate"]) and raised != figures["leaf_estimate"]:
        lines.append(f"Raising its largest branch would give {fmt.figure(raised)}.")
    return lines


def _each_leaf(fmt: Formatter, step: Step) -> list[Block]:
    confidence, lines = Confidence.of(step.figures["confidence"]), list[Block]()
    leaves = [leaf for leaf in step.leaves(before=True) if leaf.n]
    for number, leaf in enumerate(leaves[:MOST_LEAVES], 1):
        caption = f"{branch_sentence(leaf, MOST_LABELS)}: {_wrong(fmt, leaf.stats)}"
        lines += formulas.pessimistic_estimate(leaf.stats, confidence, Name("E", str(number)), caption)
    return lines + left_out(len(leaves) - MOST_LEAVES, "leaf", "leaves")


def _wrong(fmt: Formatter, stats: Floats) -> str:
    return f"{fmt.count(stats.sum() - stats.max())} wrong of {fmt.count(stats.sum())}"


# Cost complexity


def _why_weakest_link(fmt: Formatter, step: Step) -> str:
    return (
        f"It is the weakest link: its subtree of {fmt.counted(step.figures['leaves'], 'leaf', 'leaves')} saves a "
        f"risk of only α = {fmt.figure(step.figures['alpha'])} for each extra leaf."
    )


def _link_strength(fmt: Formatter, step: Step) -> list[Block]:
    node, figures, (errors, _) = step.result, step.figures, step.splitter.risks
    weight = weight_of(node_at(node.task, node.tree, 0).stats, fmt.params.criterion)
    risk = "the summed error of the leaves" if fmt.task.regression else "the number of wrong rows"
    if not math.isclose(errors, figures["leaf_risk"] * weight, rel_tol=1e-9):
        risk = f"each leaf's rows times its {fmt.impurity_name}"
    return [
        f"Risk is {risk}, divided by the {fmt.count(weight)} training rows:",
        formulas.risk("leaf", figures["leaf_risk"], weight),
        formulas.risk("subtree", figures["subtree_risk"], weight),
        *formulas.link_strength(**figures),
    ]


# Rules


def _why_dropped(fmt: Formatter, step: Step) -> str:
    leaf, figures = step.result, step.figures
    kept = RuleList(leaf.tree, judge_of_rules(fmt.task)).kept(leaf.id)
    rule = "… " * (len(kept) > MOST_CONDITIONS) + " and ".join(_condition(step, at) for at in kept[-MOST_CONDITIONS:])
    rows = fmt.counted(figures["rows"], f"{PART_NAMES[fmt.task.judged_on]} row")
    return (
        f"Without it the rule's estimated {'RMSE falls' if fmt.task.regression else 'accuracy rises'} from "
        f"{fmt.figure(figures['estimate_before'])} to {fmt.figure(figures['estimate_after'])}, on the {rows} that it "
        f"now covers. The rule becomes: {f'if {rule}, then' if kept else 'always'} {fmt.answer(leaf.value)}."
    )


def _rule_score(fmt: Formatter, step: Step) -> list[Block]:
    rows, errors, score = step.figures["rows"], step.figures["errors"], step.figures["estimate_after"]
    return [formulas.rule_score(judge_of_rules(fmt.task), rows, errors, score)]


# Tidy, Auto's limits and collapse


def _why_tidied(fmt: Formatter, step: Step) -> str:
    return f"All its {fmt.count(step.figures['leaves'])} leaves give the same answer, so the split decides nothing."


def _why_limited(fmt: Formatter, step: Step) -> str:
    depth, size = step.figures["max_depth"], step.figures["min_split"]
    if math.isnan(size):
        return f"Cross-validation chose a depth limit of {fmt.count(depth)}, and this node is at it."
    rows = fmt.count(step.result.n)
    return f"Cross-validation chose to split no node under {fmt.count(size)} rows, and this has {rows}."


def _why_collapsed(fmt: Formatter, step: Step) -> str:
    return (
        f"Its subtree makes {fmt.counted(step.figures['subtree_errors'], 'training error')}, and a leaf makes "
        f"{fmt.count(step.figures['leaf_errors'])}, so the split achieves nothing."
    )


def _training_errors(fmt: Formatter, step: Step) -> list[Block]:
    wrong = [leaf.stats.sum() - leaf.stats.max() for leaf in step.leaves()]
    return [
        formulas.leaf_errors(step.result.stats, step.figures["leaf_errors"]),
        formulas.summed(Name("Errors", "subtree"), wrong, step.figures["subtree_errors"], counts=True),
    ]


WORDINGS = {
    "reduced_error": Wording(
        "Reduced error",
        "Cut what helps most on the validation rows, until any cut would harm.",
        _why_reduced_error,
        _saving,
    ),
    "pessimistic": Wording(
        "Pessimistic",
        "C4.5's way: cut where a cautious estimate of the errors favours a leaf.",
        _why_pessimistic,
        _estimates,
        lambda fmt, step: {"leaves": Topic("Each leaf's estimate", lambda: _each_leaf(fmt, step))},
    ),
    "cost_complexity": Wording(
        "Cost complexity", "CART's way: cut the weakest link, again and again.", _why_weakest_link, _link_strength
    ),
    "rules": Wording(
        "Rule post-pruning",
        "Make each path a rule, and drop the conditions that do not help.",
        _why_dropped,
        _rule_score,
    ),
    "tidy": Wording("Tidy", "Merge splits whose leaves all agree.", _why_tidied),
    "auto": Wording("Find a good tree", "Let cross-validation on the training rows choose how to prune.", _why_limited),
    "collapse": Wording(
        "Collapse",
        "Cut subtrees that get no more training rows right than a leaf would.",
        _why_collapsed,
        _training_errors,
    ),
}
