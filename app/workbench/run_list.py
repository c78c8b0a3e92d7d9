"""What tells a person's runs apart, in words. It is all read from their settings and their stored summaries."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from app.datasets.service import COMPANION
from app.explanations.choices import CHOICES, GROUPS, LABELS, PRUNING, summary
from app.explanations.scores import PART_NAMES
from app.runs.summary import Summary
from app.storage import RunRow
from app.web.figures import percent, plural, short
from engine import Settings, listed

IN_TITLE = "algorithm", "convention", "criterion"
SHARES = "validation", "test"  # what is usual for these, as for the columns' kinds, depends on the table
CHOSEN = [name for name in LABELS if name not in (*IN_TITLE, *GROUPS["Held-out rows"])] + ["seed"]
MOST_NAMES = 3


@dataclass(frozen=True)
class RunLine:
    row: RunRow
    algorithm: str
    details: list[str]
    size: str = ""
    state: str = ""
    score: str = ""
    measure: str = ""


def run_lines(runs: list[tuple[RunRow, Summary | None]]) -> list[RunLine]:
    varying = _varying([row for row, _ in runs])
    return [_line(row, about, varying[row.dataset]) for row, about in runs]


def _line(row: RunRow, about: Summary | None, varying: set[str]) -> RunLine:
    settings = row.settings
    regression = settings["columns"].get(settings["target"]) == "numeric"
    algorithm = summary(Settings.model_construct(**{name: settings[name] for name in IN_TITLE}))
    details = _unusual(settings, regression, about["training_rows"] if about else 0) + _data(settings, varying)
    if about is None:
        return RunLine(row, algorithm, details)
    methods = [name for name in about["pruned_by"] if name not in (settings["pruning"], "collapse")]
    details += [f"then {PRUNING[name].name}" for name in methods] + ["edited by hand"] * about["edited"]
    rows = plural(about["rows"], "made-up row" if str(row.validation_dataset).endswith(COMPANION) else "row")
    measure = f"{PART_NAMES[about['part']]} {'RMSE' if regression else 'accuracy'} · {rows}"
    return RunLine(
        row,
        algorithm,
        details,
        size=plural(about["leaves"], "leaf", "leaves") + ", as rules" * (about["kind"] == "rules"),
        state="finished"
        if about["done"]
        else f"unfinished, at step {about['step']:,}"
        if about["step"]
        else "not begun",
        score=short(about["score"]) if regression else percent(about["score"]),
        measure=measure + " · optimistic" * about["optimistic"],
    )


def _unusual(settings: dict[str, Any], regression: bool, training_rows: int) -> list[str]:
    """The choices that are not the algorithm's own. One that only follows from an earlier choice is not named."""
    given, found = {name: settings[name] for name in IN_TITLE}, []
    usual = Settings.resolver(given, regression, training_rows)
    for name in CHOSEN:
        if (value := settings.get(name)) != getattr(usual, name):
            found.append(f"{LABELS[name]}: {_value(name, value)}")
            usual = Settings.resolver(given := given | {name: value}, regression, training_rows)
    return found


def _value(name: str, value: object) -> str:
    if isinstance(value, dict):
        return listed([f"{label} {short(weight)}" for label, weight in value.items()], MOST_NAMES)
    if choice := CHOICES.get(name, {}).get(str(value).lower()):
        return choice.name
    return "none" if value is None else short(value) if isinstance(value, float) else str(value)


def _varying(rows: list[RunRow]) -> dict[str, set[str]]:
    """By data set: the shares of held-out rows that its runs do not agree on, and such columns, as "column NAME"."""
    first: dict[str, dict[str, Any]] = {}
    varying: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        ours, theirs = row.settings, first.setdefault(row.dataset, row.settings)
        varying[row.dataset].update(name for name in SHARES if ours[name] != theirs[name])
        varying[row.dataset].update(f"column {name}" for name, _ in ours["columns"].items() ^ theirs["columns"].items())
    return varying


def _data(settings: dict[str, Any], varying: set[str]) -> list[str]:
    found = [f"{LABELS[name]}: {percent(settings[name], 0)}" for name in SHARES if name in varying]
    by_kind = defaultdict(list)
    for name, kind in settings["columns"].items() if varying else ():
        if f"column {name}" in varying and name != settings["target"]:
            by_kind["Left out" if kind == "ignore" else kind.capitalize()].append(name)
    return found + [f"{kind}: {listed(names, MOST_NAMES)}" for kind, names in by_kind.items()]
