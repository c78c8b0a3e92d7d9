"""An uploaded file, sent back with its predictions: for the API and the page alike."""

from pathlib import PurePath

from fastapi import Response, UploadFile

from app.datasets.reading import ReadOptions
from app.datasets.service import BYTES_PER_CELL
from app.exports.scored import Format, scored
from app.runs.services import Services
from app.web.downloads import download
from engine.jobs import Job
from engine.model import Model


def scored_file(
    app: Services, model: Model, file: UploadFile, options: ReadOptions | None, to: Format, job: Job
) -> Response:
    filename = file.filename or ""
    with job.turn((file.size or 0) // BYTES_PER_CELL):
        done, unscored = scored(model, file.file.read(), filename, options or ReadOptions(), to, app.config.limits, job)
    reply = download(done.content, f"{PurePath(filename).stem} scored", done.suffix, done.media_type)
    reply.headers["treestep-unscored-rows"] = str(unscored)
    return reply
