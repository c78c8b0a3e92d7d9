"""The Rules tab, and the rules' score while they are pruned."""

from dataclasses import dataclass
from typing import NamedTuple

from fastapi import APIRouter, Response

from app.pages.alike import alike
from app.pages.bench import Bench, Visiting
from app.pages.rendering import page
from app.pages.watching import watched
from app.services.rules import Rule, Rules, rules_of
from app.wording.rules import clause_text, conclusion_text
from app.wording.scores import PART_NAMES, score_name, score_text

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
    rules: Rules
    lines: list[Line]
    page: int  # from 0
    pages: int
    default: str
    scores: tuple[str, str] | None  # of a pruned list, and of the tree


def view(bench: Bench) -> RulePage:
    """Unless a page is asked for, the one with the selected node's rule."""
    study, rules = bench.study, rules_of(bench.model)
    pages, asked = -(-len(rules) // PER_PAGE), bench.place.number("node_rules")
    shown = (rules.place_of(bench.node) or 0) // PER_PAGE if asked is None else min(asked, pages - 1)

    def line(rule: Rule) -> Line:
        return Line(
            rule,
            [(clause.node, clause_text(study, clause, MOST_LABELS)) for clause in rule.clauses],
            [clause_text(study, clause, MOST_LABELS) for clause in rule.dropped],
            conclusion_text(study, rule.prediction),
            None if study.regression else int(bench.model.tree.nodes[rule.leaf]["prediction"]),
            score_text(study, rule.estimate),
            float(bench.model.tree.nodes[rule.leaf]["n"]),
        )

    return RulePage(
        rules,
        [line(rule) for rule in rules.page(shown * PER_PAGE, PER_PAGE)],
        shown,
        pages,
        conclusion_text(study, rules.default),
        _scores(bench, rules) if rules.is_pruned else None,
    )


@router.get("/rules-score")
async def rules_score(visit: Visiting) -> Response:
    def show(bench: Bench) -> Response:
        measure = f"{PART_NAMES[bench.study.judged_on]} {score_name(bench.study)}"
        scores = _scores(bench, rules_of(bench.model))
        return page(bench.request, "workbench/rules_score.html", measure=measure, scores=scores)

    return await watched(visit.request, lambda job: alike(visit.open(job), "rules-score", show))


def _scores(bench: Bench, rules: Rules) -> tuple[str, str]:
    """Of the rules, and of the tree."""
    of_rules, of_tree = (
        score_text(bench.study, metric.score if metric else None)
        for metric in (rules.metric(rules.judged_on), bench.model.metric(rules.judged_on))
    )
    return of_rules, of_tree
