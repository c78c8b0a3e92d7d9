"""What was made of a table, and the controls that read it again otherwise. Each change is a new data set.

Forms name a column by its position, since they do not carry every name unchanged.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from app.datasets.reading import ColumnInfo, FileTable, ReadOptions
from app.datasets.reading.names import LONGEST_NAME
from app.datasets.reading.orders import likely_order
from app.datasets.service import DatasetInfo
from app.datasets.upload import Reading, lines
from app.errors import NotFound
from app.runs.algorithms import ALGORITHMS, ENSEMBLES
from app.runs.services import App, Services
from app.runs.settings import RunSettings
from app.web.caller import Caller, Credentials
from app.web.links import path_for
from app.web.progress import with_progress
from app.web.rendering import is_htmx, page, redirect
from engine import Algorithm, EnsembleMethod, Job, Kind

router = APIRouter(prefix="/data/{dataset_id}")

FIRST_ROWS, FIRST_COLUMNS = 6, 40
MOST_ORDERED = 490  # labels to put in order: each takes two of a form's 1,000 fields


@dataclass(frozen=True)
class Preview:
    request: Request
    app: Services
    caller: Credentials
    data: DatasetInfo

    @property
    def table(self) -> FileTable:
        return self.app.datasets.table(self.data)

    def url(self, route: str, **parameters: object) -> str:
        return path_for(self.request, route, dataset_id=self.data.id, **parameters)

    def column(self, position: int) -> ColumnInfo:
        if not 0 <= position < len(self.data.about.columns):
            raise NotFound("The table has no such column. Reload the page.")
        return self.data.about.columns[position]

    def values(self, column: ColumnInfo) -> str:
        """A few words beside its bars: its range, its order or its commonest labels."""
        labels = [bar.label for bar in column.distribution]
        if column.kind == "ordinal":
            return " < ".join(self.table.column(column.name).labels[:FIRST_COLUMNS])
        if column.natural_kind != "numeric" or column.distinct <= len(labels):
            return " · ".join(labels)
        return f"{labels[0].partition(' to ')[0]} to {labels[-1].rpartition(' to ')[2]}"

    def kinds(self, column: ColumnInfo) -> list[tuple[Kind, str]]:
        is_target = column.name == self.data.about.target
        is_amount = column.can_be_numeric and self.table.reading(column.name).form.holds == "number"
        choices: list[tuple[Kind, str, bool]] = [
            ("numeric", "Date" if column.is_date else "Numeric", column.can_be_numeric),
            ("nominal", "Nominal", True),
            ("ordinal", "Ordinal", True),
            ("ignore", "Left out", not is_target),
            ("weight", "Weight", is_amount and not is_target),
        ]
        return [(kind, name) for kind, name, is_offered in choices if is_offered]

    def shown(self, template: str, algorithm: str = "cart", asking: int | None = None) -> Response:
        about, table = self.data.about, self.table
        target = table.info(about.target)
        usual = RunSettings.resolver({}, regression=target.kind == "numeric")
        able = {
            group: {key: f"{words[key].name}: {words[key].known_for}" for key in usual.options(setting)}
            for group, setting, words in (("One tree", "algorithm", ALGORITHMS), ("Many trees", "ensemble", ENSEMBLES))
        }
        first = table.cells(range(min(FIRST_ROWS, about.rows)))
        return page(
            self.request,
            template,
            upload=self,
            about=about,
            target=target,
            algorithms=able,
            algorithm=algorithm if any(algorithm in group for group in able.values()) else "cart",
            names=table.names[:FIRST_COLUMNS],
            rows=[(number, cells[:FIRST_COLUMNS]) for number, cells in zip(table.row_numbers, first, strict=False)],
            asking=asking,
            editable=table.is_editable,
            flagged={finding.column: finding.code for finding in about.findings[::-1] if finding.level == "check"},
        )

    def reread(self, options: ReadOptions, algorithm: str, asking: int | None = None) -> Response:
        """`asking` is the position of a column whose dialog comes next."""
        data = self.data
        if options != data.about.options:
            data = self.app.datasets.reread(self.caller.ensure(), data.id, options)
        new = Preview(self.request, self.app, self.caller, data)
        if is_htmx(self.request):
            return new.shown("datasets/preview_body.html", algorithm, asking)
        return redirect(
            self.request, new.url("preview") if asking is None else new.url("column_dialog", position=asking)
        )


def _preview(request: Request, app: App, caller: Caller, dataset_id: str) -> Preview:
    return Preview(request, app, caller, app.datasets.get(caller.owner, dataset_id))


OpenPreview = Annotated[Preview, Depends(_preview)]
Chosen = Annotated[Literal[Algorithm, EnsembleMethod], Form()]  # carried along, so that the choice outlives a change


def _setting(options: ReadOptions, column: str, **values: Any) -> ReadOptions:
    """With these options of one column replaced, or removed where the value is empty."""
    update = {}
    for option, value in values.items():
        others = {name: old for name, old in getattr(options, option).items() if name != column}
        update[option] = others | ({column: value} if value else {})
    return options.model_copy(update=update)


@router.get("")
def preview(upload: OpenPreview) -> Response:
    return upload.shown("datasets/preview.html")


@router.post("/runs")
async def start_run(upload: OpenPreview, algorithm: Chosen = "cart") -> Response:
    asked = {"dataset": upload.data.id, "ensemble" if algorithm in ENSEMBLES else "algorithm": algorithm}
    owner = upload.caller.ensure()  # before the reply begins, which sets the cookie

    def start(_: Job) -> Response:
        run = upload.app.runs.create(owner, RunSettings.checked(asked))
        return redirect(upload.request, path_for(upload.request, "workbench", run_id=run.row.id))

    return await with_progress(upload.request, start)


@router.post("/target")
def choose_target(upload: OpenPreview, target: Annotated[int, Form()], algorithm: Chosen = "cart") -> Response:
    options, column = upload.data.about.options, upload.column(target)
    options = _setting(options, column.name, kinds=None) if column.kind == "weight" else options
    return upload.reread(options.merged({"target": column.name}), algorithm)


@router.post("/findings/{finding}/fixes/{fix}")
def apply_fix(upload: OpenPreview, finding: int, fix: int, algorithm: Chosen = "cart") -> Response:
    about = upload.data.about
    if not (0 <= finding < len(about.findings) and 0 <= fix < len(about.findings[finding].mends)):
        raise NotFound("There is no such fix. Reload the page.")
    return upload.reread(about.options.merged(about.findings[finding].mends[fix].change), algorithm)


@router.post("/columns/{position}/kind")
def choose_kind(
    upload: OpenPreview, position: int, kind: Annotated[Kind, Form()], algorithm: Chosen = "cart"
) -> Response:
    """Numbers and dates have an order. That of labels is guessed, and then asked for."""
    about, name = upload.data.about, upload.column(position).name
    options, is_asked = about.options, kind == "ordinal" and bool(upload.table.reading(name).labels)
    order = likely_order(upload.table, name) if is_asked else kind == "ordinal" and options.orders.get(name)
    for other in about.columns:
        if other.kind == kind == "weight":
            options = _setting(options, other.name, kinds=None)
    options = _setting(options, name, kinds=kind, orders=order).merged({"target": about.target})
    return upload.reread(options, algorithm, asking=position if is_asked else None)


@router.get("/columns/{position}")
def column_dialog(upload: OpenPreview, position: int) -> Response:
    column, options = upload.column(position), upload.data.about.options
    labels = upload.table.column(column.name).labels if column.kind == "ordinal" else ()
    return page(
        upload.request,
        "datasets/column.html",
        upload=upload,
        position=position,
        column=column,
        longest_name=LONGEST_NAME,
        labels=labels if len(labels) <= MOST_ORDERED else (),
        ends=labels[:1] + labels[-1:],
        missing=options.missing_in.get(column.name, []),
        not_missing=options.not_missing.get(column.name, []),
    )


@router.post("/columns/{position}")
def change_column(
    upload: OpenPreview,
    position: int,
    new_name: Annotated[list[str] | None, Form(alias="name")] = None,  # a list, since a blank would pass for absent
    missing: Annotated[str, Form()] = "",
    not_missing: Annotated[str, Form()] = "",
    label: Annotated[list[int] | None, Form()] = None,  # positions in the present order, each with its new rank
    rank: Annotated[list[float] | None, Form()] = None,
    algorithm: Chosen = "cart",
) -> Response:
    name = upload.column(position).name
    options = _setting(upload.data.about.options, name, missing_in=lines(missing), not_missing=lines(not_missing))
    if label and rank:
        labels, ranks = upload.table.column(name).labels, dict(zip(label, rank, strict=False))
        order = sorted(range(len(labels)), key=lambda at: ranks.get(at, at))
        options = _setting(options, name, orders=[labels[at] for at in order])
    return upload.reread(options.renamed({name: new_name[0]} if new_name else {}), algorithm)


@router.post("/sheet")
def choose_sheet(upload: OpenPreview, sheet: Annotated[int, Form(ge=0)], algorithm: Chosen = "cart") -> Response:
    """Nothing that was said of one sheet holds for another."""
    if sheet >= len(upload.data.about.sheets):
        raise NotFound("The workbook has no such sheet. Reload the page.")
    return upload.reread(ReadOptions(sheet=upload.data.about.sheets[sheet]), algorithm)


@router.get("/reading")
def reading_dialog(upload: OpenPreview) -> Response:
    return page(
        upload.request, "datasets/reading_dialog.html", upload=upload, reading=upload.data.about.options.model_dump()
    )


@router.post("/reading")
def change_reading(upload: OpenPreview, reading: Reading, algorithm: Chosen = "cart") -> Response:
    options = upload.data.about.options
    changed = {name: value for name, value in reading.items() if name != "sheet" and value != getattr(options, name)}
    return upload.reread(options.merged(changed).model_copy(update=changed), algorithm)
