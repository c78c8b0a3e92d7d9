"""What a picture of a tree says, and making text fit."""

import re
from xml.etree import ElementTree

import pytest

from app.drawing.marks import Marks, Tint
from app.drawing.palette import paint
from app.drawing.text import fitted, width_of, wrapped
from app.drawing.tree import draw_tree
from app.web.figures import amount, fixed, short
from app.web.templating import templates
from tests.app.models import grown, planted


def test_a_pruned_node_keeps_its_children_as_ghosts_that_lead_to_it():
    model = grown("play-tennis", algorithm="id3").pruned_at(1)
    ghosts = [box for box in draw_tree(model).boxes if box.look == "ghost"]
    assert [(box.shape.label, box.node) for box in ghosts] == [(["High"], 1), (["Normal"], 1)]
    assert "ghost" not in [box.look for box in draw_tree(model, ghosts=False).boxes]


def test_a_box_shows_the_books_figures_and_bands_are_as_thick_as_their_rows():
    root, sunny, overcast, _ = draw_tree(planted("play-tennis", algorithm="id3").stepped(1)).boxes
    assert (root.shape.title, root.detail) == ("Outlook", "5 · 9 | entropy 0.940")
    assert sunny.description == "Outlook Sunny: not decided yet, leaning to No. 5 rows: 3 No, 2 Yes."
    thickness = [sum(map(float, re.findall(r'stroke-width="(.*?)"', box.band))) for box in (sunny, overcast)]
    assert thickness[0] / thickness[1] == pytest.approx(5 / 4, abs=0.02)


def test_marks_tint_and_light_nodes():
    marks = Marks(lambda node: Tint("good", "+1", "Gains a row.") if node == 1 else None, lit={0, 1})
    boxes = draw_tree(planted("play-tennis", algorithm="id3").stepped(1), marks=[marks]).boxes
    assert [(bool(box.tint), box.lit) for box in boxes] == [(False, True), (True, True), (False, False), (False, False)]
    assert boxes[1].description.endswith("Gains a row.")


def test_an_image_is_well_formed_svg_and_labels_stay_text():
    model = grown('a,y\n<script>&,"""yes"""\n<=30,no\n', algorithm="id3")
    svg = ElementTree.fromstring(templates.get_template("drawing/tree.html").module.image(draw_tree(model), "A tree"))
    assert {"<script>&", "<=30", '"yes"'} <= set(svg.itertext())
    assert not [element for element in svg.iter() if element.tag.endswith("script")]


@pytest.mark.parametrize(
    "text", ["a_very_long_name_" * 30 + "2024", "東京都千代田区丸の内" * 5, "W" * 40, "one two " * 20]
)
def test_long_text_is_made_to_fit_and_keeps_its_end(text):
    line = fitted(text, 14, 120)
    assert line[0] == text[0]
    assert line[-1] == text[-1]
    assert all(width_of(part, 14) <= 120 for part in (line, *wrapped(text, 14, 120)))


def test_classes_differ_in_colour_or_shape():
    assert len({paint(label).colour for label in range(19)}) == 19
    assert len({paint(label) for label in range(140)}) == 140


def test_figures():
    assert [fixed(-0.0001), fixed(-1234.5, 1), fixed(None)] == ["0.000", "−1,234.5", "–"]
    assert [amount(value) for value in (100, 3.3846, 2.001, 1204.4)] == ["100", "3.38", "2", "1,204"]
    assert [short(value) for value in (1200, 123456.7, 0.00123456, 1e-30)] == ["1,200", "123,457", "0.001235", "1e−30"]


def test_impurities_can_be_left_out():
    model = planted("play-tennis", algorithm="id3")
    assert draw_tree(model, impurities=False).boxes[0].detail == "5 · 9"
