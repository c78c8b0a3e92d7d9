"""A model for reading: an indented outline, its rules, and a graph for Graphviz."""

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache

from app.explanations.conditions import condition_sentence, condition_text
from app.explanations.nodes import full_label
from app.explanations.rules import clause_text, conclusion_text, rule_text
from app.explanations.scores import PART_NAMES, made_up_notes, score_text
from app.web.figures import amount
from engine import Condition, Ensemble, Job, Model, Node, TreeModel, columns_read, quoted

CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
MOST_INDENT = 40  # levels; past it the depth is written out, or a deep tree's text would grow with its square
KEPT_CLAUSES = 10_000
MODEL_TITLES = {"tree": "A decision tree", "rules": "A pruned rule list", "ensemble": "An ensemble of trees"}
BEFORE_RULES = "The tree before its rules were pruned. They may answer differently."  # a list has no picture of its own


def _branches(model: TreeModel) -> Iterator[tuple[Node, tuple[int, Condition] | None]]:
    """Each node before those under it, with the parent's attribute and the condition on it that leads there."""
    branches: dict[int, tuple[int, Condition]] = {}
    for node in model.walk(model.preorder()):
        if node.is_split:
            branches |= {child: (node.column or 0, test) for child, test in zip(node.children, node.tests, strict=True)}
        yield node, branches.pop(node.id, None)


def member_title(ensemble: Ensemble, number: int | None) -> str:
    """As in "tree 3 of 100" or, where a round has one for each class, "tree 5 of 300 (round 2, for “Adelie”)"."""
    number = ensemble.newest.number if number is None else number
    title, classes = f"tree {number + 1:,} of {ensemble.size:,}", ensemble.task.classes
    if not (classes and ensemble.method.on_residuals):
        return title
    label = quoted(classes[ensemble.method.column_of(number)])
    return f"{title} ({f'round {number // ensemble.per_round + 1:,}, ' * (ensemble.per_round > 1)}for {label})"


def caption_of(model: TreeModel, name: str) -> str | None:
    """For a picture that is not of the whole model."""
    return BEFORE_RULES if model.kind == "rules" else name if model.task.settings.ensemble else None


def one_line(text: str) -> str:
    """Line breaks and other control characters, written as escapes."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def reading_lines(model: Model, prefix: str = "", in_file: bool = False) -> str:
    """Every column that the model reads, for the head of a file. A query reads them by their names `in_file`."""

    def named(name: str) -> str:
        *new, old = model.task.table.known_as(name)
        return name if not new else f"{old} (renamed {name})" if in_file else f"{name} (once {old})"

    read, lines = columns_read(model), []
    for title, names in (("Reads", read.tested), ("Only as stand-ins for missing values", read.stand_ins)):
        words = one_line(f"{title}: {', '.join(map(named, names))}") if names else ""
        lines += textwrap.wrap(words, 116, break_long_words=False, break_on_hyphens=False)
    return "".join(f"{prefix}{line}\n" for line in lines)


def stand_ins_line(model: Model, prefix: str = "") -> str:
    """For a file that shows the other columns anyway."""
    return reading_lines(model, prefix) if columns_read(model).stand_ins else ""


def text(model: TreeModel, name: str, job: Job) -> Iterator[str]:
    if model.kind == "rules":  # which have no outline
        yield from rules(model, name, job)
        return
    yield one_line(f"{name}: a decision tree for {model.task.target.name}") + f"\n{stand_ins_line(model)}\n"
    for node, branch in _branches(model):
        indent = "|   " * min(node.depth - 1, MOST_INDENT) + f"[depth {node.depth}] " * (node.depth > MOST_INDENT + 1)
        condition = condition_sentence(model.task, *branch) if branch else "All rows"
        answer, tally = full_label(node)
        yield one_line(f"{indent}{condition}{'' if node.is_split else f' → {answer}'} ({tally})") + "\n"


def rules(model: TreeModel, name: str, job: Job) -> Iterator[str]:
    task, listed = model.task, model.rules
    order = "The first that fits a row answers for it." if listed.is_pruned else "There is one for each leaf."
    brackets = f"In brackets: {PART_NAMES[task.judged_on]} rows covered, estimated {task.target.measure}."
    brackets = " ".join([brackets, *made_up_notes(task)])
    is_judged = not task.settings.ensemble  # the figures know nothing of a member's sample, weights or leaf values
    yield one_line(f"{name}: rules for {task.target.name}. {order}" + f" {brackets}" * is_judged) + "\n"
    yield stand_ins_line(model) + "\n"
    worded = lru_cache(KEPT_CLAUSES)(clause_text)  # every rule under a node has its clause
    for rule in listed:
        text = rule_text(task, rule.clauses, rule.prediction, worded)
        figures = f" ({amount(rule.rows)}, {score_text(task, rule.estimate)})" if is_judged else ""
        yield one_line(f"{rule.number}. {text}{figures}") + "\n"
    if listed.is_pruned:
        yield one_line(f"Otherwise: {conclusion_text(task, listed.default)}.") + "\n"


def dot(model: TreeModel, name: str, job: Job) -> Iterator[str]:
    yield f"digraph {_quoted(name)} {{\n" + stand_ins_line(model, "  // ")
    yield '  node [shape=box, fontname="sans-serif"];\n  edge [fontname="sans-serif"];\n'
    if caption := caption_of(model, name):
        yield f"  label={_quoted(caption)};\n"
    for node, branch in _branches(model):
        label = _quoted("\n".join(full_label(node)))
        yield f"  {node.id} [label={label}{'' if node.is_split else ', style=rounded'}];\n"
        if branch:
            yield f"  {node.parent} -> {node.id} [label={_quoted(condition_text(model.task, *branch))}];\n"
    yield "}\n"


def _quoted(label: str) -> str:
    """Graphviz reads backslashes and HTML entities in a label, and no string of over 16 kB in one piece."""
    plain = "\n".join(map(one_line, label.split("\n")))
    return " + ".join(f'"{plain[at : at + 2000].translate(DOT_ESCAPES)}"' for at in range(0, len(plain) or 1, 2000))
