"""Practise: one node of a run at a time, with its rows in view and its scores hidden. The URL holds the answers."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.drawing.tree import draw_tree
from app.errors import Conflict
from app.explanations.formatter import Formatter, capital
from app.explanations.passages import Block, Grid
from app.explanations.prose import Prose
from app.practice import wording as words
from app.practice.quiz import CHOICE, Answers, Question, Quiz, next_quiz, obstacle
from app.runs.rows import RowQuery, Rows, rows_at
from app.runs.view import Visit, Visiting
from app.web import path_for
from app.web.rendering import page, redirect
from engine.memo import cached_property
from engine.model import Model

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
    def __init__(self, quiz: Quiz, answers: Answers, shown: Collection[str]) -> None:
        self.quiz, self.fmt, self.shown = quiz, Formatter(quiz.model.task), shown
        self.answers = {key: answers.get(key, "") for key in quiz.questions}
        self.marks = quiz.marks(self.answers)

    @property
    def where(self) -> str:
        return capital(self.fmt.where(self.quiz.model.tree, self.quiz.node))

    @cached_property
    def rows(self) -> Rows:
        return rows_at(self.quiz.model, RowQuery(node=self.quiz.node, limit=MOST_ROWS))

    @property
    def fractional(self) -> bool:
        return any(row.weight != 1 for row in self.rows.rows)

    @cached_property
    def parts(self) -> list[Part]:
        groups: dict[str, list[Question]] = {}
        for question in self.quiz.questions.values():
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
        fmt, quiz, attribute = self.fmt, self.quiz, questions[0].attribute
        working = words.working(fmt, quiz, questions[0], self.answers) if key in self.shown else []
        part = Part(key, [*map(self._field, questions)], working)
        if attribute is None:
            return part
        given = words.given_split(fmt, quiz, attribute)
        counted = quiz.best[attribute] if given else quiz.picked(attribute, self.answers)
        return part._replace(
            attribute=fmt.name(attribute), split=given, counts=words.counts(fmt, counted) if counted else None
        )

    def _field(self, question: Question) -> Field:
        fmt, quiz, mark = self.fmt, self.quiz, self.marks.get(question.key)
        return Field(
            question.key,
            words.label(fmt, quiz, question),
            self.answers[question.key],
            words.options(fmt, quiz, question),
            "" if mark is None else "right" if mark.right else "wrong",
            "" if mark is None else words.reply(fmt, quiz, question, mark, self.answers),
        )


@router.get("")
def practise(visit: Visiting) -> Response:
    run, query = visit.app.runs.open(visit.owner, visit.run_id, "change"), visit.request.query_params
    if why := obstacle(run.model.task):
        return page(visit.request, "practice/unfit.html", run=run, why=why)
    quiz, is_current = next_quiz(run.model), visit.revision == run.row.revision
    shown = set(query.getlist("show")) - set(query.getlist("hide"))
    return page(
        visit.request,
        "practice/practise.html",
        run=run,
        sheet=quiz and (Sheet(quiz, query, shown) if is_current else Sheet(quiz, {}, ())),
        is_stale=not is_current and visit.revision is not None,
        picture=draw_tree(run.model, quiz.node if quiz else 0, most=MOST_NODES, impurities=not quiz),
        prose=Prose(defining=False),
    )


@router.post("/next")
async def practise_next(visit: Visiting) -> Response:
    answers = {key: text for key, text in (await visit.request.form()).items() if isinstance(text, str)}

    def edit(model: Model) -> Model:
        quiz = next_quiz(model)
        return quiz.advanced(answers) if quiz else model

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
