"""Routes for Practise and for generated exercises."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from app.errors import Refusal
from app.practice.exercises import ExerciseParameters, TopicName
from app.practice.generating import exercise
from app.practice.paper import Paper, PaperQuestion
from app.practice.quiz import Quiz
from app.practice.topics import next_quiz
from app.practice.wording import Feedback, WordedQuestion, as_texts, feedback, worded
from app.runs.schemas import Revised, Run
from app.runs.services import App
from app.web import Caller
from engine import Decision, Input, Model, NodeEntry, nodes_of

router = APIRouter(tags=["Practice"])


class Questions(BaseModel):
    node: int | None = Field(description="Null once the tree is grown, or the topic is done. GET /rows lists its rows.")
    revision: int
    questions: list[WordedQuestion]

    @classmethod
    def of(cls, quiz: Quiz | None, revision: int) -> "Questions":
        if quiz is None:
            return cls(node=None, revision=revision, questions=[])
        questions = [question for part in quiz.parts for question in worded(part)]
        return cls(node=quiz.node.id, revision=revision, questions=questions)


class Attempt(Input):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"answers": {"impurity": "0.940", "gain-0": "0,246", "choice": "split-0"}}]}
    )

    topic: TopicName | None = Field(None, description="By default, growing the tree or a round of boosting.")
    node: int | None = Field(None, description="By default, the first that is waiting for a decision.")
    answers: dict[str, str | float] = Field(
        {}, max_length=200, description="By the questions' keys. As text, 0.250 keeps its three decimals."
    )

    @property
    def texts(self) -> dict[str, str]:
        return as_texts(self.answers)

    def quiz(self, model: Model) -> Quiz:
        if (quiz := next_quiz(model, self.node, self.topic)) is None:
            raise Refusal("The tree is grown, or the topic is done. Rewind the run to step 0 to start again.")
        return quiz


class Move(Attempt, Revised):
    pass


class Marks(BaseModel):
    marks: dict[str, Feedback] = Field(description="For each answer that is not blank.")


class Exercise(BaseModel):
    name: str
    order: ExerciseParameters
    instructions: list[str]
    columns: list[str] = Field(description="The target is the last.")
    rows: list[list[str]]
    new_rows: list[list[str]] = Field(description="Validation rows, or rows to classify.")
    tree: list[NodeEntry] = Field(description="The nodes of a tree that is given.")
    questions: list[PaperQuestion]


class AnswerKey(BaseModel):
    splits: list[Decision]
    nodes: list[NodeEntry] = Field(description="Of the tree that the solution ends with, if it has one.")
    answers: dict[str, str]


@router.get("/runs/{run_id}/practice")
def get_questions(
    app: App, caller: Caller, run_id: str, node: int | None = None, topic: TopicName | None = None
) -> Questions:
    """What is asked next on your own run. It gives no score away; GET /nodes/{node} has them all."""
    run = app.runs.open(caller.owner, run_id, "change")
    return Questions.of(next_quiz(run.model, node, topic), run.row.revision)


@router.post("/runs/{run_id}/practice/check")
def check_answers(app: App, caller: Caller, run_id: str, attempt: Attempt) -> Marks:
    """Mark any of the answers. Nothing changes."""
    quiz = attempt.quiz(app.runs.open(caller.owner, run_id, "change").model)
    return Marks(marks=feedback(quiz, attempt.texts))


@router.post("/runs/{run_id}/practice/next")
def next_questions(app: App, caller: Caller, run_id: str, move: Move) -> Questions:
    """Make the `choice`, which must be right, or without one the algorithm's. Pure branches become leaves."""
    change = app.runs.change(caller.owner, run_id, move.revision, lambda model: move.quiz(model).advanced(move.texts))
    return Questions.of(move.quiz(change.before.model).next_on(change.after.model), change.after.row.revision)


@router.get("/exercises")
def get_exercise(parameters: Annotated[ExerciseParameters, Query()]) -> Exercise:
    """A small table whose tree has no tie."""
    paper = Paper(made := exercise(parameters))
    return Exercise(
        **made.model_dump(include={"name", "columns", "rows", "new_rows"}),
        order=parameters,
        instructions=paper.instructions,
        tree=nodes_of(paper.tree)["nodes"] if paper.tree else [],
        questions=paper.questions,
    )


@router.get("/exercises/key")
def get_answer_key(parameters: Annotated[ExerciseParameters, Query()]) -> AnswerKey:
    paper = Paper(exercise(parameters))
    if (model := paper.solved) is None:
        return AnswerKey(splits=[], nodes=[], answers=paper.key)
    splits = [model.decision_at(node.id) for node in model.walk() if node.is_split]
    return AnswerKey(splits=splits, nodes=nodes_of(model)["nodes"], answers=paper.key)


@router.post("/exercises", status_code=201)
def create_exercise_run(app: App, caller: Caller, parameters: ExerciseParameters) -> Run:
    """Start a run on the exercise, to practise on."""
    return Run.of(exercise(parameters).start(app, caller.ensure()), caller.new_key)
