"""The scatter over the regions looks as mixed as its rows are."""

import re

import numpy as np
import pytest

from app.drawing.palette import paint
from app.drawing.regions import region_chart
from engine.evaluation.regions import regions
from tests.app.models import planted


def drawn(x, y, labels, steps=0):
    """The chart, and its points' places and whether they are of the second class, from the bottom up."""
    text = "x,y,class\n" + "".join(f"{a},{b},{'ab'[int(label)]}\n" for a, b, label in zip(x, y, labels, strict=True))
    model = planted(text, columns={"x": "numeric", "y": "numeric"})
    model = model.stepped(steps) if steps else model
    found = regions(model, "x", "y")
    chart = region_chart(model.task, found, 400, 200)
    points = [
        (float(across) / 2, float(up) / 2, ink.colour == paint(model.task.classes.index("b")).colour)
        for ink in chart.points
        for across, up in re.findall(r"M([\d.]+) ([\d.]+)", ink.d)
    ]
    return chart, np.array(points)


def share_on_top(points):
    """Of the pixels that points cover."""
    top = {}
    for x, y, second in points.tolist():
        top |= {(round(x) + dx, round(y) + dy): second for dx in range(-2, 3) for dy in range(-2, 3)}
    return np.mean(list(top.values()))


@pytest.mark.parametrize("share", [0.25, 0.75])
@pytest.mark.parametrize("spread", ["crowded", "two values"])
def test_a_class_covers_about_its_share_of_the_picture(share, spread):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 500)) if spread == "crowded" else random.integers(0, 2, (2, 500))
    x[0], y[0] = (40, 40) if spread == "crowded" else (0, 0)
    labels = np.append(0, random.random(499) < share)
    assert share_on_top(drawn(x, y, labels)[1]) == pytest.approx(labels.mean(), abs=0.08)


@pytest.mark.parametrize("common", [0, 1])
def test_a_pile_shows_its_most_common_class(common):
    x = np.append(np.zeros(100), [1e-6, 5])
    labels = np.append(np.where(np.arange(100) % 5 < 3, common, 1 - common), [0, 1])
    assert drawn(x, x, labels)[1][-1, 2] == common


def test_rows_that_share_a_spot_are_spread_within_their_region():
    x = np.tile([0, 1], 100)
    chart, points = drawn(x, np.zeros(200), x, steps=3)
    assert len(np.unique(points[:, 0])) > 100
    assert np.array_equal(points[:, 0] > chart.frame.x(0.5), points[:, 2])
