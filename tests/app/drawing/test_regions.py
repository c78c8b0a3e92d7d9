"""The scatter over the regions looks as mixed as its rows are."""

import re

import numpy as np
import pytest

from app.drawing.palette import paint
from app.drawing.regions import region_chart, region_frame
from app.drawing.scatter import draw_points, places
from app.web.sizes import Size
from engine.evaluation.regions import regions
from tests.app.models import grown, planted


def drawn(x, y, labels, steps=0, **settings):
    """The frame, and the points' places and whether they are of the second class, from the bottom up."""
    text = "x,y,class\n" + "".join(f"{a},{b},{'ab'[int(label)]}\n" for a, b, label in zip(x, y, labels, strict=True))
    model = planted(text, columns={"x": "numeric", "y": "numeric"}, **settings)
    model = model.stepped(steps) if steps else model
    found = regions(model, "x", "y")
    frame = region_frame(found, Size(400, 200))
    layers = draw_points(model.task, found, frame, places(found, frame), np.ones(len(x), bool)).lit
    points = [
        (int(across), int(up), layer.shade == model.task.classes.index("b"))
        for layer in layers
        for across, up in re.findall(r"(\d+) (\d+)", layer.points)
    ]
    return frame, np.array(points)


def share_on_top(points):
    """Of the pixels that points cover."""
    top = {}
    for x, y, second in points.tolist():
        top |= {(round(x) + dx, round(y) + dy): second for dx in range(-2, 3) for dy in range(-2, 3)}
    return np.mean(list(top.values()))


@pytest.mark.parametrize("share", [0.25, 0.75])
@pytest.mark.parametrize("spread", ["crowded", "two values"])
def test_a_class_covers_about_its_share_of_the_picture(share, spread):
    """Few points show in a crowd, so that one picture is off by about 0.05 by chance alone."""
    excess = []
    for random in map(np.random.default_rng, range(12)):
        x, y = random.normal(size=(2, 500)) if spread == "crowded" else random.integers(0, 2, (2, 500))
        x[0], y[0] = (40, 40) if spread == "crowded" else (0, 0)
        labels = np.append(0, random.random(499) < share)
        excess.append(share_on_top(drawn(x, y, labels)[1]) - labels.mean())
    assert np.mean(excess) == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("common", [0, 1])
def test_a_pile_shows_its_most_common_class(common):
    x = np.append(np.zeros(100), [1e-6, 5])
    labels = np.append(np.where(np.arange(100) % 5 < 3, common, 1 - common), [0, 1])
    assert drawn(x, x, labels)[1][-1, 2] == common


@pytest.mark.parametrize(("algorithm", "threshold", "places"), [("cart", 0.5, 100), ("c45", 0, 60)])
def test_rows_that_share_a_spot_are_spread_within_their_region(algorithm, threshold, places):
    """C4.5 cuts at a value, which leaves the rows there only the side below it."""
    x = np.tile([0, 1], 100)
    frame, points = drawn(x, np.zeros(200), x, steps=3, algorithm=algorithm)
    assert len(np.unique(points[:, 0])) > places
    assert np.array_equal(points[:, 0] > round(frame.x(threshold)), points[:, 2])


@pytest.mark.parametrize("source", ["noisy", "penguins", "titanic"])
def test_areas_and_regions_each_cover_every_pixel_once_with_what_the_grid_has_there(source):
    model = grown(source, max_depth=7)
    found = regions(model, None, None)
    frame = region_frame(found, Size(500, 400))
    chart = region_chart(model.task, found, frame)
    xs, ys = frame.x.all(found.x.edges).round(), frame.y.all(found.y.edges).round()
    columns = np.searchsorted(xs, np.arange(xs[0], xs[-1]), "right") - 1
    rows = np.searchsorted(-ys, -np.arange(ys[-1], ys[0])) - 1
    colours = {paint(label).colour: label for label in range(len(model.task.classes))}
    areas = {colours[colour]: d for colour, d in chart.areas.items()}
    for paths, cells in ((chart.nodes, found.grid.node), (areas, found.grid.prediction)):
        painted = np.zeros((400, 500))
        for value, d in paths.items():
            for left, bottom, right, top in np.array(re.findall(r"M(\d+) (\d+)H(\d+)V(\d+)", d), int):
                painted[top:bottom, left:right] += value + 0.5
        inside = painted[int(ys[-1]) : int(ys[0]), int(xs[0]) : int(xs[-1])]
        assert np.array_equal(inside, cells[np.ix_(rows, columns)] + 0.5)
