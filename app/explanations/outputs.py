"""What a leaf of a tree on residuals gives: their mean, a median, a Newton step or XGBoost's output value."""

import numpy as np

from app.explanations import deciding
from app.explanations.arithmetic import impurity as formulas
from app.explanations.arithmetic import similarity
from app.explanations.arithmetic.expressions import MOST_TARGETS, Equation, Name, plain
from app.explanations.arithmetic.impurity import NODE
from app.explanations.arithmetic.similarity import Sums
from app.explanations.blocks import Block
from app.explanations.formatter import Formatter
from app.explanations.nodes import RESIDUE, settled
from engine import Action, Bools, Ensemble, Floats, Splitter, Step, residual_sum, weight_of

FEW = MOST_TARGETS + 1  # fewer rows are written out
REPLACEMENTS = {  # of the mean, by the loss
    "entropy": "a Newton step, which turns residuals of probability into log odds",
    "absolute_error": "the median of its rows' errors, since a residual here is only an error's sign",
}


def said(fmt: Formatter, step: Step) -> str:
    assert fmt.task.residuals_of
    if fmt.criterion.rises:
        cover = "their cover" if fmt.task.residuals_of.classes else "their number"
        return f"Its output value is the sum of its residuals, over {cover} plus λ."
    if not (replacement := REPLACEMENTS.get(str(fmt.task.residuals_of.settings.criterion))):
        return "It gives the mean of its residuals."
    if not _is_replaced(step):
        return f"For now it has the mean of its residuals. Once the tree is grown, that gives way to {replacement}."
    return f"The mean of its residuals, {fmt.plain(fmt.centre(step.result.stats))}, has given way to {replacement}."


def arithmetic(fmt: Formatter, step: Step, ensemble: Ensemble | None) -> list[Block]:
    """Of a leaf's value."""
    whole = fmt.task.residuals_of
    if step.action != Action.LEAF or not step.result.n:
        return []
    if not (whole and ensemble):
        return deciding.arithmetic(fmt, step.result)
    splitter = step.splitter
    if fmt.criterion.rises:
        sums = sums_of(splitter, splitter.stats)
        return [*totals(fmt, sums, NODE), similarity.output_value(sums, fmt.params.l2, NODE)]
    y, weights = splitter.rows.y, splitter.weights
    if not _is_replaced(step):
        return [formulas.deviations_of(fmt, splitter.stats, y[:FEW], weights[:FEW], NODE)[0]]
    value = settled(fmt.task, step.result.value)
    if whole.classes:
        hessians = weights * abs(y) * (1 - abs(y))  # a residual is 1 - p or -p
        residuals, total = weights * y, float(weights @ y)  # all may be tiny, so what cancels is judged by their size
        sums = Sums(total * (abs(total) > RESIDUE * abs(residuals).sum()), hessians.sum(), residuals, hessians)
        return [*totals(fmt, sums, NODE), similarity.newton_step(sums, len(whole.classes), value, NODE)]
    before, rows = ensemble.sums_before(fmt.task.training.member), splitter.rows.row
    assert before
    errors, listed, sizes = whole.training.data.target[rows] - before.scores[rows, 0], "", splitter.rows.size
    if len(errors) < FEW:
        pairs = sorted(zip(errors.tolist(), sizes.tolist(), strict=True))
        each = (fmt.plain(error) + f" ({fmt.count(size)} times)" * (size != 1) for error, size in pairs)
        listed = f". In order, they are {', '.join(each)}"
    tie = "" if sizes.sum() % 2 else "Of two middle errors, the lower counts"
    return [
        f"A row's error is its {whole.target.name} less its prediction so far{listed}.",
        Equation(Name("Median", of=NODE), None, plain(value), tie),
    ]


def sums_of(splitter: Splitter, stats: Floats, rows: Bools | None = None) -> Sums:
    """Under the similarity, of these of the node's rows."""
    at = np.arange(len(splitter.rows.y)) if rows is None else np.flatnonzero(rows)
    at, cover = at[:FEW], weight_of(stats, splitter.params.criterion)
    return Sums(residual_sum(stats), cover, splitter.rows.y[at] * splitter.weights[at], splitter.weights[at])


def totals(fmt: Formatter, sums: Sums, rows: Name, caption: str = "") -> list[Block]:
    """For a numeric target the cover is just the number of rows."""
    assert fmt.task.residuals_of
    residuals, classes = similarity.sum_of(sums, rows, caption or "Its residuals"), len(fmt.task.residuals_of.classes)
    if not classes:
        return [residuals]
    factor = f" × {classes}/{classes - 1}" * (classes > 2 and fmt.criterion.rises)
    weighted = ", each times its class weight" * fmt.weighted
    return [residuals, similarity.cover_of(sums, rows, "" if caption else f"Its rows' p(1 − p){factor}{weighted}")]


def _is_replaced(step: Step) -> bool:
    return step.number is not None and step.result.step > step.number
