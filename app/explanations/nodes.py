"""What a node is called: in the drawn tree, a sketch, an exported outline and a sentence about a step."""

from collections.abc import Callable

from app.explanations.conditions import MOST_LABELS, clause_text, condition_sentence, condition_text
from app.explanations.criteria import wording_of
from app.web.figures import amount, fixed, half_up, plural, short
from engine import Action, Condition, Node, State, Task, TopNode, TreeModel, both, impurity

ROLES = {
    State.OPEN: "not decided yet, leaning to",
    State.LEAF: "predicts",
    State.SPLIT: "split on",
    State.PRUNED: "pruned, predicts",
}
STEPS = {
    Action.START: "Nothing is decided yet about the {rows}",
    Action.SPLIT: "Split {rows} on {name}",
    Action.LEAF: "Made a leaf of {rows}, which predicts {name}",
    Action.PRUNE: "Pruned a subtree of {rows} to a leaf that predicts {name}",
    Action.RAISE: "Raised a branch to take over {rows}",
    Action.RESTORE: "Restored a subtree of {rows}",
    Action.DROP: "Dropped a condition from a rule",
    Action.SMOOTH: "Smoothed every node's answer towards its parent's",
}
RESIDUE = 1e-9
MOST_CLASSES = 4  # named in a node's description
MOST_LEVELS = 32  # of a path that are read, to merge their conditions


def prediction_text(task: Task, prediction: str | float, number: Callable[[float], str] = short) -> str:
    """A class, a date, a time, or else a `number`. A class may be given by its label or its number."""
    label = prediction if isinstance(prediction, str) else task.target.label(prediction)
    if isinstance(label, str):
        return label
    if steps := task.target.round_steps:
        return task.target.spell(round(half_up(label * steps[0], 0)) / steps[0])
    return number(settled(task, label))


def settled(task: Task, value: float) -> float:
    """Residuals cancel, as they do at the root, and leave only rounding. That is 0."""
    if not task.residuals_of:
        return value
    scale = max(map(abs, task.target_range))
    scale = scale if task.residuals_of.regression else min(scale, 1.0)  # over a tiny hessian, one may be huge
    return value if abs(value) > RESIDUE * scale else 0.0


def class_amount(task: Task) -> Callable[[float], str]:
    """Writes a class's total at a node: rows, or AdaBoost's weights, which sum to 1."""
    return _compact if task.settings.ensemble == "adaboost" else amount


def _compact(value: float) -> str:
    """In about seven characters, whatever its size: 0.071, 0.643, 110.25, 2.43e12."""
    if value >= 1e6:
        return f"{value:.2e}".replace("e+0", "e").replace("e+", "e")
    return short(value, 5 if value >= 1 else 3 if value >= 0.1 else 2)


def node_name(task: Task, node: Node | TopNode, number: Callable[[float], str] = short) -> str:
    """A split's attribute, and any other node's prediction."""
    return str(node.attribute) if node.is_split else prediction_text(task, node.prediction, number)


def node_title(task: Task, node: Node | TopNode, number: Callable[[float], str] = short) -> str:
    """What its box says."""
    return node_name(task, node, number) + "?" * node.is_open


def node_role(node: Node) -> str:
    """Such as "split on Outlook", or "predicts Yes"."""
    return f"{ROLES[node.state]} {node_name(node.task, node)}"


def full_label(node: Node) -> tuple[str, str]:
    """For a file, which rounds nothing away and names every class: "Outlook", and "14 rows: No 5; Yes 9"."""
    task, tally = node.task, plural(node.n, "row")
    if task.classes and node.n:
        counts, written = node.stats, class_amount(task)
        tally += ": " + "; ".join(
            f"{task.classes[at]} {written(counts.item(at))}" for at in counts.nonzero()[0].tolist()
        )
    name = node_name(task, node) if node.is_split else task.target.spell(float(f"{settled(task, node.value):.12g}"))
    return name, tally + "; undecided" * node.is_open


def spread_text(node: Node) -> str:
    """How mixed it is: "Gini 0.382", "SD 9.32"."""
    wording = wording_of(node.task)
    if not wording.in_box:
        return ""
    name, measure = wording.in_box
    if wording.rises:
        return f"{name} {_compact(wording.of(node.stats))}"
    mixed = impurity(node.stats, measure)
    return f"{name} {short(mixed, 3) if node.task.regression else fixed(mixed)}"


def classes_text(task: Task, counts: list[float]) -> str:
    """The largest first: "9 Yes, 5 No", or "weight 0.643 for Yes, weight 0.357 for No"."""
    present = sorted((label for label, count in enumerate(counts) if count), key=lambda label: -counts[label])
    written = class_amount(task)
    pattern = "{} {}" if written is amount else "weight {} for {}"
    named = [pattern.format(written(counts[label]), task.classes[label]) for label in present[:MOST_CLASSES]]
    others = len(present) - len(named)
    return ", ".join([*named, plural(others, "more class", "more classes")] if others else named)


def branch_text(node: Node, most: int | None = None) -> str:
    """The condition that leads to it: "Sunny". The root has none."""
    above, test = node.above, node.test
    return condition_text(node.task, above.column or 0, test, most) if above and test else ""


def branch_sentence(node: Node, most: int | None = None) -> str:
    """The same with the attribute's name: "Outlook is Sunny"."""
    above, test = node.above, node.test
    return condition_sentence(node.task, above.column or 0, test, most) if above and test else ""


def path_text(node: Node, most: int = 4) -> str:
    """The last few conditions on the way to it, with those on one attribute as one."""
    merged, top = dict[int, Condition](), node.depth - MOST_LEVELS
    while node.depth > top and (above := node.above):
        if (attribute := above.column or 0) not in merged and len(merged) == most:
            break
        test, later = node.test, merged.pop(attribute, None)
        assert test
        merged[attribute], node = both(test, later) if later else test, above
    said = [clause_text(node.task, attribute, test, MOST_LABELS) for attribute, test in reversed(merged.items())]
    return "… " * (node.parent is not None) + " and ".join(said) or "the root"


def where_text(node: Node) -> str:
    return "at the root" if node.parent is None else f"where {path_text(node)}"


def step_text(model: TreeModel) -> str:
    """The latest step in a few words, for a screen reader."""
    step = model.step_at(model.step)
    node = model.node(max(step.node, 0))
    return STEPS[step.action].format(rows=plural(node.n, "row"), name=node_name(model.task, node))
