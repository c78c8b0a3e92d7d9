"""An exercise as a fixed list of questions, with its key, its marking and its worked solution."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from app.explanations.blocks import Block, Heading
from app.practice.exercises import Exercise
from app.practice.marking import Figure, Mark, read
from app.practice.quiz import Answers, Calculation, Part, Quiz, marked, rows_grid
from app.practice.topics import QUIZZES
from app.practice.wording import Feedback, as_texts, message
from engine import TreeModel, cached_property

CARRIED = "It earns its mark, since that slip has cost one already."
TELLING = 3  # different wrong figures that a misread row has to explain, since fewer may fit by chance
STRAY = 0.25  # the share of the wrong answers that may still be wrong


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

    def unreadable(self, answers: Mapping[str, object]) -> list[PaperQuestion]:
        """Those that ask for a number and have other text."""
        texts = as_texts(answers)
        return [each for each in self.questions if not each.options and not read(texts.get(each.key, "0"))]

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
        marks, blank = self._marked(texts), Mark(False, "blank")
        marks |= self._misreading(texts, marks)
        return {each.key: self._worded(each, marks.get(each.key, blank), texts) for each in self.questions}

    def _marked(self, texts: Answers) -> dict[str, Mark]:
        return marked([each for _, each in self._asked.values()], texts)

    def _misreading(self, texts: Answers, marks: Mapping[str, Mark]) -> dict[str, Mark]:
        """A row that is copied into the wrong class spoils every figure about splits, and is one slip. These are the
        marks of the answers that are right for the table with the likeliest such row."""
        wrong = [key for key, mark in marks.items() if not mark.right]
        if self._sheet.spoiled not in wrong or len(wrong) < TELLING:
            return {}
        papers = (Paper(self.exercise.misread(at)) for at in range(len(self.exercise.rows)))
        rights = [{key for key, mark in paper._marked(texts).items() if mark.right} for paper in papers]
        right = max(rights, key=len)
        explained = [key for key in wrong if key in right]
        figures = {texts[key] for key in explained if key in self.figures}
        if len(figures) < TELLING or len(marks) - len(right) > len(wrong) * STRAY:
            return {}
        remark = f"See row {' or '.join(str(row) for row, found in enumerate(rights, 1) if found == right)}."
        return {key: Mark(False, "misread_row", remark, carried=key != explained[0]) for key in explained}

    def _worded(self, question: PaperQuestion, mark: Mark, texts: Answers) -> PaperMark:
        return PaperMark(
            right=mark.right,
            diagnosis=mark.diagnosis,
            message=message(*self._asked[question.key], mark, texts) + f" {CARRIED}" * mark.carried,
            carried=mark.carried,
            earned=question.marks * (mark.right or mark.carried),
        )


def _section(quiz: Quiz, part: Part) -> str:
    return f"{quiz.title}: {part.subject}" if part.subject else quiz.title
