"""An exercise as a fixed list of questions, with its key, its marking and its worked solution."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from app.explanations.blocks import Block, Heading
from app.practice.exercises import Exercise
from app.practice.marking import Figure, Mark
from app.practice.quiz import Calculation, Part, Quiz, marked, rows_grid
from app.practice.topics import QUIZZES
from app.practice.wording import Feedback, as_texts, message
from engine import TreeModel, cached_property

CARRIED = "It earns its mark, since that slip has cost one already."


class PaperQuestion(BaseModel):
    """It gives nothing away."""

    key: str
    section: str
    label: str
    options: dict[str, str] = Field(description="The answers that it takes, with their meaning. Empty for a number.")
    marks: int = 1


class PaperMark(Feedback):
    carried: bool = Field(description="It is not right, but only through an earlier slip, and so earns its marks.")
    earned: int


class Paper:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self._sheet = exercise, QUIZZES[exercise.parameters.topic].on_paper(exercise)
        self._parts = [(quiz, part) for quiz in self._sheet.quizzes for part in quiz.parts]
        self._asked = {each.key: (quiz, each) for quiz, part in self._parts for each in part.questions}

        self.instructions = self._sheet.instructions
        self.tables = list(self._sheet.tables) or [rows_grid("The rows", exercise.columns, exercise.rows)]
        self.tree = self._sheet.tree.member() if self._sheet.tree else None
        self.questions = [
            PaperQuestion(key=each.key, section=_section(quiz, part), label=each.label, options=each.options)
            for quiz, part in self._parts
            for each in part.questions
        ]
        self.is_signed = any(quiz.is_signed for quiz in self._sheet.quizzes)
        self.out_of = sum(question.marks for question in self.questions)

    # All that follows gives answers away.

    @cached_property
    def key(self) -> dict[str, str]:
        return {key: question.answer for key, (_, question) in self._asked.items()}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return {key: each.figure({}) for key, (_, each) in self._asked.items() if isinstance(each, Calculation)}

    @cached_property
    def solution(self) -> list[Block]:
        blocks = list[Block]()
        for quiz in self._sheet.quizzes:
            blocks.append(Heading(quiz.title, 2))
            for part in quiz.parts:
                blocks += [*[Heading(part.title)] * (len(quiz.parts) > 1), *part.working({})]
        return blocks + self._sheet.more()

    @cached_property
    def solved(self) -> TreeModel | None:
        """The tree that the solution ends with, if it makes one."""
        return model.member() if (model := self._sheet.solved()) else None

    def marks(self, answers: Mapping[str, object]) -> dict[str, PaperMark]:
        """For every question. Answers to no question are passed over."""
        texts = as_texts({key: answers[key] for key in self._asked if key in answers})
        marks, blank = marked([each for _, each in self._asked.values()], texts), Mark(False, "blank")
        return {each.key: self._worded(each, marks.get(each.key, blank), texts) for each in self.questions}

    def _worded(self, question: PaperQuestion, mark: Mark, texts: Mapping[str, str]) -> PaperMark:
        return PaperMark(
            right=mark.right,
            diagnosis=mark.diagnosis,
            message=message(*self._asked[question.key], mark, texts) + f" {CARRIED}" * mark.carried,
            carried=mark.carried,
            earned=question.marks * (mark.right or mark.carried),
        )


def _section(quiz: Quiz, part: Part) -> str:
    return f"{quiz.title}: {part.subject}" if part.subject else quiz.title
