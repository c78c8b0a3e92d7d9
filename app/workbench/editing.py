"""Editing a small table into a new data set: from its preview, or from a run, to see how the tree changes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from app.datasets.reading import FileTable
from app.datasets.reading.table import MOST_EDITABLE_CELLS
from app.datasets.service import CellEdit, Edit
from app.errors import Refusal
from app.runs.query import ViewQuery
from app.runs.replies import to_new_run
from app.runs.services import App
from app.runs.view import OpenView
from app.web import Caller, path_for
from app.web.progress import with_progress
from app.web.rendering import page, redirect
from engine import Job, forms

router = APIRouter()

NO_BREAKS = str.maketrans({"\n": None, "\r": None, "\0": "\ufffd"})  # as a text field holds them


def _rows(table: FileTable) -> list[list[str]]:
    return [[(text or "").translate(NO_BREAKS) for text in row] for row in zip(*table.texts(), strict=True)]


class Grid:
    """The form: every cell, row by row, with any new rows at the end."""

    def __init__(
        self,
        cell: Annotated[list[str], Form()],
        remove: Annotated[list[int] | None, Form()] = None,
    ) -> None:
        self._cells, self._removed = cell, remove or []

    def edit(self, table: FileTable) -> Edit:
        width, count = len(table.names), table.about.rows
        if not table.is_editable or len(self._cells) % width or len(self._cells) < width * count:
            raise Refusal("These cells do not fit the table. Reload the page, and edit it again.")
        rows = [self._cells[at : at + width] for at in range(0, len(self._cells), width)]
        cells = [
            CellEdit(row=index, column=name, text=new)
            for index, pair in enumerate(zip(_rows(table), rows, strict=False))
            for name, old, new in zip(table.names, *pair, strict=True)
            if new != old
        ]
        added: list[list[str | None]] = [list(row) for row in rows[count:] if "".join(row).strip(forms.SPACES)]
        if not (cells or added or self._removed):
            raise Refusal("Nothing has changed yet. Change a cell, fill in the new row, or tick a row to remove.")
        return Edit(cells=cells, added=added, removed=sorted(set(self._removed))[:count])


Edited = Annotated[Grid, Depends()]


def _editor(request: Request, table: FileTable, action: str, **context: object) -> Response:
    rows = _rows(table) if table.is_editable else None
    return page(
        request, "workbench/editor.html", table=table, rows=rows, action=action, most=MOST_EDITABLE_CELLS, **context
    )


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
def run_data_dialog(view: OpenView, caller: Caller) -> Response:
    dataset = view.run.row.dataset
    may_see = view.app.datasets.is_visible(caller.owner, dataset)
    preview = path_for(view.request, "preview", dataset_id=dataset) if may_see else None
    return _editor(view.request, FileTable.of(view.task.table), view.url("rerun_edited"), view=view, preview=preview)


@router.post("/runs/{run_id}/data")
async def rerun_edited(view: OpenView, caller: Caller, grid: Edited) -> Response:
    owner = caller.ensure()

    def rerun(job: Job) -> Response:
        run = view.app.library.rerun(owner, view.run.row.id, grid.edit(FileTable.of(view.task.table)), job)
        pruning = ViewQuery.of({"method": view.query.method})  # the one chosen from the menu stays chosen
        return to_new_run(view, run, pruning)

    return await with_progress(view.request, rerun)
