"""The books' ways of pruning by the training rows. One sentence serves a cut and a split that stays."""

import math

from app.explanations import significance
from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import Equation, Name, count, figure
from app.explanations.blocks import Block
from app.explanations.formatter import Formatter, capital
from app.explanations.subtrees import errors_of, leaves_of, staked, training_errors
from engine import HALF_A_LEAF, Action, Step, bits_of, critical_value, node_at

MOST_CELLS, TOO_MANY = 5000, "The table has too many cells to add up here"


def _outcome(step: Step) -> str:
    return "The leaf is no worse, and it is smaller." if step.action == Action.PRUNE else "The subtree does better."


def _leaves(fmt: Formatter, step: Step) -> str:
    return fmt.counted(step.figures["leaves"], "leaf", "leaves")


# Witten and Frank


def why_by_rates(fmt: Formatter, step: Step) -> str:
    if not (rows := staked(step.result).sum()):
        return "No training row comes here, so nothing speaks for the split."
    leaf, subtree, raised = (step.figures[f"{way}_estimate"] / rows for way in ("leaf", "subtree", "raised"))
    can_raise = math.isfinite(raised) and raised != leaf
    fmt = fmt.apart(figure(leaf), subtree).apart(figure(raised if can_raise else leaf), subtree)
    said = (
        f"As a leaf its pessimistic estimate is {fmt.figure(leaf)} of its rows wrong, against {fmt.figure(subtree)} "
        f"for its subtree{f' and {fmt.figure(raised)} with its largest branch raised' * can_raise}."
    )
    if step.action == Action.RAISE:
        return f"{said} Raising does best."
    return f"{said} {_outcome(step)}"


# Half an error a leaf


def why_by_penalty(fmt: Formatter, step: Step) -> str:
    return f"{_with_penalty(fmt, step, step.figures['subtree_estimate'])}. {_outcome(step)}"


def why_by_standard_error(fmt: Formatter, step: Step) -> str:
    limit = step.figures["subtree_estimate"] + step.figures["standard_error"]
    said, fmt = _with_penalty(fmt, step, limit), fmt.apart(figure(step.figures["leaf_estimate"]), limit)
    outcome = "within that, so the subtree goes" if step.action == Action.PRUNE else "beyond that, so the subtree stays"
    return f"{said}, or {fmt.figure(limit)} with one standard error added. The leaf is {outcome}."


def _with_penalty(fmt: Formatter, step: Step, rival: float) -> str:
    leaf, subtree = step.figures["leaf_estimate"], step.figures["subtree_estimate"]
    fmt = fmt.apart(count(leaf), rival)
    return (
        f"With half an error added for each leaf, it has {fmt.counted(leaf, 'error')} as a leaf, against "
        f"{fmt.count(subtree)} for its subtree of {_leaves(fmt, step)}"
    )


def penalties(fmt: Formatter, step: Step) -> list[Block]:
    rows = staked(step.result).sum()
    ways = ("leaf", "subtree") if rows else ()
    rates = [formulas.rate(Name("Rate", way), count(step.figures[f"{way}_estimate"]), rows) for way in ways]
    return [*_penalised(fmt, step), *rates]


def standard_error(fmt: Formatter, step: Step) -> list[Block]:
    figures, rows = step.figures, staked(step.result).sum()
    return [
        *_penalised(fmt, step),
        *formulas.standard_error(figures["subtree_estimate"], rows, figures["standard_error"]),
    ]


def _penalised(fmt: Formatter, step: Step) -> list[Block]:
    figures = step.figures
    errors = figures["subtree_estimate"] - figures["leaves"] * HALF_A_LEAF.leaf
    return [
        *training_errors(step, errors),
        *_empty_leaves(fmt, step),
        formulas.penalised("leaf", errors_of(step.result), 1, figures["leaf_estimate"]),
        formulas.penalised("subtree", errors, figures["leaves"], figures["subtree_estimate"]),
    ]


def _empty_leaves(fmt: Formatter, step: Step) -> list[Block]:
    reached, more = leaves_of(step)
    if more or not (empty := step.figures["leaves"] - len(reached)):
        return []
    return [f"Its {_leaves(fmt, step)} include {fmt.count(empty)} that no training row reaches."]


# Description length


def why_by_bits(fmt: Formatter, step: Step) -> str:
    leaf, subtree = step.figures["leaf_bits"], step.figures["subtree_bits"]
    size, fmt = (
        f"{fmt.counted(step.figures['tests'], 'test')} and {_leaves(fmt, step)}",
        fmt.apart(figure(leaf), subtree),
    )
    return (
        f"With its errors, its description length is {fmt.figure(leaf)} bits as a leaf, against {fmt.figure(subtree)} "
        f"for its subtree of {size}. {_outcome(step)}"
    )


def bits(fmt: Formatter, step: Step) -> list[Block]:
    task, charges, tests, leaves = fmt.task, bits_of(fmt.task), step.figures["tests"], step.figures["leaves"]
    rows, spent = task.parts["train"].n, step.figures["subtree_bits"] - float(charges.total(0, leaves, tests))
    errors = round(spent / charges.error, 9) if charges.error else sum(map(errors_of, leaves_of(step)[0]))
    return [
        (
            f"Naming one of {fmt.counted(len(task.attributes), 'attribute')} takes {fmt.counted(charges.test, 'bit')} "
            f"for each test, and one of {fmt.counted(len(task.classes), 'class', 'classes')} takes "
            f"{fmt.count(charges.leaf)} for each leaf: logarithms to base 2, rounded up. "
            f"Each error names one of the {fmt.counted(rows, 'training row')}, and is not rounded."
        ),
        *training_errors(step, errors),
        *_empty_leaves(fmt, step),
        formulas.bits("leaf", charges, 0, 1, errors_of(step.result), rows),
        formulas.bits("subtree", charges, tests, leaves, errors, rows),
    ]


# Chi-square


def why_by_chi_square(fmt: Formatter, step: Step) -> str:
    node, test, alpha = step.result, step.branching.significance, step.figures["alpha_prune"]
    found = "its rows all go one way, or all have one class, so its branches do not differ"
    if test.df:
        found = (
            f"its branches have a chi-square of {fmt.figure(test.statistic)} and a p-value of "
            f"{fmt.p_against(test.log_p, alpha)}, {'above' if test.log_p > math.log(alpha) else 'within'} the "
            f"significance level of {fmt.given(alpha)}"
        )
    if step.action == Action.PRUNE:
        return f"{capital(found)}. So the split may be down to chance."
    children = (node_at(node.task, node.tree, child) for child in node.children)
    if test.log_p > math.log(alpha) and (below := next((child for child in children if child.is_split), None)):
        return (
            f"Only a split with nothing but leaves under it is tested, and the one on {below.attribute} stays. "
            f"So it does not matter that {found}."
        )
    return f"{capital(found)}. Chance would seldom give such a difference."


def chi_square(fmt: Formatter, step: Step) -> list[Block]:
    split, alpha = step.branching, step.figures["alpha_prune"]
    if not (df := split.significance.df):
        return []
    has_gaps = not (split.sizes.all() and split.placed.all())
    working = [
        *["The test counts plain rows, whatever the class weights."] * fmt.weighted,
        *significance.tables(fmt, split),
        *["Branches and classes without rows do not count towards the degrees of freedom."] * has_gaps,
        *(significance.test(fmt, split) if df <= MOST_CELLS else [Equation(Name("df"), None, count(df), TOO_MANY)]),
    ]
    limit = f"The critical value at {fmt.given(alpha)}, which the statistic has to reach"
    return [*working, Equation(Name("χ²", "critical"), None, figure(critical_value(alpha, df)), limit)]
