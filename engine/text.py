"""Users' names and labels inside a message."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

from engine.errors import Refusal


def quoted(text: str) -> str:
    return f"“{text if len(text) <= 60 else text[:57] + '…'}”"


def listed(texts: Iterable[str], most: int = 4) -> str:
    first = list(islice(texts, most + 1))
    return ", ".join(map(quoted, first[:most])) + (" and more" if len(first) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown_column(name: str, names: Sequence[str]) -> Refusal:
    close = get_close_matches(name[:100], names, n=1)
    hint = f"Did you mean {quoted(close[0])}?" if close else f"The columns are {listed(names, 12)}."
    return Refusal(f"There is no column named {quoted(name)}. {hint}")
