"""Columns that are left out because they name or count the rows."""

import random

import pytest

from tests.app.datasets.helpers import finding, kinds, mended, read
from tests.files import EXAMPLE_FILES

RANDOM = random.Random(0)
PARCELS = RANDOM.sample(range(526_000_000, 999_000_000), 60)
WORDS = ["late", "box", "door", "wet", "left", "came", "gate"]
SENTENCES = [" ".join(RANDOM.choices(WORDS, k=5)) for _ in range(60)]


def is_left_out(name, cells, first=True):
    rows = [(name, "w", "y"), *((cell, "pq"[i % 2], "ab"[i % 3 % 2]) for i, cell in enumerate(cells))]
    text = "".join(f"{v},{w},{y}\n" if first else f"{w},{v},{y}\n" for v, w, y in rows)
    return kinds(read(text))[name] == "ignore"


IDENTIFIERS = [
    ("Day", [f"D{i}" for i in range(1, 15)]),
    ("Day", range(1, 15)),
    ("Index", range(14)),
    ("first", range(1, 15)),
    ("Order", range(1001, 1031)),
    ("Unnamed: 0", RANDOM.sample(range(500), 20)),
    ("CUSTID", [f"C{n}" for n in RANDOM.sample(range(9999), 20)]),
    ("userid", RANDOM.sample(range(9999), 20)),
    ("PatientNo", RANDOM.sample(range(9999), 20)),
    ("Policy number", RANDOM.sample(range(9999), 20)),
    ("Member #", RANDOM.sample(range(9999), 20)),
    ("PID", PARCELS[:20]),
    ("parcel", PARCELS),
    ("parcel", [f"0{n}" for n in PARCELS[:25]]),
    ("token", [f"{n:x}z" for n in PARCELS]),
    ("comment", SENTENCES),
    ("comment", SENTENCES[:30] + ["none"] * 50),
    ("comment", SENTENCES[:14]),
]


@pytest.mark.parametrize(("name", "cells"), IDENTIFIERS, ids=[name for name, _ in IDENTIFIERS])
def test_an_identifier_stays_one_whatever_happens_to_a_row(name, cells):
    cells = list(cells)
    assert is_left_out(name, cells)
    for at in (0, 5, len(cells) - 1):
        assert is_left_out(name, [*cells[:at], "", *cells[at + 1 :]])
        assert is_left_out(name, [*cells[:at], "?", *cells[at + 1 :]])
        assert is_left_out(name, cells[:at] + cells[at + 1 :])
    assert is_left_out(name, cells[::-1])


@pytest.mark.parametrize(
    ("name", "cells", "left_out"),
    [
        ("Day", range(1, 7), True),
        ("Day", [f"D{i}" for i in (*range(1, 15), 14)], True),
        ("PassengerId", [9, 4, 77, 31], True),
        ("customer_id", ["a7", "zz", "k2", "b9"], True),
        ("id", [*range(20)] * 2, True),
        ("first", RANDOM.sample(range(1, 61), 60), True),
        ("Day", ["Mon", "Tue", "Wed", "Thu"], False),
        ("Day", [3, 28, 11, 17, 30, 9], False),
        ("store_id", [1, 2, 3] * 4, False),
        ("size", range(1, 7), False),
        ("year", range(1950, 2020), False),
        ("income", [125, 100, 70, 120, 95], False),
        ("word", ["ant", "bee", "cat", "dog"], False),
        ("paid", [9, 4, 77, 31], False),
        ("uric acid", [9, 4, 77, 31], False),
        ("index", [0.3, 0.9, 0.1, 0.5], False),
        ("price", PARCELS, False),
        ("worth", [n // 3000 for n in PARCELS], False),
        ("gross", PARCELS[:25], False),
        ("seen", [n + 10**9 for n in PARCELS], False),
        ("zip", [f"0{n % 9}501" for n in range(60)], False),
        ("answer", SENTENCES[:5] * 12, False),
    ],
)
def test_other_columns(name, cells, left_out):
    assert is_left_out(name, cells) == left_out


def test_play_tennis_with_a_blank_day():
    text = (EXAMPLE_FILES / "play-tennis.csv").read_text()
    days = ["Day", *(f"D{n}" * (n != 4) for n in range(1, 15))]
    table = read("\n".join(map(",".join, zip(days, text.splitlines(), strict=True))), drop_rows=[9])
    assert kinds(table)["Day"] == "ignore"


def test_frequencies_are_named_and_are_neither_target_nor_attribute():
    text = "revised,exam,Freq\nyes,pass,42\nyes,fail,6\nno,pass,11\nno,fail,28\n"
    table = read(text)
    assert (table.about.target, kinds(table)["Freq"]) == ("exam", "ignore")
    assert "all 87 cases" in finding(table, "frequencies").message
    assert kinds(mended(text, "frequencies"))["Freq"] == kinds(read(text, target="Freq"))["Freq"] == "numeric"
    assert kinds(read(text + "no,fail,3\n"))["Freq"] == "numeric"
