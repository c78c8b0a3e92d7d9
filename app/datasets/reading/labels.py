"""Text cells as categories: which spellings are one label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import DecimalMark, Floats, forms, series

# Too short for their case to be told from a slip, unless they are one of these.
SHORT_WORDS = {"y", "n", "no", "m", "f", "t", "ok", "on", "up", "ja", "si", "hi", "lo"}


@dataclass
class Labels:
    codes: Floats
    names: list[str]
    merged: list[list[str]]  # the spellings of each label that has several, commonest first


def group(cells: pl.Series, key: Callable[[str], str]) -> Labels:
    """Cells with the same key share a label: their commonest spelling. Labels come in order of first appearance."""
    distinct, codes = series.factorize(cells)
    spellings: list[str] = distinct.to_list()
    index: dict[str, int] = {}
    label_of = [index.setdefault(key(spelling), len(index)) for spelling in spellings]
    values = np.array([*label_of, np.nan])[codes]
    if len(index) == len(spellings):
        return Labels(values, _composed(spellings), [])
    groups: list[list[str]] = [[] for _ in index]
    for i in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        groups[label_of[i]].append(spellings[i])
    groups = [list(dict.fromkeys(_composed(spelled))) for spelled in groups]
    return Labels(values, [spelled[0] for spelled in groups], [spelled for spelled in groups if spelled[1:]])


def _composed(spellings: list[str]) -> list[str]:
    """An accent that is stored apart from its letter is the same spelling."""
    return [unicodedata.normalize("NFC", spelling) for spelling in spellings]


def group_numbers(cells: pl.Series, decimal: DecimalMark) -> Labels:
    """2 and 2.0 are one label; 1.1 and 1.10, or 0501 and 00501, are two. Stored tables depend on this rule."""
    zero_fraction = re.compile(rf"[{decimal}]0+$")
    return group(cells, lambda cell: zero_fraction.sub("", cell))


def case_may_matter(spellings: list[str]) -> bool:
    """As in genotypes (AA, Aa, aa), grades and units (mW, MW)."""
    key = forms.folded(spellings[0])
    if key in SHORT_WORDS or len({" ".join(spelling.split()) for spelling in spellings}) == 1 or len(key) > 12:
        return False
    mixed = any(s not in (s.lower(), s.upper(), s.title()) for s in spellings)
    return sum(map(str.isalpha, key)) <= 2 or (mixed and len(key) <= 4) or bool(re.fullmatch(r"(?:(.)\1++)+", key))


def near_duplicates(names: list[str]) -> list[list[str]]:
    """Words that differ only in a closing full stop, a hyphen or a space."""
    groups = defaultdict(list)
    for name in names:
        groups[re.sub(r"(?<=[^\W\d])(?:[ _-](?=[^\W\d])|[.,;]$)", "", name.lower())].append(name)
    return [found for found in groups.values() if len({name.lower() for name in found}) > 1]
