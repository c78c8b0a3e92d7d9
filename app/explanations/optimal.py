"""A decision of the optimal tree: the errors that it leads to, and what greedy's choice would cost."""

import math

from app.explanations.formatter import Formatter, joined
from engine import FEW_LABELS, Action, Reason, Step, Subtree

MOST_NAMED = 3


def is_unsearched(step: Step) -> bool:
    """An undecided node whose search is too long to make unasked. Its step is then greedy's."""
    return step.number is None and step.optimum is None and step.greedy_errors is not None


def applies(step: Step) -> bool:
    """Whether the search decided it, or is yet to."""
    is_searched = step.action in (Action.SPLIT, Action.LEAF) and step.reason in (Reason.BEST, Reason.NO_GAIN)
    return is_searched and step.greedy_errors is not None


def why(fmt: Formatter, step: Step) -> str:
    within = f"within the {fmt.counted(fmt.params.max_depth - step.result.depth, 'level')} left"
    if is_unsearched(step):
        return (
            f"Step searches for the subtree with the fewest training errors {within}. {_greedy_choice(fmt, step)} "
            f"Greedy all the way makes {_errors(fmt, step.greedy_errors)}."
        )
    if step.optimum is None:
        return "This split was kept from an earlier tree, and the nodes under it were solved afresh."
    subtree, proven = step.optimum
    errors, does = _errors(fmt, subtree.errors), "This split leads to" if subtree.test else "As a leaf it makes"
    claim = f"no subtree {within} makes fewer" if proven else "the search had found no fewer when it ended"
    return f"{does} {errors}, and {claim}. {_against_greedy(fmt, step, subtree)}".rstrip()


def remark(fmt: Formatter, step: Step) -> str:
    said = f"The candidates are ranked as greedy ranks them, by {fmt.score_name}, looking one split ahead."
    columns = fmt.task.attributes
    many = [fmt.name(at) for at, one in enumerate(columns) if one.kind == "nominal" and len(one.labels) > FEW_LABELS]
    fewer = f"Only some groupings of {joined(many, MOST_NAMED)} are searched, since there are too many to try."
    return f"{said} {fewer}" if many else said


def _against_greedy(fmt: Formatter, step: Step, subtree: Subtree) -> str:
    splitter, greedy = step.splitter, step.greedy_errors
    if splitter.best is None or greedy is None:
        return ""
    all_the_way = _more(fmt, greedy, subtree.errors)
    if splitter.applied is splitter.candidates_for([splitter.best])[0]:
        if math.isclose(greedy, subtree.errors):
            return "Greedy chooses the same split, and does as well."
        return f"Greedy chooses the same split, but goes on to make {all_the_way}."
    if subtree.under_greedy is None:
        return f"{_greedy_choice(fmt, step)} Greedy all the way makes {all_the_way}."
    below = _more(fmt, subtree.under_greedy, subtree.errors)
    if math.isclose(greedy, subtree.under_greedy):
        return f"{_greedy_choice(fmt, step)} That leads to {below} at best, and greedy all the way makes as many."
    return f"{_greedy_choice(fmt, step)} That leads to {below} at best, and greedy all the way makes {all_the_way}."


def _greedy_choice(fmt: Formatter, step: Step) -> str:
    [best] = step.splitter.candidates_for([step.splitter.best or 0])
    if not best.branching:
        return "Greedy finds no split."
    at = "" if best.branching.threshold is None else f" {fmt.test(best.branching)}"
    is_regrouped = not at and step.optimum and step.result.column == best.attribute
    return f"Greedy would split on {fmt.name(best.attribute)}{at}{' in other groups' * bool(is_regrouped)}."


def _errors(fmt: Formatter, errors: float | None) -> str:
    return fmt.counted(errors or 0, "training error") + " by weight" * fmt.weighted


def _more(fmt: Formatter, errors: float, fewest: float) -> str:
    more = "no more" if math.isclose(errors, fewest) or errors < fewest else f"{fmt.count(errors - fewest)} more"
    return f"{fmt.count(errors)} ({more})"
