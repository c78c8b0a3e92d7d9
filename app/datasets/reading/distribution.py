"""A column's distribution in a few bars, for the preview."""

import numpy as np

from app.datasets.reading.model import Bar
from engine import Floats, Form

MOST_BARS = 10


def label_bars(codes: Floats, labels: list[str]) -> list[Bar]:
    if not labels:
        return []
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(labels))
    commonest = np.argsort(-counts, kind="stable")
    shown = commonest if len(labels) <= MOST_BARS else commonest[: MOST_BARS - 1]
    bars = [Bar(label=labels[code][:100], count=int(counts[code])) for code in shown]
    if others := len(labels) - len(shown):
        bars.append(Bar(label=f"{others:,} others", count=int(counts.sum() - counts[shown].sum())))
    return bars


def number_bars(values: Floats, distinct: int, form: Form) -> list[Bar]:
    """One bar for each of a few values, or else ranges of equal width, the outer ones taking any infinities."""
    spell = form.spell
    values = np.sort(values[~np.isnan(values)])
    if distinct <= MOST_BARS:
        each, counts = np.unique(values, return_counts=True)
        return [Bar(label=spell(value), count=int(count)) for value, count in zip(each, counts, strict=True)]
    low, high = values[np.isfinite(values)][[0, -1]]
    shares = np.linspace(0, 1, MOST_BARS + 1)
    edges = np.maximum.accumulate(low * (1 - shares) + high * shares)  # high - low can overflow
    counts = np.diff([0, *np.searchsorted(values, edges[1:-1]), len(values)])
    if form.holds != "number":
        steps = 60 if form.is_time else 1  # whole minutes or days
        names = [spell(np.floor(edge * steps) / steps if (high - low) * steps >= MOST_BARS else edge) for edge in edges]
    else:
        rounded = ([spell(float(f"{edge:.{digits}g}")) for edge in edges] for digits in range(3, 18))
        names = next((names for names in rounded if len(set(names)) == len(edges)), list(map(spell, edges)))
    return [Bar(label=f"{names[i]} to {names[i + 1]}", count=int(count)) for i, count in enumerate(counts)]
