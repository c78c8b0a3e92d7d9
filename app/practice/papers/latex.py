"""LaTeX: a numbered paper for each variant, and after them all, their mark schemes."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from app.drawing.tikz import tikz
from app.explanations.latex import WRAPPED, document, escaped, table, written
from app.practice.marking import PLACES, RESIDUE, Figure
from app.practice.paper import Paper, PaperQuestion
from app.practice.papers.accepted import accepted, mark_alone
from app.web.figures import fixed, plural
from engine import TreeModel

OPENING = r"""% Compile with pdflatex. To print one part alone, change the other's "true" to "false".
\newif\ifpapers \paperstrue
\newif\ifschemes \schemestrue
\documentclass[a4paper,twoside]{article}
\raggedbottom
% Each starts on a new sheet, also when both sides are printed, and has its own page numbers.
\makeatletter
\newcommand\sheet[1]{\cleardoublepage\setcounter{page}{1}%
  \def\@oddfoot{\small #1\hfil\thepage}\let\@evenfoot\@oddfoot}
\makeatother
\newcommand\blank[1]{\rule[-0.5ex]{#1}{0.4pt}}
\newcommand\tickbox{\raisebox{0.3ex}{\framebox[0.9em]{\rule{0pt}{0.2em}}}}
"""
WORKING = r"""\par\ifdim\dimexpr\pagegoal-\pagetotal<5cm \newpage\fi
\subsection*{Working}"""
CARRYING = (
    "A range is what keeping three decimals at every line can give. A slip costs once: give the mark for an answer "
    "that follows from the student's own earlier ones."
)


def write(title: str, papers: Iterable[Paper]) -> str:
    sheets, schemes = list[str](), list[str]()
    for number, paper in enumerate(papers, 1):
        sheets += _paper(title, f"Paper {number}", paper)
        schemes += _scheme(title, f"Mark scheme for paper {number}", paper)
    return document([r"\ifpapers", *sheets, r"\fi", r"\ifschemes", *schemes, r"\fi"], OPENING)


def _paper(title: str, name: str, paper: Paper) -> Iterator[str]:
    yield _head(title, name, paper)
    yield r"\medskip Name \blank{8cm}\hfill Number \blank{4cm}\medskip"
    yield from _tree(paper.tree)
    yield from map(written, paper.tables)
    yield from map(escaped, paper.instructions)
    questions = _questions(paper, {"Question": 0.3, "Answer": 0.5}, lambda question: [_space(question)])
    yield f"{{\\renewcommand\\arraystretch{{1.5}}\n{questions}}}"
    yield WORKING


def _scheme(title: str, name: str, paper: Paper) -> Iterator[str]:
    yield _head(title, name, paper)
    yield CARRYING
    yield _questions(paper, {"Question": 0.3, "Answer": 0.22, "Accept": 0.26}, lambda question: _key(paper, question))
    yield from map(written, paper.solution)
    yield from _tree(paper.solved)


def _head(title: str, name: str, paper: Paper) -> str:
    about, marks = escaped(f"{paper.exercise.name}. The rows are made up."), plural(paper.out_of, "mark")
    heading = f"\\section*{{\\raggedright {escaped(title)}}}"
    return f"\\sheet{{{name}}}\n{heading}\n\\textbf{{{name}:}} {about}\\hfill {marks}"


def _tree(tree: TreeModel | None) -> list[str]:
    return [picture] if tree and (picture := tikz(tree)) else []


def _questions(paper: Paper, widths: dict[str, float], cells: Callable[[PaperQuestion], list[str]]) -> str:
    """Numbered, under their sections. `cells` gives the columns after the question's own."""
    rows = []
    for section, questions in groupby(enumerate(paper.questions, 1), lambda each: each[1].section):
        across = f"\\multicolumn{{{len(widths) + 2}}}{{{WRAPPED % 0.95}}}"
        heading = f"{across}{{\\bfseries {escaped(section)}}} \\\\*\n"
        for number, question in questions:
            rows.append([f"{heading}{number}.", escaped(question.label), *cells(question), str(question.marks)])
            heading = ""
    return table(
        "".join(WRAPPED % width for width in (0.03, *widths.values(), 0.06)), ["", *widths, "Marks"], rows, True
    )


def _space(question: PaperQuestion) -> str:
    boxes = [
        f"\\mbox{{\\tickbox\\enspace\\fitted{{0.9\\linewidth}}{{{escaped(text)}}}}}"
        for text in question.options.values()
    ]
    return r"\hskip 1.5em plus 0pt ".join(boxes) or r"\blank{4cm}"


def _key(paper: Paper, question: PaperQuestion) -> list[str]:
    """The answer, and what else earns its marks."""
    answer = paper.key[question.key]
    if not question.options:
        return [escaped(answer.replace("-", "−")), escaped(_range(paper.figures[question.key]))]
    ties = [text for key, text in question.options.items() if key != answer and mark_alone(paper, question, key).right]
    return [escaped(question.options[answer]), escaped("; ".join(ties))]


def _range(figure: Figure) -> str:
    """Its ends are rounded inwards, so that they are right themselves."""
    (tolerance, others), places = accepted(figure), max(PLACES, len(figure.text.partition(".")[2]))
    low = math.ceil((figure.value - tolerance - RESIDUE) * 10**places) / 10**places
    high = math.floor((figure.value + tolerance + RESIDUE) * 10**places) / 10**places
    ranges = [f"{fixed(low, places)} to {fixed(high, places)}"] if low < high else []
    return ", or ".join(filter(None, [*ranges, ", ".join(others).replace("-", "−")]))
