"""What the picture of a tree says about a node, and what a screen reader is told about a step."""

from collections.abc import Callable

from app.web.figures import amount, fixed, plural, short
from engine.data.task import Task
from engine.growth.impurity import impurity
from engine.growth.parameters import Criterion
from engine.model import Model
from engine.tree.codes import Action, State
from engine.tree.log import Tree

IMPURITY = {"entropy": "entropy", "gain_ratio": "entropy", "gini": "Gini", "error": "error"}
ROLES = {
    State.OPEN: "not decided yet, leaning to",
    State.LEAF: "predicts",
    State.SPLIT: "split on",
    State.PRUNED: "pruned, predicts",
}
MOST_CLASSES = 4  # named in a node's description


def prediction_text(task: Task, prediction: float, number: Callable[[float], str] = short) -> str:
    """A class, a date, a time, or else a `number`."""
    if not task.regression:
        return task.classes[int(prediction)]
    if steps := task.target.round_steps:
        return task.target.spell(round(prediction * steps[0]) / steps[0])
    return number(prediction)


def spread_text(task: Task, tree: Tree, node: int) -> str:
    """How mixed it is: "Gini 0.382", "SD 9.32". CHAID has no such measure for classes."""
    stats, criterion = tree.stats_of(node), str(task.settings.criterion)
    if criterion == "absolute_error":
        return f"MAE {short(impurity(stats, Criterion.ABSOLUTE_ERROR), 3)}"
    if task.regression:
        return f"SD {short(impurity(stats, Criterion.STANDARD_DEVIATION), 3)}"
    name = IMPURITY.get(criterion)
    return f"{name} {fixed(impurity(stats, task.training.params.criterion))}" if name else ""


def classes_text(task: Task, counts: list[float]) -> str:
    """The largest first: "9 Yes, 5 No"."""
    present = sorted((label for label, count in enumerate(counts) if count), key=lambda label: -counts[label])
    named = [f"{amount(counts[label])} {task.classes[label]}" for label in present[:MOST_CLASSES]]
    others = len(present) - len(named)
    return ", ".join([*named, plural(others, "more class", "more classes")] if others else named)


def role_text(state: int, name: str) -> str:
    """`name` is the attribute of a split, and the prediction of any other node."""
    return f"{ROLES[State(state)]} {name}"


def step_text(model: Model) -> str:
    """The latest step, in a few words."""
    task, taken = model.task, model.tree.steps[-1]
    node = model.tree.nodes[max(taken["node"], 0)]
    rows, prediction = plural(node["n"], "row"), prediction_text(task, node["prediction"])
    match Action(taken["action"]):
        case Action.START:
            return f"Nothing is decided yet about the {rows}"
        case Action.SPLIT:
            return f"Split {rows} on {task.attributes[node['attribute']].name}"
        case Action.LEAF:
            return f"Made a leaf of {rows}, which predicts {prediction}"
        case Action.PRUNE:
            return f"Pruned a subtree of {rows} to a leaf that predicts {prediction}"
        case Action.RAISE:
            return f"Raised a branch to take over {rows}"
        case Action.RESTORE:
            return f"Restored a subtree of {rows}"
        case Action.DROP:
            return "Dropped a condition from a rule"
