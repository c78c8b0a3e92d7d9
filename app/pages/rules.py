"""The Rules tab."""

from dataclasses import dataclass
from typing import NamedTuple

from app.pages.bench import Bench
from app.services.rules import Rule, Rules, rules_of
from app.services.scores import Metric
from app.wording.rules import clause_text, conclusion_text
from app.wording.scores import score_text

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
    page = (rules.place_of(bench.node) or 0) // PER_PAGE if asked is None else min(asked, pages - 1)

    def line(rule: Rule) -> Line:
        return Line(
            rule,
            [(clause.nodes[-1], clause_text(study, clause, MOST_LABELS)) for clause in rule.clauses],
            [clause_text(study, clause, MOST_LABELS) for clause in rule.dropped],
            conclusion_text(study, rule.prediction),
            None if study.regression else int(bench.model.tree.nodes[rule.leaf]["prediction"]),
            score_text(study, rule.estimate),
            float(bench.model.tree.nodes[rule.leaf]["n"]),
        )

    def score(metric: Metric | None) -> str:
        return score_text(study, metric.score if metric else None)

    part = rules.judged_on
    return RulePage(
        rules,
        [line(rule) for rule in rules.page(page * PER_PAGE, PER_PAGE)],
        page,
        pages,
        conclusion_text(study, rules.default),
        (score(rules.metric(part)), score(bench.model.metric(part))) if rules.is_pruned else None,
    )
