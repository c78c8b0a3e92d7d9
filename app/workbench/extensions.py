"""What other features may add to the workbench. features.py lists what they do add."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fastapi import Response

from app.drawing.marks import Marks
from app.runs.view import View, ViewRequest

QUICK_CELLS = 200_000


@dataclass(frozen=True)
class Tab:
    """One view of the inspector."""

    key: str
    label: str
    template: str  # gets `view`, and what `content` returns as `data`
    content: Callable[[View], object]
    lazy_from: float = QUICK_CELLS  # on so many cells it is fetched after the step, which then need not wait for it
    applies: Callable[[View], bool] = lambda view: True


@dataclass(frozen=True)
class Features:
    tabs: Mapping[str, Sequence[Tab]]  # by group
    header: Sequence[str]  # templates of the buttons at the header's right
    banners: Sequence[str]  # templates shown at the top of the inspector
    marks: Sequence[Callable[[View], Marks | None]]  # on the tree
    viewers_page: Callable[[ViewRequest], Response | None]  # what someone else's run shows in place of the workbench


def features_of(view: View | ViewRequest) -> Features:
    features: Features = view.request.app.state.features
    return features
