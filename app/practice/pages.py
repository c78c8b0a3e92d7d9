"""Practise: one node of a run at a time, with its rows in view and its scores hidden. The URL holds the answers."""

from collections.abc import Collection
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.drawing.tree import draw_images
from app.errors import Conflict
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import capital
from app.explanations.nodes import where_text
from app.explanations.prose import Prose
from app.practice.quiz import Answers, Question, Quiz, next_quiz, obstacle, practised
from app.practice.wording import WordedQuestion, counts, feedback, worded, working
from app.runs.rows import RowQuery, rows_at
from app.runs.view import RequestedView, ViewRequest
from app.web import path_for
from app.web.rendering import page, redirect
from engine import Model

router = APIRouter(prefix="/runs/{run_id}/practise")

MOST_ROWS = 200  # shown; the counts cover them all


class Part(NamedTuple):
    """The questions that share a working: those about the node, about one attribute, or the choice."""

    key: str
    questions: list[WordedQuestion]
    working: list[Block]  # empty until it is asked for
    counts: Grid | None


class QuizForm:
    """A quiz with a student's answers so far. `shown` are the parts whose working they asked for."""

    def __init__(self, quiz: Quiz, answers: Answers, shown: Collection[str]) -> None:
        self.quiz, self.shown, self.title = quiz, shown, capital(where_text(quiz.node))
        self.answers = {key: answers.get(key, "") for key in quiz.questions}
        self.feedback = feedback(quiz, self.answers)
        self.right = {key: self.answers[key] for key, mark in self.feedback.items() if mark.right}
        self.rows = rows_at(quiz.model, RowQuery(node=quiz.node.id, limit=MOST_ROWS))
        self.fractional = any(row.weight != 1 for row in self.rows.rows)

    @property
    def parts(self) -> list[Part]:
        groups = groupby(
            self.quiz.questions.values(), lambda each: each.about if each.attribute is None else each.attribute
        )
        return [self._part(str(key), list(questions)) for key, questions in groups]

    def _part(self, key: str, questions: list[Question]) -> Part:
        quiz, attribute, counted = self.quiz, questions[0].attribute, None
        if attribute is not None:
            counted = quiz.picked(attribute, self.answers) if quiz.splits[attribute][1:] else quiz.best[attribute]
        return Part(
            key,
            [worded(quiz, question) for question in questions],
            working(quiz, questions[0], self.answers) if key in self.shown else [],
            counts(quiz.fmt, counted) if counted else None,
        )


@router.get("")
def practise(requested: RequestedView) -> Response:
    run, query = requested.app.runs.open(requested.owner, requested.run_id, "change"), requested.request.query_params
    if why := obstacle(run.model.task):
        return page(requested.request, "practice/unfit.html", run=run, why=why)
    quiz, is_current = next_quiz(model := practised(run.model)), requested.revision == run.row.revision
    shown = set(query.getlist("show")) - set(query.getlist("hide"))
    return page(
        requested.request,
        "practice/practise.html",
        run=run,
        form=quiz and (QuizForm(quiz, query, shown) if is_current else QuizForm(quiz, {}, ())),
        is_stale=not is_current and requested.revision is not None,
        pictures=draw_images(model, quiz.node.id if quiz else None, impurities=not quiz),
        prose=Prose(defining=False),
    )


@router.post("/next")
async def practise_next(requested: RequestedView) -> Response:
    answers = {key: text for key, text in (await requested.request.form()).items() if isinstance(text, str)}

    def edit(model: Model) -> Model:
        quiz = next_quiz(model)
        return quiz.advanced(answers) if quiz else model

    with suppress(Conflict):  # a second click, or a page that Back brought up: show what is asked now
        await run_in_threadpool(requested.app.runs.change, requested.owner, requested.run_id, requested.revision, edit)
    return _to_practise(requested)


@router.post("/restart")
def practise_again(requested: RequestedView) -> Response:
    requested.app.runs.change(requested.owner, requested.run_id, None, lambda model: practised(model).at(0))
    return _to_practise(requested)


def practise_url(request: Request, run_id: str) -> str:
    return path_for(request, "practise", run_id=run_id)


def _to_practise(requested: ViewRequest) -> Response:
    return redirect(requested.request, practise_url(requested.request, requested.run_id))
