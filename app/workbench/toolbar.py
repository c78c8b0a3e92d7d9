"""The toolbar, the score beside it, and what may be done at the selected node."""

import math
from dataclasses import dataclass

from app.errors import Refusal
from app.explanations.cuts import WORDINGS, Wording
from app.explanations.metrics import METRICS
from app.explanations.scores import PART_NAMES, scored_rows
from app.runs.settings import RunSettings
from app.runs.view import View
from engine import BOOKS, LOWER_IS_BETTER, METHODS, PRUNERS, Action, Ensemble, Fit, Reason, Score, Task, TreeModel

# The view that shows each method's work
TABS = {"cost_complexity": ("path", "the path"), "auto": ("auto", "the trials"), "rules": ("rules", "the rules")}


@dataclass(frozen=True)
class Change:
    text: str  # without its sign
    rose: bool
    better: bool


@dataclass(frozen=True)
class Headline:
    part: str
    measure: str
    text: str
    judged: Score
    beside: Score | None  # accuracy or RMSE, if the run is judged by something else
    r2: float | None
    change: Change | None  # at the viewed step, or over the Finish that led to it
    since: int | None  # the step that the change counts from, unless nothing can have changed
    made_up: str | None  # the note on validation rows that are not real
    optimistic: bool
    out_of_bag: str | None


@dataclass(frozen=True)
class MenuItem:
    method: str
    choice: Wording
    obstacle: str | None
    is_book: bool


@dataclass(frozen=True)
class Toolbar:
    score: Headline
    can_advance: bool
    next_tree: int  # the step at which an ensemble's next tree joined, for one who revisits it
    pruning: Wording | None  # the method being stepped
    cuts_left: int | None  # by it
    refusal: str | None  # its
    tab: tuple[str, str] | None  # that shows its work, and what that is called


@dataclass(frozen=True)
class Preview:
    """Of pruning the selected node, or restoring it."""

    score: str
    change: Change | None
    leaves: int


def toolbar_view(view: View) -> Toolbar:
    model, cuts_left, refusal = view.tree, None, None
    if view.pruner and view.can_change:
        try:
            cuts_left = model.plan((view.pruner,), view.job).step - model.step
        except Refusal as why:
            refusal = str(why)
    return Toolbar(
        _score(view),
        view.can_change and (bool(cuts_left) if view.pruner else not view.model.is_done(view.job)),
        _next_tree(view),
        WORDINGS[view.query.method] if view.pruner else None,
        cuts_left,
        refusal,
        TABS.get(view.query.method),
    )


def methods_menu(view: View) -> list[MenuItem]:
    return [
        MenuItem(name, WORDINGS[name], METHODS[pruner.method].obstacle(view.task), name in BOOKS)
        for name, pruner in PRUNERS.items()
        if not (name in BOOKS and METHODS[pruner.method].obstacle_given(view.task.regression, has_validation=True))
    ]


def preview_view(view: View) -> Preview | None:
    if view.ensemble or not view.tree.node(view.node).children:
        return None
    (then, leaves), now = toggled(view.tree, view.node), view.tree.measure(view.task.judged_on)
    return Preview(METRICS[view.task.metric].text(then), _change(view.task, now, then), leaves)


def toggled(model: TreeModel, node: int) -> tuple[float, int]:
    """The score and the leaves after pruning or restoring a node. Taking the last step back needs no copy."""
    part, latest = model.task.judged_on, model.step_at(model.step)
    is_grown = latest.action == Action.SPLIT and latest.reason != Reason.BY_HAND
    is_last = latest.node == node and (is_grown or latest.action == Action.PRUNE)
    if is_last and model.step_at(model.step - 1).action != Action.DROP:
        more = int(model.leaves_under[model.node(node).children].sum()) - 1
        return model.measure(part, step=model.step - 1), model.leaves + (-more if is_grown else more)
    after = model.toggled_at(node)
    return after.measure(part), after.leaves


def _score(view: View) -> Headline:
    model, task, part, words = view.model, view.task, view.task.judged_on, METRICS[view.task.metric]
    fit = model.metric(part) if task.regression else None
    judged = fit.judged if fit else model.judged(part)
    ensemble, since = view.ensemble, view.query.number("since")
    if since is None or since > view.step or not view.can_change:
        since = view.step - 1
    # A copy that is given a cut-off opens with another score, which its last step does not explain.
    is_copy = task.settings.cutoff is not None and not (view.run.can_undo or view.revisiting)
    if since in (-1, view.step) or is_copy or (ensemble and ensemble.rounds_at(since) == ensemble.rounds):
        since = None
    out_of_bag = ensemble.measure("out_of_bag") if ensemble and "out_of_bag" in scored_rows(ensemble) else math.nan
    return Headline(
        PART_NAMES[part],
        words.name,
        words.text(judged.value),
        judged,
        None if task.metric == task.usual_metric else model.judged(part, task.usual_metric),
        fit.r2 if isinstance(fit, Fit) else None,
        None if since is None else _change(task, model.measure(part, step=since), model.measure(part)),
        since,
        view.app.datasets.made_up_note(RunSettings.of(task.settings).validation_dataset),
        model.is_optimistic,
        None if math.isnan(out_of_bag) else words.text(out_of_bag),
    )


def _next_tree(view: View) -> int:
    model, step = view.run.model, view.run_step + 1
    return model.member_at(step).last_step if isinstance(model, Ensemble) and view.revisiting else step


def _change(task: Task, before: float, after: float) -> Change | None:
    if not abs(change := float(after - before)) > 1e-9 * abs(before):  # or if either is undefined
        return None
    return Change(
        METRICS[task.metric].difference(abs(change)), change > 0, (change > 0) != (task.metric in LOWER_IS_BETTER)
    )
