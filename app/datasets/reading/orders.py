"""The likeliest order of an ordinal column's labels, for its owner to confirm."""

import math
import re
from collections.abc import Sequence

from app.datasets.reading.model import Finding, check, fix
from app.datasets.reading.table import FileTable
from engine import dates, listed, quoted

# A scale to a line, lowest first. A bar joins words of one rank.
SCALES = f"""\
none|no, minimal, low|lo|little|small|short|weak|light|slow|few, slight|mild|some|below average,
    medium|med|mid|middle|moderate|normal|average|intermediate, above average,
    high|hi|large|big|long|tall|strong|heavy|fast|many|severe|full, vhigh|huge|extreme|critical|urgent
xxs, xs, s, m, l, xl, xxl, xxxl
freezing, cold, cool, mild, warm, hot
terrible|awful, bad|poor|po|unacc|unacceptable, fair|fa, ok|okay|average|typical|ta|acc|acceptable, good|gd,
    vgood|great, excellent|ex, premium|outstanding, ideal
disagree|dissatisfied|unsatisfied|unlikely|unhappy|unimportant|negative|no|false,
    neutral|undecided|maybe|neither agree nor disagree, agree|satisfied|likely|happy|important|positive|yes|true
never, rarely|seldom, occasionally, sometimes, often|frequently, usually, always
never, yearly|annually, quarterly, monthly, weekly, daily, hourly
infant|baby, child, teen|teenager, young|youth|junior, adult|middle aged|middle|mid, old|senior|elderly
none, primary|elementary, secondary|high school, some college, college|associate,
    bachelor|bachelors|university, master|masters, phd|doctorate
beginner|novice|basic, intermediate|standard, advanced|premium, expert
bronze, silver, gold, platinum, diamond
zero, one|first|i, two|second|ii, three|third|iii, four|fourth|iv, five|fifth|v, six|sixth|vi, more
morning, noon, afternoon, evening, night
spring, summer, autumn|fall, winter
monday|mon, tuesday|tue, wednesday|wed, thursday|thu|thur, friday|fri, saturday|sat, sunday|sun
{", ".join(month + "|" + month[:3] for month in dates.MONTHS.split())}"""
RANKS = [
    {word: at for at, words in enumerate(re.split(r",\s+", scale)) for word in words.split("|")}
    for scale in re.split(r"(?<!,)\n", SCALES)
]
# How much further from the middle of its scale a word is with one of these before it.
DEGREES = {"extremely": 0.4, "very": 0.3, "strongly": 0.3, "extra": 0.3, "somewhat": -0.3, "slightly": -0.4}
NUMBER = re.compile(r"((?:(?<![\w.+])-)?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?(?:k\b)?|-inf\b)")
BELOW = re.compile(r"[<≤]|\b(?:under|below|less than|up to|lt)\b")
ABOVE = re.compile(r"[>≥]|\b(?:over|above|more than|gt|ge)\b")
LONGEST = 200  # characters of a label that are looked at
MOST_OFFERED = 500  # labels in a fix


def likely_order(table: FileTable, name: str) -> list[str]:
    """The order that was given or declared, or else a guess."""
    labels = table.column(name, "ordinal").labels
    return list(labels) if table.reading(name).order or table.reading(name).labels is None else guess_order(labels)


def guess_order(labels: Sequence[str]) -> list[str]:
    """By the scale of words that knows most of the labels, or else by their numbers and the alphabet.
    Labels that the scale lacks come last."""
    texts = {label: label[:LONGEST].lower().replace("_", " ") for label in labels}
    ranks = max(({label: _rank(text, scale) for label, text in texts.items()} for scale in RANKS), key=_known)
    if 2 * _known(ranks) <= len(labels):
        ranks = {}
    return sorted(labels, key=lambda label: (ranks.get(label, math.inf), _by_numbers(texts[label])))


def order_findings(table: FileTable) -> list[Finding]:
    """Of ordinal columns that were given no order."""
    found = []
    for name in (column.name for column in table.about.columns if column.kind == "ordinal"):
        if (labels := table.reading(name).labels) and not table.reading(name).order:
            message = f"{quoted(name)} is ordinal but has no order, so its labels are as they first appear: "
            orders = {"Keep that order": labels}
            if (guess := guess_order(labels)) != labels:
                orders = {f"Use {listed(guess)}": guess} | orders
            fixes = [fix(label, orders={name: order}) for label, order in orders.items() if len(order) <= MOST_OFFERED]
            found.append(check("order", f"{message}{listed(labels)}.", *fixes, column=name))
    return found


def _rank(text: str, scale: dict[str, int]) -> float:
    """Infinite if the scale lacks it."""
    words = text.replace("-", " ").replace("'", "").split()
    degree = DEGREES.get(words[0], 0) if words else 0
    rank = scale.get(" ".join(words[bool(degree) :]))
    return math.inf if rank is None else rank + (degree if 2 * rank > max(scale.values()) else -degree)


def _known(ranks: dict[str, float]) -> int:
    return sum(map(math.isfinite, ranks.values()))


def _by_numbers(text: str) -> tuple[bool, str, float, int, list[str | float]]:
    """Numbers count by size: <20, 20-29, 100+, and A9, A10. Labels with no number come after those with one."""
    side = -1 if BELOW.search(text) else 1 if ABOVE.search(text) else 0
    start, *rest = NUMBER.split(ABOVE.sub("", BELOW.sub("", text)))
    parts: list[str | float] = [part if at % 2 else _size(part) for at, part in enumerate(rest)]
    return (
        not rest,
        "".join(filter(str.isalpha, start)) or start * (not rest),
        _size(rest[0]) if rest else 0,
        side,
        parts,
    )


def _size(number: str) -> float:
    return float(number.replace(",", "").replace("k", "e3"))
