"""The picture of a tree.

folding.py chooses what is in it, by the measures of shapes.py and levels.py. layout.py places that, boxes.py fills it
in, and svg.py writes it out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from app.drawing.boxes import Box, Painter
from app.drawing.folding import MOST_NODES, Folding
from app.drawing.layout import columns, placed
from app.drawing.levels import GAP, Levels
from app.drawing.marks import Marks
from app.drawing.shapes import NARROWEST
from app.web.sizes import Size
from engine import TreeModel

MARGIN = 6
USUAL = Size(1100, 640)  # a larger frame has larger type
LEAST = Size(220, 170)  # a smaller frame shrinks the picture
IMAGES = Size(300, 420), Size(480, 460), Size(800, 520)
LARGEST = 1.3  # a small tree is enlarged by up to so much
ROOMY, ROOMIEST = 20, 38  # that is added between levels: before a tree is enlarged, and at most


@dataclass(frozen=True)
class Picture:
    boxes: list[Box]  # in reading order
    size: Size
    bottom: int  # of what is drawn
    scale: float  # from the boxes' coordinates to the picture's
    path: list[int]  # to the selected node, if there is one


def draw_tree(
    model: TreeModel,
    selected: int | None = None,
    frame: Size | None = None,
    marks: Sequence[Marks] = (),
    most: int = MOST_NODES,
    ghosts: bool = True,
    impurities: bool = True,
) -> Picture:
    """As much as the frame has room for. With no frame, about `most` nodes in a picture as large as they need."""
    folding, painter = Folding(model, selected or 0, marks, ghosts), Painter(model, impurities)
    if frame:
        frame = Size(max(frame.width, LEAST.width), max(frame.height, LEAST.height))
        scale = max(min(frame.width / USUAL.width, frame.height / USUAL.height), 1)
        width = frame.width / scale - 2 * MARGIN
        full_width = _full_width(painter.full_width, width, len(model.node(selected or 0).children))
        levels = Levels(width, frame.height / scale - 2 * MARGIN, full_width)
        top = folding.framed(levels)
    else:
        scale, levels = 1, Levels(math.inf, math.inf, painter.full_width)
        levels.start(top := folding.unframed(most))

    centres, wide = columns(levels.all)
    widest, tall = max(level.width for level in levels.all), sum(level.height for level in levels.all)
    between = len(levels.all) - 1
    if frame:
        enlarged = min(_scale(frame, wide, tall + ROOMY * between), LARGEST * scale)
        scale = math.floor(100 * min(max(enlarged, scale), _scale(frame, widest, tall)) + 1e-6) / 100
    else:
        across = round(max(min(wide, max(1.5 * widest, USUAL.width)), widest))
        frame = Size(across + 2 * MARGIN, tall + ROOMIEST * between + 2 * MARGIN)

    xs = placed(levels.all, centres, wide, MARGIN, frame.width / scale - MARGIN)
    air = min(int((frame.height / scale - 2 * MARGIN - tall) / max(between, 1)), ROOMIEST)
    boxes = painter.boxes(levels.all, xs, MARGIN, air, marks)
    bottom = math.ceil((tall + air * between + 2 * MARGIN) * scale)
    path = [] if selected is None else [node for node in folding.path if node in folding.items]
    return Picture([boxes[item] for item in top.in_order()], frame, bottom, scale, path)


def draw_images(model: TreeModel, selected: int | None = None, impurities: bool = True) -> list[Picture]:
    """For a page that measures no frames: one for each of IMAGES, of which tree.css shows the widest that fits."""
    return [draw_tree(model, selected, frame, impurities=impurities) for frame in IMAGES]


def _full_width(usual: int, width: float, children: int) -> int:
    """Narrower, and so with fewer details, if the selected node's children can then have full boxes side by side."""
    each = 2 * int(((width + GAP) / max(children, 1) - GAP) / 2)
    return each if NARROWEST <= each < usual else usual


def _scale(frame: Size, width: float, height: float) -> float:
    """At which so much just fills the frame."""
    return min(frame.width / (width + 2 * MARGIN), frame.height / (height + 2 * MARGIN))
