"""Blocks as LaTeX, and the document around them. Formulas hold none of the user's text, and all else is escaped."""

import re
from collections.abc import Iterable

from app.explanations.arithmetic.digits import PLACES
from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import displayed
from app.explanations.blocks import Block, Grid, Heading

UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
SYMBOLS = {
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "−": "-", "×": r"\times", "∞": r"\infty", "α": r"\alpha",
    "ε": r"\varepsilon", "λ": r"\lambda", "χ": r"\chi", "Σ": r"\Sigma",
}  # fmt: skip
SPECIAL = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*-`"},  # else they are read as an option, or join up with a neighbour
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\textquotedbl{}",
    **{mark: rf"\({command}\)" for mark, command in SYMBOLS.items()},
    **{mark: rf"\textsuperscript{{{plain}}}" for mark, plain in zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True)},
    **{mark: rf"\textsubscript{{{digit}}}" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
PREAMBLE = r"""\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,colortbl,iftex,longtable,tikz}
%% pdfLaTeX prints a code for any letter that it lacks. For other scripts, use LuaLaTeX and \setmainfont.
\ifPDFTeX
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\newcommand\fallback[2]{\ifcsname u8:\detokenize{#1}\endcsname\else\DeclareUnicodeCharacter{#2}{[U+#2]\allowbreak}\fi}
%s\else
\usepackage{fontspec}
\fi
%% \fitted{width}{text} shrinks what is wider.
\newcommand\fitted[2]{\resizebox{\ifdim\width>#1 #1\else\width\fi}{!}{#2}}
\setlength\parindent{0pt}
\setlength\parskip{0.5em}
\setlength\emergencystretch{3em}
\setlength\extrarowheight{1pt}
\setlength\LTleft{0pt}
\allowdisplaybreaks
\AtBeginDocument{\setlength\abovedisplayskip{3pt}\setlength\belowdisplayskip{3pt}}
"""
WIDEST_COLUMN, LABEL_WIDTH, TABLE_WIDTH, LONGEST_WORD = 12, 21, 92, 24  # in characters
MOST_ROWS = 26  # of a table that is kept on one page
WRAPPED = r">{\raggedright\arraybackslash}p{%.2f\linewidth}"  # a kind of column
_ESCAPES = str.maketrans(SPECIAL)


def document(parts: Iterable[str], opening: str = "\\documentclass{article}\n") -> str:
    """It needs only what a small TeX installation has."""
    body = "\n\n".join(parts).replace("\n\n\\begin{align*}", "\n\\begin{align*}")  # or an empty line is set above it
    fallbacks = "".join(
        f"\\fallback{{{letter}}}{{{ord(letter):04X}}}\n" for letter in sorted(set(body)) if letter > "~"
    )
    return f"{opening}{PREAMBLE % fallbacks}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def escaped(text: str, word: int = LONGEST_WORD) -> str:
    """A line may break within a `word` of more letters."""
    breakable = re.sub(rf"[^\s-]{{{word}}}(?=\S)", "\\g<0>\0", UNPRINTABLE.sub(" ", text))
    return breakable.translate(_ESCAPES).replace("\0", r"\allowbreak{}")


def written(block: Block, places: int = PLACES) -> str:
    match block:
        case Heading(text, level):
            return f"\\{'sub' * (level - 1)}section*{{{escaped(text)}}}"
        case Equation():
            return f"{escaped(block.caption)}:\n" * bool(block.caption) + displayed(block, places)
        case Grid(caption):
            tables = (_table(block, columns) for columns in _page_widths(block))
            return f"\\textbf{{{escaped(caption)}}}\\par\\nopagebreak\n" + "\n\n".join(tables) + r"\smallskip"
    return escaped(block)


def _page_widths(grid: Grid) -> list[list[int]]:
    """The columns of numbers, in as many tables as they need."""
    beside = _room_beside(grid, range(grid.labels))
    parts, room = [list[int]()], beside
    for column in range(grid.labels, len(grid.head)):
        if _width(grid, column) > room and parts[-1]:
            parts, room = [*parts, []], beside
        parts[-1].append(column)
        room -= _width(grid, column)
    return parts


def _room_beside(grid: Grid, columns: Iterable[int]) -> int:
    return TABLE_WIDTH - sum(_width(grid, column) for column in columns)


def _width(grid: Grid, column: int) -> int:
    """The least that it needs. Labels and heads can wrap."""
    head, longest = len(grid.head[column]), max((len(row[column]) for row in grid.rows), default=0)
    return 2 + (
        min(max(head, longest), LABEL_WIDTH) if column < grid.labels else max(min(head, WIDEST_COLUMN), longest)
    )


def _table(grid: Grid, columns: list[int]) -> str:
    """Long labels share the room that is left."""
    longest = [max(len(row[at]) for row in (grid.head, *grid.rows)) for at in range(grid.labels)]
    spare = max(_room_beside(grid, [*range(grid.labels), *columns]), 0)
    room = LABEL_WIDTH + spare // (sum(each > LABEL_WIDTH for each in longest) or 1)
    kinds = [WRAPPED % (0.9 * min(each, room) / TABLE_WIDTH) if each > LABEL_WIDTH else "l" for each in longest]
    kinds += [r">{\raggedleft\arraybackslash}p{6.5em}" if len(grid.head[at]) > WIDEST_COLUMN else "r" for at in columns]
    words = dict.fromkeys(range(grid.labels), LABEL_WIDTH - 6) | dict.fromkeys(columns, WIDEST_COLUMN)
    head, *rows = ([escaped(row[at], word) for at, word in words.items()] for row in (grid.head, *grid.rows))
    rows = [[r"\rowcolor{black!10}" * (at in grid.marked) + first, *rest] for at, (first, *rest) in enumerate(rows)]
    return table("".join(kinds), head, rows, len(rows) > MOST_ROWS)


def table(kinds: str, head: list[str], rows: Iterable[list[str]], is_long: bool) -> str:
    """Of cells that are LaTeX already. A long one runs over pages, and needs fixed widths or a second run."""
    first, *rest = (" & ".join(row) + r" \\" for row in (head, *rows))
    kind, rule = ("longtable", r"\hline\endhead") if is_long else ("tabular", r"\hline")
    return "\n".join([f"\\begin{{{kind}}}{{{kinds}}}", first, rule, *rest, f"\\end{{{kind}}}"])
