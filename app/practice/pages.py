"""Practise: one node of a run at a time, with its rows in view and its scores hidden. The URL holds the answers."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.drawing.tree import draw_images
from app.errors import Conflict, Refusal
from app.explanations.blocks import Block, Grid
from app.explanations.prose import Prose
from app.practice.exercises import TOPICS, TopicName
from app.practice.quiz import Answers, Part, Quiz
from app.practice.topics import QUIZZES, first_topic, next_quiz, obstacle, practised
from app.practice.wording import feedback
from app.runs.rows import rows_at
from app.runs.view import RequestedView, ViewRequest
from app.web import path_for
from app.web.rendering import page, redirect
from engine import Model

router = APIRouter(prefix="/runs/{run_id}/practise")

ONCE_GROWN: tuple[TopicName, ...] = "classify", "pruning", "pessimistic_pruning"


class Card(NamedTuple):
    part: Part
    working: list[Block]  # empty until it is asked for
    counts: Grid | None


class QuizForm:
    """A quiz with a student's answers so far. `shown` are the parts whose working they asked for."""

    def __init__(self, quiz: Quiz, answers: Answers, shown: Collection[str]) -> None:
        self.quiz, self.answers = quiz, {key: answers.get(key, "") for key in quiz.questions}
        self.feedback = feedback(quiz, self.answers)
        self.right = {key: self.answers[key] for key, mark in self.feedback.items() if mark.right}
        self.cards = [
            Card(part, part.working(self.answers) if part.key in shown else [], part.counts(self.answers))
            for part in quiz.parts
        ]
        self.place, rows = _place(quiz), quiz.shown_rows()
        self.grid = rows if isinstance(rows, Grid) else None
        self.rows = None if isinstance(rows, Grid) else rows_at(quiz.model, rows)
        self.fractional = self.rows and any(row.weight != 1 for row in self.rows.rows)


@router.get("")
def practise(requested: RequestedView) -> Response:
    run, query = requested.app.runs.open(requested.owner, requested.run_id, "change"), requested.request.query_params
    if why := obstacle(run.model.task):
        return page(requested.request, "practice/unfit.html", run=run, why=why)
    quiz, is_current = _asked(requested, run.model), requested.revision == run.row.revision
    shows_tree = quiz.shows_tree if quiz else not run.model.task.settings.ensemble
    shown = set(query.getlist("show")) - set(query.getlist("hide"))
    return page(
        requested.request,
        "practice/practise.html",
        run=run,
        form=quiz and (QuizForm(quiz, query, shown) if is_current else QuizForm(quiz, {}, ())),
        is_stale=not is_current and requested.revision is not None,
        pictures=shows_tree and draw_images(run.model.member(), quiz.node.id if quiz else None, impurities=not quiz),
        offers={} if quiz else _offers(run.model),
        prose=Prose(defining=False),
    )


def _asked(requested: ViewRequest, model: Model) -> Quiz | None:
    """What the address asks for or, if the run has moved on from that, what comes first."""
    query = requested.request.query_params
    topic, node = next((name for name in QUIZZES if name == query.get("topic")), None), query.get("at", "")
    with suppress(Refusal, ValueError):
        return next_quiz(model, int(node) if node else None, topic)
    return next_quiz(model)


def _place(quiz: Quiz | None) -> dict[str, object]:
    """What the address must say to ask this again."""
    if quiz is None or isinstance(quiz, QUIZZES[first_topic(quiz.model)]):
        return {}
    return {"topic": next(name for name, kind in QUIZZES.items() if isinstance(quiz, kind)), "at": quiz.node.id}


def _offers(model: Model) -> dict[TopicName, str]:
    offers = dict[TopicName, str]()
    for topic in ONCE_GROWN:
        with suppress(Refusal):
            offers |= {topic: TOPICS[topic]} if next_quiz(model, topic=topic) else {}
    return offers


@router.post("/next")
async def practise_next(requested: RequestedView) -> Response:
    answers = {key: text for key, text in (await requested.request.form()).items() if isinstance(text, str)}

    def edit(model: Model) -> Model:
        quiz = _asked(requested, model)
        return quiz.advanced(answers) if quiz else model

    def go_on() -> Quiz | None:
        runs = requested.app.runs
        try:
            change = runs.change(requested.owner, requested.run_id, requested.revision, edit)
        except Conflict:  # a second click, or a page that Back brought up: show what is asked now
            return _asked(requested, runs.open(requested.owner, requested.run_id).model)
        was = _asked(requested, change.before.model) if "topic" in requested.request.query_params else None
        return was and was.next_on(change.after.model)

    return _to_practise(requested, await run_in_threadpool(go_on))


@router.post("/restart")
def practise_again(requested: RequestedView) -> Response:
    requested.app.runs.change(requested.owner, requested.run_id, None, lambda model: practised(model).at(0))
    return _to_practise(requested)


def practise_url(request: Request, run_id: str, **place: object) -> str:
    query = urlencode({name: value for name, value in place.items() if value is not None})
    return path_for(request, "practise", run_id=run_id) + f"?{query}" * bool(query)


def _to_practise(requested: ViewRequest, quiz: Quiz | None = None) -> Response:
    return redirect(requested.request, practise_url(requested.request, requested.run_id, **_place(quiz)))
