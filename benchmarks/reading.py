"""Time reading, typing and serialising tables of several shapes: python -m benchmarks.reading

Each time is the best of three, and is also given as a ratio to polars' bare parse of the same bytes as text.
"""

from collections.abc import Callable, Iterator
from functools import partial
from timeit import repeat

import numpy as np
import polars as pl

from app.examples import EXAMPLES
from app.tables import read_table, to_csv


def numbers(rows: int, columns: int, digits: int = 6) -> bytes:
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(rows, columns)).round(digits))
    return frame.with_columns(label=pl.Series(random.choice(["yes", "no"], rows))).write_csv().encode()


def tables() -> Iterator[tuple[str, bytes]]:
    yield "14 x 5 text", to_csv(EXAMPLES["play-tennis"].table())
    yield "100,000 x 20, 6 decimals", numbers(100_000, 20)
    yield "100,000 x 20, full precision", numbers(100_000, 20, digits=17)
    yield "1,000,000 x 20, 6 decimals", numbers(1_000_000, 20)
    yield "2,000 x 1,000, 6 decimals", numbers(2_000, 1_000)


def best(work: Callable[[], object]) -> float:
    return min(repeat(work, number=1, repeat=3))


def read_and_store(content: bytes) -> bytes:
    return read_table(content, "table.csv").to_bytes()


if __name__ == "__main__":
    for name, content in tables():
        ours, bare = best(partial(read_and_store, content)), best(partial(pl.read_csv, content, infer_schema=False))
        print(f"{name:30} {len(content) / 1e6:6.1f} MB {ours:8.3f} s {ours / bare:5.1f} x the bare parse")
