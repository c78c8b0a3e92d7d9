"""Layout, folding, text and scales."""

from collections import defaultdict
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from app.drawing.charts import Frame, round_values
from app.drawing.folding import MOST_BRANCHES, MOST_NODES
from app.drawing.layout import tidy
from app.drawing.marks import Marks, Tint
from app.drawing.palette import paint
from app.drawing.text import fitted, width_of, wrapped
from app.drawing.tree import draw_tree
from app.web.figures import amount, fixed, short
from app.web.templating import templates
from engine.tree.codes import State
from tests.app.models import grown, planted, planted_at_random


@pytest.mark.parametrize("seed", range(60))
def test_a_layout_has_no_overlap_keeps_order_and_centres_parents(seed):
    random = np.random.default_rng(seed)
    size, reach = int(random.integers(1, 120)), int(random.choice([2, 6, 120]))
    parents = [-1, *sorted(int(random.integers(max(node - reach, 0), node)) for node in range(1, size))]
    widths = random.uniform(5, 200, size).tolist()
    centres = tidy(parents, widths, 10)

    depths, levels, children = {-1: -1}, defaultdict(list), defaultdict(list)
    for node, parent in enumerate(parents):
        depths[node] = depths[parent] + 1
        levels[depths[node]].append(node)
        children[parent].append(node)
    for level in levels.values():
        for left, right in pairwise(level):
            assert centres[right] - centres[left] >= (widths[left] + widths[right]) / 2 + 10 - 1e-6
    del children[-1]
    for parent, below in children.items():
        assert centres[parent] == pytest.approx((centres[below[0]] + centres[below[-1]]) / 2, abs=1e-6)


def test_leaves_between_two_large_subtrees_are_evenly_spaced():
    parents = [-1, 0, 0, 0, *[1] * 6, *[3] * 6]
    assert tidy(parents, [10] * len(parents), 0)[1:4] == [-30, 0, 30]


@pytest.mark.parametrize("seed", range(24))
def test_no_boxes_or_labels_overlap_whatever_is_pruned_folded_or_selected(seed):
    random = np.random.default_rng(seed)
    algorithm, classes = [("id3", 3), ("c45", 7), ("cart", 2), ("cart", 0)][seed % 4]
    model = planted_at_random(seed, 200, classes, algorithm=algorithm, pruning="none").stepped(
        int(random.integers(9, 150))
    )
    for _ in range(2):
        if len(inner := model.tree.having(State.SPLIT)[1:]):
            model = model.pruned_at(int(random.choice(inner)))
    selected, *folded = random.choice(np.flatnonzero(model.live), 3).tolist()
    picture = draw_tree(model, selected, folded=folded, most=int(random.choice([10, MOST_NODES, 300])))

    assert f"n{selected}" in [box.key for box in picture.boxes]
    rows = defaultdict(list)
    for box in picture.boxes:
        rows[box.y].append(box)
        assert picture.bounds.x <= box.x - box.width / 2 <= picture.bounds.x + picture.bounds.width - box.width
    for row in rows.values():
        for left, right in pairwise(row):
            assert right.x - left.x > (max(left.width, left.label_width) + max(right.width, right.label_width)) / 2


def test_folded_nodes_account_for_every_leaf():
    model = grown("noisy")
    boxes = draw_tree(model).boxes
    assert len(boxes) <= MOST_NODES < model.nodes
    hidden = sum(int(box.folded.split()[0]) for box in boxes if box.folded)
    assert hidden + sum(box.look == "leaf" for box in boxes) == model.leaves


def test_a_tree_1199_deep_is_drawn_from_near_the_selected_node():
    model = grown(18)
    deepest = int(model.tree.nodes["depth"].argmax())
    picture = draw_tree(model, deepest)
    assert model.tree.nodes[deepest]["depth"] == 1199
    assert deepest in [box.node for box in picture.boxes]
    assert len(picture.boxes) <= MOST_NODES


def test_a_40_way_split_is_drawn_whole_and_a_wider_one_a_part_at_a_time():
    assert len(draw_tree(planted(19, algorithm="id3").stepped(1)).boxes) == 41

    text = "kind,y\n" + "\n".join(f"k{at % 500},{'ab'[at % 2]}" for at in range(1500))
    model = planted(text, algorithm="id3", columns={"kind": "nominal"}).stepped(1)
    boxes = draw_tree(model, selected=250).boxes
    before, after = (box for box in boxes if box.look == "more")
    assert 250 in [box.node for box in boxes]
    assert (len(boxes), before.title, after.title) == (MOST_BRANCHES + 3, "240 more", "212 more")


def test_a_pruned_node_keeps_its_children_as_ghosts_that_lead_to_it():
    model = grown("play-tennis", algorithm="id3").pruned_at(1)
    ghosts = [box for box in draw_tree(model).boxes if box.look == "ghost"]
    assert [(box.label, box.node) for box in ghosts] == [(["High"], 1), (["Normal"], 1)]
    assert "ghost" not in [box.look for box in draw_tree(model, ghosts=False).boxes]


def test_a_box_shows_the_books_figures_and_bands_are_as_thick_as_their_rows():
    root, sunny, overcast, _ = draw_tree(planted("play-tennis", algorithm="id3").stepped(1)).boxes
    assert (root.title, root.detail) == ("Outlook", "5 · 9 | entropy 0.940")
    assert sunny.description == "Outlook Sunny: not decided yet, leaning to No. 5 rows: 3 No, 2 Yes."
    thickness = [sum(strand.width for strand in box.band) for box in (sunny, overcast)]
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


def test_scales_and_ticks():
    assert round_values(0.37, 1.0, 4) == pytest.approx([0.4, 0.6, 0.8, 1.0])
    assert round_values(0, 2, 5, whole=True) == [0, 1, 2]
    assert round_values(3, 3) == [3]
    frame = Frame.of((0, 10), (0, 1), 100, 50, left=0, right=0, top=0, bottom=0)
    assert frame.line([0, 5, 10], [0, np.nan, 1]) == "M0 50L100 0"
    assert frame.band([0, 10], [0, 0.5], [0.5, 1]) == "M0 50L100 25L100 0L0 25z"


def test_figures():
    assert [fixed(-0.0001), fixed(-1234.5, 1), fixed(None)] == ["0.000", "−1,234.5", "–"]
    assert [amount(value) for value in (100, 3.3846, 2.001, 1204.4)] == ["100", "3.38", "2", "1,204"]
    assert [short(value) for value in (1200, 123456.7, 0.00123456, 1e-30)] == ["1,200", "123,457", "0.001235", "1e−30"]


def test_impurities_can_be_left_out():
    model = planted("play-tennis", algorithm="id3")
    assert draw_tree(model, impurities=False).boxes[0].detail == "5 · 9"
