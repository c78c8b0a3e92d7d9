"""A student with a calculator: impurities and gains from a table of counts, sharing no code with the engine."""

import math
from collections import Counter
from itertools import combinations, pairwise


def exact(value):
    return value


def rounding(places):
    return lambda value: round(value, places)


def entropy(counts, keep=exact, log=math.log2):
    return keep(-sum(keep(keep(n / sum(counts)) * log(n / sum(counts))) for n in counts if n))


def gini(counts, keep=exact):
    return keep(1 - sum(keep(keep(n / sum(counts)) ** 2) for n in counts))


def error(counts, keep=exact):
    return keep(1 - max(counts) / sum(counts))


def variance(values, keep=exact, shortcut=False, less=0):
    """The shortcut is the mean of the squares, less the mean's square. With `less=1`, it is a sample's."""
    mean, rows = keep(sum(values) / len(values)), len(values)
    squares = (
        sum(x * x for x in values) - rows * keep(mean**2) if shortcut else sum(keep((x - mean) ** 2) for x in values)
    )
    return keep(squares / (rows - less or 1))


def remainder(table, measure, keep=exact):
    rows = sum(map(sum, table))
    return keep(sum(keep(sum(counts) / rows * measure(counts, keep)) for counts in table if sum(counts)))


def gain(table, measure, keep=exact):
    return keep(measure([*map(sum, zip(*table, strict=True))], keep) - remainder(table, measure, keep))


def split_info(table, keep=exact):
    return entropy([*map(sum, table)], keep)


def score(table, criterion, keep=exact):
    value = gain(table, gini if criterion == "gini" else entropy, keep)
    return keep(value / split_info(table, keep)) if criterion == "gain_ratio" else value


def every_split(rows, two_way):
    """(column, its branches' rows) for each way to split. The class is the last cell."""
    for at in range(len(rows[0]) - 1):
        values = sorted({row[at] for row in rows})
        if values[0].isdigit():
            numbers = sorted(values, key=int)
            groupings = [[numbers[: cut + 1], numbers[cut + 1 :]] for cut, _ in enumerate(pairwise(numbers))]
        elif two_way:
            sides = (side for size in range(1, len(values)) for side in combinations(values[1:], size))
            groupings = [[side, [value for value in values if value not in side]] for side in sides]
        else:
            groupings = [[[value] for value in values]] if len(values) > 1 else []
        for groups in groupings:
            yield at, [[row for row in rows if row[at] in group] for group in groups]


def table_of(branches):
    classes = sorted({row[-1] for rows in branches for row in rows})
    return [[Counter(row[-1] for row in rows)[label] for label in classes] for rows in branches]
