"""The right-hand pane: the decision at the selected node. Only what the template asks for is worked out."""

from typing import NamedTuple

from app.drawing.thresholds import ThresholdChart, threshold_chart
from app.errors import Refusal
from app.explanations import cuts, finer_steps, sentences
from app.explanations.arithmetic.digits import MOST_PLACES, PLACES
from app.explanations.arithmetic.impurity import impurity_of
from app.explanations.blocks import Block, Topic
from app.explanations.candidates import CandidateTable
from app.explanations.formatter import Formatter, capital
from app.explanations.nodes import path_text
from app.explanations.prose import Prose
from app.explanations.scoring import Scoring
from app.explanations.sentences import Verdict
from app.explanations.trials import Regrouping, override_in, trial_fields
from app.runs.query import ViewQuery
from app.runs.view import View
from engine import Action, CandidateSplit, Column, Node, Override, Reason, Step, cached_property

STAGE = "node_stage"


class Trial(NamedTuple):
    candidate: CandidateSplit | None = None
    refusal: str = ""


def places_in(query: ViewQuery) -> int:
    return min(query.number("places") or PLACES, MOST_PLACES)


class Pane:
    """The query's parameters are listed in docs/explanations.md."""

    def __init__(self, view: View) -> None:
        self.view, self.query, self.node = view, view.query, view.model.node(view.node)
        self.fmt = Formatter(view.task, places_in(view.query))
        self.prose = Prose(self.fmt.places)
        self.is_open = self.node.is_open

    @cached_property
    def step(self) -> Step:
        """At an undecided node, what growth would do."""
        model = self.view.model
        if self.view.follows and (latest := model.step_at(model.step)).action == Action.DROP:
            return latest
        return model.step_of(self.node.id)

    # What is said

    @property
    def where(self) -> str:
        step = "Undecided" if self.is_open else f"Step {self.step.number:,}"
        return f"{step} · {self.path_to(self.node)} · {self.fmt.counted(self.node.n, 'row')}"

    @staticmethod
    def path_to(node: Node) -> str:
        return "Root" if node.parent is None else path_text(node, 2)

    @cached_property
    def verdict(self) -> Verdict:
        if self.stage:
            return Verdict(self.stage.title, "")
        if self.concealed or (self.is_open and not self.shows_candidates):
            question = "Which attribute would you split on?" if self.concealed else "Not decided yet"
            return Verdict(question, sentences.undecided(self.fmt, self.node))
        said = sentences.verdict(self.fmt, self.step)
        return said._replace(headline=f"Next: {said.headline}") if self.is_open else said

    @cached_property
    def concealed(self) -> bool:
        """A lecturer asks the room first."""
        asking = self.query.get("conceal") or (self.query.get("present") and self.is_open)
        hiding = asking and not self.query.get("node_reveal") and not self.stage
        return bool(hiding) and finer_steps.was_searched(self.step)

    @cached_property
    def stages(self) -> list[finer_steps.Stage]:
        return finer_steps.stages(self.fmt, self.step) if self.is_open and self.query.number(STAGE) else []

    @property
    def stage_number(self) -> int:
        return min(self.query.number(STAGE) or 0, len(self.stages))

    @property
    def stage(self) -> finer_steps.Stage | None:
        return self.stages[self.stage_number - 1] if self.stage_number else None

    # The candidates

    @cached_property
    def shows_candidates(self) -> bool:
        asked = self.query.get("node_show") or self.query.get("node_reveal") or self.query.get("node_attribute")
        return self.has_candidates and bool(asked or (not self.is_open and finer_steps.was_searched(self.step)))

    @property
    def has_candidates(self) -> bool:
        return self.node.n > 0 and (self.is_open or self.step.reason != Reason.PURE)

    @cached_property
    def table(self) -> CandidateTable:
        return CandidateTable(self.fmt, self.step, self.query.number("node_page") or 0)

    @cached_property
    def base(self) -> CandidateSplit:
        """The candidate being looked at, before any changes of the viewer's."""
        splitter, asked = self.step.splitter, self.query.number("node_attribute")
        if asked is None or asked >= self.table.count:
            return splitter.applied or splitter.candidates_for([self.table.order[0]])[0]
        return self.table.candidates([asked])[0]

    @cached_property
    def override(self) -> Override | None:
        return override_in(self.query, self.fmt, self.step.splitter, self.base)

    @cached_property
    def trial(self) -> Trial:
        try:
            return Trial(self.step.trial(self.override) if self.override else None)
        except Refusal as refusal:
            return Trial(refusal=str(refusal))

    @property
    def candidate(self) -> CandidateSplit:
        return self.trial.candidate or self.base

    @property
    def trial_text(self) -> str:
        assert self.trial.candidate
        return sentences.tried(self.fmt, self.step.splitter, self.trial.candidate)

    @cached_property
    def chart(self) -> ThresholdChart | None:
        if self.column.kind == "nominal" or not (self.fmt.is_cut(self.base.attribute) or self.topic == "cut"):
            return None
        return threshold_chart(self.fmt, self.step.splitter, self.candidate)

    @property
    def chart_title(self) -> str:
        return f"{capital(self.fmt.criterion.fall)} at each threshold"

    @property
    def regrouping(self) -> Regrouping:
        return Regrouping.of(self.fmt, self.step.splitter, self.base, self.query)

    @property
    def column(self) -> Column:
        return self.view.task.attributes[self.base.attribute]

    # The arithmetic

    @cached_property
    def scoring(self) -> Scoring | None:
        if not self.shows_candidates or not self.candidate.branching:
            return None
        return Scoring(self.fmt, self.step, self.candidate)

    @property
    def cut_arithmetic(self) -> list[Block]:
        return [] if self.is_open else cuts.arithmetic(self.fmt, self.step)

    @property
    def own_arithmetic(self) -> list[Block]:
        """Of an undecided node or a leaf, which needs no search."""
        return [impurity_of(self.node.stats, self.fmt.criterion)] if self.node.n and not self.fmt.chaid else []

    @cached_property
    def topics(self) -> dict[str, Topic]:
        """Those called `groups` and `cut` have forms in place of blocks."""
        if self.is_open and not self.shows_candidates:
            return {}
        topics = cuts.topics(self.fmt, self.step) | (self.scoring.topics() if self.scoring else {})
        if self.shows_candidates and self.base.refusal != Reason.ONE_VALUE:
            if self.column.kind != "numeric":
                topics["groups"] = Topic("Regroup the values", list)
            if self.column.kind != "nominal" and not self.fmt.is_cut(self.base.attribute):
                topics["cut"] = Topic("Try a threshold", list)
        return topics

    @property
    def topic(self) -> str:
        return asked if (asked := self.query.get("node_topic")) in self.topics else ""

    # Links

    @property
    def trial_fields(self) -> list[str]:
        return trial_fields(self.query)

    def without_trial(self, **changes: object) -> str:
        return self.view.link(**dict.fromkeys(self.trial_fields) | changes)
