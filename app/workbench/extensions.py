"""What other features may add to the workbench. features.py lists what they do add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi import Response

from app.drawing.marks import Marks
from app.runs.view import View, ViewRequest


@dataclass(frozen=True)
class Tab:
    key: str
    label: str
    template: str  # gets `view`, and what `content` returns as `data`
    content: Callable[[View], object]
    lazy: bool = False  # fetched after the workbench, so that a step does not wait for it
    applies: Callable[[View], bool] = lambda view: True


@dataclass(frozen=True)
class Features:
    left: Sequence[Tab]
    right: Sequence[Tab]
    header: Sequence[str]  # templates of the buttons at the header's right
    banners: Sequence[str]  # templates shown above the decision
    marks: Sequence[Callable[[View], Marks | None]]  # on the tree
    viewers_page: Callable[[ViewRequest], Response | None]  # what someone else's run shows in place of the workbench


def features_of(view: View | ViewRequest) -> Features:
    features: Features = view.request.app.state.features
    return features
