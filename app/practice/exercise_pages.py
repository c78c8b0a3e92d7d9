"""A generated exercise: its printable sheet, its answer key, and the click that starts practising it."""

import secrets
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from app.drawing.tree import draw_tree
from app.explanations.prose import Prose
from app.practice.exercise_wording import CRITERIA, answer_key, instructions
from app.practice.exercises import SEEDS, SIZES, ExerciseParameters, exercise
from app.practice.pages import practise_url
from app.runs.services import App
from app.web import Caller, path_for
from app.web.rendering import page, redirect

router = APIRouter(prefix="/exercises")


class PageParameters(ExerciseParameters):
    """The page draws a seed if none is given."""

    seed: int = Field(default_factory=lambda: secrets.randbelow(SEEDS), ge=0, lt=SEEDS)


Asked = Annotated[PageParameters, Query()]


@router.get("")
def exercise_sheet(request: Request, asked: Asked) -> Response:
    if "seed" not in request.query_params:  # so that the address names the exercise
        return redirect(request, _link(request, "exercise_sheet", asked))
    return _page(request, "practice/exercise.html", asked, instructions=instructions(exercise(asked)))


@router.get("/key")
def exercise_key(request: Request, asked: Asked) -> Response:
    model = exercise(asked).solved()
    shown = {"blocks": answer_key(model), "picture": draw_tree(model), "prose": Prose(defining=False)}
    return _page(request, "practice/key.html", asked, **shown)


@router.post("/practise")
def practise_exercise(request: Request, app: App, caller: Caller, asked: Asked) -> Response:
    return redirect(request, practise_url(request, exercise(asked).start(app, caller.ensure()).row.id))


def _link(request: Request, route: str, parameters: ExerciseParameters, *without: str) -> str:
    return f"{path_for(request, route)}?{urlencode(parameters.model_dump(exclude=set(without))).lower()}"


def _page(request: Request, template: str, parameters: ExerciseParameters, **context: object) -> Response:
    def link(route: str, *without: str) -> str:
        return _link(request, route, parameters, *without)

    return page(request, template, exercise=exercise(parameters), link=link, criteria=CRITERIA, sizes=SIZES, **context)
