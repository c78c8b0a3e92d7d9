"""Slow, obvious versions of the kernels. A row here is (values, y, weight), and None is missing."""

import math
from collections import Counter
from itertools import combinations, pairwise

from engine.tree.codes import SHARE, State


def rows_of(data):
    rows = zip(data.attributes.T.tolist(), data.target.tolist(), strict=True)
    return [([None if math.isnan(v) else v for v in values], y, 1.0) for values, y in rows]


def size(rows):
    return sum(weight for _, _, weight in rows)


def impurity(rows, criterion, class_weight=None):
    """Times the rows' weight."""
    if class_weight is not None:
        rows = [(values, y, weight * class_weight[int(y)]) for values, y, weight in rows]
    if not (total := size(rows)):
        return 0.0
    if criterion == "absolute_error":
        return min(sum(weight * abs(y - centre) for _, y, weight in rows) for _, centre, _ in rows)
    if criterion in ("variance", "standard_deviation"):
        mean = sum(weight * y for _, y, weight in rows) / total
        variance = sum(weight * (y - mean) ** 2 for _, y, weight in rows) / total
        return total * (variance if criterion == "variance" else math.sqrt(variance))
    shares = [size([row for row in rows if row[1] == label]) / total for label in {y for _, y, _ in rows}]
    if criterion == "error":
        return total * (1 - max(shares))
    return total * (1 - sum(p * p for p in shares) if criterion == "gini" else -sum(p * math.log2(p) for p in shares))


def most_common(rows, attribute, numeric):
    counts = Counter()
    for values, _, weight in rows:
        if values[attribute] is not None:
            counts[values[attribute]] += weight
    if numeric:
        return min(
            (v for v in counts if 2 * sum(n for u, n in counts.items() if u <= v) >= counts.total()), default=None
        )
    return max(sorted(counts), key=counts.get, default=None)


def divisions(rows, attribute, kind, multiway, missing, boundaries_only):
    """Every way to divide the rows by one attribute, as lists of branches."""

    def value(row):
        if row[0][attribute] is not None or not missing.startswith("most_common"):
            return row[0][attribute]
        peers = [other for other in rows if other[1] == row[1]] if missing.endswith("class") else rows
        found = most_common(peers, attribute, kind == "numeric")
        return most_common(rows, attribute, kind == "numeric") if found is None else found

    valued = [(value(row), row) for row in rows]

    def branch(*values):
        return [row for v, row in valued if v in values]

    known = sorted({v for v, _ in valued if v is not None})
    absent = [None] if missing == "own_branch" and branch(None) else []
    if multiway and kind != "numeric":
        yield [branch(v) for v in known + absent]
    elif kind == "nominal":
        for count in range(1, len(known + absent)):
            for chosen in combinations(known + absent, count):
                yield [branch(*chosen), branch(*(v for v in known + absent if v not in chosen))]
    else:
        if absent:
            yield [branch(*known), branch(None)]
        for cut, above in pairwise(known):
            if boundaries_only and len({y for _, y, _ in branch(cut, above)}) == 1:
                continue
            low, high = branch(*(v for v in known if v <= cut)), branch(*(v for v in known if v > cut))
            if not absent:
                yield [low, high]
            elif multiway:
                yield [low, high, branch(None)]
            else:
                yield from ([low + branch(None), high], [low, high + branch(None)])


def branch_of(node, routes, values):
    """`values` ends with the target if the row is a training row."""
    routes = routes[node["first_route"] : node["first_route"] + node["n_routes"]]
    for route in routes:
        value = values[route["attribute"]] if route["attribute"] < len(values) else None
        if value is not None and (value == route["value"] if route["exact"] else value <= route["value"]):
            return route["branch"]
    return node["missing"] if values[node["attribute"]] is None else node["unseen"]


def visits(tree, values, at=0, part=1.0):
    """Each (node, part, whether it answers) that a row reaches."""
    node = tree.nodes[at]
    branch = branch_of(node, tree.routes, values) if node["state"] == State.SPLIT else -1
    yield at, part, branch == -1
    for index, child in enumerate(tree.children(at)):
        share = tree.nodes[child]["n"] / node["n"] if branch == SHARE else float(index == branch)
        if share:
            yield from visits(tree, values, child, part * share)


def rows_by_node(tree, data):
    found = {}
    for values, y, _ in rows_of(data):
        for at, part, _ in visits(tree, [*values, y]):
            found.setdefault(at, []).append((values, y, part))
    return found


def predict(tree, values, regression):
    blend = 0
    for at, part, answers in visits(tree, values):
        if answers:
            stats = tree.stats_of(at if tree.nodes[at]["n"] else tree.nodes[at]["parent"])
            blend = blend + part * (tree.nodes[at]["prediction"] if regression else stats / stats.sum())
    return blend if regression else next(label for label, p in enumerate(blend) if p > blend.max() - 1e-9)


def loss(tree, data):
    pairs = [(predict(tree, values, not data.n_classes), y) for values, y, _ in rows_of(data)]
    return sum(guess != y if data.n_classes else (guess - y) ** 2 for guess, y in pairs)


def best_agreement(rows, sides, attribute, nominal):
    """The most rows that a split on the attribute can send the same way as `sides` does."""
    pairs = [
        (row[0][attribute], side)
        for row, side in zip(rows, sides, strict=True)
        if None not in (row[0][attribute], side)
    ]
    values = {value for value, _ in pairs}
    if nominal:
        return sum(max(pairs.count((value, 0)), pairs.count((value, 1))) for value in values)
    cuts = [cut for cut in values if 2 <= sum(value <= cut for value, _ in pairs) <= len(pairs) - 2]
    return max(
        (sum((value > cut) == side ^ flip for value, side in pairs) for cut in cuts for flip in (0, 1)), default=0
    )
