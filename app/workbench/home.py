"""The home page, from which one click starts a bundled example."""

from functools import cache

from fastapi import APIRouter, Request, Response

from app.datasets.examples import EXAMPLES, Example
from app.drawing.tree import Picture, draw_images
from app.errors import NotFound
from app.runs.algorithms import ALGORITHMS
from app.runs.services import App
from app.runs.settings import RunSettings
from app.web import Caller
from app.web.rendering import page, to_workbench
from engine import planted

router = APIRouter()

FIRST = "play-tennis"  # what the main button starts
COVER, COVER_STEPS = "penguins", 3


@router.get("/")
def home(request: Request) -> Response:
    return page(
        request,
        "workbench/home.html",
        first=EXAMPLES[FIRST],
        cover=_cover(),
        textbook=[example for example in EXAMPLES.values() if example.whole],
        larger=[example for example in EXAMPLES.values() if not example.whole],
        algorithms=ALGORITHMS,
    )


@router.post("/examples/{example}")
def start_example(request: Request, app: App, caller: Caller, example: str) -> Response:
    if example not in EXAMPLES:
        raise NotFound("There is no such example. Choose one on the home page.")
    run = app.runs.create(caller.ensure(), _settings(EXAMPLES[example]))
    return to_workbench(request, run.row.id)


def _settings(example: Example) -> RunSettings:
    return RunSettings(dataset=example.id, **example.settings)


@cache
def _cover() -> list[Picture]:
    """A real tree, a few steps into its growth."""
    example = EXAMPLES[COVER]
    return draw_images(planted(_settings(example), example.table(), whole=example.whole).stepped(COVER_STEPS).member())
