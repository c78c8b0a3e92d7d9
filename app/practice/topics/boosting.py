"""What a round of AdaBoost and one of gradient boosting have in common. The round's tree is given."""

from typing import ClassVar, Self

from app.errors import Refusal
from app.explanations.between.steps import Working
from app.explanations.blocks import Block
from app.explanations.nodes import branch_sentence
from app.practice.exercises import Exercise
from app.practice.quiz import Answers, Quiz
from app.practice.themes import Draw
from engine import ENSEMBLE_NAMES, Ensemble, EnsembleMethod, Model, Node

WORKED = range(16)  # the rows that a working lists
ROUNDS = 5  # of an exercise's run, for those who go on


class Round(Quiz):
    """Of the newest tree of an ensemble, which has just joined it."""

    method: ClassVar[EnsembleMethod]
    shows_tree = False  # whose boxes hold the answers

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.tree, self.number = ensemble, ensemble.member(), ensemble.newest.number
        super().__init__(ensemble, self.tree.node())
        self.title = f"Round {self.number // ensemble.per_round + 1:,}"

    @classmethod
    def on_run(cls, model: Model, node: int | None) -> Self | None:
        if not isinstance(model, Ensemble) or model.task.settings.ensemble != cls.method:
            raise Refusal(f"This run is not one of {ENSEMBLE_NAMES[cls.method]}.")
        return cls(model.completed(1)) if model.is_growing else None

    @classmethod
    def of(cls, exercise: Exercise) -> Self:
        model = exercise.model()
        assert isinstance(model, Ensemble)
        return cls(model.completed(1))

    @classmethod
    def stumps(cls, draw: Draw, rounds: int, **settings: object) -> Exercise:
        """On rows in which every column varies."""
        attributes = dict(draw.shuffled(draw.attributes(draw.size.attributes - 2 - draw.kind.numeric).items()))
        is_regression = cls.method == "gradient_boosting"
        columns = [*attributes, draw.theme.amount[0] if is_regression else draw.theme.target]
        settings |= {"ensemble": cls.method, "algorithm": "cart", "max_depth": 1, "trees": ROUNDS}
        while True:
            rows = draw.rows(attributes, draw.size.rows, is_regression)
            if all(len(set(column)) > 1 for column in zip(*rows, strict=True)):
                return draw.exercise(columns, rows, settings, rounds=rounds)

    def advanced(self, answers: Answers) -> Ensemble:
        return self.ensemble

    @property
    def branches(self) -> dict[str, Node]:
        """Of the root, by their conditions."""
        return {branch_sentence(child): child for child in self.tree.walk(self.node.children)}


def written(working: Working) -> list[Block]:
    return [working.sentence, *working.blocks, *working.rows]
