"""What a field of `Settings` can declare beside its type, and the values in force that follow from that."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args, get_origin

from engine.conventions import ALGORITHM_NAMES, ENSEMBLE_NAMES, Recipe, recipe_of


@dataclass(frozen=True)
class Default:
    """A plain value, which a convention may replace, or a function of the other settings."""

    value: Any
    liftable: bool = False  # null then asks for this value, whatever the convention's is


@dataclass(frozen=True)
class Only:
    """When a setting applies. Otherwise it has no default, and giving it is refused, if there is a `why`."""

    when: Callable[["Resolver"], object]
    why: str | None = None  # may also quote the setting's {name}


@dataclass(frozen=True)
class Refuse:
    """Values that do not go with the rest. They are not offered."""

    when: Callable[["Resolver"], object]
    why: str = "{cause}"  # which is what `when` gave. It may also list the {options}.


@dataclass(frozen=True)
class Offer:
    """The values to offer, in place of all those of its type."""

    values: Callable[["Resolver"], Sequence[str]]


class Setting:
    """All that one field declares."""

    def __init__(self, annotation: Any, metadata: Sequence[Any]) -> None:
        self.default = next((each for each in metadata if isinstance(each, Default)), Default(None))
        self.only = [each for each in metadata if isinstance(each, Only)]
        self.refuse = [each for each in metadata if isinstance(each, Refuse)]
        kind, *others = [kind for kind in get_args(annotation) if kind is not type(None)] or [annotation]
        literals = Offer(lambda _: get_args(kind) if get_origin(kind) is Literal and not others else ())
        self.offer = next((each for each in metadata if isinstance(each, Offer)), literals)


@dataclass
class Resolver:
    """Has every setting as an attribute: what was given, or else its default, worked out when it is first read.

    The declarations' functions take one, as `s`, and their messages are formatted with it.
    """

    declared: Mapping[str, Setting] = field(repr=False)
    given: Mapping[str, Any]
    regression: bool
    training_rows: float
    has_validation_table: bool
    classes: Mapping[str, float] = field(default_factory=dict)  # the rows of each, if they are known

    def __getattr__(self, name: str) -> Any:
        if name not in self.declared:
            raise AttributeError(name)
        value = self.given[name] if name in self.given else self._default(name)
        setattr(self, name, value)
        return value

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.algorithm, self.convention, self.ensemble)

    @property
    def title(self) -> str:
        return ALGORITHM_NAMES[self.algorithm]

    @property
    def model_title(self) -> str:
        return ENSEMBLE_NAMES.get(self.ensemble) or self.title

    @property
    def attributes(self) -> int:
        """How many there are, once `columns` has every column's kind."""
        return max(sum(kind not in ("ignore", "weight") for kind in (self.columns or {}).values()) - 1, 0)

    @property
    def predicted(self) -> str:
        return "a numeric target" if self.regression else "classes"

    def rows(self, size: float) -> int:
        """A size that may be a share of the training rows."""
        return int(size) if size >= 1 else max(math.ceil(round(size * self.training_rows, 9)), 1)

    def applies(self, name: str) -> bool:
        return all(only.when(self) for only in self.declared[name].only)

    def options(self, name: str) -> list[str]:
        """The values that go with the other settings. Empty unless the setting is one of a few words."""
        setting = self.declared[name]
        return [
            value
            for value in setting.offer.values(self)
            if not any(refuse.when(self._giving(name, value)) for refuse in setting.refuse)
        ]

    def refusal(self, name: str) -> str | None:
        """Why this setting cannot be as it is, if it cannot."""
        setting, is_given = self.declared[name], self.given.get(name) not in (None, {})
        for only in setting.only:
            if is_given and only.why and not only.when(self):
                return only.why.format(s=self, name=name)
        for refuse in setting.refuse:
            if cause := refuse.when(self):
                return refuse.why.format(s=self, cause=cause, options=either(setting.offer.values(self)))
        return None

    def _default(self, name: str) -> Any:
        if not self.applies(name):
            return None
        usual = self.declared[name].default.value
        if not callable(usual):
            usual = self.recipe.defaults.get(name, usual)
        return usual(self) if callable(usual) else usual

    def _giving(self, name: str, value: Any) -> "Resolver":
        return replace(self, given={**self.given, name: value})


def either(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}" if names[1:] else "".join(names)
