"""Routes that take a tree out: as a file, as predictions for a file, or as a saved run."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from app.exports import FORMATS, format_named
from app.services.jobs import Job
from app.web import Caller
from app.web.downloads import download
from app.web.services import App

router = APIRouter(prefix="/runs", tags=["Exports"])

CELLS_PER_NODE = 20  # writing a node out costs about as much as growing on so many cells


@router.get("/{run_id}/export/{format}", response_class=Response)
def export_run(
    app: App,
    caller: Caller,
    run_id: str,
    name: Annotated[str, Path(alias="format", json_schema_extra={"enum": list(FORMATS)})],
    step: int | None = None,
) -> Response:
    """The tree as a file; with `step`, as it was after that step."""
    chosen, run = format_named(name), app.runs.open(caller.owner, run_id)
    model = run.model if step is None else run.model.at(step)
    with Job().turn(CELLS_PER_NODE * model.nodes):
        return download(chosen.write(model, run.row.name), run.row.name, chosen.suffix, chosen.media_type)
