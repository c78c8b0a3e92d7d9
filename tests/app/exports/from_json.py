"""Predicts from an ensemble's JSON export, by docs/exports.md alone: it imports nothing of Treestep's."""

import math
from itertools import repeat


def predict(document, row):
    """The prediction, and any probabilities. Cells are plain numbers or the very labels."""
    values = {column["name"]: _value(column, row.get(column["name"])) for column in document["attributes"]}
    classes = document["classes"]
    sums = dict(zip(classes or [None], document["start"], strict=True))
    for member in document["members"]:
        ends = list(_ends({node["id"]: node for node in member["nodes"]}, values, 0, 1.0))
        if document["vote"] == "value":
            vote = {member["class"]: sum(part * node["prediction"] for node, part in ends)}
        else:
            vote = {label: sum(part * node["probabilities"][label] for node, part in ends) for label in classes}
        if document["vote"] == "class":
            vote = {next(label for label in classes if vote[label] * (1 + 1e-9) >= max(vote.values())): 1}
        for label, amount in vote.items():
            sums[label] += member["weight"] * amount
    scores = {label: total / document["divisor"] for label, total in sums.items()}
    if not classes:
        return scores[None], None
    winner = next(label for label in document["tie_order"] if scores[label] >= max(scores.values()) - 1e-9)
    if document["temperature"]:
        scores = {label: math.exp(score / document["temperature"]) for label, score in scores.items()}
    decision = document["decision"]
    real = [
        scores[label] / weight for label, weight in zip(classes, decision["class_weights"] or repeat(1), strict=False)
    ]
    shares = [share / sum(real) for share in real]
    if decision["costs"]:
        expected = {
            label: sum(p * costs[at] for p, costs in zip(shares, decision["costs"], strict=True))
            for at, label in enumerate(classes)
        }
        least = min(expected.values())
        winner = next(label for label in decision["order"] if expected[label] <= least + decision["tolerance"])
    return winner, dict(zip(classes, shares, strict=True))


def _value(column, cell):
    if cell in (None, ""):
        return None
    if column["kind"] == "ordinal":
        return column["labels"].index(cell) if cell in column["labels"] else None
    return float(cell) if column["kind"] == "numeric" else cell


def _ends(nodes, values, at, part):
    routing = nodes[at].get("routing")
    child = _child(routing, values) if routing else "stay"
    if child == "stay":
        yield nodes[at], part
    else:
        for each, share in routing["shares"].items() if child == "share" else [(child, 1)]:
            yield from _ends(nodes, values, int(each), part * share)


def _child(routing, values):
    for test in routing["tests"]:
        value = values[test["attribute"]]
        for route in test["routes"] if value is not None else ():
            if (
                value == route["equals"]
                if "equals" in route
                else route["up_to"] is None or value <= float(route["up_to"])
            ):
                return route["child"]
    return routing["missing" if values[routing["tests"][0]["attribute"]] is None else "unseen"]
