"""My data and runs: the list, and renaming and deleting."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from app.runs.services import App
from app.web import Caller, path_for
from app.web.rendering import page, redirect
from app.workbench.run_list import run_lines

router = APIRouter(prefix="/mine")

Collection = Literal["runs", "data"]


@router.get("")
def mine(request: Request, app: App, caller: Caller) -> Response:
    runs, unfinished = app.library.summarised_runs(caller.owner)
    context: dict[str, object] = {"datasets": app.datasets.owned_by(caller.owner), "days": app.config.expire_after_days}
    if owner := caller.owner:
        context |= {"assignments": app.store.assignments.owned_by(owner), "papers": app.store.attempts.owned_by(owner)}
    return page(request, "runs/mine.html", runs=run_lines(runs), unfinished=unfinished, **context)


@router.get("/{collection}/{item}/{verb}")
def mine_dialog(
    request: Request, app: App, caller: Caller, collection: Collection, item: str, verb: Literal["rename", "delete"]
) -> Response:
    if collection == "runs":
        name, runs = app.runs.row(caller.owner, item, to_change=True).name, 0
    else:
        name = app.datasets.get(caller.owner, item).name
        runs = sum(item in run.datasets for run in app.library.runs(caller.owner))
    action = path_for(request, f"{verb}_mine", collection=collection, item=item)
    return page(request, f"runs/{verb}.html", name=name, collection=collection, runs=runs, action=action)


@router.post("/{collection}/{item}/rename")
def rename_mine(
    request: Request, app: App, caller: Caller, collection: Collection, item: str, name: Annotated[str, Form()] = ""
) -> Response:
    (app.library.rename_run if collection == "runs" else app.datasets.rename)(caller.owner, item, name)
    return redirect(request, path_for(request, "mine"))


@router.post("/{collection}/{item}/delete")
def delete_mine(request: Request, app: App, caller: Caller, collection: Collection, item: str) -> Response:
    if collection == "runs":
        app.runs.delete(caller.owner, item)
    else:
        app.datasets.delete(caller.owner, item)
    return redirect(request, path_for(request, "mine"))
