"""The tab of training and validation scores over the steps. A click on it revisits a step."""

from dataclasses import dataclass

import numpy as np

from app.drawing.charts import Frame, Tick, extent, spaced
from app.pages.bench import Bench
from app.pages.toolbar import PART_NAMES, score_text
from app.services.study import Part
from app.wording.figures import short
from engine.codes import Action

MOST_POINTS, MOST_LINKS = 240, 40
LABEL_ROOM = 15
DRAWN: tuple[Part, ...] = ("train", "validation")  # never the test rows, which must not steer anything


@dataclass(frozen=True)
class Curve:
    part: Part
    d: str
    y: float  # at the viewed step
    label: str
    label_y: float


@dataclass(frozen=True)
class Curves:
    frame: Frame
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    curves: list[Curve]
    now: float
    pruning_from: float | None
    links: list[tuple[int, float]]  # a step, and the left of its strip
    link_width: float


def view(bench: Bench) -> Curves:
    model, regression = bench.run.model, bench.study.regression
    scores = {part: model.scores(part) for part in DRAWN if len(bench.study.parts[part])}
    low, high = extent(*scores.values(), pad=0.08)
    span = max(model.tree.step, 4)
    frame = Frame.of((0, span), (max(low, 0), high if regression else min(high, 1)), height=150, right=104)

    shown = np.union1d(spaced(model.tree.step + 1, MOST_POINTS), [bench.step])
    heights = _apart([frame.y(values[-1]) + 4 for values in scores.values()], frame)
    curves = [
        Curve(
            part,
            frame.line(shown, values[shown]),
            frame.y(values[bench.step]),
            f"{PART_NAMES[part]} {score_text(model, values[bench.step])}",
            height,
        )
        for (part, values), height in zip(scores.items(), heights, strict=True)
    ]
    grown = int(np.flatnonzero(model.tree.steps["action"] <= Action.LEAF)[-1])
    linked = spaced(model.tree.step + 1, MOST_LINKS)
    width = (frame.x.end - frame.x.start) / span * max(model.tree.step / (MOST_LINKS - 1), 1)
    return Curves(
        frame,
        frame.x.ticks(4, lambda step: f"{step:,.0f}" if step else "step 0", whole=True),
        frame.y.ticks(5, None if regression else lambda share: f"{short(100 * share)}%"),
        curves,
        frame.x(bench.step),
        frame.x(grown) if grown < model.tree.step else None,
        list(zip(linked.tolist(), (frame.x.all(linked) - width / 2).round(1).tolist(), strict=True)),
        round(width, 1),
    )


def _apart(heights: list[float], frame: Frame) -> list[float]:
    """Two labels that would overlap make room for each other."""
    if len(heights) < 2 or abs(heights[0] - heights[1]) >= LABEL_ROOM:
        return heights
    top = max((sum(heights) - LABEL_ROOM) / 2, frame.y.end)
    return [top, top + LABEL_ROOM][:: 1 if heights[0] <= heights[1] else -1]
