"""The toolbar, the score beside it, and what may be done at the selected node."""

from dataclasses import dataclass
from typing import get_args

from app.errors import Refusal
from app.pages.bench import Bench
from app.services.model import Model
from app.services.pruning import Method, obstacle, steered
from app.services.scores import Metric
from app.wording.choices import PRUNING, Choice
from app.wording.figures import fixed, short
from app.wording.scores import PART_NAMES, score_name, score_text
from engine.codes import State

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
    choice: Choice
    obstacle: str | None
    tabs: dict[str, str]  # that open with it


@dataclass(frozen=True)
class Toolbar:
    score: Score
    can_advance: bool
    methods: list[MenuItem]
    pruning: Choice | None  # the method being stepped
    cuts_left: int | None  # by it
    refusal: str | None  # its


@dataclass(frozen=True)
class Preview:
    """Of pruning the selected node, or restoring it."""

    score: str
    change: Change | None
    leaves: int


def toolbar_view(bench: Bench) -> Toolbar:
    model, cuts_left, refusal = bench.model, None, None
    if bench.pruner and bench.can_change:
        try:
            cuts_left = model.plan((bench.pruner,), bench.job).step - model.tree.step
        except Refusal as why:
            refusal = str(why)
    return Toolbar(
        _score(bench),
        bench.can_change and (bool(cuts_left) if bench.pruner else not model.is_done(bench.job)),
        [MenuItem(name, PRUNING[name], obstacle(bench.study, name), TABS.get(name, {})) for name in get_args(Method)],
        PRUNING[bench.pruner.method] if bench.pruner else None,
        cuts_left,
        refusal,
    )


def preview_view(bench: Bench) -> Preview | None:
    if bench.model.tree.nodes[bench.node]["state"] not in (State.SPLIT, State.PRUNED):
        return None
    after = bench.model.toggled_at(bench.node)
    return Preview(score_text(after.study, after.scores(after.study.judged_on)[-1]), _change(after), after.leaves)


def _score(bench: Bench) -> Score:
    model, study = bench.model, bench.study
    metric = model.metric(study.judged_on)
    assert metric
    since = bench.place.number("since")
    if since is None or since >= bench.step or not bench.can_change:
        since = bench.step - 1
    return Score(
        PART_NAMES[study.judged_on],
        score_name(study),
        score_text(study, metric.score),
        metric,
        _change(model, since),
        since,
        bench.app.datasets.made_up_note(study.settings.validation_dataset),
        bool(study.overlap) or steered(model),
    )


def _change(model: Model, since: int = -2) -> Change | None:
    scores, regression = model.scores(model.study.judged_on), model.study.regression
    if len(scores) < 2 or abs(change := float(scores[-1] - scores[since])) <= 1e-9 * scores[since]:
        return None
    size = abs(change) if regression else abs(100 * change)
    text = short(size, 3) if regression else fixed(size, 1) if size >= 0.1 else short(size, 1)
    return Change(text, change > 0, (change > 0) != regression)
