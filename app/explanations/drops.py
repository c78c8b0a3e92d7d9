"""Rule post-pruning in words: why a rule drops a condition, and why it keeps the others."""

from dataclasses import replace
from typing import NamedTuple

from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import figure
from app.explanations.blocks import Block, Grid
from app.explanations.conditions import MOST_LABELS, clause_text
from app.explanations.formatter import Formatter, capital
from app.explanations.scores import PART_NAMES
from app.explanations.tables import left_out
from engine import Action, Node, Paths, RuleList, Step, judge_of_rules

MOST_CONDITIONS = 6  # of a rule, said one by one
MOST_COMPARED = 24  # of a rule's conditions, in a table


class Widening(NamedTuple):
    """A rule without one of its conditions."""

    condition: str
    rows: float
    errors: float
    score: float
    harm: float  # the rise in its estimated error


def condition_of(leaf: Node, node: int) -> str:
    """That one of a rule's conditions which leads to a node."""
    clause = Paths(leaf.task, leaf.tree).branch(node)
    return clause_text(leaf.task, clause.attribute, clause.condition, MOST_LABELS)


def why_dropped(fmt: Formatter, step: Step) -> str:
    before, after = step.figures["estimate_before"], step.figures["estimate_after"]
    finer = fmt.apart(figure(before), after)
    return (
        f"Without it the rule's estimated {'RMSE falls' if fmt.task.regression else 'accuracy rises'} from "
        f"{finer.figure(before)} to {finer.figure(after)}, on the {_rows(fmt, step.figures['rows'])} that it "
        f"now covers. The rule becomes: {_rule(fmt, step.result)}."
    )


def why_kept(fmt: Formatter, step: Step) -> str:
    whole, others = _widenings(step.result)
    rule, measure = f"{capital(_rule(fmt, step.result))}.", fmt.task.target.measure
    if not others:
        return f"{rule} It has no condition left to drop."
    if (best := others[0]).rows == whole.rows:
        return f"{rule} Dropping a condition would cover no more {PART_NAMES[fmt.task.judged_on]} rows."
    finer = fmt.apart(figure(whole.score), best.score)
    own, other = finer.figure(whole.score), finer.figure(best.score)
    said = f"{rule} Its estimated {measure} is {own}, and without {best.condition} it would be {other}"
    if best.harm < 0:
        harm = "erred more" if fmt.task.rule.is_majority else "cost more"
        return f"{said}. That drop was passed over, since the list as a whole would then have {harm}."
    return f"{said}. No drop does better."


def arithmetic(fmt: Formatter, step: Step) -> list[Block]:
    judge, figures = judge_of_rules(fmt.task), step.figures
    if step.action == Action.DROP:
        return [formulas.rule_score(judge, figures["rows"], figures["errors"], figures["estimate_after"])]
    whole, others = _widenings(step.result)
    blocks: list[Block] = [formulas.rule_score(judge, whole.rows, whole.errors, whole.score)]
    if not others:
        return blocks
    if (best := others[0]).rows > whole.rows:
        without = formulas.rule_score(judge, best.rows, best.errors, best.score, "without")
        blocks.append(replace(without, caption=f"Without {best.condition}"))
    head = ["Without", "Rows", "Squared error" if fmt.task.regression else "Wrong", capital(fmt.task.target.measure)]
    rows = [
        [each.condition, fmt.count(each.rows), fmt.count(each.errors), fmt.figure(each.score)]
        for each in others[:MOST_COMPARED]
    ]
    rest = left_out(len(others) - len(rows), "condition", "conditions")
    return [*blocks, Grid("The rule without each condition", head, rows), *rest]


def _widenings(leaf: Node) -> tuple[Widening, list[Widening]]:
    """The rule as it is, and without each condition: the best first, and last those that bar no row by themselves."""
    rules, paths = RuleList(leaf.tree, judge_of_rules(leaf.task)), Paths(leaf.task, leaf.tree)
    coverage, clauses = rules.widened(leaf.id), [paths.branch(node) for node in rules.kept(leaf.id)]
    errors, tallies = rules.judge.errors(coverage).tolist(), coverage.tolist()

    def widening(condition: str, level: int) -> Widening:
        rows, wrong = tallies[level]
        return Widening(condition, rows, wrong, rules.judge.score(errors[level]), errors[level] - errors[-1])

    whole = widening("", -1)
    narrowest = {(clause.attribute, clause.condition["op"]): clause for clause in clauses}.values()
    others = [
        widening(clause_text(leaf.task, clause.attribute, clause.condition, MOST_LABELS), level)
        for level, clause in enumerate(clauses)
        if clause in narrowest or tallies[level][0] > whole.rows  # else a later one says all that it does
    ]
    return whole, sorted(others, key=lambda each: (each.rows == whole.rows, each.harm))


def _rule(fmt: Formatter, leaf: Node) -> str:
    dropped = RuleList(leaf.tree, judge_of_rules(fmt.task)).dropped(leaf.id)
    clauses, answer = Paths(leaf.task, leaf.tree).to(leaf.id, without=set(dropped)), fmt.answer(leaf.value)
    said = [clause_text(leaf.task, each.attribute, each.condition, MOST_LABELS) for each in clauses[-MOST_CONDITIONS:]]
    return f"if {'… ' * (len(clauses) > len(said))}{' and '.join(said)}, then {answer}" if said else f"always {answer}"


def _rows(fmt: Formatter, rows: float) -> str:
    return fmt.counted(rows, f"{PART_NAMES[fmt.task.judged_on]} row")
