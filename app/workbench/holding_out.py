"""The settings form's choice of a column to hold rows out by, and of a part for each label of a partition."""

from contextlib import suppress
from typing import Any, NamedTuple

from app.datasets.reading import FileTable
from app.errors import Refusal
from app.workbench.settings_form import MOST_LETTERS, Typed
from engine import Settings, cached_property, dividing_column, usual_part

MOST_LABELS = 30  # of a column that is offered as a partition
VERBS = {"train": "Train", "validation": "Validate", "test": "Test"}


class LabelMenu(NamedTuple):
    name: str
    label: str
    value: str
    options: list[tuple[str, str]]


class HoldingOut:
    """As elsewhere in the form, columns and labels are named by their position."""

    def __init__(self, table: FileTable, was: Settings, typed: Typed, target: str) -> None:
        self._table, self._was, self._typed = table, was, typed
        self._names = {
            str(at): info.name
            for at, info in enumerate(table.about.columns)
            if info.name != target
            and (info.natural_kind != "nominal" or info.distinct <= MOST_LABELS or info.name == was.hold_out_by)
        }
        self._at = typed.get("hold_out_by", "")
        self.name = self._names.get(self._at)

    @property
    def options(self) -> list[tuple[str, str]]:
        return [("", "Chance"), *((at, name[:MOST_LETTERS]) for at, name in self._names.items())]

    @cached_property
    def labels(self) -> list[LabelMenu]:
        """Empty unless the column is a partition. Applying the form is what refuses an unfit one."""
        with suppress(Refusal):
            asked = Settings(hold_out_by=self.name, orders=self._was.orders, partition=self._old_partition)
            if (column := dividing_column(asked, self._table)) and column.kind == "nominal":
                return [self._menu(code, label) for code, label in enumerate(column.labels[:MOST_LABELS])]
        return []

    @property
    def settings(self) -> dict[str, Any]:
        parts = self._old_partition | {menu.label: menu.value for menu in self.labels}
        return {"hold_out_by": self.name, "partition": {label: part for label, part in parts.items() if part} or None}

    @property
    def _old_partition(self) -> dict[str, Any]:
        return (self._was.partition or {}) if self.name == self._was.hold_out_by else {}

    def _menu(self, code: int, label: str) -> LabelMenu:
        name, usual = f"part-{self._at}-{code}", usual_part(label)
        options = [("", f"As spelled: {VERBS[usual].lower()}" if usual else "Choose…"), *VERBS.items()]
        value = self._typed.get(name, self._old_partition.get(label, ""))
        return LabelMenu(name, label, value if value in VERBS else "", options)


def after_choice(typed: Typed, shown: Typed) -> Typed:
    """A column that has just been chosen is no attribute, and the shares that were `shown` were for another way."""
    if (at := typed.get("hold_out_by", "")) == shown.get("hold_out_by", at):
        return typed
    stale = [name for name in ("validation", "test") if typed.get(name) == shown.get(name)]
    return {**typed, **dict.fromkeys(stale, ""), f"kind-{at}": "ignore"}
