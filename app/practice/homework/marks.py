"""One student's marks, and a whole class's."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple, Self

import polars as pl
from pydantic import BaseModel

from app.datasets.reading.spreadsheets import for_spreadsheets
from app.practice.paper import Paper, PaperMark
from app.practice.wording import SLIP_NAMES
from app.storage.homework import AssignmentRow, AttemptRow
from app.web.jobs import giving_way

COLUMNS = {"student": pl.String, "mark": pl.Int64, "out_of": pl.Int64, "handed_in": pl.String}


class Marks(BaseModel):
    mark: int
    out_of: int
    marks: dict[str, PaperMark]

    @classmethod
    def of(cls, paper: Paper, answers: Mapping[str, object]) -> Self:
        marks = paper.marks(answers)
        return cls(mark=sum(mark.earned for mark in marks.values()), out_of=paper.out_of, marks=marks)

    @property
    def slips(self) -> set[str]:
        """Those that cost marks. To leave a blank is none."""
        return {mark.diagnosis for mark in self.marks.values() if mark.diagnosis and not mark.earned} - {"blank"}


class Slip(BaseModel):
    diagnosis: str
    name: str
    students: int


class Line(NamedTuple):
    attempt: AttemptRow
    marks: Marks | None  # None for a draft that is still open


class Gradebook:
    def __init__(self, assignment: AssignmentRow, attempts: list[AttemptRow]) -> None:
        self.assignment = assignment
        self.lines = [
            Line(attempt, attempt.marks and Marks.model_validate(attempt.marks))
            for attempt in giving_way(sorted(attempts, key=lambda attempt: attempt.normalised))
        ]
        self.submitted = sum(bool(attempt.submitted) for attempt in attempts)
        self.marked = [marks for _, marks in self.lines if marks]

    @property
    def mean(self) -> float | None:
        return fmean(marks.mark for marks in self.marked) if self.marked else None

    @property
    def slips(self) -> list[Slip]:
        """The commonest first. A student counts once for each."""
        counts = Counter(slip for marks in self.marked for slip in sorted(marks.slips))
        return [
            Slip(diagnosis=slip, name=SLIP_NAMES.get(slip, slip), students=students)
            for slip, students in counts.most_common()
        ]

    @property
    def csv(self) -> bytes:
        rows = [
            (row.student, marks.mark, marks.out_of, row.submitted and row.submitted.isoformat(timespec="seconds"))
            for row, marks in self.lines
            if marks
        ]
        parts = pl.DataFrame([[*COLUMNS]], orient="row"), pl.DataFrame(rows, COLUMNS, orient="row")
        return b"".join(for_spreadsheets(parts))
