"""Rules as people read them."""

from collections.abc import Callable

from app.services.conditions import Condition
from app.services.rules import Clause
from app.services.study import Study
from app.wording.conditions import condition_sentence, condition_text
from app.wording.nodes import prediction_text


def clause_text(study: Study, clause: Clause, most: int | None = None) -> str:
    """ "Outlook is Sunny", "length > 2.45 and ≤ 4.95". Brackets keep an "or missing" to its own attribute."""
    condition = clause.condition
    if condition["op"] == "between":
        above, below = Condition(op=">", value=condition["low"]), Condition(op="<=", value=condition["value"])
        text = (
            f"{condition_sentence(study, clause.attribute, above)} and {condition_text(study, clause.attribute, below)}"
        )
        text += ", or missing" * condition.get("missing", False)
    else:
        text = condition_sentence(study, clause.attribute, condition, most)
    return f"({text})" if condition.get("missing") else text


def rule_text(
    study: Study, clauses: list[Clause], prediction: str | float, worded: Callable[[Study, Clause], str] = clause_text
) -> str:
    """ "If Outlook is Sunny and Humidity is High, then Play is No." """
    conclusion = conclusion_text(study, prediction)
    if not clauses:
        return f"Always: {conclusion}."
    return f"If {' and '.join(worded(study, clause) for clause in clauses)}, then {conclusion}."


def conclusion_text(study: Study, prediction: str | float) -> str:
    answer = prediction if isinstance(prediction, str) else prediction_text(study, prediction, "{:.6g}".format)
    return f"{study.target.name} is {answer}"
