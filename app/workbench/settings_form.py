"""The settings as a form's fields, and what the typed text means. Which apply, and what they offer, the engine says.

An empty field is its default. So whatever was not set on purpose follows a change of algorithm or convention.
The `fixed` settings are those that are no fields, but that defaults depend on: the columns' kinds, the samples
and the cells of the costs. `classes` are the target's, with their rows. The class of interest is typed as its position.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from app.errors import Refusal
from app.explanations.choices import GROUPS, LABELS, PRUNING, Choice, choices_of, label_of
from app.runs.settings import RunSettings
from engine import BOOKS, LIFTED, Resolver, Settings

OF_THE_DATA = {"class_weight", *GROUPS["Judging"], *GROUPS["Held-out rows"]}  # they stay, whatever learns from it
BY_CLASSES = "metric", "positive"  # their defaults follow the table. A run of 0.1.0 has neither.
ALWAYS_TYPED = {"ensemble", "algorithm", *OF_THE_DATA} - {*BY_CLASSES}  # the rest follow these
OF_BOOKS = {name for book in BOOKS.values() for name in book} - {"pruning"}  # nor has it these
OF_COLUMNS_OR_FILES = "hold_out_by", "validation_dataset", "test_dataset"  # the form gives their options
NO_LIMIT = "none"  # typed for a limit that the convention would otherwise set
SIZES = {  # their defaults in words, for when those follow the training rows: the usual one, and rpart's
    "min_split": ("2 × rows in a leaf", "3 × rows in a leaf"),
    "min_leaf": ("5%, at most 50", "rows to split ÷ 3"),
}
UNSET = {"attributes_per_node": "all", "initial_prediction": "automatic", "l2": "not used"}  # what is shown for null
UNSET["cutoff"] = "the likelier class"
BOOK = "book"  # a field that is no setting: it sets those of pruning
NO_BOOK = Choice("No", "Prune or stop just as one of the textbooks does, with its arithmetic.")
MOST_LETTERS = 60  # of a class in a menu

Typed = Mapping[str, str]
Fixed = Mapping[str, Any]
Classes = Mapping[str, float]


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str
    default: str  # as shown
    options: list[tuple[str, str]] | None = None  # for a menu
    chosen: Choice | None = None

    @property
    def help(self) -> str:
        if self.name == BOOK:
            return NO_BOOK.help
        is_limited = (self.name, None) in LIFTED.items() and self.default != NO_LIMIT
        return f"{RunSettings.model_fields[self.name].description}{f' Type {NO_LIMIT} for no limit.' * is_limited}"


def typed_from(
    settings: RunSettings, regression: bool, training_rows: float, classes: Classes | None = None
) -> dict[str, str]:
    """The least that has to be typed to give these settings."""
    lacking = {*BY_CLASSES * (not settings.metric), *(name for name in OF_BOOKS if getattr(settings, name) is None)}
    given = wanted = {name: getattr(settings, name) for name in LABELS if name not in lacking}
    fixed = {"columns": settings.columns, "samples": settings.samples}
    for name in reversed(LABELS):
        # A strength implies the pruning, but the form shows the strengths only once that is chosen.
        if name not in ALWAYS_TYPED and name != "pruning":
            fewer = _without(name, given)
            usual = Settings.resolver(fixed | fewer, regression, training_rows, classes=classes)
            if all(getattr(usual, other) == wanted[other] for other in wanted if other not in ALWAYS_TYPED):
                given = fewer
    if classes and given.get("positive"):
        given = given | {"positive": list(classes).index(given["positive"])}
    return {name: as_text(value) or NO_LIMIT * (name in LIFTED) for name, value in given.items()}


def after_switch(typed: Typed, shown: Typed) -> Typed:
    """Another kind of model starts from its own defaults: of what was `shown` for the last, only the data's stay."""
    if (ensemble := typed.get("ensemble", "")) == shown.get("ensemble", ensemble):
        return typed
    kept = {
        name: value
        for name, value in typed.items()
        if value != shown.get(name) or name in OF_THE_DATA or (name, value) == ("convention", "sklearn")
    }
    usual = Settings.resolver({name: kept.get(name) or None for name in ("ensemble", "convention")}, False)
    return {"algorithm": usual.algorithm} | kept


def after_book(typed: Typed, shown: Typed) -> Typed:
    """A book that has just been chosen, or given up, replaces all the settings of pruning."""
    if (book := typed.get(BOOK, "")) == shown.get(BOOK, book):
        return typed
    own = {name: as_text(value) for name, value in BOOKS.get(book, {}).items()}
    return {**typed, **dict.fromkeys(GROUPS["Pruning"], ""), **own}


def book_field(fields: Mapping[str, Field], regression: bool) -> Field | None:
    """The books that go with the other fields, and the one that those follow. An ensemble has none."""
    if "pruning" not in fields:
        return None
    values = {name: field.value or field.default for name, field in fields.items()}
    usual = Settings.resolver({"algorithm": values["algorithm"]}, regression)
    offered = {
        name: {key: as_text(value) for key, value in book.items()}
        for name, book in BOOKS.items()
        if book["pruning"] in usual.options("pruning") and all(map(usual.applies, book.keys() & {"validation_stop"}))
    }
    chosen = next((name for name, book in offered.items() if book.items() <= values.items()), "")
    options = [("", NO_BOOK.name), *((name, PRUNING[name].name) for name in offered)]
    return Field(BOOK, "Follow a book", chosen, "", options, PRUNING.get(chosen, NO_BOOK))


def fields_of(
    typed: Typed,
    regression: bool,
    own_menus: Mapping[str, list[tuple[str, str]]],
    fixed: Fixed | None = None,
    classes: Classes | None = None,
) -> dict[str, Field]:
    """Those that apply, each showing what a run would use. A choice that is no longer on offer falls back."""
    menus: dict[str, Field | None] = {}
    given = dict(fixed or {})
    for name in LABELS:
        usual = Settings.resolver(_without(name, given), regression, classes=classes)
        value = typed.get(name, "").strip()
        if name == "positive":
            menus |= {name: _class_menu(value, usual)} if classes else {}
            continue
        if name in OF_COLUMNS_OR_FILES:
            options = own_menus.get(name, [])
            menus[name] = Field(name, LABELS[name], value if value in dict(options) else "", "", options)
            continue
        if name == "validation_stop" and value != "true":  # its book switches it on
            continue
        offered = usual.options(name) or list(choices_of(name, None))
        if not usual.applies(name) or (len(offered) == 1 and name != "criterion"):  # which is worth seeing anyway
            continue
        menus[name] = menu = _menu(name, value, usual, offered) if offered else None
        with suppress(Refusal):  # what is wrong counts as left out: applying it is what refuses
            given |= settings_from({name: menu.value if menu else value}, "").model_dump(
                include={name}, exclude_unset=True
            )
    return {name: menu or _entry(name, typed.get(name, "").strip(), given, regression) for name, menu in menus.items()}


def _menu(name: str, value: str, usual: Resolver, offered: Sequence[str]) -> Field:
    choices, default = choices_of(name, usual.ensemble), as_text(getattr(usual, name)) or "none"
    offered = [default, *offered] if name == "ensemble" else offered
    own = "" if name != "algorithm" else default  # the algorithm follows nothing, so it is always named
    value = value if value in offered and value != default else own
    options = [(own if key == default else key, choices[key].name) for key in offered]
    options = options if default in offered else [("", "Not used"), *options]
    return Field(name, label_of(name, usual.ensemble), value, default, options, choices.get(value or default))


def _class_menu(value: str, usual: Resolver) -> Field:
    options = [("", "None: all count alike")] * (usual.positive is None)
    options += [
        ("" if label == usual.positive else str(at), label[:MOST_LETTERS]) for at, label in enumerate(usual.classes)
    ]
    default = "" if usual.positive is None else str(list(usual.classes).index(usual.positive))
    return Field("positive", LABELS["positive"], value if value in dict(options) else "", default, options)


def _entry(name: str, value: str, given: Mapping[str, Any], regression: bool) -> Field:
    """Its default may follow a later field, as min_split's does min_leaf, and cp's does ccp_alpha."""
    label = label_of(name, given.get("ensemble"))
    if name in ("validation", "test"):
        return Field(name, label, value, "automatic")
    if name == "cutoff" and given.get("costs"):
        return Field(name, label, value, "the cheaper class")
    # The number of training rows is not known until the run starts.
    few, many = (Settings.resolver(_without(name, given), regression, rows) for rows in (1, 10**9))
    if getattr(few, name) != getattr(many, name):
        return Field(name, label, value, SIZES[name][few.convention == "rpart"])
    return Field(name, label, value, as_text(getattr(few, name)) or UNSET.get(name, NO_LIMIT))


def check_offered(typed: Typed, fields: Mapping[str, Field]) -> None:
    """A form can be sent before it has caught up with a change. What it showed is then not quietly replaced."""
    for name, field in fields.items():
        value = typed.get(name, "").strip()
        if field.options and value not in ("", field.value, field.default):
            choice = choices_of(name, None).get(value)
            raise Refusal(
                f"{field.label}: {choice.name if choice else 'that choice'} does not go with the other settings. "
                "Check the form, and start again."
            )


def settings_from(typed: Typed, dataset: str, **more: Any) -> RunSettings:
    values: dict[str, Any] = {name: text.strip() for name, text in typed.items() if name in LABELS and text.strip()}
    values |= {name: None for name in (*LIFTED, "max_leaves") if values.get(name, "").lower() == NO_LIMIT}
    for name in ("class_weight", "costs"):  # their numbers have cells of their own
        if values.get(name) in ("none", "given"):
            del values[name]
    return RunSettings.checked(
        {"dataset": dataset} | values | more, lambda name: label_of(name, values.get("ensemble"))
    )


def _without(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return {other: value for other, value in given.items() if other != name}


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "given" if isinstance(value, dict) else "" if value is None else str(value)
