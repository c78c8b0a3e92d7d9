"""A generated exercise: its printable sheet, its answer key, and the click that starts practising it."""

import secrets
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import ConfigDict, Field

from app.drawing.tree import draw_images, draw_tree
from app.explanations.prose import Prose
from app.practice.exercises import SEEDS, ExerciseParameters
from app.practice.generating import exercise
from app.practice.pages import practise_url
from app.practice.paper import Paper
from app.runs.services import App
from app.web import Caller, path_for
from app.web.rendering import page, redirect

router = APIRouter(prefix="/exercises")


class PageParameters(ExerciseParameters):
    """The page draws a seed if none is given, and passes over what mail and social sites add to a link."""

    model_config = ConfigDict(extra="ignore")

    seed: int = Field(default_factory=lambda: secrets.randbelow(SEEDS), ge=0, lt=SEEDS)


Asked = Annotated[PageParameters, Query()]


@router.get("")
def exercise_sheet(request: Request, asked: Asked) -> Response:
    if "seed" not in request.query_params:  # so that the address names the exercise
        return redirect(request, _link(request, "exercise_sheet", asked))
    paper = Paper(exercise(asked))
    pictures = paper.tree and draw_images(paper.tree, impurities=False)
    return _page(request, "practice/exercise.html", asked, paper=paper, pictures=pictures)


@router.get("/key")
def exercise_key(request: Request, asked: Asked) -> Response:
    paper = Paper(exercise(asked))
    return _page(request, "practice/key.html", asked, paper=paper, picture=paper.solved and draw_tree(paper.solved))


@router.post("/practise")
def practise_exercise(request: Request, app: App, caller: Caller, asked: Asked) -> Response:
    run = exercise(asked).start(app, caller.ensure())
    return redirect(request, practise_url(request, run.row.id, topic=asked.topic if run.model.step else None))


def _link(request: Request, route: str, parameters: ExerciseParameters, *without: str) -> str:
    return f"{path_for(request, route)}?{urlencode(parameters.model_dump(exclude=set(without))).lower()}"


def _page(request: Request, template: str, parameters: ExerciseParameters, **context: object) -> Response:
    def link(route: str, *without: str) -> str:
        return _link(request, route, parameters, *without)

    return page(request, template, parameters=parameters, link=link, prose=Prose(defining=False), **context)
