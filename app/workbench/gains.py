"""The tint of each cut that reduced-error pruning could make."""

from app.drawing.marks import Marks, Tint
from app.runs.view import View
from app.web.figures import plural, short
from engine import validation_errors


def marks(view: View) -> Marks | None:
    """While reduced-error pruning is what Step does."""
    model, regression = view.tree, view.task.regression
    growing = model.is_growing and not view.pruner
    if view.method != "reduced_error" or growing or view.task.judged_on != "validation":
        return None
    gains, amount = validation_errors(model).gain, "squared error" if regression else ""
    if not regression and (view.task.costs is not None or view.task.settings.class_weight):
        amount = "weighted error" if view.task.costs is None else "cost"

    def tint(node: int) -> Tint | None:
        if not model.node(node).is_split:
            return None
        if not (gain := float(gains[node])):
            return Tint("even", "0", "Pruning here would make no difference on the validation rows")
        size = short(abs(gain), 2)
        effect = (
            f"{'lower' if gain > 0 else 'raise'} the {amount} on the validation rows by {short(abs(gain))}"
            if amount
            else f"{'gain' if gain > 0 else 'lose'} {plural(abs(gain), 'validation row')}"
        )
        if gain > 0:
            return Tint("good", f"+{size}", f"Pruning here would {effect}", gain / gains.max())
        return Tint("bad", f"−{size}", f"Pruning here would {effect}", gain / gains.min())

    what = f"{amount.capitalize()} on the validation rows saved" if amount else "Validation rows gained"
    return Marks(tint, legend=f"{what} (+) or lost (−) by pruning a node")
