"""The tree as the workbench shows it, with its legend."""

from dataclasses import dataclass

from app.drawing.legend import SIZE, Legend, fit_legend
from app.drawing.marks import Marks
from app.drawing.palette import ramp
from app.drawing.strip import Strip, strip_of
from app.drawing.text import fitted
from app.drawing.tree import Picture, draw_tree
from app.explanations.nodes import prediction_text
from app.runs.view import View
from app.web.figures import plural
from app.web.sizes import Size
from app.workbench.extensions import features_of

USUAL, PHONE = Size(858, 494), Size(372, 363)
ENSEMBLE_HEIGHT = 72  # that the strip and a taller timeline take
STRIP_CONTROLS = 114  # the width that the tiles leave, as in members.css
RAMP = [ramp(at / 7) for at in range(8)]


@dataclass(frozen=True)
class TreeView:
    picture: Picture
    size: Size  # of its frame
    legend: Legend
    captions: list[str]  # of its marks
    ramp: list[str]  # for a numeric target
    target_range: list[str]
    ramp_name: str
    strip: Strip | None


def marks_of(view: View) -> list[Marks]:
    return [found for mark in features_of(view).marks if (found := mark(view))]


def tree_view(view: View) -> TreeView:
    is_phone = "Mobi" in view.request.headers.get("user-agent", "")  # a guess, until a script has measured the frame
    usual = PHONE if is_phone else USUAL
    size = view.size("tree", Size(usual.width, usual.height - ENSEMBLE_HEIGHT) if view.ensemble else usual)
    task, marks = view.tree.task, marks_of(view)
    model, captions = view.tree, [mark.legend for mark in marks if mark.legend]
    ends = [prediction_text(task, end) for end in task.target_range] if task.regression else []
    note = "Dashed: undecided" if model.is_growing else plural(model.leaves, "leaf", "leaves")
    name = _ramp_name(view)
    legend = fit_legend(
        size.width, task.classes, [*ends, name] if name else ends, note, model.is_growing, bool(captions)
    )
    strip = strip_of(view.ensemble, view.member, size.width - STRIP_CONTROLS) if view.ensemble else None
    picture = draw_tree(model, view.node, size, marks)
    return TreeView(picture, size, legend, captions, RAMP if ends else [], ends, name, strip)


def _ramp_name(view: View) -> str:
    """A gradient-boosting tree predicts not the target but what is left of it, for one class if there are classes."""
    if not (view.ensemble and view.ensemble.method.on_residuals):
        return ""
    if view.task.regression:
        return "Residual"
    return f"Residual of {fitted(view.task.classes[view.ensemble.method.column_of(view.member)], SIZE, 110)}"
