"""A model as a file. A format is a function of the model, the run's name and the job, and one line here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from app.errors import NotFound
from app.exports import document, outline, picture, python, sql, worked
from engine import Job

TEXT = "text/plain"


@dataclass(frozen=True)
class Format:
    group: str  # its heading in the Export dialog
    title: str
    purpose: str
    suffix: str
    media_type: str
    write: Callable[[Any, str, Job], str | bytes | Iterator[str]]  # an iterator is drawn from as the file is sent
    of_one_tree: bool = False  # it takes a TreeModel: of an ensemble, one member


FORMATS = {
    "svg": Format("Picture", "SVG", "Sharp at any size", ".svg", "image/svg+xml", picture.svg, of_one_tree=True),
    "png": Format("Picture", "PNG", "For slides and documents", ".png", "image/png", picture.png, of_one_tree=True),
    "dot": Format("Picture", "DOT", "For Graphviz", ".dot", "text/vnd.graphviz", outline.dot, of_one_tree=True),
    "text": Format("Words", "Text", "An indented outline", ".txt", TEXT, outline.text, of_one_tree=True),
    "rules": Format("Words", "Rules", "If and then, one a line", ".rules.txt", TEXT, outline.rules, of_one_tree=True),
    "markdown": Format("Words", "Markdown", "The worked solution", ".md", "text/markdown", worked.markdown),
    "latex": Format("Words", "LaTeX", "The worked solution", ".tex", "text/x-tex", worked.latex),
    "python": Format("Code", "Python", "A predict function", ".py", "text/x-python", python.write),
    "sql": Format("Code", "SQL", "One SELECT, for SQLite", ".sql", "text/x-sql", sql.write),
    "json": Format("Code", "JSON", "Nodes, tests and settings", ".json", "application/json", document.write),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise NotFound(f"There is no such export format. Use one of {', '.join(FORMATS)}.")
    return FORMATS[name]
