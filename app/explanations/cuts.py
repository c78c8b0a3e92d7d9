"""Each pruning method in words: its name, why it makes a cut or keeps a split, and the arithmetic behind either."""

import math
from collections.abc import Callable
from typing import NamedTuple

from app.explanations import books, deciding, drops, smoothing, validating
from app.explanations.arithmetic import pruning as formulas
from app.explanations.arithmetic.expressions import Name, count, figure, small
from app.explanations.blocks import Block, Topic
from app.explanations.conditions import MOST_LABELS
from app.explanations.formatter import Formatter, joined
from app.explanations.nodes import branch_sentence
from app.explanations.subtrees import MOST_LEAVES, errors_of, leaves_of, staked, training_errors, wrong_of
from app.explanations.tables import left_out
from engine import (
    FROM_PATH,
    PRUNING_SLACK,
    Action,
    Confidence,
    Criterion,
    Reason,
    Step,
    node_at,
    total_impurity,
    weight_of,
)

CHOSEN_TREE = "“Keep this tree” chose a tree in the Complexity view, and that tree"


class Wording(NamedTuple):
    name: str
    help: str
    why: Callable[[Formatter, Step], str]
    why_kept: Callable[[Formatter, Step], str]  # of a step that `engine.review` gives
    arithmetic: Callable[[Formatter, Step], list[Block]] = lambda fmt, step: []
    topics: Callable[[Formatter, Step], dict[str, Topic]] = lambda fmt, step: {}


def said(fmt: Formatter, step: Step) -> tuple[str, str]:
    """A headline and a sentence."""
    if step.action == Action.SMOOTH:
        return smoothing.said(fmt, step)
    node, wording = step.result, _wording(step)
    why = wording.why(fmt, step) if wording else _why_by_hand(step)
    match step.action:
        case Action.DROP:
            return f"Drop the condition {drops.condition_of(node, step.other)}", why
        case Action.RESTORE:
            return f"Restore the split on {node.attribute}", why
        case Action.RAISE:
            return f"Raise the split on {node.attribute}", why
    answer = deciding.why(fmt, node).replace("It", "The leaf", 1) or f"The leaf predicts {fmt.answer(node.value)}."
    return f"Prune the split on {node.attribute}", f"{why} {answer} {smoothing.remark(fmt, node)}".rstrip()


def arithmetic(fmt: Formatter, step: Step) -> list[Block]:
    if step.action == Action.SMOOTH:
        return smoothing.arithmetic(fmt, step)
    blocks = wording.arithmetic(fmt, step) if (wording := _wording(step)) else validating.trial(fmt, step)
    return [*filter(None, _counting(fmt, step.reason)), *blocks] if blocks and not _is_by_entropy(step) else blocks


def _counting(fmt: Formatter, reason: Reason) -> list[str]:
    """How the errors behind a cut are counted, if not one for each wrong row."""
    training, rule = fmt.task.training, fmt.task.rule
    if reason in (Reason.RULES, Reason.CHI_SQUARE):
        return []
    cutoff = "This count leaves the cut-off aside." * (rule.cutoff is not None)
    if reason in validating.REASONS:
        is_weighted = rule.costs is None or rule.weights is None
        return [deciding.counted_as(fmt, training.class_weight, "the class weights") * is_weighted, cutoff]
    weights = training.stakes * training.class_weight
    return [deciding.counted_as(fmt, weights, "the costs of getting it wrong") * (rule.costs is not None), cutoff]


def topics(fmt: Formatter, step: Step) -> dict[str, Topic]:
    return (wording.topics(fmt, step) if (wording := _wording(step)) else {}) | smoothing.topics(fmt, step.result)


def _wording(step: Step) -> Wording | None:
    is_kept = step.number is None and step.reason >= Reason.COLLAPSE
    return WORDINGS.get(step.reason.name.lower()) if step.action >= Action.PRUNE or is_kept else None


def _why_by_hand(step: Step) -> str:
    if step.other == FROM_PATH:
        return f"{CHOSEN_TREE} {'has this split' if step.action == Action.RESTORE else 'has a leaf here'}."
    if step.action == Action.RESTORE:
        return "It was restored by hand, with all that was under it."
    return "It was pruned by hand, and stays a leaf until it is restored."


# Pessimistic


def _why_pessimistic(fmt: Formatter, step: Step) -> str:
    fmt, leaf, subtree, raised = _compared(fmt, step)
    slack = f" C4.5 takes the smaller tree unless it is worse by more than {PRUNING_SLACK}."
    if step.action == Action.RAISE:
        return (
            f"Raising the largest branch in place of the node gives a pessimistic estimate of {fmt.figure(raised)} "
            f"errors, against {fmt.figure(subtree)} for the subtree as it was and {fmt.figure(leaf)} for a leaf."
            f"{slack if raised > subtree else ''}"
        )
    return (
        f"As a leaf its pessimistic estimate is {fmt.figure(leaf)} errors, against {fmt.figure(subtree)} for its "
        f"subtree.{slack if leaf > min(subtree, raised) else ''}"
    )


def _kept_by_pessimism(fmt: Formatter, step: Step) -> str:
    fmt, leaf, subtree, raised = _compared(fmt, step)
    said = f"As a leaf its pessimistic estimate would be {fmt.figure(leaf)} errors"
    if can_raise := math.isfinite(raised) and raised != leaf:
        said += f", and with its largest branch raised {fmt.figure(raised)}"
    return (
        f"{said}, against {fmt.figure(subtree)} for its subtree. {'Each' if can_raise else 'That'} is worse by more "
        f"than the {PRUNING_SLACK} that C4.5 allows a smaller tree."
    )


def _compared(fmt: Formatter, step: Step) -> tuple[Formatter, float, float, float]:
    """The three estimates, with enough places for each difference to fall on its own side of the slack."""
    leaf, subtree, raised = (step.figures[f"{way}_estimate"] for way in ("leaf", "subtree", "raised"))

    def outcomes(leaf: float, subtree: float, raised: float) -> list[bool]:
        return [worse > PRUNING_SLACK + 1e-6 for worse in (leaf - subtree, leaf - raised, raised - subtree)]

    due = outcomes(leaf, subtree, raised)
    finer = fmt.finer(lambda fmt: outcomes(*(fmt.shown(figure(each)) for each in (leaf, subtree, raised))) == due)
    return finer, leaf, subtree, raised


def _estimates(fmt: Formatter, step: Step) -> list[Block]:
    stats, figures, confidence = staked(step.result), step.figures, _confidence(step)

    def summed(way: str) -> Block:
        leaves, more = leaves_of(step, before=way == "subtree")
        estimates = [confidence.estimate(staked(leaf)) for leaf in leaves]
        return formulas.summed(Name("E", way), estimates, more, figures[f"{way}_estimate"])

    lines: list[Block] = [
        (
            f"U is the upper limit on a leaf's error rate, at a confidence factor of {fmt.given(confidence.factor)} "
            f"(z = {fmt.figure(confidence.z)})."
        ),
        *formulas.pessimistic_estimate(stats, confidence, Name("E", "leaf"), f"As a leaf: {wrong_of(fmt, stats)}"),
        summed("subtree"),
    ]
    if confidence.is_plain and stats.any():  # the book compares rates
        lines.append(formulas.rate(Name("U", "subtree"), figure(figures["subtree_estimate"]), stats.sum()))
    if step.action == Action.RAISE:
        lines.append(summed("raised"))
    elif step.action == Action.PRUNE and figures["leaf_estimate"] != (raised := figures["raised_estimate"]) < math.inf:
        lines.append(f"Raising its largest branch would give {fmt.figure(raised)}.")
    return lines


def _confidence(step: Step) -> Confidence:
    return Confidence.of(step.figures["confidence"], is_plain=step.reason == Reason.WITTEN_FRANK)


def _leaves_topic(fmt: Formatter, step: Step) -> dict[str, Topic]:
    return {"leaves": Topic("Each leaf's estimate", lambda: _each_leaf(fmt, step))}


def _each_leaf(fmt: Formatter, step: Step) -> list[Block]:
    confidence, lines = _confidence(step), list[Block]()
    leaves, more = leaves_of(step, before=True)
    for number, leaf in enumerate(leaves[:MOST_LEAVES], 1):
        caption = f"{branch_sentence(leaf, MOST_LABELS)}: {wrong_of(fmt, staked(leaf))}"
        lines += formulas.pessimistic_estimate(staked(leaf), confidence, Name("E", str(number)), caption)
    return lines + left_out(len(leaves[MOST_LEAVES:]) + more, "leaf", "leaves")


# Cost complexity


def _why_weakest_link(fmt: Formatter, step: Step) -> str:
    return (
        f"It is the weakest link: its subtree of {fmt.counted(step.figures['leaves'], 'leaf', 'leaves')} saves a "
        f"risk of only α = {fmt.small(step.figures['alpha'])} for each extra leaf."
    )


def _kept_as_strong(fmt: Formatter, step: Step) -> str:
    alpha, limit = step.figures["alpha"], step.figures["limit"]
    leaves, fmt = fmt.counted(step.figures["leaves"], "leaf", "leaves"), fmt.apart(small(alpha), limit)
    said = f"Its subtree of {leaves} saves a risk of α = {fmt.small(alpha)} for each extra leaf."
    if alpha <= limit and fmt.params.rpart:
        return f"{said} rpart ranks links by a shortcut, which puts this one above the limit of {fmt.small(limit)}."
    if alpha <= limit:
        return f"{said} At a strength of 0, scikit-learn cuts nothing, not even such a link."
    cut = f"the links up to α = {fmt.small(limit)}" if limit else "links that save nothing"
    return (
        f"{said} Cross-validation chose to cut only {cut}." if step.figures["chosen"] else f"{said} Only {cut} are cut."
    )


def _link_strength(fmt: Formatter, step: Step) -> list[Block]:
    node, figures, (errors, _) = step.result, step.figures, step.splitter.risks
    root = node_at(node.task, node.tree, 0)
    weight = weight_of(root.stats, fmt.params.criterion)
    if fmt.task.rule.costs is not None:
        errors, whole = errors_of(node), float(staked(root).sum())
        weight = whole if math.isclose(errors, figures["leaf_risk"] * whole, rel_tol=1e-9) else weight
    risk = "the summed error of the leaves" if fmt.task.regression else "the number of wrong rows"
    if not math.isclose(errors, figures["leaf_risk"] * weight, rel_tol=1e-9):
        risk = f"each leaf's rows times its {'entropy' if _is_by_entropy(step) else fmt.impurity_name}"
    blocks: list[Block] = [
        f"Risk is {risk}, divided by the {fmt.count(weight)} training rows:",
        formulas.risk("leaf", figures["leaf_risk"], weight),
        formulas.risk("subtree", figures["subtree_risk"], weight),
        *formulas.link_strength(
            figures["alpha"], figures["leaf_risk"], figures["subtree_risk"], figures["leaves"], weight
        ),
    ]
    if figures.get("cp", 0) > 0 and not figures["chosen"]:
        blocks.append(formulas.strength_limit(figures["limit"], figures["cp"], weight))
    return blocks


def _is_by_entropy(step: Step) -> bool:
    """Auto's weakest links are, whatever grew the tree."""
    node = step.result
    if step.reason != Reason.COST_COMPLEXITY or node.task.regression:
        return False
    risk = step.figures["leaf_risk"] * node_at(node.task, node.tree, 0).stats.sum()
    return math.isclose(total_impurity(node.stats, int(Criterion.ENTROPY)), risk)


# Tidy, Auto's limits and collapse


def _why_tidied(fmt: Formatter, step: Step) -> str:
    return f"All its {fmt.count(step.figures['leaves'])} leaves give the same answer, so the split decides nothing."


def _kept_as_deciding(fmt: Formatter, step: Step) -> str:
    answers = dict.fromkeys(fmt.answer(leaf.value) for leaf in leaves_of(step)[0])
    leaves = fmt.counted(step.figures["leaves"], "leaf", "leaves")
    if len(answers) > 1:
        return (
            f"Its {leaves} give different answers, such as {joined(list(answers)[:2])}, so the split decides something."
        )
    return f"Not all the nodes under it give its own answer, {fmt.answer(step.result.value)}, so it decides something."


def _why_limited(fmt: Formatter, step: Step) -> str:
    depth, size = step.figures["max_depth"], step.figures["min_split"]
    if math.isnan(size):
        at = "it" if step.result.depth >= depth else f"depth {step.result.depth}"
        return f"Cross-validation chose a depth limit of {fmt.count(depth)}, and this node is at {at}."
    rows = fmt.apart(count(step.result.n), size).count(step.result.n)
    return f"Cross-validation chose to split no node under {fmt.count(size)} rows, and this has {rows}."


def _why_collapsed(fmt: Formatter, step: Step) -> str:
    return f"{_on_training(fmt, step)}, so the split achieves nothing."


def _kept_by_collapse(fmt: Formatter, step: Step) -> str:
    finer = fmt.apart(count(step.figures["leaf_errors"]), step.figures["subtree_errors"])
    return f"{_on_training(finer, step)}, so the split gets more rows right."


def _on_training(fmt: Formatter, step: Step) -> str:
    leaf, subtree = step.figures["leaf_errors"], step.figures["subtree_errors"]
    by = ", weighted by their costs" * (fmt.task.rule.costs is not None)
    return f"Its subtree makes {fmt.counted(subtree, 'training error')}, and a leaf makes {fmt.count(leaf)}{by}"


WORDINGS = {
    "reduced_error": Wording(
        "Reduced error",
        "Cut what helps most on the validation rows, until any cut would harm.",
        validating.why_best,
        validating.why_kept,
        validating.saving,
    ),
    "pessimistic": Wording(
        "Pessimistic",
        "C4.5's way: cut where a cautious estimate of the errors favours a leaf.",
        _why_pessimistic,
        _kept_by_pessimism,
        _estimates,
        _leaves_topic,
    ),
    "cost_complexity": Wording(
        "Cost complexity",
        "CART's way: cut the weakest link, again and again.",
        _why_weakest_link,
        _kept_as_strong,
        _link_strength,
    ),
    "rules": Wording(
        "Rule post-pruning",
        "Make each path a rule, and drop the conditions that do not help.",
        drops.why_dropped,
        drops.why_kept,
        drops.arithmetic,
    ),
    "tidy": Wording("Tidy", "Merge splits whose leaves all agree.", _why_tidied, _kept_as_deciding),
    "auto": Wording(
        "Find a good tree", "Let cross-validation on the training rows choose how to prune.", _why_limited, _why_limited
    ),
    "collapse": Wording(
        "Collapse",
        "Cut subtrees that get no more training rows right than a leaf would.",
        _why_collapsed,
        _kept_by_collapse,
        lambda fmt, step: training_errors(step, step.figures["subtree_errors"]),
    ),
    "witten_frank": Wording(
        "Witten and Frank’s estimate",
        "Compare upper limits on the error rate, by the plain normal approximation.",
        books.why_by_rates,
        books.why_by_rates,
        _estimates,
        _leaves_topic,
    ),
    "leaf_penalty": Wording(
        "Tan’s half error a leaf",
        "Add half an error for each leaf, and cut where a leaf is then no worse.",
        books.why_by_penalty,
        books.why_by_penalty,
        books.penalties,
    ),
    "description_length": Wording(
        "Tan’s description length",
        "Cut where a leaf and its errors take no more bits than the subtree and its errors.",
        books.why_by_bits,
        books.why_by_bits,
        books.bits,
    ),
    "standard_error": Wording(
        "Quinlan’s standard error",
        "From the root down, cut unless the subtree beats a leaf by over a standard error.",
        books.why_by_standard_error,
        books.why_by_standard_error,
        books.standard_error,
    ),
    "chi_square": Wording(
        "Russell and Norvig’s chi-square",
        "From the leaves up, cut a split whose branches could differ by chance.",
        books.why_by_chi_square,
        books.why_by_chi_square,
        books.chi_square,
    ),
    "bottom_up": Wording(
        "Zhou’s post-pruning",
        "From the leaves up, cut only what raises the validation score.",
        validating.why_in_turn,
        validating.why_kept,
        validating.saving_and_accuracy,
    ),
}
