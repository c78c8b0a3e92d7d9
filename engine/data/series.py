"""Small operations on a column of text, quick for ten cells and for a million."""

import re

import numpy as np
import polars as pl

from engine.arrays import Ints

FEW_CELLS = 2000  # below this, a loop in Python costs less than a call to polars


def without(cells: pl.Series, texts: list[str]) -> pl.Series:
    if len(cells) < FEW_CELLS and set(cells.to_list()).isdisjoint(texts):
        return cells
    found = cells.is_in(texts)
    return cells.set(found.fill_null(False), None) if found.any() else cells


def factorize(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts in order of first appearance, and each cell's index among them, or -1 for null."""
    if len(cells) < FEW_CELLS:
        index: dict[str, int] = {}
        found = [-1 if cell is None else index.setdefault(cell, len(index)) for cell in cells.to_list()]
        return pl.Series(list(index), dtype=pl.String), np.array(found, np.int64)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    codes = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return distinct, codes.to_numpy()


def first_match(cells: pl.Series, pattern: str) -> int | None:
    """The index of the first cell that has the pattern in it."""
    if len(cells) < FEW_CELLS // 4:
        search = re.compile(pattern).search
        return next((at for at, cell in enumerate(cells.to_list()) if cell and search(cell)), None)
    found = cells.str.contains(pattern)
    return found.arg_max() if found.any() else None


def all_match(cells: pl.Series, pattern: str) -> bool:
    """Most columns fail in their first cells."""
    head = filter(None, cells[:20].to_list())
    return all(re.fullmatch(pattern, cell) for cell in head) and cells.str.contains(f"^(?:{pattern})$").all()


def distinct(cells: pl.Series) -> list[str]:
    """In order of first appearance."""
    return cells.drop_nulls().unique(maintain_order=True).to_list()
