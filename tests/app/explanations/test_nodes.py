"""A node has one name, wherever it is shown."""

import pytest

from app.drawing.sketch import sketch, sketch_nodes
from app.drawing.tree import draw_tree
from app.explanations.criteria import CRITERIA
from app.explanations.nodes import full_label, path_text, step_text, where_text
from app.web.sizes import Size
from engine.growth.parameters import Criterion
from engine.tree.sketches import top_of
from tests.app.models import grown, planted
from tests.engine.models import find


def test_the_tree_its_sketch_and_its_outline_name_nodes_alike():
    model = planted("play-tennis", algorithm="id3").stepped(3)
    titles = {0: "Outlook", 1: "Humidity", 2: "Yes", 3: "Yes?", 4: "No?", 5: "Yes?"}
    assert {box.node: box.shape.title for box in draw_tree(model).boxes} == titles
    top = sketch_nodes(model.task, top_of(model.task, model.tree, 9))
    assert {box.node.id: box.text for box in sketch(top, Size(900, 400)).boxes} == titles
    assert [full_label(node)[0] for node in model.walk()] == [title.rstrip("?") for title in titles.values()]
    assert full_label(model.node(3))[1] == "5 rows: No 2; Yes 3; undecided"
    assert step_text(model) == "Made a leaf of 4 rows, which predicts Yes"


@pytest.mark.parametrize(("most", "text"), [(1, "… Humidity is High"), (2, "Outlook is Sunny and Humidity is High")])
def test_a_path_says_when_its_start_is_left_out(most, text):
    model = grown("play-tennis", algorithm="id3")
    assert path_text(model.node(find(model, "Sunny", "High")["id"]), most) == text
    assert where_text(model.node(0)) == "at the root"


def test_a_path_names_an_attribute_once():
    model = grown("x,z,y\n" + "".join(f"{x},0,{'abca'[x // 2]}\n" for x in range(8)), columns={"x": "numeric"})
    paths = {path_text(node, 1) for node in model.walk() if not node.is_split}
    assert paths == {"x ≤ 1.5", "x > 1.5 and ≤ 3.5", "x > 3.5 and ≤ 5.5", "x > 5.5"}


def test_every_criterion_has_its_wording():
    assert set(CRITERIA) == {criterion.name.lower() for criterion in Criterion}
