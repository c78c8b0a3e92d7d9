"""Reading a typed number, and judging it as a fair marker would."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from app.web.figures import half_up

Slips = Iterable[tuple[str, float]]  # by code, what each would make of a figure

PLACES = 3  # that a student keeps at every line
HALF_DIGIT = 0.0005
ROUNDING = "Keep three decimals at every line, and more if a figure comes out under 0.01."
NEAR = 0.012  # how far keeping only two decimals moves a figure
LEAST_FOR_TWO = 0.025  # under which two decimals say too little
SMALL = 0.01  # under which three are allowed, but more are asked for
RESIDUE = 1e-12

NUMBER = r"(?:\d{1,15}(?:\.\d{0,20})?|\.\d{1,20})"
ANSWER = re.compile(rf"[=≈]? ?([+-]? ?{NUMBER})(?:e([+-]?\d\d?))?(?: ?/ ?({NUMBER}))? ?(%|bits?)?", re.ASCII)
GROUPED = re.compile(r"-?[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3})*(?:(?!\1)[,.]\d+)?", re.ASCII)  # by thousands
SPELLINGS = str.maketrans({"−": "-", "–": "-", "÷": "/", "⁄": "/", "·": "."})


class Diagnosis(NamedTuple):
    name: str  # in a list of a class's slips
    message: str


DIAGNOSES: dict[str | None, Diagnosis] = {
    None: Diagnosis("No known slip", "Not right, and it fits no slip that we know. Compare it with the working."),
    "blank": Diagnosis("Left blank", "No answer was given."),
    "unreadable": Diagnosis(
        "Unreadable", "That cannot be read. Type a number such as 0.247, 0,247 or 12/49, or pick one of the options."
    ),
    "too_few_decimals": Diagnosis(
        "Too few decimals", "It may be right, but it is too coarse to tell. Give three decimals, or more under 0.01."
    ),
    "rounded_too_early": Diagnosis("Rounded too early", f"Close. {ROUNDING}"),
    "misread_row": Diagnosis("Misread a row", "That is what the table gives with one row in the wrong class."),
    "carried_forward": Diagnosis("Carried forward", "That follows from an earlier answer, which is not right."),
}


class Figure(NamedTuple):
    value: float
    slips: Slips = ()  # the likelier first
    drift: float = HALF_DIGIT  # how far rounding at every line can move it

    @property
    def tolerance(self) -> float:
        """Never so wide that it takes in 0 or the other sign. What three decimals cannot show needs two digits."""
        size = abs(self.value)
        return self.drift if size < RESIDUE else min(self.drift, size * (0.9 if size >= HALF_DIGIT else 0.1))

    def tolerance_at(self, places: int) -> float:
        """In a small figure, decimals past the third have to be right too."""
        size, extra = abs(self.value), places - PLACES
        is_finer = extra > 0 and RESIDUE < size < SMALL
        return min(self.tolerance, max(self.drift / 10**extra, size / 10)) if is_finer else self.tolerance

    @property
    def text(self) -> str:
        """As a careful student would type it."""
        if abs(self.value - round(self.value)) < RESIDUE:
            return str(round(self.value))
        places = max(PLACES, 2 - math.floor(math.log10(abs(self.value))))
        return f"{half_up(self.value, places):.{places}f}"


class Mark(NamedTuple):
    right: bool
    diagnosis: str | None = None
    remark: str = ""
    carried: bool = False  # it is wrong only through a slip that has cost a mark already


class Typed(NamedTuple):
    value: float
    places: int | None  # None for a fraction

    def is_within(self, tolerance: float, of: float) -> bool:
        return abs(self.value - of) <= tolerance + RESIDUE

    def rounds(self, value: float, slack: float = 0) -> bool:
        return self.places is not None and self.is_within(0.5 * 10**-self.places + slack, value)

    def gives(self, figure: Figure) -> bool:
        """Whether three decimals at every line can give it, or that rounded to two."""
        if self.places == 2 and abs(figure.value) >= LEAST_FOR_TWO and self.rounds(figure.value, 2 * HALF_DIGIT):
            return True
        places = self.places or 0
        is_rounded = places >= PLACES and self.value * figure.value >= 0 and self.rounds(figure.value)
        return is_rounded or self.is_within(figure.tolerance_at(places), figure.value)

    def slips(self, figure: Figure) -> list[str]:
        """Those that would give it, the closest first."""
        fitting = [(slip, value) for slip, value in figure.slips if self.gives(Figure(value, drift=figure.drift))]
        return [slip for slip, _ in sorted(fitting, key=lambda fit: round(abs(self.value - fit[1]), PLACES))]


def read(text: str, expected: float = 0) -> Typed | None:
    """0.247, 0,247, 12/49, 24.7% or 2.47e-1. Whether 1,234 is over a thousand depends on the size that is expected."""
    text = " ".join(text.lower().translate(SPELLINGS).split())
    if (grouped := GROUPED.fullmatch(text)) and (abs(expected) >= 999.5 or len(re.findall(r"[,.' ]", text)) > 1):
        text = text.replace(grouped[1], "")
    if not (found := ANSWER.fullmatch(text.replace(",", "."))):
        return None
    above, exponent, below, unit = found.groups()
    power = int(exponent or 0) - 2 * (unit == "%")
    value = float(f"{above.replace(' ', '')}e{power}")
    if below is None:
        return Typed(value, len(above.partition(".")[2]) - power)
    return Typed(value / float(below), None) if float(below) else None


def mark_figure(typed: Typed | None, figure: Figure) -> Mark:
    if typed is None:
        return Mark(False, "unreadable")
    if typed.gives(figure):
        return Mark(True)
    if typed.rounds(figure.value) and (typed.places or typed.is_within(0.05, figure.value) or abs(figure.value) > 10):
        return Mark(False, "too_few_decimals")
    if slips := typed.slips(figure):
        return Mark(False, slips[0])
    is_near = typed.is_within(max(NEAR, 3 * figure.drift), figure.value) and typed.value * figure.value >= 0
    return Mark(False, "rounded_too_early" if is_near else None)
