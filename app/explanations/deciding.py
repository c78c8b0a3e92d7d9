"""The decision rule in words: why a leaf predicts its class, its real shares, and what pruning counts under it."""

import numpy as np

from app.explanations.arithmetic.expressions import Equation, Name, figure, given, share, times, total
from app.explanations.blocks import Block
from app.explanations.formatter import Formatter, joined
from engine import Floats, Ints, Node

MOST_CLASSES = 4  # that get a line each


def why(fmt: Formatter, node: Node) -> str:
    """Under a cut-off or costs. Otherwise there is nothing to say."""
    rule, classes, own = fmt.task.rule, fmt.task.classes, int(node.value)
    if rule.is_majority or not node.n:
        return ""
    shares = _shares(node)
    despite = "" if shares[own] == shares.max() else f", though {classes[int(shares.argmax())]} is likelier"
    if rule.cutoff is not None:
        p, side = shares[rule.positive], "reaches" if own == rule.positive else "is below"
        exact = fmt if np.isclose(p, rule.cutoff, 1e-9, 0) else fmt.apart(figure(p), rule.cutoff)
        return (
            f"It predicts {classes[own]}{despite}: P({classes[rule.positive]}) = {exact.figure(p)} {side} the cut-off "
            f"of {fmt.given(rule.cutoff)}."
        )
    expected, others = shares @ rule.choice.costs, _cheapest(node)[1:2]
    said = f"It predicts {classes[own]}{despite}"
    for other in others.tolist():
        if expected[other] <= expected[own] + rule.choice.tolerance:
            tie = f"that is expected to cost {fmt.figure(expected[own])} a row, as is {classes[other]}"
            return f"{said}: {tie}, and the class that comes first in the data wins."
        ours, theirs = map(fmt.apart(figure(expected[own]), expected[other]).figure, expected[[own, other]])
        said += f": that is expected to cost {ours} a row, against {theirs} for {classes[other]}"
    return f"{said}."


def real_share(fmt: Formatter, node: Node) -> str:
    """Of the class that the class weights make it predict."""
    if fmt.task.rule.weights is None or not fmt.weighted:
        return ""
    return f" Without the weights, its share is {fmt.figure(_shares(node)[int(node.value)])}."


def arithmetic(fmt: Formatter, node: Node) -> list[Block]:
    """A leaf's probabilities, and what each answer is expected to cost."""
    rule, classes = fmt.task.rule, fmt.task.classes
    if not node.n or (rule.is_majority and (rule.weights is None or not fmt.weighted)):
        return []
    counts, shares = rule.counts(node.tree.stats[node.tree.nodes[node.id]["answer"]]), _shares(node)
    present = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
    by_cost = rule.cutoff is None and not rule.is_majority
    shown = present[:MOST_CLASSES] if by_cost else [int(node.value) if rule.cutoff is None else rule.positive]
    of = "The weighted share of" if fmt.weighted and rule.weights is None else "The share of"
    blocks: list[Block] = [
        Equation(Name("P", str(at + 1)), share(counts[at], counts.sum()), figure(shares[at]), f"{of} {classes[at]}")
        for at in shown
    ]
    for answer in _cheapest(node)[:MOST_CLASSES].tolist() if by_cost else ():
        costs = rule.choice.costs[:, answer]
        terms = [times(share(counts[at], counts.sum()), given(costs[at])) for at in present if costs[at]]
        caption = f"Predicting {classes[answer]}"
        caption += ": each class's share, times what that answer costs for it" * (answer == node.value)
        working = total(terms) if terms else None
        blocks.append(Equation(Name("Cost", str(answer + 1)), working, figure(shares @ costs), caption))
    return blocks


def of_ensemble(fmt: Formatter) -> str:
    """To follow the account of how its trees add up."""
    rule, said = fmt.task.rule, ""
    if rule.weights is not None and fmt.task.settings.class_weight:
        said = " For the real probabilities, each class's share is divided by its class weight, and all are rescaled."
    if rule.cutoff is not None:
        positive = fmt.task.classes[rule.positive]
        return f"{said} The answer is {positive} from a probability of {fmt.given(rule.cutoff)} up, the cut-off."
    return said + " The answer is the class of least expected cost." * (not rule.is_majority)


def counted_as(fmt: Formatter, weights: Floats, by: str) -> str:
    """What a row of each class counts for in pruning, unless all count 1."""
    if (weights == 1).all():
        return ""
    each = (f"{label} as {fmt.count(weight)}" for label, weight in zip(fmt.task.classes, weights, strict=True))
    return f"By {by}, pruning counts a row of {joined(each, MOST_CLASSES, 'other classes')}."


def _shares(node: Node) -> Floats:
    return np.array(list((node.probabilities or {}).values()))


def _cheapest(node: Node) -> Ints:
    """The classes by expected cost, with its own first."""
    expected = _shares(node) @ node.task.rule.choice.costs
    expected[int(node.value)] = -np.inf
    return np.argsort(expected, kind="stable")
