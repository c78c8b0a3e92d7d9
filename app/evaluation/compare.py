"""Compare: several trees on one split, side by side and stepped together. Its result is what is shown at one step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from zlib import crc32

from pydantic import Field

from app.drawing.sketch import Sketch, SketchNode, sketch, sketch_nodes
from app.errors import Refusal
from app.evaluation.studies_api import TreeChoice, comparison, runs_chosen
from app.explanations.choices import CHOICES, LABELS, PRUNING, summary
from app.explanations.conditions import condition_text
from app.explanations.metrics import METRICS
from app.explanations.nodes import prediction_text, where_text
from app.runs.summary import is_summary
from app.runs.view import View
from app.storage import RunRow
from app.web.caller import credentials
from app.web.figures import plural
from app.web.sizes import Size
from engine import (
    BOOKS,
    METHODS,
    MOST_VARIANTS,
    Action,
    ComparedModels,
    Edits,
    Input,
    Metric,
    Settings,
    Task,
    TreeModel,
    book_of,
    top_of,
)

OWN, RUN = "own", "run:"  # recipes: the run's settings, and before the id of a run that is taken as it stands
MOST_RUNS = 50  # that are offered
FIELDS = "criterion", "max_depth", "min_leaf", "pruning"  # besides the recipe: an algorithm and its convention
SKETCH, SKETCH_ENDS = Size(376, 160), 12
MOST_BRANCHES = 4  # named in a sentence

Options = list[tuple[str, str]]


class ComparePlan(Input):
    variants: list[TreeChoice] = Field(min_length=2, max_length=MOST_VARIANTS)
    step: int | None = Field(None, ge=0)

    @property
    def runs(self) -> set[str]:
        return {variant.run for variant in self.variants if variant.run is not None}


@dataclass(frozen=True)
class Form:
    lines: list[dict[str, str]]
    recipes: Options
    runs: Options
    criteria: Options
    prunings: Options
    digest: int  # of the lines that were run


@dataclass(frozen=True)
class Side:
    title: str
    step: int
    done: bool
    leaves: int
    train: float | None  # by the run's metric
    validation: Metric | None
    optimistic: bool
    top: list[SketchNode]
    current: int | None
    latest: str
    differing: int | None  # once it has decided there
    choice: str  # what it does at the first difference
    undone: bool  # by pruning, since
    is_best: bool = False
    is_given: bool = False  # as it stood in a run


@dataclass(frozen=True)
class ComparedTrees:
    sides: list[Side]
    step: int
    last_step: int
    parting: int | None  # the step by which all have taken the first decision that they differ in
    pruning: bool
    where: str
    caveat: str | None
    notes: list[str]
    is_matched: bool = field(default=True, kw_only=True)


def form(view: View, plan: ComparePlan | None) -> Form:
    """At first, the run's own settings against another algorithm."""
    task = view.task
    recipes, criteria, prunings = _offered(task.regression)
    rival = "cart" if task.settings.algorithm != "cart" else "chaid" if task.regression else "c45"
    usual = [{}, {"recipe": next(key for key, _ in recipes if key.startswith(rival))}]
    lines = [{"recipe": OWN} | line for line in ([_line(variant) for variant in plan.variants] if plan else usual)]
    return Form(
        lines=[dict.fromkeys(("recipe", *FIELDS), "") | line for line in [*lines, {}, {}][:MOST_VARIANTS]],
        recipes=[(OWN, "This run’s settings and edits"), *recipes],
        runs=_runs_offered(view, plan.runs if plan else set()),
        criteria=criteria,
        prunings=[(name, text) for name, text in prunings if _can_prune(task, name)],
        digest=crc32(repr(lines).encode()) if plan else 0,
    )


def _can_prune(task: Task, name: str) -> bool:
    way = BOOKS.get(name, {"pruning": name})
    if way["pruning"] == "none":
        return "validation_stop" not in way or task.judged_on == "validation"
    return not METHODS[way["pruning"]].obstacle(task)


def plan_of(typed: Mapping[str, str]) -> ComparePlan:
    variants = [_variant(typed, number) for number in range(1, MOST_VARIANTS + 1) if f"recipe{number}" in typed]
    if len(variants) < 2:
        raise Refusal("Choose at least two trees to compare.")
    return ComparePlan.checked({"variants": variants, "step": typed.get("at")}, str.capitalize)


def compared_trees(view: View, plan: ComparePlan) -> ComparedTrees:
    model = view.model.single("Compare")
    for number, variant in enumerate(plan.variants, 1):
        _check_criterion(view.task, variant, number)
    runs = runs_chosen(view.app, credentials(view.request).owner, view.run, plan.variants)
    titles = {number: _run_title(view, run.row, run.model.is_edited) for number, run in runs.items()}
    return shown(comparison(view.app, model, plan.variants, view.job, runs), plan, titles)


def shown(found: ComparedModels, plan: ComparePlan, of_runs: Mapping[int, str] | None = None) -> ComparedTrees:
    """`of_runs` has the titles of the trees that were not grown for it."""
    titles = [
        (of_runs or {}).get(at) or _title(model.task.settings, variant, found.edits[at])
        for at, (model, variant) in enumerate(zip(found.finished, plan.variants, strict=True))
    ]
    step, first = found.last_step if plan.step is None else min(plan.step, found.last_step), found.difference
    best = found.best if step == found.last_step else None
    return ComparedTrees(
        sides=[_side(found, number, model, titles[number], best) for number, model in enumerate(found.at(step))],
        step=step,
        last_step=found.last_step,
        parting=max(first.steps) if first else None,
        pruning=bool(first and first.pruning),
        where=where_text(found.finished[0].at(first.steps[0]).node(first.nodes[0])) if first else "",
        caveat=found.caveat,
        notes=found.notes,
        is_matched=found.is_matched,
    )


def sketches(view: View, found: ComparedTrees) -> list[Sketch]:
    return [
        sketch(side.top, view.size(f"compared{number}", SKETCH), (side.current, side.differing))
        for number, side in enumerate(found.sides, 1)
    ]


@cache
def _offered(regression: bool) -> tuple[Options, Options, Options]:
    """Each algorithm that suits the target with each of its conventions, the usual one first.

    Then their criteria, and the ways to prune.
    """
    recipes, criteria = [], set()
    for algorithm in Settings.resolver({}, regression).options("algorithm"):
        for convention in Settings.resolver({"algorithm": algorithm}, regression).options("convention"):
            recipes.append((f"{algorithm}.{convention}", _name(algorithm, convention)))
            criteria.update(_criteria({"algorithm": algorithm, "convention": convention}, regression))
    return (
        recipes,
        [(name, choice.name) for name, choice in CHOICES["criterion"].items() if name in criteria],
        [
            (name, PRUNING[name].name)
            for name in dict.fromkeys([*Settings.resolver({}, regression).options("pruning"), *BOOKS])
        ],
    )


def _criteria(recipe: Mapping[str, Any], regression: bool) -> list[str]:
    return Settings.resolver(recipe, regression).options("criterion")


def _runs_offered(view: View, chosen: set[str]) -> Options:
    """This run, and the caller's latest single trees for the same target."""
    offered, caller = [(RUN + view.run.row.id, _run_title(view, view.run.row))], credentials(view.request).owner
    rows = [
        row
        for row in view.app.library.runs(caller)
        if row.id != view.run.row.id and not row.settings.get("ensemble")
        if row.id in chosen or view.task.table.match(row.settings["target"]) == view.task.target.name
    ]
    summaries = view.app.store.results.summaries(caller) if rows and caller else {}
    for row in sorted(rows, key=lambda row: row.id not in chosen)[:MOST_RUNS]:
        if is_summary(about := summaries.get(row.id)):
            size, words = plural(about["leaves"], "leaf", "leaves"), METRICS[about["metric"]]
            title = f"{_run_title(view, row, about['edited'])} · {size} · {words.name} {words.text(about['score'])}"
        else:
            title = _run_title(view, row)
        offered.append((RUN + row.id, title))
    return offered


def _run_title(view: View, row: RunRow, is_edited: bool = False) -> str:
    if row.id == view.run.row.id:
        return "This run’s tree, as it stands"
    return " · ".join([row.name, summary(Settings.model_construct(**row.settings)), *["edited by hand"] * is_edited])


def _line(variant: TreeChoice) -> dict[str, str]:
    if variant.run is not None:
        return {"recipe": RUN + variant.run}
    line = {name: str(value) for name, value in variant if value is not None}
    line |= {"pruning": book} if (book := book_of(dict(variant))) else {}
    return line | {"recipe": f"{line['algorithm']}.{line.get('convention')}"} if "algorithm" in line else line


def _variant(typed: Mapping[str, str], number: int) -> Input:
    given: dict[str, Any] = {name: typed[f"{name}{number}"] for name in FIELDS if f"{name}{number}" in typed}
    if (recipe := typed[f"recipe{number}"]).startswith(RUN):
        given = {"run": recipe.removeprefix(RUN)}
    elif recipe != OWN:
        given["algorithm"], _, given["convention"] = recipe.partition(".")
    if way := given.get("pruning"):  # in place of the run's own book
        given = given | {"validation_stop": False} | BOOKS.get(way, {})
    choice: Input = TreeChoice.checked(given, lambda name: f"Tree {number}: {LABELS.get(name, name)}")
    return choice


def _check_criterion(task: Task, variant: Input, number: int) -> None:
    """The one choice of the form that may not go with another. The engine would refuse it in the API's words."""
    asked = variant.model_dump(exclude_unset=True)
    recipe = {name: asked.get(name) or getattr(task.settings, name) for name in ("algorithm", "convention")}
    if f"{recipe['algorithm']}.{recipe['convention']}" not in dict(_offered(task.regression)[0]):
        raise Refusal(f"Tree {number}: choose one of the algorithms in the list.")
    if (criterion := asked.get("criterion")) and criterion not in (usable := _criteria(recipe, task.regression)):
        first, *others = (CHOICES["criterion"][name].name for name in (criterion, *usable))
        raise Refusal(f"Tree {number}: {_name(**recipe)} cannot split by {first}. Choose {' or '.join(others)}.")


def _side(found: ComparedModels, number: int, model: TreeModel, title: str, best: int | None) -> Side:
    finished, first, task = found.finished[number], found.difference, model.task
    done = model.step == finished.step
    current = model.step_at(model.step).node if model.step and not done else None
    node = model.node(first.nodes[number]) if first and model.step >= first.steps[number] else None
    differing = node.id if node and model.live[node.id] else None
    top = top_of(task, model.tree, SKETCH_ENDS, show=[each for each in (current, differing) if each is not None])
    return Side(
        title=title + " · not proven" * (finished.proven is False),
        step=model.step,
        done=done,
        leaves=model.leaves,
        train=train.judged.value if (train := found.metric(number, model, "train")) else None,
        validation=found.metric(number, model, "validation"),
        optimistic=found.is_optimistic(number, model),
        top=sketch_nodes(task, top),
        current=current,
        latest="" if current is None else _step_text(model, current),
        differing=differing,
        choice=_step_text(finished.at(first.steps[number]), first.nodes[number]) if first else "",
        undone=bool(
            first and node and (differing is None or (model.step_of(node.id).number or 0) > first.steps[number])
        ),
        is_best=number == best,
        is_given=found.translations[number] is not None,
    )


def _step_text(model: TreeModel, node_id: int) -> str:
    """What the model's latest step did at a node."""
    task, node, action = model.task, model.node(node_id), model.step_at(model.step).action
    if action == Action.DROP:
        return "drops a condition from a rule"
    if action == Action.SMOOTH:
        return "smooths the answers"
    if node.is_open:
        return "has not decided yet"
    if node.column is None or not node.is_split:
        return f"{'prunes to' if node.children else 'makes'} a leaf: {prediction_text(task, node.value)}"
    branches = " | ".join(condition_text(task, node.column, test, 3) for test in node.tests[:MOST_BRANCHES])
    verb = "raises the split" if action == Action.RAISE else "splits"
    more = f" | {len(node.children) - MOST_BRANCHES:,} more" * (len(node.children) > MOST_BRANCHES)
    return f"{verb} on {node.attribute}: {branches}{more}"


def _title(settings: Settings, variant: Input, edits: Edits) -> str:
    limits = {"max_depth": f"depth ≤ {settings.max_depth}", "min_leaf": f"leaves ≥ {settings.min_leaf} rows"}
    words = [summary(settings), *(text for name, text in limits.items() if name in variant.model_fields_set)]
    way = book_of(dict(settings)) or str(settings.pruning)
    words += [PRUNING[way].name] * (way != "none")
    return " · ".join(words + [str(edits)] * bool(edits))


def _name(algorithm: str, convention: str) -> str:
    follows = f" ({CHOICES['convention'][convention].name})" * (convention != "textbook")
    return CHOICES["algorithm"][algorithm].name + follows
