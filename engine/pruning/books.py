"""Each book's way of pruning, as the settings that follow it. A key is the reason that its steps have."""

from collections.abc import Mapping
from typing import Any

from engine.pruning.methods import METHODS
from engine.pruning.plan import Pruner

BOOKS: dict[str, dict[str, Any]] = {
    "witten_frank": {"pruning": "pessimistic", "estimate": "witten_frank"},
    "leaf_penalty": {"pruning": "pessimistic", "estimate": "leaf_penalty"},
    "description_length": {"pruning": "description_length"},
    "standard_error": {"pruning": "pessimistic", "estimate": "standard_error"},
    "chi_square": {"pruning": "chi_square"},
    "bottom_up": {"pruning": "reduced_error", "prune_order": "bottom_up", "prune_ties": "keep"},
    "no_validation_gain": {"pruning": "none", "validation_stop": True},
}
USUAL: dict[str, dict[str, Any]] = {  # a method by its own name, whichever book the run follows
    "pessimistic": {"estimate": "c45"},
    "reduced_error": {"prune_order": "best_first", "prune_ties": "cut"},
}

PRUNERS = {name: Pruner(method=name, **USUAL.get(name, {})) for name in METHODS if name not in BOOKS} | {
    name: Pruner(method=book["pruning"], **{key: value for key, value in book.items() if key != "pruning"})
    for name, book in BOOKS.items()
    if book["pruning"] != "none"
}
"""Every way to prune a grown tree that has a name."""


def book_of(settings: Mapping[str, Any]) -> str | None:
    """The one that these settings follow, if any."""
    return next((name for name, book in BOOKS.items() if book.items() <= settings.items()), None)
