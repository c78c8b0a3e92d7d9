"""The Regions view."""

from dataclasses import dataclass

import numpy as np

from app.drawing.charts import Frame
from app.drawing.palette import Paint
from app.drawing.regions import RegionChart, outline, region_chart, region_frame
from app.drawing.scatter import Points, draw_points, paint_of, places, shades_of
from app.evaluation.ensemble_regions import EnsembleChart
from app.evaluation.parts import part_chosen
from app.explanations.nodes import prediction_text
from app.runs.paging import row_link
from app.runs.selection import PartRow, Selection
from app.runs.view import View
from app.web.figures import plural
from app.web.sizes import Size
from engine import Floats, Regions, regions

USUAL_SIZE = Size(369, 433)
WIDE = 360  # enough for a third menu beside those of the axes


@dataclass(frozen=True)
class Ring:
    """Around the selected row, which is drawn even if the sample lacks it."""

    x: int
    y: int
    paint: Paint


@dataclass(frozen=True)
class RegionsView:
    size: Size
    selected: Selection
    found: Regions
    frame: Frame
    chart: RegionChart
    points: Points
    links: list[tuple[int, str, str]]  # each node that has a region, with its name and its path
    outline: str  # of the selection
    needs_more: bool  # the selection has conditions on other attributes too
    ring: Ring | None
    row_link: str  # without the row's place
    attributes: list[tuple[str, str]]  # as options
    ensemble: EnsembleChart | None
    is_wide: bool


def content(view: View) -> RegionsView:
    task, selected, size = view.task, Selection(view), view.size("regions", USUAL_SIZE)
    names = [column.name for column in task.attributes]
    x = name if (name := view.query.get("across")) in names else None
    y = name if (name := view.query.get("up")) in (*names, task.target.name) and name != x else None
    found = regions(view.model, x, y, part_chosen(view, "rows_part", "train"), view.job)
    ensemble = EnsembleChart(view, view.ensemble, found, size) if view.ensemble else None
    if ensemble:
        found, frame, chart, at = ensemble.found, ensemble.frame, ensemble.shading.chart, ensemble.places
    else:
        frame = region_frame(found, size)
        chart, at = region_chart(task, found, frame), places(found, frame)

    is_lit = np.full(len(found.points.rows), not selected.node)
    if selected.node:
        is_lit[selected.rows(found.points.part, found.points.rows)[0]] = True
    sizes = task.parts[found.points.part].size
    weights = ensemble.weights if ensemble else (sizes[found.points.rows] if len(sizes) else None, None)
    points = draw_points(task, found, frame, at, is_lit, *weights)
    kind = f"Tree {view.member + 1:,}’s leaf" if ensemble else "Rule" if view.model.kind == "rules" else "Leaf"
    return RegionsView(
        size=size,
        selected=selected,
        found=found,
        frame=frame,
        chart=chart,
        points=points,
        links=[
            (node.id, f"{kind} for {prediction_text(node.task, node.value)}, from {plural(node.n, 'row')}", d)
            for node, d in zip(view.tree.walk(list(chart.nodes)), chart.nodes.values(), strict=True)
        ],
        outline=outline(found, frame, selected.clauses) if selected.node else "",
        needs_more=any(clause.attribute not in (found.x.attribute, found.y.attribute) for clause in selected.clauses),
        ring=_ring(found, frame, at, selected.row) if selected.row else None,
        row_link=f"{row_link(view)}{found.points.part}.",
        attributes=[(name, name) for name in names],
        ensemble=ensemble,
        is_wide=size.width >= WIDE,
    )


def _ring(found: Regions, frame: Frame, at: tuple[Floats, Floats], row: PartRow) -> Ring | None:
    data = row.task.parts[row.part].take(np.array([row.index]))
    if row.part == found.points.part and (drawn := np.flatnonzero(found.points.rows == row.index).tolist()):
        x, y = at[0].item(drawn[0]), at[1].item(drawn[0])
    else:
        across, up = (axis.place(data).clip(*axis.span).item() for axis in (found.x, found.y))
        x, y = frame.x(across), frame.y(up)
    return (
        None
        if np.isnan(x + y)
        else Ring(round(x), round(y), paint_of(row.task, shades_of(row.task, data.target).item()))
    )
