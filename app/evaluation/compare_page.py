"""Compare: several trees on one split, side by side and stepped together."""

from dataclasses import dataclass

from app.drawing.sketch import Sketch, sketch
from app.errors import Refusal
from app.evaluation.studies_api import comparison
from app.evaluation.study_charts import asked
from app.explanations.choices import CHOICES, PRUNING, Choice, summary
from app.explanations.conditions import condition_text
from app.explanations.nodes import prediction_text, where_text
from app.runs.query import ViewQuery
from app.runs.view import View
from engine import MOST_VARIANTS, Action, ComparedModels, Edits, Input, Model, Settings, Variant, top_of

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
    regression, recipes = view.task.regression, _offered(view)
    resolvers = [Settings.resolver({"algorithm": one, "convention": other}, regression) for one, other in recipes]
    criteria = {name for resolver in resolvers for name in resolver.options("criterion")}
    return Form(
        lines=[
            {name: view.request.query_params.get(f"_{number}{name}", "") for name in FIELDS} | {"recipe": recipe}
            for number, recipe in enumerate(_recipes(view))
        ],
        recipes=[
            (OWN, "This run’s settings" + " and edits" * bool(Edits.of(view.model.tree))),
            *((".".join(key), _name(*key)) for key in recipes),
        ],
        criteria=_options([name for name in CHOICES["criterion"] if name in criteria], CHOICES["criterion"]),
        prunings=_options(Settings.resolver({}, regression).options("pruning"), PRUNING),
    )


def content(view: View, chosen: Form) -> CompareView:
    variants = [_variant(view, number, line["recipe"]) for number, line in enumerate(chosen.lines) if line["recipe"]]
    if len(variants) < 2:
        raise Refusal("Choose at least two trees to compare.")
    found = comparison(view.app, view.model, variants, view.job)
    wanted = ViewQuery(view.request.query_params).number("_at")
    step, first = found.last_step if wanted is None else min(wanted, found.last_step), found.difference
    return CompareView(
        sides=[_side(found, number, model, variants[number]) for number, model in enumerate(found.at(step))],
        step=step,
        last_step=found.last_step,
        parting=max(first.steps) if first else None,
        pruning=bool(first and first.pruning),
        where=where_text(found.finished[0].at(first.steps[0]).node(first.nodes[0])) if first else "",
        notes=found.notes,
    )


def _offered(view: View) -> list[tuple[str, str]]:
    """Each algorithm that suits the target, with each of its conventions, the usual one first."""
    regression = view.task.regression
    return [
        (algorithm, convention)
        for algorithm in Settings.resolver({}, regression).options("algorithm")
        for convention in Settings.resolver({"algorithm": algorithm}, regression).options("convention")
    ]


def _recipes(view: View) -> list[str]:
    """At first, the run's own settings against another algorithm."""
    rival = "cart" if view.task.settings.algorithm != "cart" else "chaid" if view.task.regression else "c45"
    usual = [OWN, ".".join(next(key for key in _offered(view) if key[0] == rival)), *[""] * (MOST_VARIANTS - 2)]
    return [view.request.query_params.get(f"_{number}recipe", recipe) for number, recipe in enumerate(usual)]


def _variant(view: View, number: int, recipe: str) -> Input:
    algorithm, _, convention = recipe.partition(".")
    return asked(
        view, Variant, f"_{number}", **{} if recipe == OWN else {"algorithm": algorithm, "convention": convention}
    )


def _side(found: ComparedModels, number: int, model: Model, variant: Input) -> Side:
    finished, first = found.finished[number], found.difference
    done = model.step == finished.step
    current = model.step_at(model.step).node if model.step and not done else None
    node = model.node(first.nodes[number]) if first and model.step >= first.steps[number] else None
    differing = node.id if node and model.live[node.id] else None
    top = top_of(model.task, model.tree, SKETCH_ENDS, show=[each for each in (current, differing) if each is not None])
    return Side(
        title=_title(model.task.settings, variant, found.edits[number]),
        model=model,
        done=done,
        drawing=sketch(model.task, top, SKETCH_WIDTH),
        current=current,
        latest="" if current is None else _step_text(model, current),
        differing=differing,
        choice=_step_text(finished.at(first.steps[number]), first.nodes[number]) if first else "",
        undone=bool(first and node and (differing is None or node.step > first.steps[number])),
    )


def _step_text(model: Model, node_id: int) -> str:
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
    return CHOICES["algorithm"][algorithm].name + f" ({CHOICES['convention'][convention].name})" * (
        convention != "textbook"
    )


def _options(names: list[str], choices: dict[str, Choice]) -> Options:
    return [("", "Its usual"), *((name, choices[name].name) for name in names)]
