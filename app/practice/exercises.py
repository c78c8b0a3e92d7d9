"""An exercise as plain data: what was ordered, and all that the student is given."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from app.datasets.reading import ReadOptions
from app.runs.service import Run
from app.runs.services import Services
from app.runs.settings import RunSettings
from engine import Input, Model, Override, start

SEEDS = 1_000_000
PART = "Part"  # the column that tells new rows from the others, in a run

Rows = list[list[str]]
TopicName = Literal[
    "splits", "regression", "classify", "pruning", "pessimistic_pruning", "adaboost", "gradient_boosting"
]
CriterionName = Literal["entropy", "gain_ratio", "gini", "error"]

TOPICS: dict[TopicName, str] = {
    "splits": "Choosing splits",
    "regression": "A regression split",
    "classify": "Classifying rows",
    "pruning": "Reduced-error pruning",
    "pessimistic_pruning": "Pessimistic pruning",
    "adaboost": "AdaBoost",
    "gradient_boosting": "Gradient boosting",
}
CRITERIA: dict[CriterionName, str] = {
    "entropy": "ID3, by information gain",
    "gain_ratio": "ID3, by gain ratio",
    "gini": "CART, by Gini",
    "error": "Error rate",
}


class Size(NamedTuple):
    rows: int
    attributes: int


SIZES = {"small": Size(8, 3), "medium": Size(12, 4), "large": Size(16, 4)}
OWN_ROWS = {"classify": (4, 6, 8), "pruning": (12, 16, 20), "pessimistic_pruning": (24, 36, 48)}  # by size


class ExerciseKind(Input):
    """What sort of exercise to draw."""

    topic: TopicName = "splits"
    criterion: CriterionName = Field(
        "entropy", description="Of the topic `splits`: ID3 by information gain, gain ratio or error, or CART by Gini."
    )
    size: Literal["small", "medium", "large"] = Field("medium", description="In most topics, 8, 12 or 16 rows.")
    numeric: bool = Field(False, description="Whether one attribute is a number, which has to be cut.")

    @classmethod
    def choices(cls) -> dict[str, dict[Any, str]]:
        """For a form: the values of each field, in words."""
        sizes = {name: name.capitalize() for name in SIZES}
        numeric = {"false": "All nominal", "true": "One numeric"}
        return {"topic": TOPICS, "criterion": CRITERIA, "size": sizes, "numeric": numeric}

    @property
    def rows(self) -> int:
        """That the student works with."""
        return OWN_ROWS[self.topic][list(SIZES).index(self.size)] if self.topic in OWN_ROWS else SIZES[self.size].rows

    @property
    def summary(self) -> str:
        subject = CRITERIA[self.criterion] if self.topic == "splits" else TOPICS[self.topic]
        attributes = "one numeric attribute" if self.numeric else "nominal attributes"
        return f"{subject}; {self.rows} rows; {attributes}."


class ExerciseParameters(ExerciseKind):
    """The same values always give the same exercise."""

    seed: int = Field(ge=0, lt=SEEDS)


class Exercise(BaseModel):
    """It holds all that its paper is made from, so a stored one outlasts any change to the themes or the drawing."""

    model_config = ConfigDict(frozen=True)

    parameters: ExerciseKind
    name: str
    columns: list[str]  # the target is the last
    rows: Rows
    settings: dict[str, Any]
    new_rows: Rows = []  # that the tree has not learned from
    splits: list[Override] = []  # of a tree that is given: at node 0, node 1, ...
    rounds: int = 0  # of boosting, that come before the one that is asked about
    supposed: Override | None = None  # a split of the root, whose larger branch is asked about too
    is_whole: bool = False  # whether the student is to grow the whole tree

    @property
    def csv(self) -> bytes:
        rows = [self.columns, *self.rows]
        if self.new_rows:
            parts = [PART, *["train"] * len(self.rows), *["validation"] * len(self.new_rows)]
            rows = [[part, *row] for part, row in zip(parts, rows + self.new_rows, strict=True)]
        return "".join(f"{','.join(row)}\n" for row in rows).encode()

    @property
    def kinds(self) -> dict[str, str]:
        cells = zip(self.columns, self.rows[0], strict=True)
        return {name: "numeric" if cell.isdigit() else "nominal" for name, cell in cells}

    def misread(self, at: int) -> Self:
        """With that row in the other class."""
        *cells, label = self.rows[at]
        row = [*cells, next(other[-1] for other in self.rows if other[-1] != label)]
        return self.model_copy(update={"rows": [*self.rows[:at], row, *self.rows[at + 1 :]]})

    def model(self) -> Model:
        """As far as it is given. Nothing of it is stored."""
        table, new = self._table(self.rows), self._table(self.new_rows) if self.new_rows else None
        return self._given(start(table, self.columns[-1], validation_dataset=new, columns=self.kinds, **self.settings))

    def start(self, app: Services, owner: str) -> Run:
        """A data set and a run of the student's own."""
        options = ReadOptions.model_validate({"encoding": "utf-8", "kinds": self.kinds, "target": self.columns[-1]})
        held_out = {"hold_out_by": PART} if self.new_rows else {"validation": 0}
        settings = RunSettings.checked({"dataset": ""} | held_out | self.settings)
        run = app.library.start(owner, self.csv, f"{self.name}.csv", options, settings)
        return app.runs.change(owner, run.row.id, None, self._given).after if self.splits or self.rounds else run

    def _given(self, model: Model) -> Model:
        for node, split in enumerate(self.splits):
            model = model.member().split_at(node, split)
        return model.grown() if self.splits else model.completed(self.rounds)

    def _table(self, rows: Rows) -> dict[str, list[int | str]]:
        return {
            name: [int(cell) if cell.isdigit() else cell for cell in cells]
            for name, *cells in zip(self.columns, *rows, strict=True)
        }
