"""Columns that give the target away, or nearly."""

import numpy as np
import pytest

from app.datasets.examples import EXAMPLES
from app.datasets.reading import likely_leaks, read_table
from tests.engine.evaluation.samples import as_csv

ROWS = 1300


def leaks(**columns):
    table = read_table(as_csv(",".join(columns), zip(*columns.values(), strict=True)).encode(), "table.csv")
    return likely_leaks(table, "y", {name: table.info(name).natural_kind for name in columns if name != "y"})


@pytest.mark.parametrize("share", [0.4, 0.05])
def test_a_column_that_errs_in_a_few_rows_is_a_leak_and_a_strong_one_is_not(share):
    random = np.random.default_rng(0)
    y = random.random(ROWS) < share

    def wrong_in(part):
        """Of as many rows as the rarer class has."""
        return y ^ (random.random(ROWS) < part * share)

    assert leaks(
        boat=np.where(wrong_in(0.1), random.choice([*"ABCD", *map(str, range(1, 17))], ROWS), ""),
        body=np.where(wrong_in(0.1), random.integers(1, 10**5, ROWS), ""),
        reason=np.where(wrong_in(0.05), [f"reason {at}" for at in range(ROWS)], ""),
        status=np.where(wrong_in(0.03), "closed", "open"),
        refund=(wrong_in(0.01) * 50 + random.random(ROWS) * 50).round(2),
        strong=np.where(wrong_in(0.25), "high", "low"),
        measured=(y * 2.5 + random.normal(size=ROWS)).round(3),
        noise=random.random(ROWS).round(4),
        town=random.choice([f"town {at}" for at in range(120)], ROWS),
        y=np.where(y, "yes", "no"),
    ) == ["boat", "body", "reason", "status", "refund"]


def test_a_rare_class_makes_no_column_a_leak():
    random = np.random.default_rng(0)
    gappy = np.where(random.random(ROWS) < 0.01, "x", "")
    y = np.where(np.arange(ROWS) % 200, "no", "yes")
    assert leaks(number=random.random(ROWS), label=random.choice([*"abc"], ROWS), gappy=gappy, y=y) == []


def test_a_numeric_target_leaks_through_a_column_that_all_but_ranks_it():
    random = np.random.default_rng(0)
    y = random.lognormal(size=ROWS)
    taxed, size = (y * random.normal(1.2, spread, ROWS) for spread in (0.01, 0.25))
    assert leaks(taxed=taxed, size=size, y=y) == ["taxed"]


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples_have_none(example):
    table = EXAMPLES[example].table()
    assert likely_leaks(table, table.about.target) == []
