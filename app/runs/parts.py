"""The kinds of part that features add to the workbench. features.py lists the parts themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi import APIRouter

from app.drawing.marks import Marks
from app.runs.view import View


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    template: str  # gets `view`, and what `content` returns as `content`
    content: Callable[[View], object]
    lazy: bool = False  # fetched after the workbench, so that a step does not wait for it
    applies: Callable[[View], bool] = lambda view: True


@dataclass(frozen=True)
class Features:
    routers: Sequence[APIRouter]
    left: Sequence[Tab]
    right: Sequence[Tab]
    header: Sequence[str]  # templates of the buttons at the header's right
    banners: Sequence[str]  # templates shown above the decision
    marks: Sequence[Callable[[View], Marks | None]]


def features_of(view: View) -> Features:
    features: Features = view.request.app.state.features
    return features
