"""The route that lists a model's rules."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from app.explanations.rules import rule_text
from app.runs.schemas import Metrics
from app.runs.view import ViewedModel
from engine import Condition, Part, Task
from engine import Rule as ModelRule

router = APIRouter(prefix="/runs/{run_id}", tags=["Pruning"])

MOST_RULES = 10_000


class Clause(BaseModel):
    attribute: str
    test: Condition
    nodes: list[int] = Field(description="Those whose incoming conditions it stands for.")


class Rule(BaseModel):
    number: int
    leaf: int
    text: str = Field(examples=["If Outlook is Sunny and Humidity is High, then PlayTennis is No."])
    conditions: list[Clause]
    dropped: list[Clause]
    prediction: str | float
    rows: int | float = Field(union_mode="left_to_right", description="That it covers, of those that it is judged on.")
    errors: float
    estimate: float = Field(description="Its accuracy, or its RMSE. A pruned list is sorted by it.")

    @classmethod
    def of(cls, task: Task, rule: ModelRule) -> "Rule":
        kept, dropped = (
            [Clause(attribute=task.attributes[c.attribute].name, test=c.condition, nodes=c.nodes) for c in clauses]
            for clauses in (rule.clauses, rule.dropped)
        )
        text = rule_text(task, rule.clauses, rule.prediction)
        same = {name: getattr(rule, name) for name in ("number", "leaf", "prediction", "rows", "errors", "estimate")}
        return cls(text=text, conditions=kept, dropped=dropped, **same)


class RuleList(BaseModel):
    total: int
    pruned: bool
    judged_on: Part
    default: str | float = Field(description="The answer for a row that no rule covers.")
    metrics: Metrics = Field(description="Of the list. Once it is pruned, they are the run's own too.")
    rules: list[Rule]


@router.get("/rules")
def get_rules(
    model: ViewedModel,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=MOST_RULES)] = 1000,
) -> RuleList:
    """One rule for each leaf. After the method `rules`, and until the tree changes, the pruned and sorted list."""
    rules = model.single("A rule list").rules
    return RuleList(
        total=len(rules),
        pruned=rules.is_pruned,
        judged_on=model.task.judged_on,
        default=rules.default,
        metrics=Metrics.of(model.using("rules")),
        rules=[Rule.of(model.task, rule) for rule in rules.page(offset, limit)],
    )
