"""The Rules tab, and the rules' score while they are pruned."""

from dataclasses import dataclass
from typing import NamedTuple

from fastapi import APIRouter, Response

from app.explanations.rules import clause_text, conclusion_text
from app.explanations.scores import PART_NAMES, score_text
from app.runs.view import RequestedView, View
from app.web.progress import with_progress
from app.web.rendering import page
from engine import Job, Rule

router = APIRouter(prefix="/runs/{run_id}")

PER_PAGE = 20
MOST_LABELS = 8


class Line(NamedTuple):
    rule: Rule
    clauses: list[tuple[int, str]]  # each with the node that it links to
    dropped: list[str]
    conclusion: str
    label: int | None  # the number of its class
    estimate: str
    trained_on: float  # rows


@dataclass(frozen=True)
class RulePage:
    total: int
    lines: list[Line]
    page: int  # from 0
    pages: int
    default: str
    scores: tuple[str, str] | None  # of a pruned list, and of the tree


def content(view: View) -> RulePage:
    """Unless a page is asked for, the one with the selected node's rule."""
    task, rules = view.task, view.model.rules
    pages, asked = -(-len(rules) // PER_PAGE), view.query.number("node_rules")
    shown = (rules.place_of(view.node) or 0) // PER_PAGE if asked is None else min(asked, pages - 1)

    def line(rule: Rule) -> Line:
        leaf = view.model.node(rule.leaf)
        return Line(
            rule,
            [(clause.node, clause_text(task, clause, MOST_LABELS)) for clause in rule.clauses],
            [clause_text(task, clause, MOST_LABELS) for clause in rule.dropped],
            conclusion_text(task, rule.prediction),
            int(leaf.value) if task.classes else None,
            score_text(task, rule.estimate),
            leaf.n,
        )

    return RulePage(
        len(rules),
        [line(rule) for rule in rules.page(shown * PER_PAGE, PER_PAGE)],
        shown,
        pages,
        conclusion_text(task, rules.default),
        _scores(view) if rules.is_pruned else None,
    )


@router.get("/rules-score")
async def rules_score(requested: RequestedView) -> Response:
    def show(job: Job) -> Response:
        view = requested.open(job)
        measure = f"{PART_NAMES[view.task.judged_on]} {view.task.target.measure}"
        return page(view.request, "workbench/rules_score.html", view=view, measure=measure, scores=_scores(view))

    return await with_progress(requested.request, show)


def _scores(view: View) -> tuple[str, str]:
    """Of the rules, and of the tree."""
    metrics = (model.metric(view.task.judged_on) for model in (view.model.using("rules"), view.model.using("tree")))
    of_rules, of_tree = (score_text(view.task, metric.score if metric else None) for metric in metrics)
    return of_rules, of_tree
