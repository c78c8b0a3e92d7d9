"""The ROC view: that curve or one of its kin, and what the cut-off that is dragged along them does."""

from contextlib import suppress
from decimal import ROUND_FLOOR, Decimal

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from app.drawing.marks import Marks, Tint
from app.errors import Forbidden, Refusal
from app.evaluation.curves import CURVES, Chart, Plot
from app.evaluation.parts import class_chosen, part_chosen
from app.runs.replies import to_new_run
from app.runs.view import OpenView, View
from app.web import path_for
from app.web.figures import amount, fixed, percent, short
from app.web.progress import with_progress
from app.web.sizes import Size
from engine import Ints, Job, cached_property, cutoffs, nodes_called, with_cutoff

router = APIRouter(prefix="/runs/{run_id}/cutoff")

USUAL = Size(369, 280)
MOST_STOPS = 200  # at which a drag can rest. Any other cut-off can be typed.


def cutoff_asked(view: View) -> float | None:
    """As a share or in per cent, with a point or a comma."""
    text = view.query.get("cutoff").strip().replace(",", ".")
    with suppress(ValueError):
        value = float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
        return abs(value) if 0 <= value <= 1 else None
    return None


class CutoffView:
    """A `place` is one of the distinct cut-offs, from the highest down. The `stops` are those to drag to."""

    def __init__(self, view: View) -> None:
        self.view, self.task, self.curves = view, view.task, CURVES
        self.part, self.label = part_chosen(view, "judged", view.task.judged_on), class_chosen(view) or 0
        self.key = view.query.get("curve") if view.query.get("curve") in CURVES else "roc"
        self.curve, self.name = CURVES[self.key], view.task.classes[self.label]
        self.found, self.size = cutoffs(view.model, self.part, self.label), view.size("cutoff", USUAL)
        self.is_defined = bool(self.found.own.positives and self.found.own.negatives)
        self.is_binary, order = len(self.task.classes) == 2, [self.label, 1 - self.label]
        self.other = self.task.classes[order[1]] if self.is_binary else "other"
        self.costs = self.task.costs[order][:, order] if self.is_binary and self.task.costs is not None else None
        self.asked = cutoff_asked(view)
        self.first = int(self.found.roc.cutoff[1] >= 1)  # no cut-off keeps out a row that is certain

    # Which cut-off

    @cached_property
    def own(self) -> float:
        """The run's own, or the nearest to what it predicts: class weights, or more classes, leave it none."""
        if self.task.settings.cutoff is not None:
            return self.task.settings.cutoff
        place, even = int(abs(self.found.calls().called - self.found.own.called).argmin()), 0.5
        if self.costs is not None and (stakes := self.costs[[0, 1], [1, 0]] - self.costs.diagonal()).min() > 0:
            even = float(f"{stakes[1] / stakes.sum():.4g}")
        return even if self.found.place_of(even) == place else self.rounded(place)

    @cached_property
    def cutoff(self) -> float:
        return self.own if self.asked is None else self.asked

    @cached_property
    def cheapest(self) -> int | None:
        if self.costs is None:
            return None
        return self.first + int(self.found.calls(slice(self.first, None)).cost(self.costs).argmin())

    @cached_property
    def stops(self) -> Ints:
        """In the order in which they go across the chart."""
        places = np.union1d(self.found.spread(MOST_STOPS), [self.found.place_of(self.own), self.cheapest or self.first])
        return places[places >= self.first][:: 1 if self.curve.point else -1]

    @property
    def stop(self) -> int:
        return int(abs(self.stops - self.found.place_of(self.cutoff)).argmin())

    def value_at(self, place: int) -> float:
        return self.own if place == self.found.place_of(self.own) else self.rounded(place)

    def rounded(self, place: int) -> float:
        """A cut-off for that place, in the fewest digits from two that keep it there."""
        highest, *lower = self.found.roc.cutoff[place : place + 2].clip(0, 1).tolist()
        shorter = (float(Decimal(str(highest)).quantize(Decimal(10) ** -n, ROUND_FLOOR)) for n in range(2, 18))
        return next((each for each in shorter if not lower or each > lower[0]), float(highest))

    # What it does

    def figures(self, values: list[float]) -> list[dict[str, str]]:
        """The texts at each of these cut-offs, by their slots in the template."""
        calls, found = self.found.at(values), []
        columns = *calls.cells.reshape(4, -1), calls.called, calls.precision, calls.recall, calls.share, calls.lift
        for value, line in zip(values, np.column_stack(columns).tolist(), strict=True):
            *cells, called, precision, recall, share, lift = line
            texts = dict(zip(("tp", "fn", "fp", "tn", "called"), map(amount, (*cells, called)), strict=True))
            texts |= {"precision": percent(precision), "recall": percent(recall), "share": percent(share)}
            texts |= {"fpr": percent(cells[2] / calls.negatives), "lift": fixed(lift, 2)}
            texts |= {"right": amount(cells[0] + cells[3]), "accuracy": percent((cells[0] + cells[3]) / sum(cells))}
            if self.costs is not None:
                terms = [(rows, cost) for rows, cost in zip(cells, self.costs.ravel().tolist(), strict=True) if cost]
                texts["terms"] = " + ".join(f"{amount(rows)} × {short(cost, 6)}" for rows, cost in terms)
                texts["cost"] = short(sum(rows * cost for rows, cost in terms), 6)
            texts["said"] = f"{value}: precision {texts['precision']}, recall {texts['recall']}"
            found.append(texts | {"cutoff": np.format_float_positional(value, trim="-")})
        return found

    @property
    def stops_url(self) -> str:
        """It is the same for every cut-off, so the page fetches it once."""
        view = self.view
        path = path_for(view.request, "cutoff_stops", run_id=view.run.row.id)
        return view.query.but(cutoff=None, at=view.run.row.revision).on(path)

    def stop_values(self) -> list[float]:
        return list(map(self.value_at, self.stops.tolist()))

    @property
    def can_use(self) -> bool:
        """The test rows must choose nothing."""
        return self.view.is_owner and self.is_binary and self.part != "test"

    def chart(self) -> Chart:
        cheapest = None if self.cheapest is None else self.value_at(self.cheapest)
        return Plot(self.curve, self.found).chart(
            self.size, self.name, self.stop_values(), self.cutoff, self.own, cheapest
        )


def marks(view: View) -> Marks | None:
    """Once a cut-off is chosen: each leaf's probability, and the way to those that it calls positive."""
    if not view.query.shows("cutoff") or view.task.regression or view.model.kind != "tree":
        return None
    if (cutoff := cutoff_asked(view)) is None:
        return None
    label = class_chosen(view) or 0
    name, called = view.task.classes[label], nodes_called(view.tree, label, cutoff)

    def tint(number: int) -> Tint | None:
        if (node := view.tree.node(number)).is_split:
            return None
        chance = (node.probabilities or {})[name]
        meaning = f"P({name}) is {fixed(chance)}, {'so it is called' if number in called else 'below the cut-off'}"
        return Tint("good" if number in called else "even", fixed(chance, 2), meaning, float(number in called))

    return Marks(tint, called, f"Each leaf’s P({name}), lit from {cutoff:g} up", unfolds=False)


@router.get("/stops")
def cutoff_stops(view: OpenView) -> Response:
    """The figures at each stop of the chart, for someone who is about to drag."""
    shown = None if view.task.regression else CutoffView(view)
    return JSONResponse(shown.figures(shown.stop_values()) if shown and shown.is_defined else [])


@router.post("")
async def use_cutoff(view: OpenView) -> Response:
    """A new run with the model on view, which predicts by the cut-off on view."""
    if not view.is_owner:
        raise Forbidden("This run belongs to someone else. Fork it to give it a cut-off.")
    if len(view.task.classes) != 2:
        raise Refusal("A cut-off chooses between two classes. For more, give costs in the settings.")
    if view.query.get("cutoff") and cutoff_asked(view) is None:
        raise Refusal("A cut-off is a probability, from 0 to 1.")

    def start(job: Job) -> Response:
        with job.turn(view.task.cells):
            model = with_cutoff(view.model, CutoffView(view).cutoff)
            model.is_done(job)  # here, where it can be stopped
        run = view.app.runs.add(view.run.row.owner, view.run.row.name, model)
        return to_new_run(view, run, view.query.preferences.but(curve=view.query.get("curve")))

    return await with_progress(view.request, start)
