"""The settings as a form: which fields apply, what each offers, and what the typed text means.

An empty field is its default. So whatever was not set on purpose follows a change of algorithm or convention.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, get_args

from pydantic import ValidationError

from app.errors import Refusal
from app.runs.choices import CHOICES, Choice
from app.runs.settings import RunSettings
from engine import conventions
from engine.settings import Algorithm, Pruning

GROUPS = {
    "Algorithm": {
        "algorithm": "Algorithm",
        "convention": "Convention",
        "criterion": "Criterion",
        "missing": "Missing values",
        "numeric": "Numeric attributes",
        "bins": "Bins",
        "order": "Order of growth",
        "class_weight": "Class weights",
    },
    "Merging": {"alpha_merge": "Level for merging", "bonferroni": "Bonferroni adjustment", "exhaustive": "Exhaustive"},
    "Stopping": {
        "max_depth": "Greatest depth",
        "min_split": "Rows to split",
        "min_leaf": "Rows in a leaf",
        "min_gain": "Least gain",
        "alpha_split": "Level for splitting",
    },
    "Pruning": {
        "pruning": "Pruning",
        "confidence": "Confidence",
        "raising": "Subtree raising",
        "cp": "cp",
        "ccp_alpha": "ccp_alpha",
        "cross_validation": "Cross-validation",
    },
    "Held-out rows": {
        "validation": "Validation share",
        "validation_dataset": "Validation data set",
        "test": "Test share",
        "seed": "Seed",
    },
}
LABELS = {name: label for group in GROUPS.values() for name, label in group.items()}
HELD_OUT = tuple(GROUPS["Held-out rows"])
FOLLOWING = [name for name in LABELS if name not in ("algorithm", "class_weight", *HELD_OUT)]  # the algorithm
NO_LIMIT = "none"  # typed for a limit that the convention would otherwise set
SIZES = {  # their defaults in words, for when those follow the training rows: the usual one, and rpart's
    "min_split": ("2 × rows in a leaf", "3 × rows in a leaf"),
    "min_leaf": (f"{1 / conventions.ROWS_PER_MIN_LEAF:.0%}, at most {conventions.SPSS_MIN_LEAF}", "rows to split ÷ 3"),
}

Typed = Mapping[str, str]


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    help: str
    value: str
    default: str  # as shown
    options: list[tuple[str, str]] | None  # for a menu
    chosen: Choice | None


@dataclass(frozen=True)
class Context:
    """What the defaults depend on, besides the settings themselves."""

    dataset: str
    regression: bool
    training_rows: int


def typed_from(settings: RunSettings, context: Context) -> dict[str, str]:
    """The least that has to be typed to give these settings."""
    typed = {name: _text(getattr(settings, name)) for name in LABELS}
    typed |= {name: typed[name] or NO_LIMIT for name in conventions.NULL_IS_NO_LIMIT}
    for name in reversed(FOLLOWING):
        if name == "pruning":  # a strength implies it, but the form shows the strengths only once it is chosen
            continue
        with suppress(Refusal):
            without = _in_force(typed | {name: ""}, context)
            if all(getattr(without, other) == getattr(settings, other) for other in FOLLOWING):
                typed[name] = ""
    return typed


def fields_of(typed: Typed, context: Context, datasets: Sequence[tuple[str, str]]) -> dict[str, Field]:
    """Those that apply, each showing what a run would use. A choice that is no longer on offer falls back."""
    menus: dict[str, Field] = {}
    kept: dict[str, str] = {}
    for name, label in LABELS.items():  # what applies and is on offer follows from the fields before it
        usual, value = _leniently(kept, context), typed.get(name, "").strip()
        if not _applies(name, usual, context):
            continue
        if name == "validation_dataset":
            value = value if value in dict(datasets) else ""
            menus[name] = Field(name, label, _help(name, ""), value, "", [("", "None"), *datasets], None)
        elif (offered := _offered(name, usual, context)) is not None:
            menus[name] = _menu(name, value, _text(getattr(usual, name)) or "none", offered)
        kept[name] = menus[name].value if name in menus else value
    return {name: menus.get(name) or _entry(name, kept, context) for name in kept}


def _menu(name: str, value: str, default: str, offered: Sequence[str]) -> Field:
    own = "" if name != "algorithm" else default  # the algorithm follows nothing, so it is always named
    value = value if value in offered and value != default else own
    options = [(own if key == default else key, CHOICES[name][key].name) for key in offered]
    options = options if default in offered else [("", "Not used"), *options]
    return Field(name, LABELS[name], _help(name, default), value, default, options, CHOICES[name].get(value or default))


def _entry(name: str, kept: Typed, context: Context) -> Field:
    """Its default may follow a later field, as min_split's does min_leaf, and cp's does ccp_alpha."""
    usual = _leniently(others := {**kept, name: ""}, context)
    default = "automatic" if name in ("validation", "test") else _text(getattr(usual, name)) or NO_LIMIT
    if name in SIZES:  # the number of training rows is not known until the run starts
        few, many = (getattr(_leniently(others, replace(context, training_rows=rows)), name) for rows in (1, 10**9))
        default = default if few == many else SIZES[name][usual.convention == "rpart"]
    return Field(name, LABELS[name], _help(name, default), kept[name], default, None, None)


def check_offered(typed: Typed, fields: Mapping[str, Field]) -> None:
    """A form can be sent before it has caught up with a change. What it showed is then not quietly replaced."""
    for name, field in fields.items():
        value = typed.get(name, "").strip()
        if field.options and value not in ("", field.value, field.default):
            choice = CHOICES.get(name, {}).get(value)
            raise Refusal(
                f"{field.label}: {choice.name if choice else 'that choice'} does not go with the other settings. "
                "Check the form, and start again."
            )


def settings_from(typed: Typed, dataset: str, **more: Any) -> RunSettings:
    values: dict[str, Any] = {name: text.strip() for name, text in typed.items() if name in LABELS and text.strip()}
    values |= {name: None for name in conventions.NULL_IS_NO_LIMIT if values.get(name, "").lower() == NO_LIMIT}
    if values.get("class_weight") in ("none", "given"):
        del values["class_weight"]
    try:
        return RunSettings.model_validate({"dataset": dataset} | values | more)
    except ValidationError as invalid:
        raise Refusal(_complaint(invalid)) from None


def _complaint(invalid: ValidationError) -> str:
    errors = invalid.errors()
    name, given = str(errors[0]["loc"][0]), str(errors[0]["input"])[:40]
    if name in ("min_split", "min_leaf"):
        demand = "be a whole number of rows, or a share between 0 and 1"
    else:
        error = errors[-1] if name == "class_weight" else errors[0]
        demand, given = error["msg"].partition(" should ")[2].partition(", unable")[0], str(error["input"])[:40]
    return f"{LABELS.get(name, name.capitalize())} should {demand or 'be something else'}, not “{given}”."


def _in_force(typed: Typed, context: Context) -> RunSettings:
    return conventions.with_defaults(
        settings_from(typed, context.dataset),
        context.regression,
        context.training_rows,
        bool(typed.get("validation_dataset")),
    )


def _leniently(typed: Typed, context: Context) -> RunSettings:
    """The settings in force if whatever is wrong so far were left out. Applying them is what refuses."""
    good = {"validation": "0.3"}  # or reduced-error pruning would count as wrong
    settings = _in_force(good, context)
    for name, text in typed.items():
        if text and name not in HELD_OUT:
            with suppress(Refusal):
                settings = _in_force(good | {name: text}, context)
                good[name] = text
    return settings


def _applies(name: str, usual: RunSettings, context: Context) -> bool:
    chaid = usual.algorithm == "chaid"
    return {
        "convention": len(_conventions(str(usual.algorithm), context)) > 1,
        "numeric": chaid or usual.algorithm == "id3",
        "bins": usual.numeric != "threshold",
        "class_weight": not (chaid or context.regression),
        **dict.fromkeys(conventions.CHAID_ONLY, chaid),
        **dict.fromkeys(("confidence", "raising"), usual.pruning == "pessimistic"),
        **dict.fromkeys(("cp", "ccp_alpha", "cross_validation"), usual.pruning == "cost_complexity"),
    }.get(name, True)


def _offered(name: str, usual: RunSettings, context: Context) -> Sequence[str] | None:
    match name:
        case "algorithm":
            return [algorithm for algorithm in get_args(Algorithm) if _conventions(algorithm, context)]
        case "convention":
            return _conventions(str(usual.algorithm), context)
        case "criterion":
            return _criteria(str(usual.algorithm), str(usual.convention), context)
        case "missing":
            return conventions.missing_methods(str(usual.algorithm), context.regression)
        case "numeric":
            return [key for key in CHOICES[name] if (key, usual.algorithm) != ("threshold", "chaid")]
        case "pruning":
            return [key for key in get_args(Pruning) if not (key == "pessimistic" and context.regression)]
    return list(CHOICES[name]) if name in CHOICES else None


def _criteria(algorithm: Any, convention: Any, context: Context) -> Sequence[str]:
    return conventions.RECIPES[algorithm, convention].criteria(context.regression)


def _conventions(algorithm: str, context: Context) -> list[str]:
    return [name for name in conventions.conventions_of(algorithm) if _criteria(algorithm, name, context)]


def _help(name: str, default: str) -> str:
    liftable = name in ("max_depth", "min_gain", "cp") and default != NO_LIMIT
    return f"{RunSettings.model_fields[name].description}{f' Type {NO_LIMIT} for no limit.' * liftable}"


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "given" if isinstance(value, dict) else "" if value is None else str(value)
