"""Smoothing in words: the step itself, and how any one node came by its answer."""

from itertools import islice

from app.explanations.arithmetic.expressions import Equation, Fraction, Name, count, figure, given, plain, plus, times
from app.explanations.blocks import Block, Topic
from app.explanations.formatter import Formatter
from app.explanations.nodes import path_text
from app.explanations.tables import left_out
from engine import Node, Step, TreeModel, smoothing_at

MOST_NODES = 6  # that the step works out


def said(fmt: Formatter, step: Step) -> tuple[str, str]:
    """A headline and a sentence."""
    if not (m := step.figures["smoothing"]):
        return "Stop smoothing", "Cross-validation chose no smoothing, so each node answers from its own rows again."
    return "Smooth the answers", (
        f"A few rows say little. So from the root down, each node now answers as if it had "
        f"{fmt.counted(m, 'more row')} that give its parent's answer. That moves small leaves most. "
        "Cross-validation chose the number."
    )


def arithmetic(fmt: Formatter, step: Step) -> list[Block]:
    """Of the first nodes, parents before their children."""
    model = TreeModel(step.result.task, step.result.tree)
    shown = list(islice(model.walk(), MOST_NODES + 1))
    if not (blocks := [block for node in shown for block in _working(fmt, node)]):
        return []
    return [*blocks, *left_out(model.nodes - len(shown), "node", "nodes"), "Select any node for its own."]


def remark(fmt: Formatter, node: Node) -> str:
    """Empty if it answers from its own rows."""
    if not (found := smoothing_at(node.tree, node.id, node.task.training)):
        return ""
    label = _label(node)
    written, what = (
        (fmt.answer, f"the {fmt.criterion.centre}")
        if fmt.task.regression
        else (fmt.figure, f"the share of {fmt.task.classes[label]}")
    )
    return (
        f"Its answer is smoothed: {what} moves from {written(found.own[label])} in its own rows to "
        f"{written(found.answer[label])}, towards its parent's {written(found.parent[label])}."
    )


def topics(fmt: Formatter, node: Node) -> dict[str, Topic]:
    blocks = _working(fmt, node)
    return {"smoothing": Topic("Its smoothed answer", lambda: blocks)} if blocks else {}


def _label(node: Node) -> int:
    """The class that is worked out, or the place of the one number."""
    return 0 if node.task.regression else int(node.value) if node.task.positive is None else node.task.positive


def _working(fmt: Formatter, node: Node) -> list[Block]:
    if not (found := smoothing_at(node.tree, node.id, node.task.training)):
        return []
    label, n, m = _label(node), count(node.n), given(found.m)
    own, parent, answer = (each[label] for each in found[1:])
    if fmt.task.regression:
        name, number, ours, what = "Answer", plain, f"its {fmt.criterion.centre}", "answer"
    else:
        name, number, ours, what = "P", figure, f"its rows of {fmt.task.classes[label]}", "probability"
    rows = times(n, plain(own)) if fmt.task.regression else count(node.n * own)
    working = Fraction(plus(rows, times(m, number(parent))), plus(n, m))
    return [Equation(Name(name), working, number(answer), f"{path_text(node)}: {ours}, and its parent's {what}")]
