"""What gives way in the line under a tree."""

import pytest

from app.drawing.legend import fit_legend

IRIS = ["Iris-setosa", "Iris-versicolor", "Iris-virginica"]
HINT = "Dashed: undecided"


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (858, (IRIS, HINT, True)),
        (500, (IRIS, "", True)),
        (372, (IRIS, "", False)),
        (310, (["…setosa", "…versicolor", "…virginica"], "", False)),
        (180, ([], "", False)),
    ],
)
def test_the_hint_goes_first_then_the_buttons_and_then_what_names_share(width, expected):
    assert fit_legend(width, IRIS, [], HINT, is_hint=True, marks=False) == expected


def test_the_count_of_leaves_outlasts_the_buttons():
    assert fit_legend(430, IRIS, [], "9 leaves", is_hint=False, marks=False) == (IRIS, "9 leaves", False)


def test_names_that_would_look_alike_go_to_the_menu():
    names = [f"{'a' * 40}{middle}{'z' * 40}" for middle in "bc"]
    assert fit_legend(858, names, [], HINT, is_hint=True, marks=False).names == []
