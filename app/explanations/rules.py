"""Rules as people read them."""

from collections.abc import Callable
from functools import cache, partial

from app.explanations.conditions import condition_sentence, condition_text
from app.explanations.nodes import prediction_text
from app.web.figures import short
from engine import Clause, Condition, Model, Paths, Task


def clause_text(task: Task, clause: Clause, most: int | None = None) -> str:
    """ "Outlook is Sunny", "length > 2.45 and ≤ 4.95". Brackets keep an "or missing" to its own attribute."""
    condition = clause.condition
    if condition["op"] == "between":
        above, below = Condition(op=">", value=condition["low"]), Condition(op="<=", value=condition["value"])
        text = (
            f"{condition_sentence(task, clause.attribute, above)} and {condition_text(task, clause.attribute, below)}"
        )
        text += ", or missing" * condition.get("missing", False)
    else:
        text = condition_sentence(task, clause.attribute, condition, most)
    return f"({text})" if condition.get("missing") else text


class Wording:
    """Words many paths of one tree, with one condition for each attribute. What they share is worded once."""

    def __init__(self, model: Model, most_labels: int) -> None:
        task = model.task
        self.paths = Paths(task, model.tree)
        self.clause = cache(lambda clause: clause_text(task, clause, most_labels))

    def brief(self, clauses: list[Clause], most: int) -> str:
        """If there are more, those that were narrowed last, which set a node apart from its neighbours."""
        if len(clauses) > most:
            return f"… {self.brief(sorted(clauses, key=lambda clause: clause.node)[-most:], most)}"
        return " and ".join(map(self.clause, clauses))


def rule_text(
    task: Task, clauses: list[Clause], prediction: str | float, worded: Callable[[Task, Clause], str] = clause_text
) -> str:
    """ "If Outlook is Sunny and Humidity is High, then Play is No." """
    conclusion = conclusion_text(task, prediction)
    if not clauses:
        return f"Always: {conclusion}."
    return f"If {' and '.join(worded(task, clause) for clause in clauses)}, then {conclusion}."


def conclusion_text(task: Task, prediction: str | float) -> str:
    return f"{task.target.name} is {prediction_text(task, prediction, partial(short, digits=6))}"
