"""Splits made by hand."""

from engine.growth.overrides import Override
from tests.app.models import planted
from tests.engine.models import nodes


def test_a_threshold_can_be_typed_as_it_is_shown():
    model = planted("x;y\n303,72;a\n303,73;b\n1.200,5;b\n")
    for typed_as, rows in (("303.725", 1), ("303,725", 1), ("1.100", 2)):
        assert nodes(model.split_at(0, Override(attribute="x", threshold=typed_as)))[1]["n"] == rows
