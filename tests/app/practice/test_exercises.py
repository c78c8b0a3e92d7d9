"""Generated exercises, solved by a student who shares no code with the engine."""

from itertools import product

import pytest

from app.practice.exercises import SIZES, ExerciseParameters
from app.practice.generating import exercise
from app.practice.topics.split_tables import MARGIN, SPLITS
from tests.app.practice import by_hand

KINDS = list(product(("entropy", "gain_ratio", "gini"), SIZES, (False, True)))


def solved(rows, criterion, keep, least_lead):
    """(column, rows) of each split. At every node the winner must lead every other split."""
    if len({row[-1] for row in rows}) == 1:
        return []
    splits = [
        (by_hand.score(by_hand.table_of(branches), criterion, keep), at, branches)
        for at, branches in by_hand.every_split(rows, two_way=criterion == "gini")
    ]
    (best, at, branches), *rivals = sorted(splits, reverse=True)
    assert best - max([0, *(score for score, *_ in rivals)]) >= least_lead
    return sorted(
        [(at, len(rows)), *(split for part in branches for split in solved(part, criterion, keep, least_lead))]
    )


@pytest.mark.parametrize(("criterion", "size", "numeric"), KINDS)
def test_no_rounding_by_hand_changes_the_tree(criterion, size, numeric):
    tables = set()
    for seed in range(6):
        made = exercise(ExerciseParameters(seed=seed, criterion=criterion, size=size, numeric=numeric))
        key = sorted((node.column, int(node.n)) for node in made.model().finish().walk() if node.is_split)
        assert solved(made.rows, criterion, by_hand.exact, MARGIN - 1e-9) == key
        assert solved(made.rows, criterion, by_hand.rounding(3), MARGIN / 2) == key
        assert len(made.rows) == SIZES[size].rows
        assert len(key) in SPLITS[size]
        assert any(made.rows[0][column].isdigit() for column, _ in key) == numeric
        tables.add(made.csv)
    assert len(tables) == 6


def test_a_seed_names_its_table_for_good():
    """Sheets that are already printed must keep their keys."""
    assert exercise(ExerciseParameters(seed=1, size="small")).csv.decode().splitlines() == [
        "Legs,Wind,Luggage,Cycles",
        "tired,calm,none,yes",
        "tired,strong,light,no",
        "fresh,strong,light,yes",
        "tired,calm,none,yes",
        "fresh,calm,light,yes",
        "tired,strong,heavy,no",
        "fresh,strong,none,yes",
        "fresh,strong,heavy,no",
    ]
