"""Compare: several trees on one split, side by side and stepped together."""

from dataclasses import dataclass
from typing import get_args

from pydantic import BaseModel

from app.drawing.sketch import Sketch, sketch
from app.errors import Refusal
from app.evaluation.comparing import MOST_VARIANTS, Comparison, Variant, compared
from app.evaluation.resampling import asked
from app.explanations.conditions import condition_text
from app.explanations.formatter import Formatter
from app.explanations.nodes import prediction_text
from app.runs.choices import CHOICES, PRUNING, Choice, summary
from app.runs.query import ViewQuery
from app.runs.view import View
from engine.conventions import NAMES, RECIPES
from engine.evaluation.edits import Edits
from engine.model import Model
from engine.settings import CriterionName, Pruning, Settings
from engine.tree.codes import Action, State
from engine.tree.conditions import split_conditions
from engine.tree.sketches import top_of

OWN = "own"
FIELDS = "recipe", "criterion", "max_depth", "min_leaf", "pruning"
SKETCH_WIDTH, SKETCH_ENDS = 540, 8
MOST_BRANCHES = 4  # named in a sentence

Options = list[tuple[str, str]]


@dataclass(frozen=True)
class Form:
    lines: list[dict[str, str]]
    recipes: Options
    criteria: Options
    prunings: Options


@dataclass(frozen=True)
class Side:
    title: str
    model: Model
    done: bool
    drawing: Sketch
    current: int | None
    latest: str
    differing: int | None  # once it has decided there
    choice: str  # what it does at the first difference
    undone: bool  # by pruning, since


@dataclass(frozen=True)
class CompareView:
    sides: list[Side]
    step: int
    last_step: int
    parting: int | None  # the step by which all have taken the first decision that they differ in
    pruning: bool
    where: str
    notes: list[str]


def form(view: View) -> Form:
    regression = view.task.regression
    fit = {key: recipe.criteria(regression) for key, recipe in RECIPES.items()}
    criteria = [name for name in get_args(CriterionName) if any(name in names for names in fit.values())]
    return Form(
        lines=[
            {name: view.request.query_params.get(f"_{number}{name}", "") for name in FIELDS} | {"recipe": recipe}
            for number, recipe in enumerate(_recipes(view))
        ],
        recipes=[
            (OWN, "This run’s settings" + " and edits" * bool(Edits.of(view.model.tree))),
            *((".".join(key), _name(*key)) for key in fit if fit[key]),
        ],
        criteria=_options(criteria, CHOICES["criterion"]),
        prunings=_options([name for name in get_args(Pruning) if name != "pessimistic" or not regression], PRUNING),
    )


def content(view: View) -> CompareView:
    variants = [_variant(view, number, recipe) for number, recipe in enumerate(_recipes(view)) if recipe]
    if len(variants) < 2:
        raise Refusal("Choose at least two trees to compare.")
    found = compared(view.model, variants, view.app.cache, view.job)
    wanted = ViewQuery(view.request.query_params).number("_at")
    step, first = found.last_step if wanted is None else min(wanted, found.last_step), found.difference
    return CompareView(
        sides=[_side(found, number, model, variants[number]) for number, model in enumerate(found.at(step))],
        step=step,
        last_step=found.last_step,
        parting=max(first.steps) if first else None,
        pruning=bool(first and first.pruning),
        where=_where(found.finished[0].at(first.steps[0]), first.nodes[0]) if first else "",
        notes=found.notes,
    )


def _recipes(view: View) -> list[str]:
    """At first, the run's own settings against another algorithm."""
    rival = "cart" if view.task.settings.algorithm != "cart" else "chaid" if view.task.regression else "c45"
    usual = [OWN, ".".join(next(key for key in RECIPES if key[0] == rival)), *[""] * (MOST_VARIANTS - 2)]
    return [view.request.query_params.get(f"_{number}recipe", recipe) for number, recipe in enumerate(usual)]


def _variant(view: View, number: int, recipe: str) -> BaseModel:
    algorithm, _, convention = recipe.partition(".")
    return asked(
        view, Variant, f"_{number}", **{} if recipe == OWN else {"algorithm": algorithm, "convention": convention}
    )


def _side(found: Comparison, number: int, model: Model, variant: BaseModel) -> Side:
    finished, tree, first = found.finished[number], model.tree, found.difference
    done = tree.step == finished.tree.step
    current = int(tree.steps["node"][-1]) if tree.step and not done else None
    node = first.nodes[number] if first and tree.step >= first.steps[number] else None
    differing = node if node is not None and model.live[node] else None
    top = top_of(model.task, tree, SKETCH_ENDS, show=[node for node in (current, differing) if node is not None])
    return Side(
        title=_title(model.task.settings, variant, found.edits[number]),
        model=model,
        done=done,
        drawing=sketch(model.task, top, SKETCH_WIDTH),
        current=current,
        latest="" if current is None else _deed(model, current),
        differing=differing,
        choice=_deed(finished.at(first.steps[number]), first.nodes[number]) if first else "",
        undone=bool(
            first and node is not None and (differing is None or tree.nodes[node]["step"] > first.steps[number])
        ),
    )


def _deed(model: Model, node: int) -> str:
    """What the model's latest step did at a node."""
    task, tree, record = model.task, model.tree, model.tree.nodes[node]
    if record["state"] != State.SPLIT:
        answer = prediction_text(task, record["prediction"])
        return f"{'prunes to' if record['state'] == State.PRUNED else 'makes'} a leaf: {answer}"
    attribute, tests = int(record["attribute"]), split_conditions(task, record, tree.routes)
    branches = " | ".join(condition_text(task, attribute, test, 3) for test in tests[:MOST_BRANCHES])
    verb = "raises the split" if tree.steps["action"][-1] == Action.RAISE else "splits"
    more = f" | {len(tests) - MOST_BRANCHES:,} more" * (len(tests) > MOST_BRANCHES)
    return f"{verb} on {task.attributes[attribute].name}: {branches}{more}"


def _where(model: Model, node: int) -> str:
    return Formatter(model.task).where(model.tree, node)


def _title(settings: Settings, variant: BaseModel, edits: Edits) -> str:
    limits = {"max_depth": f"depth ≤ {settings.max_depth}", "min_leaf": f"leaves ≥ {settings.min_leaf} rows"}
    words = [summary(settings), *(text for name, text in limits.items() if name in variant.model_fields_set)]
    words += [PRUNING[str(settings.pruning)].name] * (settings.pruning != "none")
    return " · ".join(words + [str(edits)] * bool(edits))


def _name(algorithm: str, convention: str) -> str:
    return NAMES[algorithm] + f" ({CHOICES['convention'][convention].name})" * (convention != "textbook")


def _options(names: list[str], choices: dict[str, Choice]) -> Options:
    return [("", "Its usual"), *((name, choices[name].name) for name in names)]
