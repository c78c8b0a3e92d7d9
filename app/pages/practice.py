"""Practise: one node of a run at a time, with its rows in view and its scores hidden. The URL holds the answers."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.drawing.tree import draw_tree
from app.errors import Conflict
from app.pages.bench import Visit, Visiting
from app.pages.prose import Prose
from app.pages.rendering import page, redirect
from app.practice.task import CHOICE, Answers, Question, Task, next_task, obstacle
from app.services.model import Model
from app.services.rows import RowQuery, Rows, rows_at
from app.web import path_for
from app.wording import practice as words
from app.wording.passages import Block, Grid
from app.wording.voice import Voice, capital

router = APIRouter(prefix="/runs/{run_id}/practise")

MOST_ROWS = 200  # shown; the counts cover them all
MOST_NODES = 31


class Field(NamedTuple):
    key: str
    label: str
    answer: str
    options: dict[str, str]
    state: str  # "right", "wrong" or ""
    reply: str


class Part(NamedTuple):
    """The questions that share a working: those about the node, about one attribute, or the choice."""

    key: str
    fields: list[Field]
    working: list[Block]  # empty until it is asked for
    attribute: str = ""
    split: str | None = None
    counts: Grid | None = None


class Sheet:
    def __init__(self, task: Task, answers: Answers, shown: Collection[str]) -> None:
        self.task, self.voice, self.shown = task, Voice(task.model.study), shown
        self.answers = {key: answers.get(key, "") for key in task.questions}
        self.marks = task.marks(self.answers)

    @property
    def where(self) -> str:
        return capital(self.voice.where(self.task.model.tree, self.task.node))

    @cached_property
    def rows(self) -> Rows:
        return rows_at(self.task.model, RowQuery(node=self.task.node, limit=MOST_ROWS))

    @property
    def fractional(self) -> bool:
        return any(row.weight != 1 for row in self.rows.rows)

    @cached_property
    def parts(self) -> list[Part]:
        groups: dict[str, list[Question]] = {}
        for question in self.task.questions.values():
            groups.setdefault(question.key if question.attribute is None else str(question.attribute), []).append(
                question
            )
        return [self._part(key, questions) for key, questions in groups.items()]

    @property
    def is_solved(self) -> bool:
        return CHOICE.key in self.marks and self.marks[CHOICE.key].right

    @property
    def move(self) -> dict[str, str]:
        """The answers that decide what is done to the tree."""
        return {key: self.answers[key] for key, mark in self.marks.items() if mark.right}

    def _part(self, key: str, questions: list[Question]) -> Part:
        voice, task, attribute = self.voice, self.task, questions[0].attribute
        working = words.working(voice, task, questions[0], self.answers) if key in self.shown else []
        part = Part(key, [*map(self._field, questions)], working)
        if attribute is None:
            return part
        given = words.given_split(voice, task, attribute)
        counted = task.best[attribute] if given else task.picked(attribute, self.answers)
        return part._replace(
            attribute=voice.name(attribute), split=given, counts=words.counts(voice, counted) if counted else None
        )

    def _field(self, question: Question) -> Field:
        voice, task, mark = self.voice, self.task, self.marks.get(question.key)
        return Field(
            question.key,
            words.label(voice, task, question),
            self.answers[question.key],
            words.options(voice, task, question),
            "" if mark is None else "right" if mark.right else "wrong",
            "" if mark is None else words.reply(voice, task, question, mark, self.answers),
        )


@router.get("")
def practise(visit: Visiting) -> Response:
    run, query = visit.app.runs.open(visit.owner, visit.run_id, "change"), visit.request.query_params
    if why := obstacle(run.model.study):
        return page(visit.request, "practice/unfit.html", run=run, why=why)
    task, is_current = next_task(run.model), visit.revision == run.row.revision
    shown = set(query.getlist("show")) - set(query.getlist("hide"))
    return page(
        visit.request,
        "practice/practise.html",
        run=run,
        sheet=task and (Sheet(task, query, shown) if is_current else Sheet(task, {}, ())),
        is_stale=not is_current and visit.revision is not None,
        picture=draw_tree(run.model, task.node if task else 0, most=MOST_NODES, impurities=not task),
        prose=Prose(defining=False),
    )


@router.post("/next")
async def practise_next(visit: Visiting) -> Response:
    answers = {key: text for key, text in (await visit.request.form()).items() if isinstance(text, str)}

    def edit(model: Model) -> Model:
        task = next_task(model)
        return task.advanced(answers) if task else model

    with suppress(Conflict):  # a second click, or a page that Back brought up: show what is asked now
        await run_in_threadpool(visit.app.runs.change, visit.owner, visit.run_id, visit.revision, edit)
    return _to_practise(visit)


@router.post("/restart")
def practise_again(visit: Visiting) -> Response:
    visit.app.runs.change(visit.owner, visit.run_id, None, lambda model: model.at(0))
    return _to_practise(visit)


def practise_url(request: Request, run_id: str) -> str:
    return path_for(request, "practise", run_id=run_id)


def _to_practise(visit: Visit) -> Response:
    return redirect(visit.request, practise_url(visit.request, visit.run_id))
