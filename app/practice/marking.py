"""Reading a typed number, and judging it as a fair marker would."""

import re
from typing import Literal, NamedTuple

from app.practice.figures import HALF_DIGIT, Figure, Slip

Fault = Literal[
    "unreadable",
    "too_few_decimals",
    "rounded_too_early",
    "not_the_best_split",
    "not_the_best",
    "the_worst",
    "highest_gain",
    "cannot_compete",
    "should_split",
    "should_stop",
    "minority_class",
]

NUMBER = r"(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})"
ANSWER = re.compile(rf"=? ?([+-]?{NUMBER})(?: ?/ ?({NUMBER}))?(?: ?bits?)?", re.ASCII)
SPELLINGS = str.maketrans({",": ".", "−": "-", "–": "-", "÷": "/", "⁄": "/"})
NEAR = 0.012  # how far keeping only two decimals moves a figure


class Mark(NamedTuple):
    right: bool
    diagnosis: Slip | Fault | None = None
    tied: bool = False  # another answer is as good


class Typed(NamedTuple):
    value: float
    places: int | None  # None for a fraction

    def is_within(self, tolerance: float, of: float) -> bool:
        return abs(self.value - of) <= tolerance + 1e-12

    def rounds(self, value: float, places: int, slack: float = 0) -> bool:
        return self.places == places and self.is_within(0.5 * 10**-places + slack, value)


def read(text: str) -> Typed | None:
    """0.247, 0,247 or 12/49."""
    if not (found := ANSWER.fullmatch(" ".join(text.lower().translate(SPELLINGS).split()))):
        return None
    above, below = found.groups()
    if below is None:
        return Typed(float(above), len(above.partition(".")[2]))
    return Typed(float(above) / float(below), None) if float(below) else None


def mark_figure(text: str, figure: Figure) -> Mark:
    """Right is what three decimals at every line can give, or that rounded to two."""
    if (typed := read(text)) is None:
        return Mark(False, "unreadable")
    if typed.is_within(figure.tolerance, figure.value) or typed.rounds(figure.value, 2, 2 * HALF_DIGIT):
        return Mark(True)
    if typed.rounds(figure.value, 1) or (typed.places == 0 and typed.is_within(0.05, figure.value)):
        return Mark(False, "too_few_decimals")
    fitting = [
        (round(abs(typed.value - value), 3), slip)
        for slip, value in figure.slips
        if typed.is_within(figure.tolerance, value) or typed.rounds(value, 2)
    ]
    if fitting:
        return Mark(False, min(fitting, key=lambda fit: fit[0])[1])
    return Mark(False, "rounded_too_early" if typed.is_within(NEAR, figure.value) else None)
