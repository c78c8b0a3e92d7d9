"""The worked solution as Markdown and as LaTeX. Formulas hold none of the user's text, and all else is escaped."""

import re

from app.drawing.tikz import tikz
from app.explanations.arithmetic.digits import PLACES
from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import aligned
from app.explanations.blocks import Block, Grid, Heading
from app.explanations.latex import UNPRINTABLE, document, written
from app.explanations.solution import solution
from app.exports.outline import BEFORE_RULES, member_title
from app.web.jobs import giving_way
from engine import Ensemble, Job, Model

MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|#$&~^{}@]|^[-+=:]|(?<=\d)[.)](?=\s)|:(?=\S)(?!\d\d\b)|(?<=www)\.")
TOO_LARGE = "It is too large for a page. Export it as SVG."


def markdown(model: Model, name: str, job: Job | None = None, places: int = PLACES) -> str:
    return "\n\n".join(_markdown(block, places) for block in giving_way(solution(model, name, places, job))) + "\n"


def latex(model: Model, name: str, job: Job | None = None, places: int = PLACES) -> str:
    """It ends with the tree, or an ensemble's newest."""
    title = f"The newest: {member_title(model, None)}" if isinstance(model, Ensemble) else "The tree"
    blocks = [*solution(model, name, places, job), Heading(title, 2), *[BEFORE_RULES] * (model.kind == "rules")]
    return document([*(written(block, places) for block in giving_way(blocks)), tikz(model.member()) or TOO_LARGE])


def _markdown(block: Block, places: int) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_plain(text)}"
        case Equation():
            caption = f"{_plain(block.caption)}:\n\n" if block.caption else ""
            return f"{caption}$$\n\\begin{{aligned}}\n{aligned(block, places)}\n\\end{{aligned}}\n$$"
        case Grid(caption, head, rows, labels):
            rule = ["---"] * labels + ["--:"] * (len(head) - labels)
            lines = [map(_plain, head), rule, *(map(_plain, row) for row in rows)]
            return f"{_plain(caption)}:\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return _plain(block)


def _plain(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", UNPRINTABLE.sub(" ", text).strip())
