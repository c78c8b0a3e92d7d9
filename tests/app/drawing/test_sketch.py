"""Small trees keep within their frames, and nothing in them overlaps."""

from itertools import groupby, pairwise

import pytest

from app.drawing.sketch import TYPE, sketch, sketch_nodes
from app.drawing.text import width_of
from app.web.sizes import Size
from engine import top_of
from tests.app.models import grown

WIDE = "a,b,y\n" + "\n".join(f"{'long name ' * 300}{n % 30},{n % 7},{n % 30 * n % 7 % 3}c" for n in range(300))


@pytest.mark.parametrize("size", [Size(40, 40), Size(300, 160), Size(410, 260), Size(900, 600)], ids=str)
@pytest.mark.parametrize(("data", "algorithm"), [("noisy", "cart"), ("titanic", "id3"), (WIDE, "id3")], ids=range(3))
def test_a_sketch_fits(data, algorithm, size):
    model = grown(data, algorithm=algorithm)
    top = sketch_nodes(model.task, top_of(model.task, model.tree, 12))
    assert max(len(node.test) for node in top) < 300
    boxes = sketch(top, size).boxes
    assert len(boxes) > 2
    for y, row in groupby(boxes, lambda box: box.y):
        assert 10 <= y <= size.height - 10
        spans = [(box.x, max(box.width * bool(box.text), width_of(box.edge_text, TYPE)) / 2) for box in row]
        edges = [0, *(edge for x, half in sorted(spans) for edge in (x - half, x + half)), size.width]
        assert all(left <= right for left, right in pairwise(edges))


def test_the_way_to_a_node_comes_before_the_rest():
    model = grown("noisy")
    top = sketch_nodes(model.task, top_of(model.task, model.tree, 12))
    size, deepest = Size(370, 300), top[-1].id
    assert deepest not in [box.node.id for box in sketch(top, size).boxes]
    assert deepest in [box.node.id for box in sketch(top, size, [deepest]).boxes]
