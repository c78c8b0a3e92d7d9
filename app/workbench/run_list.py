"""What tells a person's runs apart, in words. It is all read from their settings and their stored summaries."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from app.datasets.service import Datasets
from app.explanations.choices import CHOICES, GROUPS, LABELS, PRUNING, summary
from app.explanations.metrics import METRICS
from app.explanations.scores import PART_NAMES
from app.runs.algorithms import ENSEMBLES
from app.runs.summary import Summary
from app.storage import RunRow
from app.web.figures import percent, plural, short
from app.workbench.settings_form import BY_CLASSES, OF_BOOKS
from engine import Settings, listed

IN_TITLE = "ensemble", "trees", "algorithm", "convention", "criterion"
SHARES = "validation", "test"
CHOSEN = [name for name in LABELS if name not in (*IN_TITLE, *GROUPS["Held-out rows"], "metric")] + ["metric", "seed"]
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
    scored: str = ""  # the rows


def run_lines(runs: list[tuple[RunRow, Summary | None]]) -> list[RunLine]:
    first = {row.dataset: row for row in sorted((row for row, _ in runs), key=lambda row: row.created, reverse=True)}
    return [_line(row, about, first[row.dataset]) for row, about in runs]


def _line(row: RunRow, about: Summary | None, first: RunRow) -> RunLine:
    settings = row.settings
    regression = settings["columns"].get(settings["target"]) == "numeric"
    algorithm = summary(Settings.model_construct(**settings))
    details = _unusual(settings, regression, about)
    details += _use_of_data(settings, first.settings)
    if about is None:
        return RunLine(row, algorithm, details)
    methods = [name for name in about["pruned_by"] if name not in (settings["pruning"], "collapse")]
    details += [f"Later pruning: {PRUNING[name].name}" for name in methods] + ["Edited by hand"] * about["edited"]
    made_up = "made-up " * bool(Datasets.made_up_note(row.validation_dataset))
    size = plural(about["leaves"], "leaf", "leaves") + ", as rules" * (about["kind"] == "rules")
    return RunLine(
        row,
        algorithm,
        details,
        size=size if about["rounds"] is None else plural(about["rounds"], ENSEMBLES[settings["ensemble"]].unit),
        state="finished" if about["done"] else f"unfinished, step {about['step']:,}",
        score=METRICS[about["metric"]].text(about["score"]),
        measure=METRICS[about["metric"]].name,
        scored=plural(about["rows"], f"{made_up}{PART_NAMES[about['part']]} row")
        + " · optimistic" * about["optimistic"],
    )


def _unusual(settings: dict[str, Any], regression: bool, about: Summary | None) -> list[str]:
    """The choices that are not the algorithm's own. One that only follows from an earlier choice is not named."""
    given = {name: settings.get(name) for name in (*IN_TITLE, "columns")}
    rows, classes = (about["training_rows"], about["classes"]) if about else (0, {})
    found = ["A book's samples"] * bool(settings.get("samples"))
    usual = Settings.resolver(given, regression, rows, classes=classes)
    for name in CHOSEN:
        if (name in BY_CLASSES and not (about and settings.get(name))) or (name in OF_BOOKS and not settings.get(name)):
            continue
        if (value := settings.get(name)) != getattr(usual, name):
            found.append(f"{LABELS[name]}: {_value(name, value)}")
            usual = Settings.resolver(given := given | {name: value}, regression, rows, classes=classes)
    return found


def _value(name: str, value: object) -> str:
    if isinstance(value, dict) and name == "costs":
        cells = [(actual, *cell) for actual, row in value.items() for cell in row.items()]
        unusual = [
            f"{actual} as {called} {short(cost)}" for actual, called, cost in cells if cost != (actual != called)
        ]
        return listed(unusual, MOST_NAMES) or "all equal"
    if isinstance(value, dict):
        return listed([f"{label} × {short(weight)}" for label, weight in value.items()], MOST_NAMES)
    if choice := CHOICES.get(name, {}).get(str(value).lower()):
        return choice.name
    return "none" if value is None else short(value) if isinstance(value, float) else str(value)


def _use_of_data(settings: dict[str, Any], first: dict[str, Any]) -> list[str]:
    """What is usual here depends on the table, so it is compared with the first run on that."""
    shares = [name for name in SHARES if settings[name] or not settings.get("hold_out_by")]  # a partition has none
    found = [f"{LABELS[name]}: {percent(settings[name], 0)}" for name in shares if settings[name] != first[name]]
    found += [f"Held out by {settings.get('hold_out_by')}"] * bool(settings.get("hold_out_by"))
    found += ["A test file"] * bool(settings.get("test_dataset"))
    by_change = defaultdict(list)
    for name, kind in settings["columns"].items():
        if kind != (was := first["columns"].get(name, "ignore")) and name not in (settings["target"], first["target"]):
            by_change["Without" if kind == "ignore" else "With" if was == "ignore" else f"As {kind}:"].append(name)
    return found + [f"{change} {listed(names, MOST_NAMES)}" for change, names in by_change.items()]
