"""Editing a small table into a new data set: from its preview, or from a run, to see how the tree changes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from app.errors import Refusal
from app.pages.bench import OpenBench
from app.pages.place import Place
from app.pages.rendering import page, redirect
from app.pages.watching import watched
from app.services.datasets import CellEdit, Edit
from app.services.jobs import Job
from app.tables import Table
from app.tables.forms import SPACES
from app.web import App, Caller, path_for

router = APIRouter()

MOST_CELLS = 6000
NO_BREAKS = str.maketrans({"\n": None, "\r": None, "\0": "\ufffd"})  # as a text field holds them


def is_small(table: Table) -> bool:
    return table.about.rows * len(table.names) <= MOST_CELLS


def _rows(table: Table) -> list[list[str]]:
    return [[(text or "").translate(NO_BREAKS) for text in row] for row in zip(*table.texts(), strict=True)]


class Grid:
    """The form: every cell, row by row, with any new rows at the end."""

    def __init__(
        self,
        cell: Annotated[list[str], Form()],
        remove: Annotated[list[int] | None, Form()] = None,
    ) -> None:
        self._cells, self._removed = cell, remove or []

    def edit(self, table: Table) -> Edit:
        width, count = len(table.names), table.about.rows
        if not is_small(table) or len(self._cells) % width or len(self._cells) < width * count:
            raise Refusal("These cells do not fit the table. Reload the page, and edit it again.")
        rows = [self._cells[at : at + width] for at in range(0, len(self._cells), width)]
        cells = [
            CellEdit(row=index, column=name, text=new)
            for index, pair in enumerate(zip(_rows(table), rows, strict=False))
            for name, old, new in zip(table.names, *pair, strict=True)
            if new != old
        ]
        added: list[list[str | None]] = [list(row) for row in rows[count:] if "".join(row).strip(SPACES)]
        if not (cells or added or self._removed):
            raise Refusal("Nothing has changed yet. Change a cell, fill in the new row, or tick a row to remove.")
        return Edit(cells=cells, added=added, removed=sorted(set(self._removed))[:count])


Edited = Annotated[Grid, Depends()]


def _editor(request: Request, table: Table, action: str, **context: object) -> Response:
    rows = _rows(table) if is_small(table) else None
    return page(request, "data/editor.html", table=table, rows=rows, action=action, most=MOST_CELLS, **context)


@router.get("/data/{dataset_id}/edit")
def editor_dialog(request: Request, app: App, caller: Caller, dataset_id: str) -> Response:
    table = app.datasets.table(app.datasets.get(caller.owner, dataset_id))
    return _editor(request, table, path_for(request, "save_edits", dataset_id=dataset_id), preview=None)


@router.post("/data/{dataset_id}/edit")
def save_edits(request: Request, app: App, caller: Caller, dataset_id: str, grid: Edited) -> Response:
    old = app.datasets.get(caller.owner, dataset_id)
    table = app.datasets.table(old)
    new = app.datasets.edit(caller.ensure(), table, old.name, grid.edit(table))
    return redirect(request, path_for(request, "preview", dataset_id=new.id))


@router.get("/runs/{run_id}/data")
def run_data_dialog(bench: OpenBench, caller: Caller) -> Response:
    dataset = bench.run.row.dataset
    may_see = bench.app.datasets.is_visible(caller.owner, dataset)
    preview = path_for(bench.request, "preview", dataset_id=dataset) if may_see else None
    return _editor(bench.request, bench.study.table, bench.url("rerun_edited"), bench=bench, preview=preview)


@router.post("/runs/{run_id}/data")
async def rerun_edited(bench: OpenBench, caller: Caller, grid: Edited) -> Response:
    owner = caller.ensure()

    def rerun(job: Job) -> Response:
        run = bench.app.library.rerun(owner, bench.run.row.id, grid.edit(bench.study.table), job)
        pruning = Place.of({"method": bench.place.method})  # the one chosen from the menu stays chosen
        return redirect(bench.request, pruning.on(path_for(bench.request, "workbench", run_id=run.row.id)))

    return await watched(bench.request, rerun)
