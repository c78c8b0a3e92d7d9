"""Bringing in a file or pasted text: a table to preview, or a saved run to open."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile

from app.datasets.reading import ReadOptions
from app.datasets.reading.model import Encoding
from app.datasets.service import file_turn
from app.errors import Refusal, status_of
from app.runs import saving
from app.runs.services import App
from app.web import Caller, WhileConnected, path_for
from app.web.rendering import is_htmx, page, redirect
from engine import DateOrder, DecimalMark, Job, quoted

router = APIRouter(prefix="/data")

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


async def _reading(
    sheet: Annotated[str | None, Form(max_length=200)] = None,
    encoding: Annotated[Encoding | None, Form()] = None,
    separator: Annotated[str, Form()] = "",
    header_row: Annotated[int | None, Form(ge=0, lt=2**31)] = None,
    drop_rows: Annotated[str, Form()] = "",
    decimal: Annotated[DecimalMark | None, Form()] = None,
    date_order: Annotated[DateOrder | None, Form()] = None,
    missing: Annotated[str, Form()] = "",
) -> dict[str, Any]:
    """The fields of datasets/macros.html as read options. An empty one is left to be detected."""
    rows = drop_rows.replace(",", " ").split()
    if wrong := [row for row in rows if not re.fullmatch("[1-9][0-9]{0,8}", row)]:
        raise Refusal(f"{quoted(wrong[0])} is no row number. List the rows to leave out like this: 3, 17.")
    return {
        "sheet": sheet,
        "encoding": encoding,
        "separator": SEPARATORS.get(separator),
        "header_row": header_row,
        "drop_rows": list(map(int, rows)),
        "decimal": decimal,
        "date_order": date_order,
        "missing": lines(missing),
    }


Reading = Annotated[dict[str, Any], Depends(_reading)]


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


@router.post("")
async def upload_table(
    request: Request,
    app: App,
    caller: Caller,
    wait: WhileConnected,
    reading: Reading,
    file: UploadFile | None = None,
    text: Annotated[str, Form()] = "",
) -> Response:
    def take_in_turn(job: Job) -> str:
        with file_turn(file.size if file and file.filename else len(text)):
            return take(job)

    def take(job: Job) -> str:
        if file and file.filename:
            content, filename, name = file.file.read(), file.filename, None
        elif text.strip():
            content, filename, name = text.encode(errors="replace"), "", "Pasted table"
        else:
            raise Refusal("There is no table yet. Choose a file, or paste some rows.")
        if saving.is_saved_run(content) or filename.endswith(saving.SUFFIX):
            return path_for(request, "workbench", run_id=app.library.open_saved(caller.ensure(), content, job).row.id)
        described = app.datasets.add(caller.ensure(), content, filename, ReadOptions(**reading), name)
        return path_for(request, "preview", dataset_id=described.id)

    try:
        return redirect(request, await wait(take_in_turn))
    except Refusal as refusal:
        if is_htmx(request):  # the form is still there, with its file and its text
            raise
        return page(
            request, "datasets/refused.html", status_of(refusal), refusal=str(refusal), text=text, reading=reading
        )
