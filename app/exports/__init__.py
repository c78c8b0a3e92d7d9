"""A model as a file. A format is a function of the model, the run's name and the job, and one line here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from app.errors import NotFound
from app.exports import document, outline, picture, player, pmml, python, sql, sql_typed, worked
from app.exports.sql_dialects import DialectName
from engine import Job, Model

TEXT, SQL = "text/plain", "text/x-sql"


@dataclass(frozen=True)
class Format:
    group: str  # its heading in the Export dialog, unless it is only for a dialect
    title: str
    purpose: str
    suffix: str
    media_type: str
    write: Callable[[Any, str, Job], str | bytes | Iterator[str]]  # an iterator is drawn from as the file is sent
    of_one_tree: bool = False  # it takes a TreeModel: of an ensemble, one member
    in_dialect: Callable[[Model, str, Job, DialectName], str] | None = None  # in place of `write`, if one is asked for


FORMATS = {
    "svg": Format("Picture", "SVG", "Sharp at any size", ".svg", "image/svg+xml", picture.svg, of_one_tree=True),
    "png": Format("Picture", "PNG", "For slides", ".png", "image/png", picture.png, of_one_tree=True),
    "dot": Format("Picture", "DOT", "For Graphviz", ".dot", "text/vnd.graphviz", outline.dot, of_one_tree=True),
    "text": Format("Words", "Text", "An indented outline", ".txt", TEXT, outline.text, of_one_tree=True),
    "rules": Format("Words", "Rules", "If and then, one a line", ".rules.txt", TEXT, outline.rules, of_one_tree=True),
    "markdown": Format("Words", "Markdown", "The worked solution", ".md", "text/markdown", worked.markdown),
    "latex": Format("Words", "LaTeX", "The worked solution", ".tex", "text/x-tex", worked.latex),
    "html": Format("Picture", "HTML", "Step by step, offline", ".html", "text/html", player.write),
    "python": Format("Code", "Python", "A predict function", ".py", "text/x-python", python.write),
    "sql": Format("Code", "SQL", "SQLite, on raw text", ".sql", SQL, sql.write, in_dialect=sql_typed.query),
    "json": Format("Code", "JSON", "Nodes and settings", ".json", "application/json", document.write),
    "pmml": Format("Code", "PMML", "For scoring engines", ".pmml", "application/xml", pmml.write),
    "table": Format("", "Table", "CREATE TABLE", ".table.sql", SQL, sql_typed.table, in_dialect=sql_typed.table),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise NotFound(f"There is no such export format. Use one of {', '.join(FORMATS)}.")
    return FORMATS[name]
