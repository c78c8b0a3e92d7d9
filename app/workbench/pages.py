"""The workbench's own routes."""

from fastapi import APIRouter, Response

from app.runs.replies import changed, undone_or_redone, workbench_after, workbench_reply
from app.runs.view import RequestedView, View, ViewRequest, pruner_of
from app.web.progress import WhileConnected, with_progress
from app.web.rendering import is_htmx, page
from app.workbench.explaining import finer_redo, finer_step
from app.workbench.extensions import features_of
from app.workbench.inspector import tab_content, tab_named
from app.workbench.timeline import store_single_tree
from engine import NO_LIMIT, Ensemble, Job, Model, Pruner, Reason, Refusal, TreeModel

router = APIRouter(prefix="/runs/{run_id}")

SMALL_NODES = 12  # about as many as are in view at once


@router.get("")
async def workbench(requested: RequestedView) -> Response:
    viewers_page = features_of(requested).viewers_page
    return await with_progress(
        requested.request, lambda job: viewers_page(requested) or workbench_reply(_opened(requested, job))
    )


@router.get("/tabs/{key}")
async def lazy_tab(requested: RequestedView, key: str) -> Response:
    def show(job: Job) -> Response:
        view = requested.open(job)
        tab = tab_named(view, key)
        return page(view.request, "workbench/tab.html", view=view, tab=tab, content=tab_content(view, tab))

    return await with_progress(requested.request, show)


@router.post("/step")
async def press_step(requested: RequestedView) -> Response:
    return await finer_step(requested, +1) or await _advance(requested, 1)


@router.post("/finish")
async def press_finish(requested: RequestedView) -> Response:
    """It ends at the root, since the last of many steps is at no node of interest."""
    return await _advance(requested, NO_LIMIT, node=0)


@router.post("/trees/next")
async def press_next_tree(requested: RequestedView) -> Response:
    return await changed(requested, lambda model, job: model.completed(1, job))


@router.post("/trees/all")
async def finish_ensemble(requested: RequestedView) -> Response:
    """Unlike a tree's last step, an ensemble's is worth showing: its last tree joins."""
    return await changed(requested, lambda model, job: model.completed(job=job))


@router.post("/keep")
async def press_keep(requested: RequestedView) -> Response:
    def edit(model: Model, job: Job) -> Model:
        if not isinstance(model, Ensemble):
            raise Refusal("A single tree has no rounds to keep. Prune it instead.")
        return model.kept()

    return await changed(requested, edit)


@router.post("/single-tree", status_code=204)
async def grow_single_tree(requested: RequestedView, while_connected: WhileConnected) -> None:
    """For the timeline of an ensemble on a large table, which the page then asks for again."""

    def work(job: Job) -> None:
        requested.app.runs.row(requested.owner, requested.run_id, to_change=True)
        store_single_tree(requested.open(job))

    await while_connected(work)


@router.post("/auto")
async def find_good_tree(requested: RequestedView) -> Response:
    """Auto chooses among prunings of the whole tree, so it grows that first."""

    def edit(model: Model, job: Job) -> Model:
        return model.single("Pruning").stepped(job=job).pruned((Pruner(method="auto"),), job=job)

    return await changed(requested, edit, node=0, method="auto", tab="auto")


@router.post("/undo")
async def press_back(requested: RequestedView) -> Response:
    return await finer_step(requested, -1) or await workbench_after(
        requested, lambda job: undone_or_redone(requested, back=True)
    )


@router.post("/redo")
async def press_redo(requested: RequestedView) -> Response:
    return await finer_redo(requested) or await workbench_after(
        requested, lambda job: undone_or_redone(requested, back=False)
    )


@router.post("/rewind/{step}")
async def continue_from(requested: RequestedView, step: int) -> Response:
    return await changed(requested, lambda model, job: model.at(step))


@router.post("/nodes/{node}/grow")
async def grow_here(requested: RequestedView, node: int) -> Response:
    return await changed(requested, lambda model, job: model.stepped(1, job, node), method=None)


@router.post("/nodes/{node}/prune")
async def prune_here(requested: RequestedView, node: int) -> Response:
    return await changed(
        requested, lambda model, job: model.edited(lambda tree: tree.pruned_at(node), requested.query.member)
    )


@router.post("/nodes/{node}/restore")
async def restore_here(requested: RequestedView, node: int) -> Response:
    return await changed(
        requested, lambda model, job: model.edited(lambda tree: tree.restored_at(node), requested.query.member)
    )


def _opened(requested: ViewRequest, job: Job) -> View:
    """A large finished tree opens at its root, as after Finish, unless the viewer was somewhere else."""
    view = requested.open(job)
    query, model = view.query, view.model
    if not isinstance(model, TreeModel):
        return view
    is_elsewhere = any(name in ("method", "step", "path_tree") or name.startswith("node") for name in query.values)
    was_edited = model.step_at(model.step).reason == Reason.BY_HAND
    is_elsewhere |= is_htmx(requested.request)
    if is_elsewhere or was_edited or model.nodes <= SMALL_NODES or model.is_growing:
        return view
    has_cuts_left = view.can_change and not model.is_done(job)
    return view if has_cuts_left else requested.view(view.run, query.but(node=0), job)


async def _advance(requested: ViewRequest, count: int, **query: object) -> Response:
    def edit(model: Model, job: Job) -> Model:
        pruner = pruner_of(requested.query, model)
        return model.single("Pruning").pruned((pruner,), count, job) if pruner else model.stepped(count, job)

    return await changed(requested, edit, **query)
