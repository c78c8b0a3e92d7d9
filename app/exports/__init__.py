"""A model as a file. A format is a function of the model, the run's name and the job, and one line here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from app.errors import NotFound
from app.exports import document, outline, picture, python, sql, worked
from engine import Job, Model, TreeModel

TEXT = "text/plain"

Writer = Callable[[Model, str, Job], str | bytes | Iterator[str]]


@dataclass(frozen=True)
class Format:
    group: str  # its heading in the Export dialog
    title: str
    purpose: str
    suffix: str
    media_type: str
    write: Writer  # an iterator is drawn from as the file is sent


def _of_tree(write: Callable[[TreeModel, str, Job], str | bytes | Iterator[str]]) -> Writer:
    return lambda model, name, job: write(model.member(), name, job)


FORMATS = {
    "svg": Format("Picture", "SVG", "Sharp at any size", ".svg", "image/svg+xml", _of_tree(picture.svg)),
    "png": Format("Picture", "PNG", "For slides and documents", ".png", "image/png", _of_tree(picture.png)),
    "dot": Format("Picture", "DOT", "For Graphviz", ".dot", "text/vnd.graphviz", _of_tree(outline.dot)),
    "text": Format("Words", "Text", "An indented outline", ".txt", TEXT, _of_tree(outline.text)),
    "rules": Format("Words", "Rules", "If and then, one a line", ".rules.txt", TEXT, _of_tree(outline.rules)),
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
