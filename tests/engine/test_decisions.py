"""A Decision as the library's users print it."""

import pytest

from tests.engine.models import grown, planted, planted_at_random


def test_a_decision_prints_its_figures_and_candidates():
    model = planted("play-tennis", algorithm="id3")
    split, *rest = model.grow()
    assert str(split).splitlines()[:3] == [
        "node 0: split on Outlook (best)",
        "  n=14, entropy=0.940286, gini=0.459184",
        "  Outlook: gain=0.24675, gain_ratio=0.156428, gini=0.342857",
    ]
    assert repr(split) == "<Decision at node 0: split on 'Outlook' (best)>"
    assert repr(split.candidates[0]).startswith("Candidate(attribute='Outlook', gain=0.2467")
    assert str(rest[1]) == "node 2: leaf (pure)\n  n=4, entropy=0, gini=0"


def test_a_cut_prints_its_own_figures():
    cut = next(grown("play-tennis", algorithm="id3").prune("cost_complexity", cp=1))
    assert str(cut).startswith("node 0: prune (cost_complexity)\n  n=14, ")
    assert "alpha=0.0892857" in str(cut)


def types_in(value):
    parts = value.values() if isinstance(value, dict) else value
    return set().union(*map(types_in, parts)) if isinstance(value, dict | list) else {type(value)}


@pytest.mark.parametrize(("algorithm", "classes"), [("c45", 3), ("cart", 0), ("cart", 2), ("chaid", 0), ("chaid", 2)])
def test_no_figure_prints_as_a_numpy_scalar(algorithm, classes):
    decisions = planted_at_random(0, classes=classes, algorithm=algorithm, max_depth=2).grow()
    assert types_in([decision.model_dump() for decision in decisions]) <= {float, int, bool, str, type(None)}
