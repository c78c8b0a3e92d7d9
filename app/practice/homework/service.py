"""Who may do what with an assignment, and what each may see.

The link lets anyone start. An attempt then belongs to the key that started it, and its key, working and marks are the
lecturer's alone until the release: they leave here only as an `Attempt` that `is_revealed`.
"""

import secrets
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from app.errors import Conflict, Forbidden, NotFound, Refusal, with_api_hint
from app.practice.exercises import Exercise, ExerciseKind
from app.practice.generating import secret_exercise
from app.practice.homework.marks import Gradebook, Marks
from app.practice.paper import Paper
from app.runs import join_codes
from app.runs.services import Services
from app.storage.homework import CLOSED, AssignmentRow, AttemptRow
from app.web.jobs import giving_way
from engine import cached_property, listed

LONGEST_NAME = 200  # of a student, and of an assignment
LONGEST_ANSWER = 100
ROOM = 10_000  # bytes, for an attempt's answers and marks

Answers = Mapping[str, str | float | None]
Version = Annotated[int | None, Field(ge=1, le=2**53)]  # of a draft


class NewAssignment(ExerciseKind):
    title: str

    @property
    def kind(self) -> ExerciseKind:
        return ExerciseKind.model_validate(self.model_dump(exclude={"title"}))


@dataclass
class Attempt:
    row: AttemptRow
    assignment: AssignmentRow
    is_revealed: bool = False

    @cached_property
    def exercise(self) -> Exercise:
        return Exercise.model_validate(self.row.exercise)

    @cached_property
    def paper(self) -> Paper:
        return Paper(self.exercise)

    @property
    def is_open(self) -> bool:
        return not (self.row.submitted or self.assignment.released)

    @property
    def code(self) -> str:
        return join_codes.formatted(self.row.code)

    @cached_property
    def marks(self) -> Marks | None:
        """Those that are stored, so that no later version changes a mark; or else what the draft would get."""
        if not self.is_revealed:
            return None
        return Marks.model_validate(self.row.marks) if self.row.marks else Marks.of(self.paper, self.row.answers)

    @property
    def key(self) -> dict[str, str]:
        if not self.is_revealed:
            raise Forbidden("The key opens when the lecturer releases the marks.")
        return self.paper.key

    def checked(self, answers: Answers) -> dict[str, str | float]:
        """Without the blanks."""
        keys = [question.key for question in self.paper.questions]
        if unknown := answers.keys() - keys:
            raise Refusal(f"This paper has no question {listed(sorted(unknown))}. Nothing was saved.")
        if any(len(str(answer)) > LONGEST_ANSWER for answer in answers.values()):
            raise Refusal(f"An answer may have up to {LONGEST_ANSWER} characters. Nothing was saved.")
        tidy = {key: answer.strip() if isinstance(answer, str) else answer for key, answer in answers.items()}
        return {key: answer for key, answer in tidy.items() if answer is not None and answer != ""}


def kind_of(assignment: AssignmentRow) -> ExerciseKind:
    return ExerciseKind.model_validate(assignment.parameters)


class Homework:
    def __init__(self, app: Services) -> None:
        self._assignments, self._attempts = app.store.assignments, app.store.attempts

    # The lecturer

    def assign(self, owner: str, asked: NewAssignment) -> AssignmentRow:
        title, parameters = _tidy(asked.title, "title"), asked.kind.model_dump(mode="json")
        return self._assignments.add(owner, title, parameters, secret=secrets.token_hex(32))

    def assignment(self, owner: str | None, assignment_id: str) -> AssignmentRow:
        assignment = self._assignments.get(assignment_id)
        if assignment.owner != owner:
            raise Forbidden(
                "This is for the assignment's lecturer. If that is you, use the browser that made it, "
                "or enter its key under My data and runs."
            )
        return assignment

    def gradebook(self, owner: str | None, assignment_id: str) -> Gradebook:
        assignment = self.assignment(owner, assignment_id)
        return Gradebook(assignment, self._settled(assignment, self._attempts.at(assignment.id)))

    def release(self, owner: str | None, assignment_id: str) -> Gradebook:
        self._assignments.release(self.assignment(owner, assignment_id).id)
        return self.gradebook(owner, assignment_id)

    def delete(self, owner: str | None, assignment_id: str) -> None:
        self._assignments.delete(self.assignment(owner, assignment_id).id)

    def inspect(self, owner: str | None, attempt_id: str) -> Attempt:
        attempt = self.attempt(owner, attempt_id, or_lecturer=True)
        self.assignment(owner, attempt.assignment.id)
        return attempt

    def remove(self, owner: str | None, attempt_id: str) -> AssignmentRow:
        attempt = self.inspect(owner, attempt_id)
        self._attempts.delete(attempt.row)
        return attempt.assignment

    # The student

    def start(self, owner: str, assignment_id: str, student: str, code: str = "") -> Attempt:
        """A new attempt, or the one with this name if it is the caller's or the caller has its code."""
        assignment, student = self._assignments.get(assignment_id), _tidy(student, "name or number")
        name, code = unicodedata.normalize("NFKC", student).casefold()[:LONGEST_NAME], join_codes.parsed(code)
        if (row := self._attempts.named(assignment.id, name)) is None:
            if code:  # a slip in the name must not start a second paper
                raise Conflict("Nobody has started under that name. Type it as you did before, or clear the code.")
            if assignment.released:
                raise Conflict(f"{CLOSED} Nobody started under that name.")
            exercise = secret_exercise(kind_of(assignment), f"{assignment.secret} student {name}")
            row = self._attempts.add(
                assignment.id,
                owner=owner,
                student=student,
                normalised=name,
                code=join_codes.new(),
                exercise=exercise.model_dump(mode="json"),
                room=ROOM,
            )
        if row.owner != owner:
            if not secrets.compare_digest(code, row.code):
                raise _taken(code)
            self._attempts.move(row, owner)
        return self.attempt(owner, row.id)

    def attempt(self, owner: str | None, attempt_id: str, or_lecturer: bool = False) -> Attempt:
        if owner and (row := self._attempts.get(attempt_id)):
            assignment = self._assignments.get(row.assignment)
            is_lecturer = or_lecturer and owner == assignment.owner
            if is_lecturer or owner == row.owner:
                if assignment.released and not row.marks:  # it may have changed just before the release
                    (row,) = self._settled(assignment, [self._attempts.get(row.id) or row])
                return Attempt(row, assignment, is_revealed=is_lecturer or bool(assignment.released))
        gone = NotFound(
            "This paper is not open in this browser. It may have been moved to another, or removed. "
            "Open the assignment's link again."
        )
        raise with_api_hint(gone, "Send the key that started it.")

    def save(self, attempt: Attempt, answers: Answers, version: int | None = None) -> None:
        self._attempts.save(attempt.row, attempt.checked(answers), version)

    def submit(self, attempt: Attempt, answers: Answers) -> Attempt:
        given = attempt.checked(answers)
        marks = attempt.row.marks if attempt.row.submitted else Marks.of(attempt.paper, given).model_dump(mode="json")
        return replace(attempt, row=self._attempts.submit(attempt.row, given, marks))

    def sign_out(self, attempt: Attempt) -> None:
        """No browser has it then, until one gives its name and code."""
        self._attempts.move(attempt.row, None)

    def _settled(self, assignment: AssignmentRow, rows: list[AttemptRow]) -> list[AttemptRow]:
        """After the release, a draft is marked as it stands."""
        drafts = [Attempt(row, assignment) for row in rows if assignment.released and not row.marks]
        marks = {
            draft.row.id: Marks.of(draft.paper, draft.row.answers).model_dump(mode="json")
            for draft in giving_way(drafts)
        }
        if marks:
            self._attempts.set_marks(marks)
        return [replace(row, marks=marks[row.id]) if row.id in marks else row for row in rows]


def _tidy(text: str, what: str) -> str:
    """With single spaces, and nothing that cannot be seen."""
    if len(text) > LONGEST_NAME:
        raise Refusal(f"The {what} may have up to {LONGEST_NAME} characters.")
    if not (tidy := " ".join("".join(letter for letter in text if letter.isprintable() or letter.isspace()).split())):
        raise Refusal(f"The {what} is empty. Type one.")
    return tidy


def _taken(code: str) -> Refusal:
    if code:
        return Conflict("That is not this paper's code. Check it, or ask your lecturer for it.")
    taken = Conflict(
        "That name has already been used, in another browser. If that was you, give your paper's code: "
        "it is at the foot of the paper, and your lecturer has it too. If not, add your student number to your name."
    )
    return with_api_hint(taken, "Send it as code, or send the key that started the attempt.")
