"""The Regions tab."""

from dataclasses import dataclass

from app.drawing.regions import RegionChart, region_chart
from app.pages.bench import Bench
from app.pages.views import chart_size, part_chosen
from app.services.regions import Regions, regions


@dataclass(frozen=True)
class RegionsView:
    found: Regions
    chart: RegionChart
    attributes: list[tuple[str, str]]  # as options
    is_steps: bool


def view(bench: Bench) -> RegionsView:
    study = bench.study
    names = [column.name for column in study.attributes]
    x = name if (name := bench.place.get("across")) in names else None
    y = name if (name := bench.place.get("up")) in (*names, study.target.name) and name != x else None
    node = 0 if bench.follows else bench.node
    found = regions(bench.model, x, y, part_chosen(bench, "points", "train"), node)
    chart = region_chart(study, found, *chart_size(bench, "regions"))
    return RegionsView(found, chart, [(name, name) for name in names], study.regression and not chart.areas)
