"""Rules as people read them."""

from collections.abc import Callable
from functools import cache, partial

from app.explanations import conditions
from app.explanations.nodes import prediction_text
from app.web.figures import short
from engine import Clause, Paths, Task, TreeModel


def clause_text(task: Task, clause: Clause, most: int | None = None) -> str:
    return conditions.clause_text(task, clause.attribute, clause.condition, most)


class RuleWriter:
    """Words many paths of one tree, with one condition for each attribute. What they share is worded once."""

    def __init__(self, model: TreeModel, most_labels: int) -> None:
        task = model.task
        self.paths = Paths(task, model.tree)
        self.clause = cache(lambda clause: clause_text(task, clause, most_labels))

    def last(self, clauses: list[Clause], most: int) -> list[str]:
        """If there are more, those that were narrowed last, which set a node apart from its neighbours."""
        if len(clauses) <= most:
            return list(map(self.clause, clauses))
        first, *rest = map(self.clause, sorted(clauses, key=lambda clause: clause.node)[-most:])
        return [f"… {first}", *rest]

    def brief(self, clauses: list[Clause], most: int) -> str:
        return " and ".join(self.last(clauses, most))


def rule_text(
    task: Task, clauses: list[Clause], prediction: str | float, worded: Callable[[Task, Clause], str] = clause_text
) -> str:
    """ "If Outlook is Sunny and Humidity is High, then Play is No." """
    conclusion = conclusion_text(task, prediction)
    if not clauses:
        return f"Always: {conclusion}."
    return f"If {' and '.join(worded(task, clause) for clause in clauses)}, then {conclusion}."


def conclusion_text(task: Task, prediction: str | float) -> str:
    subject = "the tree’s value" if task.residuals_of else task.target.name  # which need not be the mean residual
    return f"{subject} is {prediction_text(task, prediction, partial(short, digits=6))}"
