"""A student who redoes a line with the figures shown gets the result shown, or is told why not."""

import re
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest

from app.explanations import cuts, finer_steps
from app.explanations.formatter import Formatter
from app.explanations.scoring import Scoring
from app.explanations.sentences import tried, verdict
from app.explanations.tables import stats_grid
from app.exports.worked import latex, markdown
from app.web.figures import amount, fixed, percent, short
from engine import METHODS, Pruner
from tests.app.explanations.reading import NUMBER, gives, told_why, value
from tests.app.explanations.test_agreement import grown_at_random
from tests.app.models import grown, planted_at_random

ASIDE = rf"(?: after the penalty)?(?: \(the rounded figures give {NUMBER}\))?"
FALL = rf"(?:gain, |by ){NUMBER}(?:, among [\w ]+)?: (?:entropy falls )?from {NUMBER} to {NUMBER}{ASIDE}"
WORSE = rf"It is {NUMBER} (?:worse|above).* is {NUMBER} against {NUMBER}{ASIDE}"
PLACES = 1, 2, 3, 4, 6


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        (fixed(8.9125), "8.913"),
        (fixed(np.mean([8.9, 8.7, 9.0, 9.05])), "8.913"),
        (fixed(1 - 0.9375), "0.063"),
        (fixed(-0.0625), "−0.063"),
        (fixed(2.5, 0), "3"),
        (fixed(1.005, 2), "1.01"),
        (fixed(0.0624999), "0.062"),
        (fixed(-0.0004), "0.000"),
        (fixed(1e14), "100,000,000,000,000.000"),
        (percent(1 / 16), "6.3%"),
        (percent(0.2845), "28.5%"),
        (amount(3.125), "3.13"),
        (amount(1000.5), "1,001"),
        (short(8.9125), "8.913"),
        (short(1.0005e-7), "1.001e−07"),
        (short(0), "0"),
        (short(float("inf")), "inf"),
    ],
)
def test_a_half_is_rounded_up(shown, text):
    assert shown == text


def test_every_decimal_is_rounded_as_on_paper():
    fmt, random = Formatter(grown("golf").task), np.random.default_rng(0)
    for one, other in random.integers(10_000, 4_000_000, (2000, 2)).tolist():
        due = str((Decimal(one + other) / 10_000).quantize(Decimal("0.001"), ROUND_HALF_UP))
        summed = one / 10_000 + other / 10_000
        assert fixed(summed) == fmt.figure(summed) == due


def adds_up(pattern, sentence):
    if not (found := re.search(pattern, sentence)):
        return False
    difference, one, other, note = found.groups()
    redone = float(abs(Decimal(repr(value(one))) - Decimal(repr(value(other)))))
    assert gives(redone, note or difference), sentence
    assert not (note and gives(redone, difference)), sentence
    return True


def test_every_line_about_a_split_adds_up_or_says_why_not():
    sentences = 0
    for seed in range(40):
        model = grown_at_random(seed)[0]
        fmt, step = Formatter(model.task, places := PLACES[seed % len(PLACES)]), model.step_at(1)
        blocks = [block for stage in finer_steps.stages(fmt, step) for block in stage.blocks()]
        sentences += adds_up(FALL, verdict(fmt, step).sentence)
        for candidate in step.splitter.candidates:
            if candidate.branching:
                topics = Scoring(fmt, step, candidate).topics().values()
                blocks += [block for topic in topics for block in topic.blocks()] if candidate.attribute < 2 else []
                sentences += adds_up(WORSE, tried(fmt, step.splitter, candidate))
        assert all(told_why(block, places) for block in blocks)
    assert sentences > 60


@pytest.mark.parametrize("seed", range(len(PLACES)))
def test_every_line_about_a_cut_adds_up_or_says_why_not(seed):
    settings = ({"algorithm": "c45"}, {"classes": 0}, {"convention": "sklearn"})[seed % 3]
    model = planted_at_random(seed, 80, validation=0.3 * (seed > 0), pruning="none", **settings).stepped()
    fmt, lines = Formatter(model.task, PLACES[seed]), 0
    for name in (name for name, method in METHODS.items() if name != "auto" and not method.obstacle(model.task)):
        pruned = model.pruned((Pruner(method=name),), 6)
        for step in map(pruned.step_at, range(model.step + 1, pruned.step + 1)):
            more = [block for topic in cuts.topics(fmt, step).values() for block in topic.blocks()]
            lines += sum(told_why(block, fmt.places) for block in [*cuts.arithmetic(fmt, step), *more])
    assert lines > 20


def test_parts_of_rows_say_when_they_do_not_add_up():
    fmt, thirds = Formatter(grown("golf").task), np.array([7 / 3, 7 / 3])
    assert fmt.aside_of_counts(thirds) == " (the rounded figures give 4.666)"
    assert "may not add up" in stats_grid(fmt, "Rows", ["all"], thirds[None], "Branch").caption
    assert stats_grid(fmt, "Rows", ["all"], 3 * thirds[None], "Branch").caption == "Rows"


def test_the_files_say_why_a_line_does_not_add_up():
    model = grown("play-tennis", algorithm="id3")
    for text in (latex(model, "Tennis"), markdown(model, "Tennis")):
        assert "= 0.247 \\\\\n" + r"&\quad\text{(the rounded figures give }0.246\text{)}" in text
