"""The page's picture of a tree as a file that stands alone. A large tree has wedges, as on the page."""

import math

from app.drawing.svg_file import svg_file
from app.drawing.tree import draw_tree
from app.exports.outline import caption_of, stand_ins_line
from app.exports.rasterise import rasterised
from engine import Job, TreeModel

MOST_SVG_NODES, MOST_PNG_NODES = 2000, 150
SHARPNESS, MOST_PIXELS, LONGEST_SIDE = 2, 32_000_000, 16_000


def svg(model: TreeModel, name: str, job: Job) -> str:
    return _drawn(model, name, MOST_SVG_NODES)[0]


def png(model: TreeModel, name: str, job: Job) -> bytes:
    text, width, height = _drawn(model, name, MOST_PNG_NODES)
    zoom = min(SHARPNESS, math.sqrt(MOST_PIXELS / width / height), LONGEST_SIDE / max(width, height))
    return rasterised(text, zoom, job)


def _drawn(model: TreeModel, name: str, most: int) -> tuple[str, float, float]:
    picture = draw_tree(model, most=most, ghosts=False)
    return svg_file(model, picture, name, caption_of(model, name), stand_ins_line(model))
