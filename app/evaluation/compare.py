"""Compare: several trees on one split, side by side and stepped together. Its result is what is shown at one step."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from zlib import crc32

from pydantic import Field

from app.drawing.sketch import Sketch, SketchNode, sketch, sketch_nodes
from app.errors import Refusal
from app.evaluation.studies_api import comparison
from app.explanations.choices import CHOICES, LABELS, PRUNING, summary
from app.explanations.conditions import condition_text
from app.explanations.nodes import prediction_text, where_text
from app.runs.view import View
from app.web.sizes import Size
from engine import (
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
    Variant,
    top_of,
)

OWN = "own"
FIELDS = "criterion", "max_depth", "min_leaf", "pruning"  # besides the recipe: an algorithm and its convention
SKETCH, SKETCH_ENDS = Size(376, 160), 12
MOST_BRANCHES = 4  # named in a sentence

Options = list[tuple[str, str]]


class ComparePlan(Input):
    variants: list[Variant] = Field(min_length=2, max_length=MOST_VARIANTS)
    step: int | None = Field(None, ge=0)


@dataclass(frozen=True)
class Form:
    lines: list[dict[str, str]]
    recipes: Options
    criteria: Options
    prunings: Options
    digest: int  # of the lines that were run


@dataclass(frozen=True)
class Side:
    title: str
    step: int
    done: bool
    leaves: int
    train: float
    validation: Metric | None
    optimistic: bool
    top: list[SketchNode]
    current: int | None
    latest: str
    differing: int | None  # once it has decided there
    choice: str  # what it does at the first difference
    undone: bool  # by pruning, since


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


def form(task: Task, plan: ComparePlan | None) -> Form:
    """At first, the run's own settings against another algorithm."""
    recipes, criteria, prunings = _offered(task.regression)
    rival = "cart" if task.settings.algorithm != "cart" else "chaid" if task.regression else "c45"
    usual = [{}, {"recipe": next(key for key, _ in recipes if key.startswith(rival))}]
    lines = [{"recipe": OWN} | line for line in ([_line(variant) for variant in plan.variants] if plan else usual)]
    return Form(
        lines=[dict.fromkeys(("recipe", *FIELDS), "") | line for line in [*lines, {}, {}][:MOST_VARIANTS]],
        recipes=[(OWN, "This run’s settings and edits"), *recipes],
        criteria=criteria,
        prunings=[(name, text) for name, text in prunings if name == "none" or not METHODS[name].obstacle(task)],
        digest=crc32(repr(lines).encode()) if plan else 0,
    )


def plan_of(typed: Mapping[str, str]) -> ComparePlan:
    variants = [_variant(typed, number) for number in range(1, MOST_VARIANTS + 1) if f"recipe{number}" in typed]
    if len(variants) < 2:
        raise Refusal("Choose at least two trees to compare.")
    return ComparePlan.checked({"variants": variants, "step": typed.get("at")}, str.capitalize)


def compared_trees(view: View, plan: ComparePlan) -> ComparedTrees:
    model = view.model.single("Compare")
    for number, variant in enumerate(plan.variants, 1):
        _check_criterion(view.task, variant, number)
    found = comparison(view.app, model, plan.variants, view.job)
    step, first = found.last_step if plan.step is None else min(plan.step, found.last_step), found.difference
    return ComparedTrees(
        sides=[_side(found, number, model, plan.variants[number]) for number, model in enumerate(found.at(step))],
        step=step,
        last_step=found.last_step,
        parting=max(first.steps) if first else None,
        pruning=bool(first and first.pruning),
        where=where_text(found.finished[0].at(first.steps[0]).node(first.nodes[0])) if first else "",
        caveat=found.caveat,
        notes=found.notes,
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
        [(name, PRUNING[name].name) for name in Settings.resolver({}, regression).options("pruning")],
    )


def _criteria(recipe: Mapping[str, Any], regression: bool) -> list[str]:
    return Settings.resolver(recipe, regression).options("criterion")


def _line(variant: Input) -> dict[str, str]:
    line = {name: str(value) for name, value in variant if value is not None}
    return line | {"recipe": f"{line['algorithm']}.{line.get('convention')}"} if "algorithm" in line else line


def _variant(typed: Mapping[str, str], number: int) -> Input:
    given = {name: typed[f"{name}{number}"] for name in FIELDS if f"{name}{number}" in typed}
    if (recipe := typed[f"recipe{number}"]) != OWN:
        given["algorithm"], _, given["convention"] = recipe.partition(".")
    return Variant.checked(given, lambda name: f"Tree {number}: {LABELS[name]}")


def _check_criterion(task: Task, variant: Input, number: int) -> None:
    """The one choice of the form that may not go with another. The engine would refuse it in the API's words."""
    asked = variant.model_dump(exclude_unset=True)
    recipe = {name: asked.get(name) or getattr(task.settings, name) for name in ("algorithm", "convention")}
    if f"{recipe['algorithm']}.{recipe['convention']}" not in dict(_offered(task.regression)[0]):
        raise Refusal(f"Tree {number}: choose one of the algorithms in the list.")
    if (criterion := asked.get("criterion")) and criterion not in (usable := _criteria(recipe, task.regression)):
        first, *others = (CHOICES["criterion"][name].name for name in (criterion, *usable))
        raise Refusal(f"Tree {number}: {_name(**recipe)} cannot split by {first}. Choose {' or '.join(others)}.")


def _side(found: ComparedModels, number: int, model: TreeModel, variant: Input) -> Side:
    finished, first, task = found.finished[number], found.difference, model.task
    done = model.step == finished.step
    current = model.step_at(model.step).node if model.step and not done else None
    node = model.node(first.nodes[number]) if first and model.step >= first.steps[number] else None
    differing = node.id if node and model.live[node.id] else None
    top = top_of(task, model.tree, SKETCH_ENDS, show=[each for each in (current, differing) if each is not None])
    return Side(
        title=_title(task.settings, variant, found.edits[number]),
        step=model.step,
        done=done,
        leaves=model.leaves,
        train=model.scores("train").item(-1),
        validation=model.metric("validation"),
        optimistic=model.tuned_on_validation,
        top=sketch_nodes(task, top),
        current=current,
        latest="" if current is None else _step_text(model, current),
        differing=differing,
        choice=_step_text(finished.at(first.steps[number]), first.nodes[number]) if first else "",
        undone=bool(first and node and (differing is None or node.step > first.steps[number])),
    )


def _step_text(model: TreeModel, node_id: int) -> str:
    """What the model's latest step did at a node."""
    task, node, action = model.task, model.node(node_id), model.step_at(model.step).action
    if action == Action.DROP:
        return "drops a condition from a rule"
    if node.column is None or not node.is_split:
        return f"{'prunes to' if node.children else 'makes'} a leaf: {prediction_text(task, node.value)}"
    branches = " | ".join(condition_text(task, node.column, test, 3) for test in node.tests[:MOST_BRANCHES])
    verb = "raises the split" if action == Action.RAISE else "splits"
    more = f" | {len(node.children) - MOST_BRANCHES:,} more" * (len(node.children) > MOST_BRANCHES)
    return f"{verb} on {node.attribute}: {branches}{more}"


def _title(settings: Settings, variant: Input, edits: Edits) -> str:
    limits = {"max_depth": f"depth ≤ {settings.max_depth}", "min_leaf": f"leaves ≥ {settings.min_leaf} rows"}
    words = [summary(settings), *(text for name, text in limits.items() if name in variant.model_fields_set)]
    words += [PRUNING[str(settings.pruning)].name] * (settings.pruning != "none")
    return " · ".join(words + [str(edits)] * bool(edits))


def _name(algorithm: str, convention: str) -> str:
    follows = f" ({CHOICES['convention'][convention].name})" * (convention != "textbook")
    return CHOICES["algorithm"][algorithm].name + follows
