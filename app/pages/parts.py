"""The kinds of part that features add to the workbench. features.py lists the parts themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi import APIRouter

from app.drawing.marks import Marks
from app.pages.bench import Bench


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    template: str  # gets `bench`, and what `view` returns as `view`
    view: Callable[[Bench], object]
    lazy: bool = False  # fetched after the workbench, so that a step does not wait for it
    applies: Callable[[Bench], bool] = lambda bench: True


@dataclass(frozen=True)
class Features:
    routers: Sequence[APIRouter]
    left: Sequence[Tab]
    right: Sequence[Tab]
    header: Sequence[str]  # templates of the buttons at the header's right
    banners: Sequence[str]  # templates shown above the decision
    marks: Sequence[Callable[[Bench], Marks | None]]


def features_of(bench: Bench) -> Features:
    features: Features = bench.request.app.state.features
    return features
