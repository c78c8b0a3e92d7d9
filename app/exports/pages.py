"""The Export dialog. Its downloads are the API's own routes."""

from fastapi import APIRouter, Response, UploadFile

from app.exports import FORMATS, Format
from app.exports.uploads import scored_file
from app.runs.view import OpenView
from app.web import WhileConnected
from app.web.rendering import page

router = APIRouter(prefix="/runs/{run_id}")


@router.get("/export")
def export_dialog(view: OpenView) -> Response:
    groups: dict[str, dict[str, Format]] = {}
    for name, described in FORMATS.items():
        groups.setdefault(described.group, {})[name] = described
    return page(view.request, "exports/dialog.html", view=view, groups=groups)


@router.post("/score")
async def score_upload(view: OpenView, wait: WhileConnected, file: UploadFile) -> Response:
    return await wait(lambda job: scored_file(view.app, view.model, file, None, "same", job))
