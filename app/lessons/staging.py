"""A stage of a lesson: its model, its text with the figures filled in, and a student's run set to it."""

from contextlib import suppress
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
from app.storage import RunRow
from app.web import figures
from engine import PRUNERS, Ensemble, Model, Override, cached_property, planted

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

    @property
    def previous(self) -> "Staged":
        return staged(self.lesson.id, self.number - 1)

    @cached_property
    def settings(self) -> dict[str, object]:
        """As a run stores them."""
        return _root(self.lesson.id, self.stage.run).task.settings.model_dump(mode="json")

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
        return self.previous.question if self.number > 1 else ""

    @cached_property
    def query(self) -> dict[str, str]:
        """The workbench's parameters."""
        stage = self.stage
        query = {
            "lesson": self.lesson.id,
            "stage": self.number,
            "since": (self.previous if stage.arrow else self).model.step,  # that of its last step would mislead
            **stage.query,
        }
        if stage.node is not None or not (self.model.kind == "ensemble" or "method" in query):
            query["node"] = node_at(self.model.member(), stage.node or ()).id
        if stage.attribute:
            query["node_attribute"] = self.model.task.attribute(stage.attribute)
        return {name: str(value) for name, value in query.items()}

    def enter(self, app: Services, owner: str) -> Run:
        """The owner's run of this lesson with these settings, or a new one. Undo brings back what they did."""
        label = f"{self.lesson.id}/{self.number}"
        for row in app.library.runs(owner):
            if self.may_set(row):
                return app.runs.reset(owner, row.id, self.model, label)
        return app.runs.add(owner, f"{self.stage.run} ({self.lesson.title})", self.model, lesson=label)

    def may_set(self, row: RunRow) -> bool:
        return (row.lesson or "").startswith(f"{self.lesson.id}/") and row.settings == self.settings

    def is_model(self, model: Model) -> bool:
        return model.step == self.model.step == model.last_common_step(self.model)

    def _filled(self, text: str) -> str:
        return " ".join(texts.from_string(text).render(self.facts.names).split())


@cache
def staged(key: str, number: int) -> Staged:
    lesson = lesson_named(key)
    if not 1 <= number <= len(lesson.stages):
        raise NotFound(f"This lesson has stages 1 to {len(lesson.stages)}, not {number}.")
    return Staged(lesson, number)


def stage_for(row: RunRow, number: int | None = None) -> Staged | None:
    """A stage that uses this run: by default, the one that it was last set to. The lesson's file may have changed."""
    key, _, last = (row.lesson or "").partition("/")
    with suppress(NotFound, ValueError):
        if (stage := staged(key, number or int(last))).may_set(row):
            return stage
    return None


@cache
def _root(key: str, run: str) -> Model:
    settings = lesson_named(key).runs[run]
    example = EXAMPLES[settings.dataset]
    return planted(settings, example.table(), whole=example.whole)


def _moved(model: Model, move: Move) -> Model:
    if attribute := move.split:
        return model.edited(lambda tree: tree.split_at(0, Override(attribute=attribute, threshold=move.threshold)))
    if move.prune:
        return model.single("Pruning").pruned((PRUNERS[move.prune],))
    if move.trees:
        return model.completed(move.trees)
    if move.keep:
        assert isinstance(model, Ensemble)
        return model.kept()
    return model.stepped(move.steps) if isinstance(move.steps, int) else model.stepped()
