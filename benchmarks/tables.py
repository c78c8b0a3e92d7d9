"""Seeded tables for the benchmarks."""

import numpy as np
import polars as pl
from sklearn.datasets import make_classification, make_friedman1


def classes(rows, columns=20, n_classes=2, seed=1):
    """Half the attributes tell something, and one label in twenty is drawn at random."""
    informative = min(columns // 2, 10)
    return make_classification(
        rows, columns, n_informative=informative, n_classes=n_classes, flip_y=0.05, random_state=seed
    )


def regression(rows, columns=20, seed=1):
    return make_friedman1(rows, columns, noise=1, random_state=seed)


def with_gaps(x, share):
    return np.where(np.random.default_rng(0).random(x.shape) < share, np.nan, x)


def categories(x, count):
    """Each column as equally common codes."""
    return x.argsort(axis=0).argsort(axis=0) * count // len(x)


def as_csv(x, y):
    """Whole numbers are written as labels."""
    frame = pl.DataFrame(x.round(6), orient="row").fill_nan(None).with_columns(y=pl.Series(y))
    return (
        frame.with_columns(
            pl.format("v{}", pl.col(name)).alias(name) for name, kind in frame.schema.items() if kind.is_integer()
        )
        .write_csv()
        .encode()
    )


def survey(rows, numeric_target=False, seed=7):
    """As CSV, 20 attributes of the kinds that people upload: measurements, counts and categories, some with gaps."""
    rng = np.random.default_rng(seed)
    x, y = regression(rows, seed=seed) if numeric_target else classes(rows, n_classes=3, seed=seed)
    frame = pl.DataFrame({"outcome": y.round(2) if numeric_target else np.array(["stayed", "left", "moved"])[y]})
    for number, values in enumerate(x.T):
        if number % 4 == 0:
            column = pl.Series([f"group {code}" for code in categories(values, 2 + number // 2)])
        else:
            column = pl.Series(categories(values, 12) if number % 4 == 1 else (50 + 20 * values).round(2))
        gaps = np.flatnonzero(rng.random(rows) < (0.08 if number % 3 == 0 else 0))
        frame.insert_column(number, column.scatter(gaps, None).alias(f"measure {number + 1}"))
    return frame.write_csv().encode()
