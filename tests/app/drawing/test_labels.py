"""What a picture leaves out, it counts."""

import re

import numpy as np
import pytest

from app.drawing.labels import label_lines
from app.drawing.text import width_of
from app.drawing.tree import draw_tree
from app.explanations.candidates import CandidateTable
from app.explanations.formatter import Formatter
from app.exports.picture import svg
from engine.jobs import Job
from tests.app.models import grown, planted

PAYMENTS = "pay,y\n" + 5 * (
    "Bank transfer (automatic),no\nCredit card (automatic),no\nMailed check,no\nElectronic check,yes\n"
)


def test_a_long_group_counts_the_categories_that_it_has_no_room_for():
    model = grown(PAYMENTS, columns={"pay": "nominal"})
    label = draw_tree(model).boxes[2].shape.label
    assert " ".join(label).endswith("and 2 more")
    assert all(f">{line}</text>" in svg(model, "", Job()) for line in label)
    [row] = CandidateTable(Formatter(model.task), model.step_of(0), 0).ranked()
    assert row.test.startswith("4 values: Electronic check | Bank")


@pytest.mark.parametrize("seed", range(20))
def test_every_category_is_named_or_counted(seed):
    random, task = np.random.default_rng(seed), planted("play-tennis").task
    for _ in range(20):
        lengths = random.integers(0, random.choice([4, 12, 250]), random.integers(2, 10))
        values = [f"#{'w' * (length // 2)} {'i' * length}".strip() for length in lengths]
        condition, room = {"op": "in", "values": values}, int(random.integers(86, 179))
        lines = label_lines(task, 0, condition, 12, room)
        [line] = label_lines(task, 0, condition, 12, room, 1)
        assert len(lines) <= 2
        assert all(width_of(text, 12) <= room for text in (*lines, line))
        for text in (" ".join(lines), line):
            assert text.count("#") + sum(map(int, re.findall(r"\d+", text))) == len(values), text


def test_a_range_keeps_all_its_digits():
    task = planted("x,y\n1234567.5,a\n7654321.5,b", columns={"x": "numeric"}).task
    condition = {"op": "between", "low": 1234567.5, "value": 7654321.5, "missing": True}
    assert " ".join(label_lines(task, 0, condition, 12, 106)) == "> 1234567.5, ≤ 7654321.5 or missing"
    assert label_lines(task, 0, condition, 12, 30) == ["> 1234567.5,", "≤ 7654321.5", "or missing"]


def test_a_picture_counts_the_classes_beyond_its_legend():
    model = planted("x,y\n" + "".join(f"{row},c{row % 45}\n" for row in range(180)), columns={"x": "numeric"})
    assert ">and 5 more</text>" in svg(model, "", Job())
