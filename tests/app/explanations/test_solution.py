"""The worked solution works through the split that the tree has, and ends with what pruning keeps."""

from itertools import takewhile

import numpy as np
import pytest

from app.explanations.arithmetic.expressions import Equation
from app.explanations.arithmetic.notation import TEXT
from app.explanations.blocks import Grid, Heading
from app.explanations.solution import solution
from engine import Override, Pruner
from tests.app.models import grown, planted


def section(model, title):
    """The lines under a heading, as text."""
    blocks = solution(model, "", 3)
    start = next(at for at, block in enumerate(blocks) if isinstance(block, Heading) and block.text == title)
    own = takewhile(lambda block: not isinstance(block, Heading), blocks[start + 1 :])
    return [TEXT.line(block, 3) if isinstance(block, Equation) else block for block in own]


@pytest.mark.parametrize(
    ("source", "settings", "split", "branches", "line"),
    [
        ("golf", {"algorithm": "id3"}, {"attribute": "Temperature", "threshold": 72}, "≤ 72 | > 72", "0.918 = 0.001"),
        (
            "play-tennis",
            {},
            {"attribute": "Outlook", "groups": [["Sunny"], ["Overcast", "Rain"]]},
            "Sunny | Overcast, Rain",
            "GiniGain = 0.459 − 5/14 × 0.480 − 9/14 × 0.346 = 0.066",
        ),
        ("loan-default", {}, {"attribute": "AnnualIncome"}, "≤ 97.5 | > 97.5", "4/10 × 0.000 = 0.120"),  # a tie
        ("golf-unknown", {"algorithm": "c45"}, {"attribute": "Outlook"}, "sunny | overcast | rain", "13/14 = 0.929"),
    ],
)
def test_a_split_by_hand_is_worked_out(source, settings, split, branches, line):
    model, name = planted(source, **settings).split_at(0, Override(**split)), split["attribute"]
    first, *lines = section(model, f"The split on {name}, chosen by hand")
    assert first == f"It splits {name} into {branches}."
    assert any(each.endswith(line) for each in lines if isinstance(each, str))
    assert section(model, "The choice")[0].rows[0][0] == f"{name} (taken)"


def test_the_split_taken_is_worked_out_among_many_attributes():
    cells = np.random.default_rng(0).integers(0, 2, (60, 30))
    text = ",".join([*(f"c{at}" for at in range(30)), "y"]) + "".join(
        f"\n{','.join('ab'[cell] for cell in row)},{'pq'[row[-1]]}" for row in cells
    )
    model = planted(text, algorithm="id3")
    assert any(isinstance(block, Grid) for block in section(model.stepped(1), "c29"))
    worst = model.task.attributes[model.splitter_at(0).ranking[-1]].name
    by_hand = section(model.split_at(0, Override(attribute=worst)), f"The split on {worst}, chosen by hand")
    assert by_hand[-1].startswith("Gain = ")


def test_it_ends_with_what_pruning_keeps():
    assert "E_leaf = 14 × 0.483 = 6.761" in section(grown("golf", algorithm="c45"), "Keep the split on Outlook")
    whole = grown("iris", validation=0.3)
    pruned, heading = whole.pruned((Pruner(method="cost_complexity", cp=0.1),)), Heading("What pruning keeps", 2)
    assert heading in solution(pruned, "", 3)
    assert heading not in solution(whole, "", 3)
    assert heading not in solution(pruned.pruned_at(2), "", 3)
