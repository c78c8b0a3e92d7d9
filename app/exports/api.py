"""Routes that take a model out: as a file, as predictions for a file, or as a saved run."""

from typing import Annotated

from fastapi import APIRouter, Form, Path, Query, Response, UploadFile

from app.datasets.api import Options
from app.datasets.service import file_turn
from app.exports import FORMATS, format_named
from app.exports.outline import member_title
from app.exports.scored import Layout, scored_file
from app.exports.sql_dialects import DialectName
from app.runs import saving
from app.runs.schemas import Run, WhichMember
from app.runs.services import App
from app.runs.view import OpenRun, ViewedModel
from app.web import Caller, WhileConnected
from app.web.downloads import download
from app.web.jobs import SMALL_CELLS
from engine import Ensemble, Job, Using

router = APIRouter(prefix="/runs", tags=["Exports"])

CELLS_PER_NODE = 20  # writing a node out costs about as much as growing on so many cells
LONGEST_NAME = 45  # before a member's number, which a file's name must not lose


@router.get("/{run_id}/export/{format}", response_class=Response)
async def export_run(
    run: OpenRun,
    model: ViewedModel,
    wait: WhileConnected,
    name: Annotated[str, Path(alias="format", json_schema_extra={"enum": list(FORMATS)})],
    member: WhichMember = None,
    dialect: Annotated[DialectName | None, Query(description="For `sql` over a typed table, and its `table`.")] = None,
) -> Response:
    """The model as a file. A picture of a rule list shows the tree that it came from, and says so.

    Pictures, text and rules are of one `member` of an ensemble. The other formats are of the whole.
    """

    def written(job: Job) -> Response:
        chosen = format_named(name)
        subject, title = model.member(member) if chosen.of_one_tree else model, run.row.name
        if chosen.of_one_tree and isinstance(model, Ensemble):
            title = f"{title[:LONGEST_NAME]}{'…' * (len(title) > LONGEST_NAME)}, {member_title(model, member)}"
        with job.turn(max(CELLS_PER_NODE * subject.nodes, SMALL_CELLS)):
            if dialect and chosen.in_dialect:
                return download(chosen.in_dialect(model, title, job, dialect), title, chosen.suffix, chosen.media_type)
            return download(chosen.write(subject, title, job), title, chosen.suffix, chosen.media_type)

    return await wait(written)


@router.post("/{run_id}/score", response_class=Response)
async def score_file(
    app: App,
    model: ViewedModel,
    wait: WhileConnected,
    file: UploadFile,
    options: Options = None,
    using: Annotated[Using | None, Form(description="As in the query.")] = None,
    to: Annotated[Layout, Query(alias="format", description="Plain CSV, or the same form as the file.")] = "csv",
) -> Response:
    """Every row of the file, with its prediction, probabilities and a tree's leaf rule. Columns are matched by name."""
    return await wait(lambda job: scored_file(app, model.using(using), file, options, to, job))


@router.get("/{run_id}/save", response_class=Response)
async def save_run(app: App, caller: Caller, wait: WhileConnected, run_id: str) -> Response:
    """The run with its data and its history, as one file that any Treestep can open."""
    name, content = await wait(lambda _: app.library.save(caller.owner, run_id))
    return download(content, name, saving.SUFFIX, "application/zip")


@router.post("/open", status_code=201)
async def open_saved_run(app: App, caller: Caller, wait: WhileConnected, file: UploadFile) -> Run:
    """Make a run and a data set of the caller's from a saved run."""
    owner = caller.ensure()

    def opened(job: Job) -> Run:
        with file_turn(file.size):
            return Run.of(app.library.open_saved(owner, file.file.read(), job), caller.new_key)

    return await wait(opened)
