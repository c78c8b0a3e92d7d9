"""The page's picture of a tree as a file that stands alone. A large tree has wedges, as on the page."""

import math
import re

from app.drawing.text import fitted, width_of
from app.drawing.tree import draw_tree
from app.exports.outline import caption_of, stand_ins_line
from app.exports.rasterise import rasterised
from app.web.templating import templates
from engine import Job, TreeModel

MOST_SVG_NODES, MOST_PNG_NODES = 2000, 150
SHARPNESS, MOST_PIXELS, LONGEST_SIDE = 2, 32_000_000, 16_000
MOST_KEYS, KEYS_ACROSS, KEY_WIDTH, KEY_HEIGHT, KEY_SIZE = 40, 8, 130, 20, 12  # the legend of the classes
MARGIN = 12
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def svg(model: TreeModel, name: str, job: Job) -> str:
    return _drawn(model, name, MOST_SVG_NODES)[0]


def png(model: TreeModel, name: str, job: Job) -> bytes:
    text, width, height = _drawn(model, name, MOST_PNG_NODES)
    zoom = min(SHARPNESS, math.sqrt(MOST_PIXELS / width / height), LONGEST_SIDE / max(width, height))
    return rasterised(text, zoom, job)


def _drawn(model: TreeModel, name: str, most: int) -> tuple[str, float, float]:
    picture = draw_tree(model, most=most, ghosts=False)
    classes, others = model.task.classes[:MOST_KEYS], len(model.task.classes) - MOST_KEYS
    classes += (f"and {others:,} more",) * (others > 0)
    width, height = picture.size
    caption = caption_of(model, name)
    width = max(width, KEY_WIDTH, math.ceil(width_of(caption or "", KEY_SIZE)) + 2 * MARGIN)
    across = min(int(width // KEY_WIDTH), KEYS_ACROSS)
    keys = [
        (MARGIN + number % across * KEY_WIDTH, height + (number // across + 0.5) * KEY_HEIGHT, text)
        for number, label in enumerate(classes)
        for text in [fitted(label, KEY_SIZE, KEY_WIDTH - 2 * MARGIN)]
    ]
    height += math.ceil(len(classes) / across) * KEY_HEIGHT + MARGIN * bool(classes)
    height += KEY_HEIGHT * bool(caption)
    text = templates.get_template("exports/tree.svg").render(
        picture=picture,
        name=name,
        reads=stand_ins_line(model),
        keys=keys,
        most_keys=MOST_KEYS,
        size=(width, height),
        key_size=KEY_SIZE,
        caption=caption and (MARGIN, height - KEY_HEIGHT / 2, caption),
    )
    return NOT_XML.sub("\ufffd", text), width, height
