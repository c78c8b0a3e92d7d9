"""The Regions tab."""

from dataclasses import dataclass

from app.drawing.regions import RegionChart, region_chart
from app.evaluation.parts import chart_size, part_chosen
from app.runs.view import View
from engine import Regions, regions


@dataclass(frozen=True)
class RegionsView:
    found: Regions
    chart: RegionChart
    attributes: list[tuple[str, str]]  # as options
    is_steps: bool


def content(view: View) -> RegionsView:
    task = view.task
    names = [column.name for column in task.attributes]
    x = name if (name := view.query.get("across")) in names else None
    y = name if (name := view.query.get("up")) in (*names, task.target.name) and name != x else None
    node = 0 if view.follows else view.node
    found = regions(view.model, x, y, part_chosen(view, "points", "train"), node)
    chart = region_chart(task, found, *chart_size(view, "regions"))
    return RegionsView(found, chart, [(name, name) for name in names], task.regression and not chart.areas)
