"""Decisions that the validation rows make: reduced-error pruning in either order, and stopping on their score."""

import math
from collections.abc import Mapping

from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import Name, count
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import Formatter
from app.explanations.tables import MOST_BRANCHES
from engine import Reason, Step, TreeModel

REASONS = Reason.REDUCED_ERROR, Reason.BOTTOM_UP, Reason.BEST, Reason.NO_VALIDATION_GAIN
NO_ROWS = "No validation rows come here"
BY_PARTS = "A row that was shared out higher up counts by the part that comes here."

Figures = Mapping[str, float]


def why_best(fmt: Formatter, step: Step) -> str:
    return _why_cut(fmt, step.figures, "No other cut helps more.")


def why_in_turn(fmt: Formatter, step: Step) -> str:
    return _why_cut(fmt, step.figures, "The deepest splits are judged first, and this cut helps.")


def _why_cut(fmt: Formatter, figures: Figures, helps: str) -> str:
    if not figures["rows"]:
        return f"{NO_ROWS}, so nothing speaks for the split."
    is_better = figures["leaf_errors"] < figures["subtree_errors"]
    return f"{_compared(fmt, figures)} {helps if is_better else 'That is no worse, and the tree is smaller.'}"


def why_kept(fmt: Formatter, step: Step) -> str:
    figures, tie = step.figures, "a cut would gain nothing, and a tie keeps the subtree."
    if not figures["rows"]:
        return f"{NO_ROWS}, so {tie}"
    is_tied = math.isclose(figures["leaf_errors"], figures["subtree_errors"], rel_tol=1e-12)
    return f"{_compared(fmt, figures)} {f'So {tie}' if is_tied else 'A cut would do harm.'}"


def why_split(fmt: Formatter, step: Step) -> str:
    """To follow the reason why it is the best split."""
    return f" {_compared(fmt, step.validated.figures, 'split')} So the split is made." if step.validated else ""


def why_stopped(fmt: Formatter, step: Step) -> str:
    assert step.splitter.validated
    figures, best = step.splitter.validated.figures, f"The best split is on {fmt.name(step.splitter.best or 0)}."
    found = _compared(fmt, figures, "split") if figures["rows"] else f"{NO_ROWS} to speak for it."
    return f"{best} {found} A split has to do better than a leaf, so growth stops."


def _compared(fmt: Formatter, figures: Figures, rival: str = "subtree") -> str:
    leaf, subtree, rows = figures["leaf_errors"], figures["subtree_errors"], figures["rows"]
    here, fmt = fmt.counted(rows, "validation row"), fmt.apart(count(leaf), subtree)
    made = "has a squared error of {}" if fmt.task.regression else "gets {} wrong"
    made = "costs {}" if fmt.task.rule.costs is not None else "has errors that weigh {}" if fmt.weighted else made
    return f"On the {here} here, a leaf {made.format(fmt.count(leaf))}, against {fmt.count(subtree)} for the {rival}."


def saving(fmt: Formatter, step: Step) -> list[Block]:
    figures = step.figures
    return [formulas.saving(figures["subtree_errors"], figures["leaf_errors"], "a cut")] if figures["rows"] else []


def saving_and_accuracy(fmt: Formatter, step: Step) -> list[Block]:
    return [*saving(fmt, step), *_accuracies(fmt, step, step.figures, "subtree")]


def trial(fmt: Formatter, step: Step) -> list[Block]:
    """Of the best split at a step of growth, if the validation rows judged it."""
    if not (found := step.validated) or not (figures := found.figures)["rows"]:
        return []
    [best] = step.splitter.candidates_for([step.splitter.best or 0])
    assert best.branching
    names, caption = fmt.branches(best.branching, MOST_BRANCHES), f"The validation rows, by {fmt.name(best.attribute)}"
    caption += f" (the first {len(names)} of {len(found.answers):,} branches)" * (len(names) < len(found.answers))
    cells = zip(names, map(fmt.answer, found.answers), found.branch_rows, found.branch_errors, strict=False)
    rows = [[name, answer, fmt.count(n), fmt.count(errors)] for name, answer, n, errors in cells]
    if fmt.shown(count(rest := figures["rows"] - found.branch_rows.sum())) > 0:
        errors = figures["subtree_errors"] - found.branch_errors.sum()
        rows.append(["No one branch", "–", fmt.count(rest), fmt.count(round(errors, 9))])
    is_shared = bool((step.result.rows("validation")[1] < 1).any())
    return [
        Grid(caption, ["Branch", "Predicts", "Rows", "Errors"], rows, labels=2),
        *[BY_PARTS] * is_shared,
        formulas.saving(figures["leaf_errors"], figures["subtree_errors"], "the split"),
        *([] if is_shared else _accuracies(fmt, step, figures, "split")),
    ]


def _accuracies(fmt: Formatter, step: Step, figures: Figures, rival: str) -> list[Block]:
    """The whole tree's with a leaf here and without, as Zhou gives them, if its errors are plain wrong rows."""
    task, held = fmt.task, fmt.task.parts["validation"]
    if task.regression or fmt.weighted or not task.rule.is_majority or not figures["rows"]:
        return []
    model = TreeModel(task, step.tree).using("tree")
    right = held.total(model.route(held.attributes).value == held.target)
    elsewhere = right + figures["subtree_errors" if model.node(step.node).is_split else "leaf_errors"]
    caption = "The whole tree at this point, on all the validation rows"
    return [
        formulas.rate(Name("Accuracy", "leaf"), count(elsewhere - figures["leaf_errors"]), held.n, caption),
        formulas.rate(Name("Accuracy", rival), count(elsewhere - figures["subtree_errors"]), held.n),
    ]
