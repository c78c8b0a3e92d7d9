"""Questions and marks as the API and the pages give them."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from app.explanations.formatter import Formatter, capital
from app.practice import marking
from app.practice.marking import Mark
from app.practice.quiz import Answers, Calculation, Part, Question, Quiz
from app.practice.topics import QUIZZES

DIAGNOSES = marking.DIAGNOSES | {code: said for quiz in QUIZZES.values() for code, said in quiz.diagnoses.items()}
SLIP_NAMES = {code: diagnosis.name for code, diagnosis in DIAGNOSES.items()}


class WordedQuestion(BaseModel):
    key: str
    attribute: str | None = Field(description="Or the row that it is about.")
    label: str
    split: str | None = Field(description="The split that a figure is about, unless the student is to find it.")
    options: dict[str, str] = Field(description="The answers that it takes, with their meaning. Empty for a number.")


class Feedback(BaseModel):
    right: bool
    diagnosis: str | None = Field(description="What went wrong, if it is known. The manual lists the codes.")
    message: str


def as_texts(answers: Mapping[str, object]) -> dict[str, str]:
    """JSON may give a number as a number, and nothing as null."""
    return {
        key: f"{answer:.12f}".rstrip("0").rstrip(".") if isinstance(answer, float) else str(answer)
        for key, answer in answers.items()
        if answer is not None
    }


def worded(part: Part) -> list[WordedQuestion]:
    return [
        WordedQuestion(key=each.key, attribute=part.subject, label=each.label, split=part.split, options=each.options)
        for each in part.questions
    ]


def feedback(quiz: Quiz, answers: Answers) -> dict[str, Feedback]:
    """For the answers that are not blank."""
    return {
        key: Feedback(
            right=mark.right, diagnosis=mark.diagnosis, message=message(quiz, quiz.questions[key], mark, answers)
        )
        for key, mark in quiz.marks(answers).items()
    }


def message(quiz: Quiz, question: Question, mark: Mark, answers: Answers) -> str:
    fmt = quiz.fmt
    if mark.right and isinstance(question, Calculation):
        value, fine = question.figure(answers).value, Formatter(fmt.task, 4)
        return f"Right: {fine.count(value) if value == round(value) else fine.small(value)}."
    if mark.right:
        return f"Right. {mark.remark}".strip()
    said = DIAGNOSES[mark.diagnosis].message.format(
        impurity=fmt.impurity_name,
        Impurity=capital(fmt.impurity_name),
        gain=fmt.criterion.fall,
        score=fmt.score_name,
        rows=fmt.counted(quiz.node.n, "row"),
    )
    return f"{said} {mark.remark}".strip()
