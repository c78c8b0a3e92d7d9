"""The Members view: an ensemble's trees, each with the scores that the ensemble had once it had joined."""

from dataclasses import dataclass
from typing import NamedTuple

from app.drawing.strip import class_of
from app.explanations.metrics import METRICS
from app.explanations.scores import ROWS_NAMES, scored_rows
from app.runs.paging import ListPage
from app.runs.view import View
from app.web.figures import amount, fixed
from engine import AdaBoost

PER_PAGE = 25


class Line(NamedTuple):
    number: int
    label: int | None  # the class that it is for
    figures: list[str]
    is_best: bool


@dataclass(frozen=True)
class Members:
    own: list[str]  # the headings of a tree's figures
    scored: list[str]  # and of the ensemble's
    page: ListPage
    lines: list[Line]


def content(view: View) -> Members:
    ensemble = view.ensemble
    assert ensemble
    page, has_alpha = (
        ListPage(view, "members", PER_PAGE, len(ensemble.members), view.member),
        isinstance(ensemble.method, AdaBoost),
    )
    curves = {rows: ensemble.curve(rows) for rows in scored_rows(ensemble)}
    lines = []
    for member in ensemble.members[page.start : page.end]:
        rounds, within = divmod(member.number + 1, ensemble.per_round)
        ends_round = member.has_joined and not within
        weighed = [fixed(figure if member.has_joined else None) for figure in (member.error, member.weight)]
        scores = [METRICS[view.task.metric].text(curve[rounds]) if ends_round else "" for curve in curves.values()]
        figures = [*weighed * has_alpha, amount(member.leaves), *scores]
        is_best = ends_round and rounds == ensemble.best_round
        lines.append(Line(member.number, class_of(ensemble, member.number), figures, is_best))
    return Members(
        [*["Error", "α"] * has_alpha, "Leaves"], [ROWS_NAMES[rows].capitalize() for rows in curves], page, lines
    )
