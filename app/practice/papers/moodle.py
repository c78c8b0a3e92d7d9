"""Moodle XML: a category of Cloze questions, one for each variant, from which a quiz draws at random."""

import base64
import html
import re
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup

from app.drawing.svg_file import svg_file
from app.drawing.tree import draw_tree
from app.explanations.nodes import full_label, where_text
from app.explanations.prose import Prose
from app.practice.marking import Figure
from app.practice.paper import Paper, PaperQuestion
from app.practice.papers.accepted import accepted, mark_alone
from app.web.templating import rendered
from engine import TreeModel

LONGEST_TITLE = 110  # Moodle's names hold 255 characters
TAGS = str.maketrans("<>", "‹›")  # Moodle drops from a name whatever looks like a tag
CLOZE_SPECIAL = re.compile(r"[&{}#~\\]|^[=%]")
RESTYLED = {  # for Moodle's Bootstrap, which would shade no row and put a caption under its table
    '<tr class="chosen">': '<tr class="table-active">',
    '<caption class="caption">': '<caption style="caption-side: top">',
}


class Image(NamedTuple):
    base64: str  # of an SVG file
    description: str


def write(title: str, papers: Iterable[Paper]) -> str:
    title = "".join(letter if letter.isprintable() else " " for letter in title[:LONGEST_TITLE]).translate(TAGS)
    context = {"title": title, "papers": papers, "gap": gap, "image": image, "prose": Prose(defining=False)}
    xml = rendered("papers/moodle.xml", context)
    for ours, theirs in RESTYLED.items():
        xml = xml.replace(ours, theirs)
    return xml


def gap(paper: Paper, question: PaperQuestion) -> Markup:
    """A Cloze field, such as {1:NUMERICAL:=0.247:0.002~0.171:0.002#That is the natural logarithm.}."""
    kind, answers = ("MULTICHOICE", _options) if question.options else ("NUMERICAL", _numbers)
    return Markup(f"{{{question.marks}:{kind}:{'~'.join(answers(paper, question))}}}")


def image(tree: TreeModel, impurities: bool) -> Image:
    svg, _, _ = svg_file(tree, draw_tree(tree, ghosts=False, impurities=impurities), "The tree")
    nodes = (f"{where_text(node)}: {', '.join(full_label(node))}" for node in tree.walk(tree.preorder()))
    return Image(base64.b64encode(svg.encode()).decode(), f"The tree. {'. '.join(nodes)}.")


def _options(paper: Paper, question: PaperQuestion) -> list[str]:
    marks = {text: mark_alone(paper, question, value) for value, text in question.options.items()}
    return [f"{'=' * mark.right}{_escaped(text)}#{_escaped(mark.message)}" for text, mark in marks.items()]


def _numbers(paper: Paper, question: PaperQuestion) -> list[str]:
    """Moodle takes the first that fits, so the right answers come before the slips."""
    figure = paper.figures[question.key]
    tolerance, others = accepted(figure)
    right = [f"={_number(figure.value)}:{_number(tolerance)}", *(f"={other}:0" for other in others)]
    slips = {_number(value): Figure(value, drift=figure.drift) for _, value in figure.slips}
    return right + [
        f"{number}:{_number(slip.tolerance)}#{_escaped(mark.message)}"
        for number, slip in slips.items()
        if (mark := mark_alone(paper, question, slip.text)).diagnosis
    ]


def _number(value: float) -> str:
    """Moodle shows it as the right answer, so it has no more digits than keep the range's ends in place."""
    return f"{value:z.7f}".rstrip("0").rstrip(".")


def _escaped(text: str) -> str:
    """Moodle cuts a field at its marks, then decodes entities once, and shows what is left as HTML."""
    return CLOZE_SPECIAL.sub(lambda found: f"&#{ord(found[0])};", html.escape(text, quote=False))
