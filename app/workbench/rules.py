"""The Rules view, and the rules' score while they are pruned."""

from dataclasses import dataclass
from typing import NamedTuple

from fastapi import APIRouter, Response

from app.explanations.metrics import METRICS
from app.explanations.rules import RuleWriter, conclusion_text
from app.explanations.scores import PART_NAMES, score_text
from app.runs.paging import ListPage, first_of
from app.runs.selection import Selection, row_name
from app.runs.view import RequestedView, View
from app.web.figures import amount, plural, short
from app.web.progress import with_progress
from app.web.rendering import page
from engine import Job, Node, Rule

router = APIRouter(prefix="/runs/{run_id}")

PER_PAGE = 20
MOST_CONDITIONS, MOST_LABELS = 30, 8


class Line(NamedTuple):
    number: str
    leaf: int
    is_lit: bool
    conditions: list[str]
    dropped: str
    conclusion: str
    label: int | None  # the number of its class
    record: str  # how it does


@dataclass(frozen=True)
class RulesView:
    selected: Selection
    page: ListPage
    lines: list[Line]
    default: str | None  # of a pruned list
    by_default: bool  # no rule covers the selected row


def content(view: View) -> RulesView:
    model, task, selected = view.tree, view.tree.task, Selection(view)
    rules, lit, words = model.rules, selected.leaves(of_rules=True), RuleWriter(model, MOST_LABELS)
    by_default = rules.is_pruned and bool(selected.row) and not lit
    place = len(rules) - 1 if by_default else first_of(lit, rules.leaves)
    listed = ListPage(view, "rules", PER_PAGE, len(rules), place)
    shown = list(rules.page(listed.start, PER_PAGE))

    def line(rule: Rule, leaf: Node) -> Line:
        dropped = words.paths.to(leaf.id, without=set(rules.kept(leaf.id))) if rule.dropped else []
        return Line(
            amount(rule.number),
            leaf.id,
            leaf.id in lit,
            words.last(rule.clauses, MOST_CONDITIONS),
            words.brief(dropped, MOST_CONDITIONS),
            conclusion_text(task, rule.prediction),
            int(leaf.value) if task.classes else None,
            _record(view, rule, leaf),
        )

    lines = list(map(line, shown, model.walk([rule.leaf for rule in shown])))
    default = conclusion_text(task, rules.default) if rules.is_pruned else None
    return RulesView(selected, listed, lines, default, by_default)


def _record(view: View, rule: Rule, leaf: Node) -> str:
    task, grown_from = leaf.task, f"From {plural(leaf.n, row_name(view))}"
    if view.task.settings.ensemble == "adaboost":
        grown_from += f", weighing {short(float(leaf.stats.sum()), 3)}"
    rows = plural(rule.rows, f"{PART_NAMES[task.judged_on]} row")
    judged = (
        f"Covers {rows}."
        if task.regression or not rule.rows
        else f"Right on {amount(rule.rows - rule.errors)} of {rows}."
    )
    if view.tree.rules.is_pruned:
        return f"Estimated {task.target.measure} {score_text(task, rule.estimate)}. {judged}"
    if task.judged_on != "train":
        return f"{grown_from}. {judged}"
    return f"{grown_from}." if view.ensemble else judged  # which counts every training row once


@router.get("/rules-score")
async def rules_score(requested: RequestedView) -> Response:
    def show(job: Job) -> Response:
        view = requested.open(job)
        measure = f"{PART_NAMES[view.task.judged_on]} {METRICS[view.task.metric].name}"
        return page(view.request, "workbench/rules_score.html", view=view, measure=measure, scores=_scores(view))

    return await with_progress(requested.request, show)


def _scores(view: View) -> tuple[str, str]:
    """Of the rules, and of the tree."""
    tree = view.model.single("Pruning rules")
    scores = (model.measure(view.task.judged_on) for model in (tree.using("rules"), tree.using("tree")))
    of_rules, of_tree = map(METRICS[view.task.metric].text, scores)
    return of_rules, of_tree
