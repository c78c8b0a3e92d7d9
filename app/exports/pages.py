"""The Export dialog. Its downloads are the API's own routes."""

from fastapi import APIRouter, Response, UploadFile

from app.exports import FORMATS, Format
from app.exports.outline import member_title
from app.exports.scored import scored_file
from app.exports.sql_dialects import DIALECTS, USUAL_DIALECT
from app.runs.query import ViewQuery
from app.runs.services import App
from app.runs.view import OpenView, UsingWhich, ViewedModel
from app.web import WhileConnected
from app.web.rendering import page
from engine import columns_read

router = APIRouter(prefix="/runs/{run_id}")


@router.get("/export")
def export_dialog(view: OpenView, using: UsingWhich = None, dialect: str = "") -> Response:
    tree = view.ensemble and member_title(view.ensemble, view.member)
    groups: dict[str, dict[str, Format]] = {}
    for name, described in FORMATS.items():
        subject = f"only {tree}" if described.of_one_tree else "the whole ensemble"
        if described.group:
            groups.setdefault(f"{described.group}: {subject}" if tree else described.group, {})[name] = described
    query = ViewQuery().but(step=view.query.step, path_tree=view.path_tree, using=using)  # all that names the model
    model = view.model.using(using)
    return page(
        view.request,
        "exports/dialog.html",
        view=view,
        groups=groups,
        query=query,
        model=model,
        read=columns_read(model),
        dialects=DIALECTS,
        has_chosen=dialect in DIALECTS,
        dialect=dialect if dialect in DIALECTS else USUAL_DIALECT,
    )


@router.post("/score")
async def score_upload(app: App, model: ViewedModel, wait: WhileConnected, file: UploadFile) -> Response:
    return await wait(lambda job: scored_file(app, model, file, None, "same", job))
