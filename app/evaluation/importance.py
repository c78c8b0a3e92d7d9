"""The Importance view."""

from dataclasses import dataclass

from app.runs.view import View
from engine import ColumnsRead, Importance, Importances, columns_read, importances, running_total

MOST_LISTED = 50


@dataclass(frozen=True)
class ImportanceView:
    found: Importances
    listed: list[tuple[Importance, float, float]]  # with the lengths of its two bars
    unlisted: int
    read: ColumnsRead


def content(view: View) -> ImportanceView:
    def measured(*_: object) -> Importances:
        return importances(view.model, view.task.judged_on, view.job)

    # An ensemble's change only with a round, not with every step.
    kept = running_total(view.ensemble, ("importance",), None, measured) if view.ensemble else None
    found = kept or view.model.remembered("importance", measured)
    used = [one for one in found.attributes if one.impurity or one.permutation]
    used.sort(key=lambda one: (-one.impurity, -one.permutation))
    most_impurity = max((one.impurity for one in used), default=0) or 1
    most_harm = max((abs(one.permutation) for one in used), default=0) or 1
    listed = [(one, one.impurity / most_impurity, max(one.permutation, 0) / most_harm) for one in used[:MOST_LISTED]]
    return ImportanceView(found, listed, len(found.attributes) - len(listed), columns_read(view.model))
