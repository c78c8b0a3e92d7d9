"""The Settings dialog. Applying it starts a new run on the same data."""

import csv
import io
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, Request, Response

from app.datasets.examples import EXAMPLES
from app.datasets.reading import FileTable
from app.datasets.reading.model import ColumnInfo
from app.datasets.reading.orders import likely_order
from app.datasets.service import COMPANION
from app.errors import Forbidden, Refusal, status_of
from app.explanations.choices import GROUPS
from app.runs.replies import to_new_run
from app.runs.settings import RunSettings
from app.runs.view import OpenView, View
from app.web.rendering import is_htmx, page
from app.workbench.holding_out import HoldingOut, after_choice
from app.workbench.settings_form import (
    Field,
    Typed,
    after_book,
    after_switch,
    as_text,
    book_field,
    check_offered,
    fields_of,
    settings_from,
    typed_from,
)
from engine import Kind, Settings, cached_property, class_counts, frequencies

router = APIRouter(prefix="/runs/{run_id}/settings")

KINDS: dict[Kind, str] = {
    "numeric": "Numeric",
    "nominal": "Nominal",
    "ordinal": "Ordinal",
    "weight": "Weight",
    "ignore": "Left out",
}
MOST_WEIGHTS = 200  # classes that can be given a weight here
MOST_COSTED = 8  # classes in the matrix of costs


@dataclass(frozen=True)
class ColumnRow:
    info: ColumnInfo
    kind: Kind
    kinds: list[tuple[Kind, str]]
    order: str  # its labels, as a line of CSV


class CostCell(NamedTuple):
    name: str
    actual: str
    predicted: str
    text: str


class SettingsForm:
    """The form as it stands. Columns and classes are named in it by their position."""

    def __init__(self, view: View, typed: Typed | None = None) -> None:
        if not view.is_owner:
            raise Forbidden("This run belongs to someone else. Fork it to try other settings.")
        self.view, self.table, self.was = view, FileTable.of(view.task.table), RunSettings.of(view.task.settings)
        self.typed: Typed = self._as_it_was
        shown = dict(parse_qsl((typed or {}).get("shown", ""), keep_blank_values=True))
        if typed is not None:
            self.typed = after_choice(after_book(after_switch(typed, shown), shown), shown)
        self.target_at = self._position(self.typed.get("target"))
        retargeted = self.target_at != self._position(shown.get("for_target"))
        newly_costed = self.typed.get("costs") == "given" != shown.get("costs", "given")
        if retargeted:  # it was meant for other classes
            self.typed = {**self.typed, "positive": ""}
        if (retargeted or newly_costed) and self.typed.get("cutoff") == shown.get("cutoff"):  # it would overrule costs
            self.typed = {**self.typed, "cutoff": ""}
        self.target = self.table.names[self.target_at]
        self.holding_out = HoldingOut(self.table, self.was, self.typed, self.target)
        self.columns = [self._column(at, info) for at, info in enumerate(self.table.about.columns)]

    @cached_property
    def fields(self) -> dict[str, Field]:
        owner, dataset = self.view.run.row.owner, self.was.dataset
        others = [
            (other.id, other.name)
            for other in self.view.app.datasets.visible_to(owner)
            if other.id != dataset and any(column.name == self.target for column in other.about.columns)
        ]
        bundled = [(dataset + COMPANION, self._companion)] if self._companion else []
        menus = {"hold_out_by": self.holding_out.options}
        for name, offered in {"validation_dataset": [*bundled, *others], "test_dataset": others}.items():
            own = getattr(self.was, name)  # a fork's may be someone else's
            menus[name] = [("", "None"), *[(own, "This run's")] * (own not in (None, *dict(offered))), *offered]
        return fields_of(self.typed, self.columns[self.target_at].kind == "numeric", menus, self._fixed, self.classes)

    @cached_property
    def book(self) -> Field | None:
        return book_field(self.fields, self.columns[self.target_at].kind == "numeric")

    @property
    def shown(self) -> str:
        """It goes back with the form, to tell what has been changed since."""
        values = {field.name: field.value for field in (*self.fields.values(), self.book) if field}
        return urlencode(values | {"for_target": self.target_at})

    @cached_property
    def classes(self) -> dict[str, float]:
        """The target's, with their rows. Applying the form is what refuses too many, or unfit weights."""
        with suppress(Refusal):
            if self._kinds[self.target] != "numeric":
                target = self.table.column(self.target, "nominal")
                if len(target.labels) <= self.view.task.limits.max_classes:
                    return class_counts(target, frequencies(self.table, self._kinds))
        return {}

    @cached_property
    def costs(self) -> list[list[CostCell]]:
        """By true class and by prediction, if costs are to be given. Of many classes, only those that matter most."""
        if self.typed.get("costs") != "given":
            return []
        labels, named = list(self.classes), set(self._old_costs).union(*self._old_costs.values())
        ranks = [
            (str(at) != self.typed.get("positive"), label not in named, -self.classes[label], at)
            for at, label in enumerate(labels)
        ]
        places = sorted(rank[-1] for rank in sorted(ranks)[:MOST_COSTED])

        def cell(row: int, column: int) -> CostCell:
            name, was = f"cost-{self.target_at}-{row}-{column}", self._old_costs.get(labels[row], {})
            return CostCell(name, labels[row], labels[column], self.typed.get(name, as_text(was.get(labels[column]))))

        return [[cell(row, column) for column in places] for row in places]

    @cached_property
    def samples(self) -> list[list[int]] | None:
        """A book's own bootstrap samples stay while they are enough for the trees, and are of the same rows."""
        was, typed = self.was, {"validation": "0", **self.typed}
        deciding = ["subsample", "hold_out_by", "validation", "test", *["seed"] * bool(was.validation or was.test)]
        trees = typed.get("trees", "").strip()
        still_fit = (
            Settings.resolver({"ensemble": typed.get("ensemble")}, False).applies("samples")
            and self.target == was.target
            and all(typed.get(name, "").strip() == self._as_it_was.get(name, "") for name in deciding)
            and trees in ("", *map(str, range(len(was.samples or ()) + 1)))
        )
        return was.samples if still_fit else None

    @cached_property
    def weights(self) -> list[tuple[str, str]]:
        """Each class and what is typed for it, if weights are to be given."""
        if "class_weight" not in self.fields or self.fields["class_weight"].value != "given":
            return []
        labels = list(self.classes)[:MOST_WEIGHTS]
        return [(label, self.typed.get(f"weight-{self.target_at}-{at}", "")) for at, label in enumerate(labels)]

    def settings(self) -> RunSettings:
        check_offered(self.typed, self.fields)
        typed = {name: field.value for name, field in self.fields.items()}
        if typed["validation_dataset"] or (self._companion and not typed["validation"] and not typed["hold_out_by"]):
            typed["validation"] = "0"  # or the bundled rows would come back, as the default
        if typed["test_dataset"]:
            typed["test"] = "0"
        if typed.get("positive"):
            typed["positive"] = list(self.classes)[int(typed["positive"])]
        more: dict[str, Any] = {
            "target": self.target,
            **self._fixed,
            **self.holding_out.settings,
            "orders": {name: order for name, order in self.was.orders.items() if name == self.holding_out.name}
            | {row.info.name: _labels(row.order) for row in self.columns if row.order.strip()},
        }
        if self.weights:
            more["class_weight"] = {label: text.strip() for label, text in self.weights if text.strip()}
        return settings_from(typed, self.was.dataset, **more)

    @property
    def _fixed(self) -> dict[str, Any]:
        return {"columns": self._kinds, "samples": self.samples, "costs": self._new_costs or None}

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        return {row.info.name: row.kind for row in self.columns}

    @property
    def _old_costs(self) -> dict[str, dict[str, float]]:
        return (self.was.costs or {}) if self.target == self.was.target else {}

    @cached_property
    def _new_costs(self) -> dict[str, dict[str, str]]:
        """As typed. Those for which the matrix has no room stay as they were."""
        old = self._old_costs if self.costs else {}
        cells = {(actual, predicted): as_text(cost) for actual, row in old.items() for predicted, cost in row.items()}
        cells |= {(cell.actual, cell.predicted): cell.text.strip() for row in self.costs for cell in row}
        costs: dict[str, dict[str, str]] = {}
        for (actual, predicted), text in cells.items():
            if text:
                costs.setdefault(actual, {})[predicted] = text.replace("−", "-")
        return costs

    @property
    def _companion(self) -> str | None:
        """The name of the validation table that comes with the data set."""
        return example.validation_name if (example := EXAMPLES.get(self.was.dataset)) else None

    @cached_property
    def _as_it_was(self) -> dict[str, str]:
        task, target = self.view.task, self._position(None)
        labels = () if task.regression else self.table.column(task.target.name, "nominal").labels
        classes = {label: task.class_counts[label] for label in labels}  # an ordinal target has them in another order
        typed = typed_from(self.was, task.regression, math.ceil(task.parts["train"].n), classes)
        if self.was.hold_out_by is not None:
            typed["hold_out_by"] = str(self.table.position(self.was.hold_out_by))
        if isinstance(weights := self.was.class_weight, dict):
            typed |= {
                f"weight-{target}-{at}": f"{weights[label]:g}" for at, label in enumerate(labels) if label in weights
            }
        return typed

    def _position(self, typed: str | None) -> int:
        positions = {str(at): at for at in range(len(self.table.names))}
        return positions.get(str(typed), self.table.position(str(self.was.target)))

    def _column(self, at: int, info: ColumnInfo) -> ColumnRow:
        is_target = at == self.target_at
        can_weigh = info.can_be_numeric and not info.is_date and not is_target
        fits = {"numeric": info.can_be_numeric, "weight": can_weigh, "ignore": not is_target}
        kinds = [kind for kind in KINDS if fits.get(kind, True)]
        usual = self.was.columns[info.name]
        if is_target != (info.name == self.was.target):
            usual = self.table.target_kind(info.name) if is_target else info.natural_kind
        typed = self.typed.get(f"{'target-' * is_target}kind-{at}")
        row = ColumnRow(
            info, next((kind for kind in kinds if kind == typed), usual), [(k, KINDS[k]) for k in kinds], ""
        )
        if row.kind != "ordinal":
            return row
        order = self.typed.get(f"order-{at}")
        return replace(row, order=self._order(info.name) if order is None else order)

    def _order(self, name: str) -> str:
        try:
            return _line(self.was.orders.get(name) or likely_order(self.table, name))
        except Refusal:  # too many categories, as applying will say
            return ""


def _line(labels: list[str]) -> str:
    def quoted(label: str) -> str:
        csv.writer(out := io.StringIO()).writerow([label])
        return out.getvalue().removesuffix("\r\n")

    return ", ".join(map(quoted, labels))


def _labels(text: str) -> list[str]:
    try:
        rows = list(csv.reader(io.StringIO(text, newline=None), skipinitialspace=True))
    except csv.Error:
        raise Refusal("An order cannot be read. List the labels with commas between them.") from None
    return [label.strip() for row in rows for label in row if label.strip()]


async def _typed(request: Request) -> Typed:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


Form = Annotated[Typed, Depends(_typed)]


@router.get("")
def settings_dialog(view: OpenView) -> Response:
    return _shown(SettingsForm(view))


@router.post("/form")
def revise_settings(view: OpenView, typed: Form) -> Response:
    """The same form, with the fields and defaults that now apply."""
    return _shown(SettingsForm(view, typed))


@router.post("")
def apply_settings(view: OpenView, typed: Form) -> Response:
    form = SettingsForm(view, typed)
    try:
        run = view.app.runs.create(view.run.row.owner, form.settings())
    except Refusal as refusal:
        if is_htmx(view.request):
            raise
        return _shown(form, refusal)
    return to_new_run(view, run, view.query.preferences)


def _shown(form: SettingsForm, refusal: Refusal | None = None) -> Response:
    view, status = form.view, status_of(refusal) if refusal else 200
    return page(view.request, "workbench/settings.html", status, view=view, form=form, groups=GROUPS, refusal=refusal)
