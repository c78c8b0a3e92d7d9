"""What pruning makes of a node that is still in the tree: the cut that is to come, or why it is kept."""

import re
from typing import NamedTuple

from app.explanations import cuts
from app.explanations.blocks import Block, Topic
from app.explanations.formatter import Formatter, capital
from app.explanations.nodes import where_text
from app.explanations.sentences import Verdict
from app.runs.view import View
from engine import (
    Action,
    Job,
    Node,
    Pruner,
    Reason,
    Refusal,
    Step,
    TreeModel,
    is_pruned_by_settings,
    review,
    review_by_settings,
)

AFTER_CUTS = "The figures are for its subtree as the cuts to come leave it."
BEFORE_CUTS = "The figures are for its subtree as it was at its turn, before the cuts under it."
HERE = re.compile(r"(?:(?<= row )|(?<= rows )|(?<= come )|(?<= leaf ))here\b")  # in a cut's reason, but not in a name
BY_AUTO = "Cross-validation chose this way of pruning, and its strength."


class Review(NamedTuple):
    method: str
    verdict: Verdict
    blocks: list[Block]
    topics: dict[str, Topic]


def can_review(view: View) -> bool:
    """By the method that is chosen, or else by the settings' own. Unlike the review, this takes no work."""
    model, node = view.tree, view.tree.node(view.node)
    if view.revisiting or view.path_tree is not None or not (node.is_split or (view.method == "rules" and node.id)):
        return False
    if view.follows and (latest := model.step_at(model.step)).node == node.id and latest.action >= Action.PRUNE:
        return False  # that step comes first
    return bool(view.reviewing) or (not model.is_growing and is_pruned_by_settings(model))


def review_on_view(view: View, fmt: Formatter) -> Review | None:
    """Of the selected node."""
    if not can_review(view):
        return None
    try:
        return review_of(fmt, view.tree, view.node, view.reviewing, view.job)
    except Refusal:  # the banner says why
        return None


def review_of(fmt: Formatter, model: TreeModel, node: int, pruner: Pruner | None, job: Job) -> Review | None:
    step = review(model, pruner, node, job) if pruner else review_by_settings(model, node, job)
    if step is None:
        return None
    method = pruner.method if pruner else str(model.task.settings.pruning)
    said = _kept(fmt, model, step) if step.number is None else _to_come(fmt, model, node, step)
    remarks = [said.remark]
    if step.node != node and step.reason == Reason.RULES:
        remarks.append("This is the first rule through this split. Select a leaf for its own.")
    if method == "auto" and step.reason != Reason.AUTO:
        remarks.append(BY_AUTO)
    said = said._replace(remark=" ".join(filter(None, remarks)))
    name = cuts.WORDINGS[
        method if method == "auto" or step.reason == Reason.COLLAPSE else step.reason.name.lower()
    ].name
    return Review(name, said, cuts.arithmetic(fmt, step), cuts.topics(fmt, step))


def _kept(fmt: Formatter, model: TreeModel, step: Step) -> Verdict:
    node, why = step.result, cuts.WORDINGS[step.reason.name.lower()].why_kept(fmt, step)
    if step.reason == Reason.RULES:
        return Verdict("Keep the rule as it is", why)
    remark = BEFORE_CUTS if node.tree.step < model.step else AFTER_CUTS
    return Verdict(f"Keep the split on {node.attribute}", why, remark=remark * _differs(model, node))


def _differs(model: TreeModel, judged: Node) -> bool:
    """Whether a node has other rows or other leaves when it is judged."""
    if judged.tree is model.tree:
        return False
    leaves = TreeModel(model.task, judged.tree).leaves_under
    return judged.n != model.node(judged.id).n or bool(leaves[judged.id] != model.leaves_under[judged.id])


def _to_come(fmt: Formatter, model: TreeModel, node: int, step: Step) -> Verdict:
    assert step.number
    headline, why = cuts.said(fmt, step)
    wait = step.number - model.step - 1
    when = f"follows {fmt.counted(wait, 'other cut')}, which its figures allow for" if wait else "is the next cut"
    if step.node == node or step.action == Action.DROP:
        return Verdict(f"To come: {headline}", why, remark=f"It {when}.")
    name, above = model.node(node).attribute, model.node(step.node)
    higher = f"the split on {above.attribute} {where_text(above)}"
    if step.action == Action.PRUNE:
        fate, cause = "goes with one above it", f"{capital(higher)} is going to be pruned, and takes this one with it."
    else:
        fate, which = ("moves up", "This") if step.other == node else ("goes with one above it", "Another")
        cause = f"{which} branch is going to be raised to take the place of {higher}."
    whose = f"The figures are for that higher node, which has {fmt.counted(step.result.n, 'training row')}."
    sentence = f"{cause} {whose} {HERE.sub('there', why)}"
    return Verdict(f"To come: The split on {name} {fate}", sentence, remark=f"The one above {when}.")
