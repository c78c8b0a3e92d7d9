"""A picture fits its frame, whatever the tree and whichever node is selected."""

import re
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest

from app.drawing.layout import spread
from app.drawing.marks import Marks, Tint
from app.drawing.shapes import FOLDED
from app.drawing.svg import drawing
from app.drawing.tree import draw_tree
from app.explanations.nodes import branch_text
from app.web.sizes import Size
from engine import Override, State
from tests.app.models import grown, planted, planted_at_random
from tests.clients import upload
from tests.files import pitfall_file

LAPTOP, PHONE = Size(858, 490), Size(372, 360)
FRAMES = LAPTOP, PHONE, Size(390, 620), Size(500, 490), Size(520, 340), Size(1290, 830), Size(280, 230)
KINDS = ("id3", 3), ("c45", 7), ("cart", 2), ("cart", 0), ("chaid", 2)
NAMES = "flipper_length_mm", "monthly_charges", "Total.Bsmt.SF", "payment_method", "age"


def rectangles(box):
    """The left, top, right and bottom of a box and of its label."""
    shape, x, y = box.shape, box.x, box.y
    yield x - shape.width / 2, y, x + shape.width / 2, y + box.height + FOLDED * bool(box.folded and box.detail)
    if shape.label:
        x, top, bottom = (x + box.label_x, y + 2, y + 18) if box.label_x else (x, y - shape.above, y - 4)
        yield x - shape.label_width / 2, top, x + shape.label_width / 2, bottom


def assert_fits(picture, frame):
    assert (picture.size, picture.scale >= 1) == (frame, True)
    all_of = [one for box in picture.boxes for one in rectangles(box)]
    for left, top, right, bottom in all_of:
        assert min(left, top, frame.width - right * picture.scale, frame.height - bottom * picture.scale) >= 0
    for one, other in combinations(all_of, 2):
        assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]
    assert all(box.label_x <= 0 for box in picture.boxes), "a label after its box reads as that box's own test"


def drawn(picture):
    return {box.node: box for box in picture.boxes if box.key == f"n{box.node}"}


def shaped(random, leaves, lopsided):
    """A tree split by hand. The more lopsided, the likelier that the newest leaf is split again, and not the oldest."""
    model, ends = untouched(), [0]
    while len(ends) < leaves:
        node = ends.pop(-1 if random.random() < lopsided else 0)
        column = int(random.integers(len(NAMES)))
        rows = model.node(node).rows()[0]
        values = np.sort(model.task.attributes[column].values[rows])
        share = 0.5 if len(rows) < 16 or not lopsided else random.choice([0.15, 0.85])
        model = model.split_at(node, Override(attribute=NAMES[column], threshold=values[int((len(rows) - 1) * share)]))
        ends += sorted(model.node(node).children, key=lambda child: model.node(child).n)
    return model


@cache
def untouched():
    values = np.random.default_rng(0).uniform(0, 10_000, (3000, len(NAMES))).round(1)
    rows = [",".join([*map(str, row), ("Adelie", "Chinstrap", "Gentoo")[at % 3]]) for at, row in enumerate(values)]
    return planted("\n".join([",".join([*NAMES, "species"]), *rows]))


@pytest.mark.parametrize("seed", range(40))
def test_nothing_overlaps_or_leaves_the_frame_and_the_way_to_the_selected_node_is_drawn(seed):
    random, (algorithm, classes) = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    model = planted_at_random(seed, 200, classes, algorithm=algorithm, pruning="none")
    model = model.stepped(int(random.integers(1, 150)))
    for _ in range(2):
        if len(inner := model.tree.having(State.SPLIT)[1:]):
            model = model.pruned_at(int(random.choice(inner)))
    for frame in FRAMES:
        selected, lit = map(model.node, random.choice(np.flatnonzero(model.live), 2).tolist())
        marks = Marks(lambda node: Tint("bad", "−12", "") if node % 2 else None, lit.path)
        picture = draw_tree(model, selected.id, frame, [marks] * (seed % 2))
        assert_fits(picture, frame)
        boxes = drawn(picture)
        skipped = sum(int(box.shape.title.split()[1]) for box in picture.boxes if box.look == "levels")
        assert len(set(selected.path) - set(boxes)) == skipped
        assert {0, selected.id} <= set(boxes)
        assert not boxes[selected.id].folded
        assert not skipped or frame != LAPTOP or selected.depth > 12


@pytest.mark.parametrize("lopsided", [0, 0.3, 0.6, 0.8, 1])
@pytest.mark.parametrize("seed", range(4))
def test_a_laptop_shows_all_of_16_leaves_with_every_digit_of_their_thresholds(seed, lopsided):
    random = np.random.default_rng(seed)
    model = shaped(random, 16, lopsided)
    for selected in (0, *random.choice(31, 4).tolist()):
        picture = draw_tree(model, selected, LAPTOP)
        assert_fits(picture, LAPTOP)
        labels = {node: " ".join(box.shape.label) for node, box in drawn(picture).items()}
        assert labels == {node.id: branch_text(node) for node in model.walk()}
        assert drawn(picture)[selected].detail


def test_a_small_tree_is_enlarged_and_has_full_boxes_everywhere():
    picture = draw_tree(grown("play-tennis", algorithm="id3"), 0, LAPTOP)
    assert 1.1 < picture.scale <= 1.3
    assert all(box.detail for box in picture.boxes)


def test_a_label_beside_its_box_points_into_it():
    picture = draw_tree(shaped(np.random.default_rng(0), 16, 1), 0, LAPTOP)
    inline = [box for box in picture.boxes if box.label_x]
    assert len(inline) == drawing(picture).count('class="arrow"') > 4


def test_a_phone_has_full_boxes_for_three_children():
    picture = draw_tree(planted("play-tennis", algorithm="id3").stepped(1), 0, PHONE)
    assert_fits(picture, PHONE)
    assert [box.detail for box in picture.boxes[1:]] == ["3 · 2", "0 · 4", "2 · 3"]


def test_detail_follows_the_selected_node_and_wedges_account_for_every_other_leaf():
    model = grown("noisy")
    wedge = next(box for box in draw_tree(model, 0, LAPTOP).boxes if box.look == "wedge" and box.level <= 3)
    picture, node = draw_tree(model, wedge.node, LAPTOP), model.node(wedge.node)
    assert all(drawn(picture)[near].detail for near in (*node.path, *node.children))
    assert any(not box.detail and box.look == "split" for box in picture.boxes)
    for boxes in (picture.boxes, draw_tree(model).boxes):
        hidden = sum(int(box.folded.split()[0]) for box in boxes if box.folded)
        assert hidden + sum(box.look == "leaf" for box in boxes) == model.leaves


def test_a_lit_path_is_opened_as_well_as_the_selected_one():
    model = grown("noisy")
    leaves = [node for node in model.walk() if node.depth == 9 and not node.is_split]
    boxes = drawn(draw_tree(model, leaves[0].id, LAPTOP, [Marks(lit=leaves[-1].path)]))
    assert [node for node, box in boxes.items() if box.lit] == leaves[-1].path
    assert set(leaves[0].path) <= set(boxes)


@pytest.mark.parametrize("frame", [LAPTOP, PHONE, None])
def test_a_path_1199_long_is_shortened_and_leads_back_up(frame):
    model = grown(18)
    deepest = model.node(int(model.tree.nodes["depth"].argmax()))
    picture = draw_tree(model, deepest.id, frame)
    assert_fits(picture, frame or picture.size)
    [gap] = (box for box in picture.boxes if box.look == "levels")
    hidden = [node for node in deepest.path if node not in drawn(picture)]
    assert (deepest.depth, gap.shape.title, gap.node) == (1199, f"↑ {len(hidden):,} levels", hidden[-1])


@pytest.mark.parametrize("frame", [LAPTOP, PHONE])
def test_every_branch_of_a_wide_split_can_be_reached(frame):
    text = "kind,y\n" + "\n".join(f"kind {at % 150},{'ab'[at % 2]}" for at in range(450))
    model = planted(text, algorithm="id3", columns={"kind": "nominal"}).stepped(1)
    seen, selected = set(), 0
    while selected is not None:
        picture = draw_tree(model, selected, frame)
        assert_fits(picture, frame)
        counted = [int(re.sub(r"\D", "", box.shape.title)) for box in picture.boxes if box.look == "more"]
        assert sum(counted) + len(drawn(picture)) == 151
        seen |= set(drawn(picture))
        selected = picture.boxes[-1].node if picture.boxes[-1].look == "more" else None
    assert seen == set(range(151))


def test_the_outline_is_bounded_and_lists_the_selected_node_however_deep(client):
    dataset = upload(client, pitfall_file(18).read_text("utf-8"))["id"]
    run = client.post("/api/runs", json={"dataset": dataset, "validation": 0}).json()["id"]
    client.post(f"/api/runs/{run}/finish").raise_for_status()
    outline = client.get(f"/runs/{run}/tabs/outline?node=2000").text
    assert re.findall(r'id="outline-(\w+)"[^>]*aria-current', outline) == ["n2000"]
    assert 20 < outline.count("<li>") == outline.count("</li>") < 100


def test_a_picture_with_no_frame_has_a_40_way_split_whole():
    assert len(draw_tree(planted(19, algorithm="id3").stepped(1), most=150).boxes) == 41


@pytest.mark.parametrize("frame", [Size(40, 40), Size(4000, 40), Size(40, 4000), Size(4000, 4000)])
def test_any_frame_gives_a_bounded_picture_with_the_selected_node(frame):
    picture = draw_tree(grown("noisy"), 100, frame)
    assert 100 in drawn(picture)
    assert len(picture.boxes) < 70


@pytest.mark.parametrize("seed", range(10))
def test_spreading_keeps_boxes_apart_and_moves_none_that_has_room(seed):
    random = np.random.default_rng(seed)
    apart = random.uniform(10, 60, 9).tolist()
    places = spread(random.uniform(-100, 700, 10).tolist(), apart, 0, 600)
    assert all(right - left >= least - 1e-9 for (left, right), least in zip(pairwise(places), apart, strict=True))
    assert -1e-9 <= places[0] < places[-1] <= 600 + 1e-9
    assert spread(places, apart, 0, 600) == pytest.approx(places)
