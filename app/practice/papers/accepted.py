"""What our marking accepts, put as Moodle and a mark scheme need it: without regard to how a number is typed."""

from typing import NamedTuple

from app.practice.marking import PLACES, Figure, Typed
from app.practice.paper import Paper, PaperMark, PaperQuestion

STEPS = range(-9, 10)  # of the last decimal, which reach past any rounding that is accepted


class Accepted(NamedTuple):
    tolerance: float
    others: list[str]  # outside it, and right only because they have so few decimals


def accepted(figure: Figure) -> Accepted:
    tolerance, others = figure.tolerance_at(PLACES + 1), dict[float, str]()
    for places in (PLACES - 1, PLACES):
        for step in STEPS:
            typed = Typed((round(figure.value * 10**places) + step) / 10**places, places)
            if typed.gives(figure) and not typed.is_within(tolerance, figure.value):
                others.setdefault(typed.value, f"{typed.value:z.{places}f}")
    return Accepted(tolerance, [others[value] for value in sorted(others)])


def mark_alone(paper: Paper, question: PaperQuestion, answer: str) -> PaperMark:
    """With every other question left blank, so that nothing is carried forward."""
    return paper.marks({question.key: answer})[question.key]
