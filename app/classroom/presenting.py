"""The lecturer's side: the clicker, and asking the room.

Each press of the clicker is one beat: point at the next node with its scores hidden, reveal them, take the step.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.classroom.events import event, event_stream
from app.classroom.service import Classroom, Poll
from app.errors import NothingThere
from app.explanations.finer_steps import was_searched
from app.runs.live import Feed
from app.runs.replies import workbench_reply
from app.runs.service import Run
from app.runs.upcoming import next_node
from app.runs.view import View, Visit, Visiting
from app.web.progress import watched
from app.web.rendering import render
from engine.jobs import Job
from engine.tree.codes import State

router = APIRouter(prefix="/runs/{run_id}")


@router.post("/present/next")
async def next_beat(visit: Visiting) -> Response:
    def beat(view: View) -> View:
        run, model, question = view.run, view.run.model, view.run.row.question
        if not view.can_change:
            return _at(visit, run)
        if question and not question.revealed:
            return _revealed(visit)
        node = question.node if question else None if view.pruner else _pointed_at(view)
        if node is not None and not question and not view.query.get("node_reveal") and _has_scores(run, node):
            return _at(visit, run, node, reveal=True)
        if node is None and not view.pruner and _has_scores(run, upcoming := next_node(model)):
            return _at(visit, run, upcoming)
        after = model.pruned((view.pruner,), 1, view.job) if view.pruner else model.stepped(1, view.job, node)
        return _at(visit, visit.app.runs.change(visit.owner, run.row.id, run.row.revision, lambda _: after).after)

    return await _lecture(visit, beat)


@router.post("/present/back")
async def previous_beat(visit: Visiting) -> Response:
    def beat(view: View) -> View:
        run, node = view.run, _pointed_at(view)
        if question := run.row.question:
            return _at(visit, Classroom(visit.app).dismiss(visit.owner, run.row.id), question.node)
        if node is not None or not view.can_change:
            return _at(visit, run, node if view.query.get("node_reveal") else None)
        with suppress(NothingThere):
            undone = int(run.model.tree.steps[-1]["node"])
            run = visit.app.runs.undo(visit.owner, run.row.id, run.row.revision)
            if _has_scores(run, undone):
                return _at(visit, run, undone, reveal=True)
        return _at(visit, run)

    return await _lecture(visit, beat)


@router.post("/question")
async def ask_room(visit: Visiting) -> Response:
    """About the selected node if it is undecided, and otherwise the next."""

    def ask(view: View) -> View:
        run = Classroom(visit.app).ask(visit.owner, visit.run_id, _pointed_at(view), visit.revision)
        return _at(visit, run, run.row.question.node if run.row.question else None)

    return await _lecture(visit, ask)


@router.post("/question/reveal")
async def reveal_to_room(visit: Visiting) -> Response:
    return await _lecture(visit, lambda _: _revealed(visit))


@router.post("/question/apply")
async def apply_room_choice(visit: Visiting, attribute: Annotated[int | None, Form()] = None) -> Response:
    def apply(view: View) -> View:
        names = {number: column.name for number, column in enumerate(view.task.attributes)}
        chosen = None if attribute is None else names.get(attribute, "")
        return _at(visit, Classroom(visit.app).apply(visit.owner, visit.run_id, chosen, visit.revision))

    return await _lecture(visit, apply)


@router.post("/question/dismiss")
async def stop_asking(visit: Visiting) -> Response:
    return await _lecture(visit, lambda _: _at(visit, Classroom(visit.app).dismiss(visit.owner, visit.run_id)))


@router.get("/question/events")
def tally_events(visit: Visiting) -> Response:
    app, owner, run_id = visit.app, visit.owner, visit.run_id
    app.runs.row(owner, run_id, to_change=True)

    def make() -> bytes:
        run = app.runs.open(owner, run_id)
        poll = Classroom(app).poll(owner, run) if run.row.question else None
        html = poll and render(visit.request, "classroom/tally.html", poll=poll, can_apply=True)
        return event("tally", json.dumps({"state": f"{run.row.revision}.{run.row.pulse}", "html": html}))

    return event_stream(app.live, Feed(run_id, "tally", True, make))


def poll_of(view: View) -> Poll:
    """The open question, as the lecturer sees it."""
    return Classroom(view.app).poll(view.run.row.owner, view.run)


async def _lecture(visit: Visit, act: Callable[[View], View]) -> Response:
    def work(job: Job) -> Response:
        visit.app.runs.row(visit.owner, visit.run_id, to_change=True)
        return workbench_reply(act(visit.open(job)))

    return await watched(visit.request, work)


def _at(visit: Visit, run: Run, node: int | None = None, reveal: bool = False) -> View:
    return visit.view(run, visit.query.but(node=node, step=None, path_tree=None, node_reveal=1 if reveal else None))


def _revealed(visit: Visit) -> View:
    run = Classroom(visit.app).reveal(visit.owner, visit.run_id, visit.revision)
    return _at(visit, run, run.row.question.node if run.row.question else None, reveal=True)


def _pointed_at(view: View) -> int | None:
    """The undecided node that the lecturer has selected, if any."""
    chosen = view.can_change and view.model.tree.nodes[view.node]["state"] == State.OPEN
    return view.node if chosen else None


def _has_scores(run: Run, node: int | None) -> bool:
    """Whether it is undecided, and attributes compete for it. A pure node has no answer to hide."""
    model = run.model
    if node is None or not 0 <= node < len(model.live) or model.tree.nodes[node]["state"] != State.OPEN:
        return False
    return bool(model.live[node]) and was_searched(model.step_of(node))
