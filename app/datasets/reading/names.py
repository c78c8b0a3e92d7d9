"""Column names: making them from a header, and giving others in their place."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain, combinations, count, islice, pairwise

from app.errors import Refusal
from engine import forms, quoted, unknown_column

LONGEST_NAME = 100  # of those that a user gives


def tidy_name(name: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", name)).strip()


def tidy_names(header: Sequence[str | None]) -> tuple[list[str], list[str]]:
    """A name of its own for each column, and those that had to be made up."""
    written = [tidy_name(cell or "") for cell in header]
    taken, names, renamed = set(written), dict[str, None](), []
    for position, own in enumerate(written, 1):
        name = own
        if not own or own in names:
            stem = own or f"column {position}"
            name = next(new for new in chain([stem], (f"{stem} ({n})" for n in count(2))) if new not in taken)
            taken.add(name)
            renamed.append(name)
        names[name] = None
    return list(names), renamed


def with_new_names(names: Sequence[str], rename: Mapping[str, str]) -> list[str]:
    """A second file may use either of a column's names, so no other column may answer to the new one."""
    taken: dict[str, set[str]] = {}
    for name in names:
        taken.setdefault(forms.name_key(name), set()).add(name)
    for old, new in rename.items():
        if old not in taken.get(forms.name_key(old), ()):
            raise unknown_column(old, list(names))
        if not new.strip(forms.SPACES):
            raise Refusal(f"The new name of {quoted(old)} is blank. Type one.")
        if len(new) > LONGEST_NAME:
            raise Refusal(f"The new name of {quoted(old)} has {len(new):,} characters. Use at most {LONGEST_NAME}.")
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in new):
            raise Refusal(f"The new name of {quoted(old)} has a character that is no text. Type it again.")
        alike = taken.setdefault(forms.name_key(new), set())
        if other := min(alike - {old}, default=None):
            its = f", which is renamed to {quoted(rename[other])}" if other in rename else ""
            raise Refusal(
                f"{quoted(old)} cannot be called {quoted(new)}: that name belongs to the column {quoted(other)}{its}. "
                "Choose another name."
            )
        alike.add(old)
    return [rename.get(name, name) for name in names]


def joinings(words: Sequence[str], width: int, most: int = 6) -> list[list[str]]:
    """The ways to join neighbouring words into so many names, or none if there are too many to choose from."""
    cuts = list(islice(combinations(range(1, len(words)), width - 1), most + 1))
    ways = [[" ".join(words[a:b]) for a, b in pairwise((0, *at, len(words)))] for at in cuts]
    return ways if len(ways) <= most else []
