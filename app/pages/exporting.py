"""The Export dialog. Its downloads are the API's own routes."""

from fastapi import APIRouter, Response, UploadFile

from app.exports import FORMATS, Format
from app.pages.bench import OpenBench
from app.pages.rendering import page
from app.web import WhileConnected
from app.web.scored import scored_file

router = APIRouter(prefix="/runs/{run_id}")


@router.get("/export")
def export_dialog(bench: OpenBench) -> Response:
    groups: dict[str, dict[str, Format]] = {}
    for name, described in FORMATS.items():
        groups.setdefault(described.group, {})[name] = described
    return page(bench.request, "exports/dialog.html", bench=bench, groups=groups)


@router.post("/score")
async def score_upload(bench: OpenBench, wait: WhileConnected, file: UploadFile) -> Response:
    return await wait(lambda job: scored_file(bench.app, bench.model, file, None, "same", job))
