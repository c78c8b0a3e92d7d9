"""Routes for Practise and for generated exercises."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from app.errors import Refusal
from app.explanations.formatter import Formatter
from app.practice import wording as words
from app.practice.exercise_wording import instructions
from app.practice.exercises import Order, exercise
from app.practice.figures import Slip
from app.practice.marking import Fault
from app.practice.quiz import Quiz, next_quiz
from app.runs.services import App
from app.runs.shapes import Revised, Run
from app.web import Caller
from engine.decisions import Decision
from engine.model import Model
from engine.settings import Input
from engine.tree.codes import State
from engine.tree.nodes import Node, nodes_of

router = APIRouter(tags=["Practice"])


class Question(BaseModel):
    key: str
    attribute: str | None
    label: str
    split: str | None = Field(description="The split that a figure is about, unless the student is to find it.")
    options: dict[str, str] = Field(description="The answers that it takes, with their meaning. Empty for a number.")


class Questions(BaseModel):
    node: int | None = Field(description="Null once the tree is grown. GET /rows lists the node's rows.")
    revision: int
    questions: list[Question]

    @classmethod
    def of(cls, model: Model, revision: int, node: int | None = None) -> "Questions":
        if (quiz := next_quiz(model, node)) is None:
            return cls(node=None, revision=revision, questions=[])
        fmt = Formatter(model.task)
        questions = [
            Question(
                key=key,
                attribute=None if question.attribute is None else fmt.name(question.attribute),
                label=words.label(fmt, quiz, question),
                split=None if question.attribute is None else words.given_split(fmt, quiz, question.attribute),
                options=words.options(fmt, quiz, question),
            )
            for key, question in quiz.questions.items()
        ]
        return cls(node=quiz.node, revision=revision, questions=questions)


class Attempt(Input):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"answers": {"impurity": "0.940", "gain-0": "0,246", "choice": "split-0"}}]}
    )

    node: int | None = Field(None, description="An undecided node; by default the one that is being asked about.")
    answers: dict[str, str | float] = Field(
        {}, max_length=200, description="By the questions' keys. As text, 0.250 keeps its three decimals."
    )

    @property
    def texts(self) -> dict[str, str]:
        return {
            key: f"{answer:.12f}".rstrip("0").rstrip(".") if isinstance(answer, float) else answer
            for key, answer in self.answers.items()
        }

    def quiz(self, model: Model) -> Quiz:
        if (quiz := next_quiz(model, self.node)) is None:
            raise Refusal("The tree is grown, so there is nothing to answer. Rewind it to step 0 to start again.")
        return quiz


class Move(Attempt, Revised):
    pass


class Mark(BaseModel):
    right: bool
    diagnosis: Slip | Fault | None = Field(description="What went wrong, if it is known.")
    message: str


class Marks(BaseModel):
    marks: dict[str, Mark] = Field(description="For each answer that is not blank.")


class Exercise(BaseModel):
    name: str
    order: Order
    instructions: list[str]
    columns: list[str] = Field(description="The target is the last.")
    rows: list[list[str]]


class AnswerKey(BaseModel):
    splits: list[Decision]
    nodes: list[Node]


@router.get("/runs/{run_id}/practice")
def get_questions(app: App, caller: Caller, run_id: str, node: int | None = None) -> Questions:
    """What is asked at an undecided node of your own run. It gives no score away; GET /nodes/{node} has them all."""
    run = app.runs.open(caller.owner, run_id, "change")
    return Questions.of(run.model, run.row.revision, node)


@router.post("/runs/{run_id}/practice/check")
def check_answers(app: App, caller: Caller, run_id: str, attempt: Attempt) -> Marks:
    """Mark any of the answers. Nothing changes."""
    quiz, answers = attempt.quiz(app.runs.open(caller.owner, run_id, "change").model), attempt.texts
    fmt = Formatter(quiz.model.task)
    return Marks(
        marks={
            key: Mark(
                right=mark.right,
                diagnosis=mark.diagnosis,
                message=words.reply(fmt, quiz, quiz.questions[key], mark, answers),
            )
            for key, mark in quiz.marks(answers).items()
        }
    )


@router.post("/runs/{run_id}/practice/next")
def next_questions(app: App, caller: Caller, run_id: str, move: Move) -> Questions:
    """Make the `choice`, which must be right, or without one the algorithm's. Pure branches become leaves."""
    run = app.runs.change(
        caller.owner, run_id, move.revision, lambda model: move.quiz(model).advanced(move.texts)
    ).after
    return Questions.of(run.model, run.row.revision)


@router.get("/exercises")
def get_exercise(order: Annotated[Order, Query()]) -> Exercise:
    """A small table whose tree has no tie."""
    made = exercise(order)
    return Exercise(name=made.name, order=order, instructions=instructions(made), columns=made.columns, rows=made.rows)


@router.get("/exercises/key")
def get_answer_key(order: Annotated[Order, Query()]) -> AnswerKey:
    model = exercise(order).solved()
    splits = [model.decision_at(node) for node in model.tree.having(State.SPLIT).tolist()]
    return AnswerKey(splits=splits, nodes=nodes_of(model)["nodes"])


@router.post("/exercises", status_code=201)
def create_exercise_run(app: App, caller: Caller, order: Order) -> Run:
    """Start a run on the exercise, to practise on."""
    return Run.of(exercise(order).start(app, caller.ensure()), caller.new_key)
