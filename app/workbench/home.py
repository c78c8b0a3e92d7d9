"""The home page, from which one click starts a bundled example."""

from functools import cache
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.datasets.examples import EXAMPLES, Example
from app.drawing.tree import Picture, draw_images
from app.errors import NotFound
from app.runs.algorithms import ALGORITHMS, ENSEMBLES
from app.runs.services import App
from app.runs.settings import RunSettings
from app.web import Caller
from app.web.rendering import page, to_workbench
from engine import EnsembleMethod, planted

router = APIRouter()

FIRST = "play-tennis"  # what the main button starts
COVER, COVER_STEPS = "penguins", 3
FOR_ENSEMBLES = "noisy"  # where one full tree overfits


@router.get("/")
def home(request: Request) -> Response:
    single = [example for example in EXAMPLES.values() if "ensemble" not in example.settings]
    return page(
        request,
        "workbench/home.html",
        first=EXAMPLES[FIRST],
        cover=_cover(),
        textbook=[example for example in single if example.whole and not example.by_the_book],
        pruned=[example for example in single if example.by_the_book],
        larger=[example for example in single if not example.whole],
        many=[example for example in EXAMPLES.values() if "ensemble" in example.settings],
        for_ensembles=EXAMPLES[FOR_ENSEMBLES],
        ensembles=ENSEMBLES,
        algorithms=ALGORITHMS | ENSEMBLES,
    )


@router.post("/examples/{example}")
def start_example(
    request: Request, app: App, caller: Caller, example: str, ensemble: Annotated[EnsembleMethod | None, Form()] = None
) -> Response:
    """With its own settings, or else with the usual ones of an ensemble."""
    if example not in EXAMPLES:
        raise NotFound("There is no such example. Choose one on the home page.")
    settings = RunSettings(dataset=example, ensemble=ensemble) if ensemble else _settings(EXAMPLES[example])
    run = app.runs.create(caller.ensure(), settings)
    return to_workbench(request, run.row.id)


def _settings(example: Example) -> RunSettings:
    return RunSettings(dataset=example.id, **example.settings)


@cache
def _cover() -> list[Picture]:
    """A real tree, a few steps into its growth."""
    example = EXAMPLES[COVER]
    return draw_images(planted(_settings(example), example.table(), whole=example.whole).stepped(COVER_STEPS).member())
