"""The tree as the workbench shows it, with its legend and timeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.drawing.folding import MOST_NODES
from app.drawing.marks import Marks
from app.drawing.palette import ramp
from app.drawing.tree import Picture, draw_tree
from app.explanations.nodes import prediction_text
from app.runs.view import View
from app.workbench.extensions import features_of

FEW_NODES, FEW_LEVELS = 17, 2  # of a tree too large to draw whole: as much as can be read without zooming
MANY_NODES = 300  # for a viewer who asks for more
RAMP_STEPS = 8


@dataclass(frozen=True)
class TreeView:
    picture: Picture
    more_is_all: bool  # asking for more would draw the whole tree
    state: str  # of the selected node
    fold: str | None  # the query's `fold`, with the selected node folded or unfolded
    above: int | None  # the parent of the node at the top of the picture
    levels_above: int
    legends: list[str]
    ramp: list[str]  # for a numeric target
    target_range: list[str]


def picture_of(view: View, marks: Sequence[Marks] = (), brief: bool = False) -> Picture:
    most, levels = (FEW_NODES, FEW_LEVELS) if brief else (MOST_NODES, None)
    if view.query.get("draw") == "more":
        most, levels = MANY_NODES, None
    return draw_tree(view.model, view.node, _focus(view), view.query.folded, marks, most, levels=levels)


def tree_view(view: View) -> TreeView:
    model, task, query = view.model, view.task, view.query
    marks = [found for mark in features_of(view).marks if (found := mark(view))]
    picture = picture_of(view, marks, brief=model.nodes > MOST_NODES)
    top = model.node(picture.top)
    return TreeView(
        picture,
        model.nodes <= MANY_NODES,
        model.node(view.node).state.name.lower(),
        ".".join(map(str, sorted(query.folded ^ {view.node}))) or None,
        top.parent,
        top.depth,
        [mark.legend for mark in marks if mark.legend],
        [ramp(at / (RAMP_STEPS - 1)) for at in range(RAMP_STEPS * task.regression)],
        [prediction_text(task, end) for end in task.target_range] if task.regression else [],
    )


def _focus(view: View) -> int:
    focus, live = view.query.focus or 0, view.model.live
    return focus if focus < len(live) and live[focus] else 0
