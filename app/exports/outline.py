"""The tree for reading: an indented outline, and a graph for Graphviz."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from app.explanations.conditions import condition_sentence, condition_text
from app.explanations.rules import clause_text, conclusion_text, rule_text
from app.web.figures import amount, percent, plural, short
from engine.jobs import Job
from engine.model import Model
from engine.tree.codes import State
from engine.tree.conditions import Condition, split_conditions
from engine.tree.subtrees import preorder

CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
MOST_INDENT = 40  # levels; past it the depth is written out, or a deep tree's text would grow with its square
KEPT_CLAUSES = 10_000
BEFORE_RULES = "The tree before its rules were pruned. They may answer differently."  # a list has no picture of its own


@dataclass(frozen=True)
class Line:
    node: int
    parent: int
    depth: int
    branch: tuple[int, Condition] | None  # the parent's attribute, and the condition on it that leads here
    attribute: str | None
    answer: str
    tally: str


def lines(model: Model) -> Iterator[Line]:
    """Each node before those under it."""
    task, tree = model.task, model.tree
    order = preorder(tree.nodes, ~model.live)
    records = tree.nodes.take(order)
    branches: dict[int, tuple[int, Condition]] = {}
    fields = records[["id", "parent", "depth", "state", "attribute", "n", "prediction", "stats"]].tolist()
    for node, parent, depth, state, attribute, n, prediction, stats in fields:
        if splits := state == State.SPLIT:
            conditions = split_conditions(task, tree.nodes[node], tree.routes)
            branches.update(zip(tree.children(node), ((attribute, each) for each in conditions), strict=True))
        tally = plural(n, "row")
        if not task.regression and n:
            counts = tree.stats[stats]
            present = counts.nonzero()[0].tolist()
            tally += ": " + "; ".join(f"{task.classes[label]} {amount(counts.item(label))}" for label in present)
        answer = task.target.spell(float(f"{prediction:.12g}"))
        name = task.attributes[attribute].name if splits else None
        yield Line(
            node, parent, depth, branches.pop(node, None), name, answer, tally + "; undecided" * (state == State.OPEN)
        )


def one_line(text: str) -> str:
    """Line breaks and other control characters, written as escapes."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def text(model: Model, name: str, job: Job) -> Iterator[str]:
    if model.kind == "rules":  # which have no outline
        yield from rules(model, name, job)
        return
    yield one_line(f"{name}: a decision tree for {model.task.target.name}") + "\n\n"
    for line in lines(model):
        indent = "|   " * min(line.depth - 1, MOST_INDENT) + f"[depth {line.depth}] " * (line.depth > MOST_INDENT + 1)
        condition = condition_sentence(model.task, *line.branch) if line.branch else "All rows"
        yield one_line(f"{indent}{condition}{'' if line.attribute else f' → {line.answer}'} ({line.tally})") + "\n"


def rules(model: Model, name: str, job: Job) -> Iterator[str]:
    task, listed = model.task, model.rules
    measure, rows = (
        "RMSE" if task.regression else "accuracy",
        {"train": "training"}.get(task.judged_on, task.judged_on),
    )
    order = "The first that fits a row answers for it." if listed.is_pruned else "There is one for each leaf."
    brackets = f"In brackets: {rows} rows covered, estimated {measure}."
    yield one_line(f"{name}: rules for {task.target.name}. {order} {brackets}") + "\n\n"
    worded = lru_cache(KEPT_CLAUSES)(clause_text)  # every rule under a node has its clause
    for rule in listed:
        text = rule_text(task, rule.clauses, rule.prediction, worded)
        estimate = short(rule.estimate) if task.regression else percent(rule.estimate)
        yield one_line(f"{rule.number}. {text} ({amount(rule.rows)}, {estimate})") + "\n"
    if listed.is_pruned:
        yield one_line(f"Otherwise: {conclusion_text(task, listed.default)}.") + "\n"


def dot(model: Model, name: str, job: Job) -> Iterator[str]:
    yield f"digraph {_quoted(name)} {{\n"
    yield '  node [shape=box, fontname="sans-serif"];\n  edge [fontname="sans-serif"];\n'
    if model.kind == "rules":
        yield f"  label={_quoted(BEFORE_RULES)};\n"
    for line in lines(model):
        label = _quoted(f"{line.attribute or line.answer}\n{line.tally}")
        yield f"  {line.node} [label={label}{'' if line.attribute else ', style=rounded'}];\n"
        if line.branch:
            yield f"  {line.parent} -> {line.node} [label={_quoted(condition_text(model.task, *line.branch))}];\n"
    yield "}\n"


def _quoted(label: str) -> str:
    """Graphviz reads backslashes and HTML entities in a label, and no string of over 16 kB in one piece."""
    plain = "\n".join(map(one_line, label.split("\n")))
    return " + ".join(f'"{plain[at : at + 2000].translate(DOT_ESCAPES)}"' for at in range(0, len(plain) or 1, 2000))
