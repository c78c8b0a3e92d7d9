"""A stage of a lesson: its model, its text with the figures filled in, and a student's run set to it."""

from dataclasses import dataclass
from functools import cache

import jinja2

from app.datasets.examples import EXAMPLES
from app.errors import NotFound
from app.explanations.formatter import joined
from app.lessons.content import Lesson, Move, Stage, lesson_named
from app.lessons.facts import Facts, facts_of, node_at
from app.runs.service import Run
from app.runs.services import Services
from app.web import figures
from engine import Ensemble, Model, Override, Pruner, cached_property, planted

# It makes plain text, which a page then escapes.
texts = jinja2.Environment(
    undefined=jinja2.StrictUndefined, finalize=lambda value: figures.fixed(value) if isinstance(value, float) else value
)
texts.filters |= {show.__name__: show for show in (figures.fixed, figures.percent, figures.amount, figures.short)}
texts.filters["listed"] = lambda items: joined(map(str, items))


@dataclass(frozen=True, eq=False)
class Staged:
    lesson: Lesson
    number: int  # from 1

    @property
    def stage(self) -> Stage:
        return self.lesson.stages[self.number - 1]

    @cached_property
    def model(self) -> Model:
        model = _root(self.lesson.id, self.stage.run)
        for move in self.stage.do:
            model = _moved(model, move)
        return model

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.model, lambda number: staged(self.lesson.id, number).facts)

    @cached_property
    def text(self) -> str:
        return self._filled(self.stage.text)

    @cached_property
    def question(self) -> str:
        return self._filled(self.stage.question)

    @property
    def answered(self) -> str:
        """The question that its text answers."""
        return staged(self.lesson.id, self.number - 1).question if self.number > 1 else ""

    @cached_property
    def query(self) -> dict[str, str]:
        """The workbench's parameters."""
        stage = self.stage
        query = {
            "lesson": self.lesson.id,
            "stage": self.number,
            "since": self.model.step,  # a stage is many steps, so the arrow of the last would mislead
            **stage.query,
        }
        if stage.node is not None or self.model.kind != "ensemble":
            query["node"] = node_at(self.model.member(), stage.node or ()).id
        if stage.attribute:
            query["node_attribute"] = self.model.task.attribute(stage.attribute)
        return {name: str(value) for name, value in query.items()}

    def enter(self, app: Services, owner: str) -> Run:
        """The run that this part of the lesson made for the owner, or a new one. Undo brings back what they did."""
        part, settings = f"{self.lesson.id}/{self.stage.run}", self.model.task.settings.model_dump(mode="json")
        for row in app.library.runs(owner):
            if row.lesson == part and row.settings == settings:  # the lesson's file may have changed
                return app.runs.reset(owner, row.id, self.model)
        return app.runs.add(owner, f"{self.stage.run} ({self.lesson.title})", self.model, lesson=part)

    def _filled(self, text: str) -> str:
        return " ".join(texts.from_string(text).render(self.facts.names).split())


@cache
def staged(key: str, number: int) -> Staged:
    lesson = lesson_named(key)
    if not 1 <= number <= len(lesson.stages):
        raise NotFound(f"This lesson has stages 1 to {len(lesson.stages)}, not {number}.")
    return Staged(lesson, number)


@cache
def _root(key: str, run: str) -> Model:
    settings = lesson_named(key).runs[run]
    example = EXAMPLES[settings.dataset]
    return planted(settings, example.table(), whole=example.whole)


def _moved(model: Model, move: Move) -> Model:
    if attribute := move.split:
        return model.edited(lambda tree: tree.split_at(0, Override(attribute=attribute, threshold=move.threshold)))
    if move.prune:
        return model.single("Pruning").pruned((Pruner(method=move.prune),))
    if move.trees:
        return model.completed(move.trees)
    if move.keep:
        assert isinstance(model, Ensemble)
        return model.kept()
    return model.stepped(move.steps) if isinstance(move.steps, int) else model.stepped()
