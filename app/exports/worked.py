"""The worked solution as Markdown and as LaTeX. Formulas hold none of the user's text, and all else is escaped."""

import re

from app.explanations.arithmetic.digits import PLACES
from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import aligned, displayed
from app.explanations.blocks import Block, Grid, Heading
from app.explanations.solution import solution
from app.web.jobs import giving_way
from engine import Job, Model

UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|#$&~^{}@]|^[-+=:]|(?<=\d)[.)](?=\s)|:(?=\S)(?!\d\d\b)|(?<=www)\.")
LATEX_SPECIAL = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*-`"},  # else they are read as an option, or join up with a neighbour
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\textquotedbl{}",
    "≤": r"\(\le\)",
    "≥": r"\(\ge\)",
    "−": r"\(-\)",
    "×": r"\(\times\)",
    "α": r"\(\alpha\)",
    "λ": r"\(\lambda\)",
    "Σ": r"\(\Sigma\)",
    "∞": r"\(\infty\)",
    **{mark: rf"\textsuperscript{{{plain}}}" for mark, plain in zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True)},
    **{mark: rf"\textsubscript{{{digit}}}" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,iftex,longtable}
%% pdfLaTeX prints a code for any letter that it lacks. For other scripts, use LuaLaTeX and \setmainfont.
\ifPDFTeX
\usepackage[T1]{fontenc}
\newcommand\fallback[2]{\ifcsname u8:\detokenize{#1}\endcsname\else\DeclareUnicodeCharacter{#2}{[U+#2]}\fi}
%s\else
\usepackage{fontspec}
\fi
\setlength\parindent{0pt}
\setlength\parskip{0.5em}
\setlength\LTleft{0pt}
\allowdisplaybreaks
\begin{document}
"""
WIDEST_COLUMN, LABEL_WIDTH, TABLE_WIDTH = 12, 23, 92  # in characters
_TO_LATEX = str.maketrans(LATEX_SPECIAL)


def markdown(model: Model, name: str, job: Job | None = None, places: int = PLACES) -> str:
    return "\n\n".join(_markdown(block, places) for block in giving_way(solution(model, name, places, job))) + "\n"


def latex(model: Model, name: str, job: Job | None = None, places: int = PLACES) -> str:
    body = "\n\n".join(_latex(block, places) for block in giving_way(solution(model, name, places, job)))
    fallbacks = "".join(
        f"\\fallback{{{letter}}}{{{ord(letter):04X}}}\n" for letter in sorted(set(body)) if letter > "~"
    )
    return f"{PREAMBLE % fallbacks}\n{body}\n\n\\end{{document}}\n"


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


def _latex(block: Block, places: int) -> str:
    match block:
        case Heading(text, level):
            return f"\\{'sub' * (level - 1)}section*{{{_tex(text)}}}"
        case Equation():
            return f"{_tex(block.caption)}:\n" * bool(block.caption) + displayed(block, places)
        case Grid(caption):
            tables = (_table(block, columns) for columns in _page_widths(block))
            return f"\\textbf{{{_tex(caption)}}}\\nopagebreak\n" + "\n".join(tables)
    return _tex(block)


def _page_widths(grid: Grid) -> list[list[int]]:
    """The columns of numbers, in as many tables as they need."""
    parts, room = list[list[int]](), 0
    for column in range(grid.labels, len(grid.head)):
        width = 2 + max([min(len(grid.head[column]), WIDEST_COLUMN), *(len(row[column]) for row in grid.rows)])
        if width > room:
            parts, room = [*parts, []], TABLE_WIDTH - LABEL_WIDTH * grid.labels
        parts[-1].append(column)
        room -= width
    return parts


def _table(grid: Grid, columns: list[int]) -> str:
    label, wrapped = r">{\raggedright\arraybackslash}p{0.22\linewidth}", r">{\raggedleft\arraybackslash}p{6em}"
    kinds = label * grid.labels + "".join(wrapped if len(grid.head[at]) > WIDEST_COLUMN else "r" for at in columns)
    shown = [*range(grid.labels), *columns]
    head, *rows = (" & ".join(_tex(row[at]) for at in shown) + r" \\" for row in (grid.head, *grid.rows))
    return "\n".join([f"\\begin{{longtable}}{{{kinds}}}", head, r"\hline\endhead", *rows, r"\end{longtable}"])


def _tex(text: str) -> str:
    return UNPRINTABLE.sub(" ", text).translate(_TO_LATEX)
