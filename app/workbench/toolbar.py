"""The toolbar, the score beside it, and what may be done at the selected node."""

from dataclasses import dataclass

from app.errors import Refusal
from app.explanations.cuts import WORDINGS, Wording
from app.explanations.scores import PART_NAMES, score_text
from app.runs.settings import RunSettings
from app.runs.view import View
from app.web.figures import fixed, short
from engine import METHODS, Metric, Model

# The tab that shows each method's work
TABS = {"cost_complexity": {"left": "path"}, "auto": {"left": "auto"}, "rules": {"right": "rules"}}


@dataclass(frozen=True)
class Change:
    text: str  # without its sign
    rose: bool
    better: bool


@dataclass(frozen=True)
class Score:
    part: str
    measure: str
    text: str
    metric: Metric
    change: Change | None  # at the viewed step, or over the Finish that led to it
    since: int  # the step that the change counts from
    made_up: str | None  # the note on validation rows that are not real
    optimistic: bool


@dataclass(frozen=True)
class MenuItem:
    method: str
    choice: Wording
    obstacle: str | None
    tabs: dict[str, str]  # that open with it


@dataclass(frozen=True)
class Toolbar:
    score: Score
    can_advance: bool
    methods: list[MenuItem]
    pruning: Wording | None  # the method being stepped
    cuts_left: int | None  # by it
    refusal: str | None  # its


@dataclass(frozen=True)
class Preview:
    """Of pruning the selected node, or restoring it."""

    score: str
    change: Change | None
    leaves: int


def toolbar_view(view: View) -> Toolbar:
    model, cuts_left, refusal = view.model, None, None
    if view.pruner and view.can_change:
        try:
            cuts_left = model.plan((view.pruner,), view.job).step - model.step
        except Refusal as why:
            refusal = str(why)
    return Toolbar(
        _score(view),
        view.can_change and (bool(cuts_left) if view.pruner else not model.is_done(view.job)),
        [
            MenuItem(name, WORDINGS[name], method.obstacle(view.task), TABS.get(name, {}))
            for name, method in METHODS.items()
        ],
        WORDINGS[view.pruner.method] if view.pruner else None,
        cuts_left,
        refusal,
    )


def preview_view(view: View) -> Preview | None:
    if not view.model.node(view.node).children:
        return None
    after = view.model.toggled_at(view.node)
    return Preview(score_text(after.task, after.scores(after.task.judged_on)[-1]), _change(after), after.leaves)


def _score(view: View) -> Score:
    model, task = view.model, view.task
    metric = model.metric(task.judged_on)
    assert metric
    since = view.query.number("since")
    if since is None or since >= view.step or not view.can_change:
        since = view.step - 1
    return Score(
        PART_NAMES[task.judged_on],
        task.target.measure,
        score_text(task, metric.score),
        metric,
        _change(model, since),
        since,
        view.app.datasets.made_up_note(RunSettings.of(task.settings).validation_dataset),
        bool(task.overlap) or model.tuned_on_validation,
    )


def _change(model: Model, since: int = -2) -> Change | None:
    scores, regression = model.scores(model.task.judged_on), model.task.regression
    if len(scores) < 2 or abs(change := float(scores[-1] - scores[since])) <= 1e-9 * scores[since]:
        return None
    size = abs(change) if regression else abs(100 * change)
    text = short(size, 3) if regression else fixed(size, 1) if size >= 0.1 else short(size, 1)
    return Change(text, change > 0, (change > 0) != regression)
