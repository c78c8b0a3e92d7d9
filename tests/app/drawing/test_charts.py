"""The axes that all charts share."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.drawing.charts import LINE, Frame, Scale, extent, polyline
from app.drawing.ticks import CategoryAxis, ClockAxis, LabelAxis, NumberAxis, brief, label_width, log_axis
from app.web.sizes import Size
from engine.data.dates import spell_date, spell_time

PANE = Size(369, 200)

finite = st.floats(allow_nan=False, allow_infinity=False)
words = st.text("Wil 0.日", max_size=40)
titles = st.sampled_from(["", "price", "a very long name of a column " * 5])


@st.composite
def axes(draw):
    kind, title = draw(st.sampled_from(["number", "date", "time", "label", "category"])), draw(titles)
    if kind == "category":
        names = draw(st.lists(words, min_size=1, max_size=30))
        return CategoryAxis(0, len(names), names, 0.5, title)
    if kind == "label":
        return LabelAxis(0, 1, draw(st.lists(st.tuples(st.floats(0, 1), words), max_size=30)), title)
    low, high = sorted(draw(st.tuples(*[finite | st.floats(-30_000, 30_000) | st.floats(0, 24)] * 2)))
    if kind == "number":
        return NumberAxis(low, high, title=title, percent=draw(st.booleans()), whole=draw(st.booleans()))
    return ClockAxis(low, high, title=title, spell=spell_date if kind == "date" else spell_time, is_date=kind == "date")


def boxes(frame):
    """The left, top, right and bottom of each label."""
    spans = [(x - label_width(text), x, y) for x, y, text in frame.left_labels]
    spans += [(x - label_width(text) / 2, x + label_width(text) / 2, y) for x, y, text in frame.labels]
    found = [(left, y - 9, right, y + 2) for left, right, y in spans]
    if frame.y_title:
        x, y, text = frame.y_title
        found.append((x - 9, y - label_width(text) / 2, x + 2, y + label_width(text) / 2))
    return found


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(200, 2000), st.integers(150, 1200), axes(), axes(), st.none() | axes(), st.none() | axes())
def test_labels_are_apart_and_within_the_picture(width, height, x, y, above, strip):
    frame = Frame.fit(Size(width, height), x, y, above=above, strip=strip and (strip, 40))
    for left, top, right, bottom in boxes(frame):
        assert -0.1 <= left <= right <= width + 0.1
        assert -0.1 <= top <= bottom <= height + 0.1
    for one, other in combinations(boxes(frame), 2):
        assert min(one[2], other[2]) <= max(one[0], other[0]) or min(one[3], other[3]) <= max(one[1], other[1])
    level = [text for _, at, text in frame.labels if at == (frame.strip or frame.y).start + LINE + 2]
    for texts in (level, [label.text for label in frame.left_labels] if not strip else []):
        assert len(set(texts)) == len(texts)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(40, 200), st.integers(40, 150), axes(), axes())
def test_a_tiny_frame_still_has_a_plot(width, height, x, y):
    frame = Frame.fit(Size(width, height), x, y, above=x, strip=(y, 44), top=14, right=110)
    assert frame.x.start < frame.x.end
    assert frame.y.end < frame.y.start


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.floats(-10, 10), st.floats(0.01, 10), st.integers(-30, 30))
def test_a_number_is_short_and_says_where_it_stands(low, span, power):
    axis = NumberAxis(low * 10.0**power, (low + span) * 10.0**power)
    frame = Frame.fit(PANE, axis, axis)
    assert min(len(frame.labels), len(frame.left_labels)) >= 2
    for x, _, text in frame.labels:
        assert len(text) <= 11
        written = text.translate(str.maketrans({"−": "-", ",": "", "k": "e3", "M": "e6", "B": "e9", "T": "e12"}))
        assert frame.x(float(written)) == pytest.approx(x, abs=label_width(text) / 2)


def dates(low, high):
    return ClockAxis(low, high, spell=spell_date, is_date=True)


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (NumberAxis(34_900, 755_000), "200k|400k|600k"),
        (NumberAxis(-2.2e6, 1.2e6), "−2M|−1M|0|1M"),
        (NumberAxis(1987, 2023), "1990|2000|2010|2020"),
        (NumberAxis(0.9e-7, 3.1e-7), "1e−7|1.5e−7|2e−7|2.5e−7|3e−7"),
        (NumberAxis(0.9705, 0.9895, percent=True), "97.5%|98.0%|98.5%"),
        (NumberAxis(0, 2, whole=True), "0|1|2"),
        (NumberAxis(3, 3), "3"),
        (dates(18_000, 19_300), "2020|2021|2022"),
        (dates(18_000, 18_100), "2019-05|2019-06|2019-07"),
        (dates(18_000, 18_020), "2019-04-18|2019-04-25|2019-05-02"),
        (ClockAxis(5, 22, spell=spell_time, is_date=False), "06:00|09:00|12:00|15:00|18:00|21:00"),
        (CategoryAxis(0, 3, ["Adelie", "Chinstrap", "Gentoo"], 0.5), "Adelie|Chinstrap|Gentoo"),
        (LabelAxis(0, 1, [(0.5, "first"), (0.52, "second"), (0.9, "third")]), "first|third"),
        (log_axis(0, math.log(150)), "1|10|100|3|30"),
    ],
)
def test_ticks(axis, labels):
    assert [label.text for label in Frame.fit(PANE, axis, LabelAxis(0, 1)).labels] == labels.split("|")


def test_a_number_that_stands_alone():
    values = 0, 0.0125, 0.999, 341, -2_760_000_000, 45_678, 3.44e-7
    assert [brief(value) for value in values] == ["0", "0.013", "1", "340", "−2.8B", "46k", "3.4e−7"]


@pytest.mark.parametrize("places", [(0, 0), (200, 201), (369, 369)])
def test_notes_make_room_for_each_other(places):
    frame = Frame.fit(PANE, NumberAxis(0, 1), NumberAxis(0, 1))
    one, other = (note.label for note in frame.notes([(x, 100, "1 SE") for x in places]))
    half = label_width("1 SE") / 2
    assert frame.x.start <= one.x - half < one.x + half < other.x - half < other.x + half <= PANE.width


@pytest.mark.parametrize("seed", range(10))
def test_notes_keep_clear_of_lines(seed):
    frame = Frame.fit(PANE, NumberAxis(0, 1), NumberAxis(0, 1))
    xs = np.linspace(frame.x.start, frame.x.end, 12)
    lines = [(xs, frame.y.all(ys)) for ys in np.random.default_rng(seed).uniform(0.3, 0.7, (3, 12))]
    for *_, (x, y, width, height) in frame.notes([(xs[at], lines[0][1][at], "Best") for at in (4, 5)], lines):
        heights = np.array([np.interp(np.linspace(x, x + width), *line) for line in lines])
        assert ((heights < y) | (heights > y + height)).all()


def test_lines_leave_out_what_is_not_finite():
    frame = Frame(100, 50, Scale(0, 10, 0, 100), Scale(0, 1, 50, 0))
    assert frame.line([0, 5, 10], [0, np.nan, 1]) == "M0 50L100 0"
    assert frame.band([0, 10], [0, 0.5], [0.5, 1]) == "M0 50L100 25L100 0L0 25z"
    assert frame.marks([1, np.inf], [0.5, 1], "h0") == "M10 25h0"
    assert polyline(np.empty(0), np.empty(0)) == ""


def test_the_widest_range_does_not_overflow():
    scale = Scale(*extent([-1.7e308, 1.7e308]), 0, 100)
    assert [scale(0), *scale.all([scale.low, scale.high])] == [50, 0, 100]
