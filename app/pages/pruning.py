"""Pruning on the page: the tint of each possible cut, the cost-complexity plot, and what Auto tried."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from fastapi import APIRouter, Response

from app.drawing.charts import Frame, Tick, extent
from app.drawing.marks import Marks, Tint
from app.pages.bench import Bench, Visiting
from app.pages.replies import changed
from app.services import complexity
from app.services.cuts import Candidates, validation_tallies
from app.services.study import Study
from app.wording.figures import percent, plural, short
from app.wording.trials import trial_text
from engine.arrays import Floats
from engine.codes import State
from engine.pruning.reduced_error import AS_LEAF, AS_SUBTREE
from engine.pruning.tuning import MILD
from engine.pruning.validating import FOLDS

router = APIRouter(prefix="/runs/{run_id}")

MOST_POINTS = 60
TICK_GAP = 52  # pixels that a label of alpha needs


@router.post("/path/{index}")
async def keep_tree(visit: Visiting, index: int) -> Response:
    return await changed(visit, lambda model, job: Candidates.of(model).kept(index), method=None)


def uses(bench: Bench, method: str) -> bool:
    """Whether it is the method chosen or, if none is, the one in the settings."""
    return method == (bench.place.method or bench.study.settings.pruning)


def is_auto(bench: Bench) -> bool:
    return uses(bench, "auto")


def has_path(bench: Bench) -> bool:
    """Auto's trials take the plot's place."""
    return not is_auto(bench)


def gain_marks(bench: Bench) -> Marks | None:
    """While reduced-error pruning is what Step does."""
    model, regression = bench.model, bench.study.regression
    growing = model.counts[State.OPEN] and not bench.pruner
    if not uses(bench, "reduced_error") or growing or bench.study.judged_on != "validation":
        return None
    tallies = validation_tallies(model)
    gains = tallies[:, AS_SUBTREE] - tallies[:, AS_LEAF]

    def tint(node: int) -> Tint | None:
        if model.tree.nodes[node]["state"] != State.SPLIT:
            return None
        if not (gain := float(gains[node])):
            return Tint("even", "0", "Pruning here would make no difference on the validation rows")
        size = short(abs(gain), 2)
        effect = (
            f"{'lower' if gain > 0 else 'raise'} the squared error on the validation rows by {short(abs(gain))}"
            if regression
            else f"{'gain' if gain > 0 else 'lose'} {plural(abs(gain), 'validation row')}"
        )
        if gain > 0:
            return Tint("good", f"+{size}", f"Pruning here would {effect}", gain / gains.max())
        return Tint("bad", f"−{size}", f"Pruning here would {effect}", gain / gains.min())

    what = "Squared error on the validation rows saved" if regression else "Validation rows gained"
    return Marks(tint, legend=f"{what} (+) or lost (−) by pruning a node")


def _in_words(study: Study) -> tuple[Callable[[Floats], Floats], Callable[[float], str]]:
    """How mean losses are shown: as an error rate, or as an RMSE."""
    return (np.sqrt, short) if study.regression else (np.asarray, percent)


class Point(NamedTuple):
    number: int  # of its tree on the path
    x: float
    left: float  # of the strip that picks it
    width: float
    text: str


@dataclass(frozen=True)
class PathPlot:
    frame: Frame
    measure: str
    lines: dict[str, str]  # by series
    band: str  # one standard error on each side of the cross-validated line
    y_ticks: list[Tick]
    leaf_ticks: list[Tick]
    alpha_ticks: list[Tick]
    points: list[Point]
    choices: dict[str, tuple[Point, float]]  # "Best" and "1 SE", each with its height
    shown: Point | None
    figures: dict[str, str]  # of the tree shown, by series


def path_view(bench: Bench) -> PathPlot | None:
    """Size runs along the bottom on a log scale, and the alpha that gives each size along the top."""
    found = Candidates.of(bench.model)
    if len(found.leaves) < 2:
        return None
    (scaled, spelled), judged, current = _in_words(bench.study), found.cross_validated(bench.job), found.current
    series = {str(part): scaled(errors) for part, errors in found.errors.items()}
    picks, edges = {}, []
    if judged:
        series["folds"] = scaled(judged.error)
        best, one_se = judged.choice("best"), judged.choice("one_se")
        picks = {"Best, 1 SE": best} if best == one_se else {"Best": best, "1 SE": one_se}
        edges = [scaled((judged.error + sign * judged.standard_error).clip(min=0)) for sign in (1, -1)]
    size, alpha = np.log(found.leaves), found.path.alpha
    frame = Frame.of(
        extent(size, pad=0.03), (0, extent(*series.values(), *edges)[1]), height=132, left=46, top=20, bottom=20
    )

    # Evenly along the axis, and always those that matter.
    even = np.searchsorted(-size, -np.linspace(0, size[0], MOST_POINTS))
    some = even if len(size) > MOST_POINTS else np.arange(len(size))
    drawn = np.unique([*some, *picks.values(), current or 0])[::-1]
    xs = frame.x.all(size[drawn])
    sides = np.concatenate(([frame.x.start], (xs[1:] + xs[:-1]) / 2, [frame.x.end])).round(1)
    points = {
        index: Point(index, x, left, round(right - left, 1), _tree_text(found.leaves[index], alpha[index]))
        for index, x, left, right in zip(drawn.tolist(), xs.tolist(), sides.tolist(), sides[1:].tolist(), strict=False)
    }
    labelled: list[Point] = []
    for point in points.values():
        if not labelled or point.x - labelled[-1].x >= TICK_GAP:
            labelled.append(point)
    return PathPlot(
        frame=frame,
        measure=_measure(bench.study),
        lines={name: frame.line(size[drawn], values[drawn]) for name, values in series.items()},
        band=frame.band(size[drawn], edges[0][drawn], edges[1][drawn]) if edges else "",
        y_ticks=frame.y.ticks(3, None if bench.study.regression else lambda share: f"{short(100 * share)}%"),
        leaf_ticks=[Tick(point.x, f"{found.leaves[point.number]:,}") for point in labelled],
        alpha_ticks=[Tick(point.x, short(alpha[point.number], 2)) for point in labelled],
        points=list(points.values()),
        choices={name: (points[index], frame.y(series["folds"][index])) for name, index in picks.items()},
        shown=None if current is None else points[current],
        figures={} if current is None else {name: spelled(values[current]) for name, values in series.items()},
    )


def _tree_text(leaves: int, alpha: float) -> str:
    return f"{plural(leaves, 'leaf', 'leaves')}, α = {short(alpha, 3)}"


def _measure(study: Study) -> str:
    return "RMSE" if study.regression else "Weighted error" if study.settings.class_weight else "Error"


class Tried(NamedTuple):
    text: str
    leaves: int
    error: str


@dataclass(frozen=True)
class Trials:
    tried: list[Tried]  # the chosen one first, then by error
    measure: str
    folds: int
    repeats: int
    start: float | None  # the confidence of the pessimistic pruning that comes before a limit or a cp


def auto_view(bench: Bench) -> Trials | None:
    if (found := complexity.tuning(bench.study, bench.job)) is None:
        return None
    scaled, spelled = _in_words(bench.study)
    errors = scaled(found.estimates.error)
    return Trials(
        [Tried(trial_text(found.trials[at]), int(found.leaves[at]), spelled(errors[at])) for at in found.ranking],
        _measure(bench.study),
        min(FOLDS, len(bench.study.parts["train"])),
        found.repeats,
        None if bench.study.regression else MILD,
    )
