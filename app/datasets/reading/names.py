"""Column names: making them from a header."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain, combinations, count, islice, pairwise


def tidy_names(header: Sequence[str | None]) -> tuple[list[str], list[str]]:
    """A name of its own for each column, and those that had to be made up."""
    written = [re.sub(r"\s+", " ", unicodedata.normalize("NFC", cell or "")).strip() for cell in header]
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


def joinings(words: Sequence[str], width: int, most: int = 6) -> list[list[str]]:
    """The ways to join neighbouring words into so many names, or none if there are too many to choose from."""
    cuts = list(islice(combinations(range(1, len(words)), width - 1), most + 1))
    ways = [[" ".join(words[a:b]) for a, b in pairwise((0, *at, len(words)))] for at in cuts]
    return ways if len(ways) <= most else []
