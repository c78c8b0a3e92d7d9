"""A colour and a shape for each class, so that colour is never the only sign.

The first seven colours are Okabe and Ito's, and the rest are from Paul Tol's schemes. All show on light and dark.
There are 20 colours and 7 shapes, so a pair comes round again only after 140 classes.
"""

from functools import lru_cache
from typing import NamedTuple

COLOURS = (
    "#e69f00", "#0072b2", "#cc79a7", "#009e73", "#56b4e9", "#d55e00", "#d9cb2c", "#8c8c8c", "#aa4499", "#999933",
    "#44bb99", "#ee8866", "#6f5fc6", "#117733", "#ffaabb", "#99ddff", "#a6405f", "#bbcc33", "#997700", "#6699cc",
)  # fmt: skip
SHAPES = (  # about 8 across, and relative, so that they can follow any "M x y"
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "m-3.6-3.6h7.2v7.2h-7.2z",
    "m0-4.6 4.6 8.2h-9.2z",
    "m0-5 5 5-5 5-5-5z",
    "m0 4.6 4.6-8.2h-9.2z",
    "m-1.6-4.5h3.2v2.9h2.9v3.2h-2.9v2.9h-3.2v-2.9h-2.9v-3.2h2.9z",
    "m0-5.2 1.6 3.3 3.6.4-2.7 2.5.7 3.6-3.2-1.8-3.2 1.8.7-3.6-2.7-2.5 3.6-.4z",
)
OTHERS = "#b4b9c0"  # for several classes together
RAMP = ((0x3B, 0x6F, 0xB6), (0x5F, 0xB0, 0xA5), (0xE6, 0x9F, 0x00))  # low to high


class Paint(NamedTuple):
    colour: str
    shape: str


@lru_cache(maxsize=1024)
def paint(label: int) -> Paint:
    """Of the class with this number."""
    return Paint(COLOURS[label % len(COLOURS)], SHAPES[label % len(SHAPES)])


def ramp(share: float) -> str:
    """The colour of a numeric target, from 0 (lowest) to 1."""
    at = min(max(share, 0.0), 1.0) * (len(RAMP) - 1)
    low = min(int(at), len(RAMP) - 2)
    return "#" + "".join(f"{round(a + (b - a) * (at - low)):02x}" for a, b in zip(*RAMP[low : low + 2], strict=True))


def over_white(colour: str, opacity: float) -> str:
    """The solid colour that looks the same."""
    return "#" + bytes(round(255 - (255 - part) * opacity) for part in bytes.fromhex(colour[1:])).hex()
