"""A tree's picture as a file that stands alone, with a key to its classes."""

import math
import re

from app.drawing.text import fitted, width_of
from app.drawing.tree import Picture
from app.web.templating import templates
from engine import TreeModel

MOST_KEYS, KEYS_ACROSS, KEY_WIDTH, KEY_HEIGHT, KEY_SIZE = 40, 8, 130, 20, 12  # the legend of the classes
MARGIN = 12
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def svg_file(
    model: TreeModel, picture: Picture, name: str, caption: str | None = None, reads: str = ""
) -> tuple[str, float, float]:
    """With its width and height."""
    classes, others = model.task.classes[:MOST_KEYS], len(model.task.classes) - MOST_KEYS
    classes += (f"and {others:,} more",) * (others > 0)
    width, height = picture.size
    width = max(width, KEY_WIDTH, math.ceil(width_of(caption or "", KEY_SIZE)) + 2 * MARGIN)
    across = min(int(width // KEY_WIDTH), KEYS_ACROSS)
    keys = [
        (MARGIN + number % across * KEY_WIDTH, height + (number // across + 0.5) * KEY_HEIGHT, text)
        for number, label in enumerate(classes)
        for text in [fitted(label, KEY_SIZE, KEY_WIDTH - 2 * MARGIN)]
    ]
    height += math.ceil(len(classes) / across) * KEY_HEIGHT + MARGIN * bool(classes)
    height += KEY_HEIGHT * bool(caption)
    text = templates.get_template("drawing/tree.svg").render(
        picture=picture,
        name=name,
        reads=reads,
        keys=keys,
        most_keys=MOST_KEYS,
        size=(width, height),
        key_size=KEY_SIZE,
        caption=caption and (MARGIN, height - KEY_HEIGHT / 2, caption),
    )
    return NOT_XML.sub("\ufffd", text), width, height
