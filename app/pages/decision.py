"""The right-hand pane: the decision at the selected node. Only what the template asks for is worked out."""

from functools import cached_property
from typing import NamedTuple

from app.arithmetic.digits import MOST_PLACES, PLACES
from app.arithmetic.impurity import impurity_of
from app.drawing.thresholds import ThresholdChart, threshold_chart
from app.errors import Refusal
from app.pages.bench import Bench
from app.pages.candidates import CandidateTable
from app.pages.place import Place
from app.pages.prose import Prose
from app.pages.trials import Regrouping, override_in, trial_fields
from app.services.overrides import Override, trial
from app.tables import Column
from app.wording import cuts, finer_steps, sentences
from app.wording.passages import Block, Topic
from app.wording.scoring import Scoring, is_cut
from app.wording.sentences import Verdict
from app.wording.voice import MEASURES, Voice, capital
from engine.candidates import Candidate
from engine.codes import Action, Reason, State
from engine.decisions import Decision

STAGE = "node_stage"


class Trial(NamedTuple):
    candidate: Candidate | None = None
    refusal: str = ""


def places_in(place: Place) -> int:
    return min(place.number("places") or PLACES, MOST_PLACES)


class Pane:
    """The place's parameters are listed in docs/explanations.md."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.place, self.tree = bench, bench.place, bench.model.tree
        self.voice = Voice(bench.study, places_in(bench.place))
        self.prose = Prose(self.voice.places)
        self.is_open = bool(self.tree.nodes[bench.node]["state"] == State.OPEN)

    @cached_property
    def decision(self) -> Decision:
        """At an undecided node, what growth would do."""
        bench, last = self.bench, self.tree.steps[-1]
        if last["action"] == Action.DROP and bench.follows:
            return bench.model.decision_of(bench.step)
        return bench.model.decision_at(bench.node)

    # What is said

    @property
    def where(self) -> str:
        node = self.bench.node
        step = "Undecided" if self.is_open else f"Step {self.decision.step:,}"
        path = self.voice.path(self.tree, node, 2) if node else "Root"
        return f"{step} · {path} · {self.voice.counted(self.tree.nodes[node]['n'], 'row')}"

    @cached_property
    def verdict(self) -> Verdict:
        if self.stage:
            return Verdict(self.stage.title, "")
        if self.concealed or (self.is_open and not self.shows_candidates):
            question = "Which attribute would you split on?" if self.concealed else "Not decided yet"
            return Verdict(question, sentences.undecided(self.voice, self.tree, self.bench.node))
        said = sentences.verdict(self.voice, self.decision)
        return said._replace(headline=f"Next: {said.headline}") if self.is_open else said

    @cached_property
    def concealed(self) -> bool:
        """A lecturer asks the room first."""
        asking = self.place.get("conceal") or (self.place.get("present") and self.is_open)
        hiding = asking and not self.place.get("node_reveal") and not self.stage
        return bool(hiding) and finer_steps.was_searched(self.decision)

    @cached_property
    def stages(self) -> list[finer_steps.Stage]:
        return finer_steps.stages(self.voice, self.decision) if self.is_open and self.place.number(STAGE) else []

    @property
    def stage_number(self) -> int:
        return min(self.place.number(STAGE) or 0, len(self.stages))

    @property
    def stage(self) -> finer_steps.Stage | None:
        return self.stages[self.stage_number - 1] if self.stage_number else None

    # The candidates

    @cached_property
    def shows_candidates(self) -> bool:
        asked = self.place.get("node_show") or self.place.get("node_reveal") or self.place.get("node_attribute")
        return self.has_candidates and bool(asked or (not self.is_open and finer_steps.was_searched(self.decision)))

    @property
    def has_candidates(self) -> bool:
        node = self.tree.nodes[self.bench.node]
        return bool(node["n"] > 0) and (self.is_open or self.decision.reason != Reason.PURE)

    @cached_property
    def table(self) -> CandidateTable:
        return CandidateTable(self.voice, self.decision, self.place.number("node_page") or 0)

    @cached_property
    def base(self) -> Candidate:
        """The candidate being looked at, before any changes of the viewer's."""
        working, asked = self.decision.working, self.place.number("node_attribute")
        if asked is None or asked >= len(working.found):
            return working.applied or working.candidates_for([self.table.order[0]])[0]
        return self.table.candidates([asked])[0]

    @cached_property
    def override(self) -> Override | None:
        return override_in(self.place, self.voice, self.decision.working, self.base)

    @cached_property
    def trial(self) -> Trial:
        try:
            return Trial(trial(self.bench.study, self.decision.working, self.override) if self.override else None)
        except Refusal as refusal:
            return Trial(refusal=str(refusal))

    @property
    def candidate(self) -> Candidate:
        return self.trial.candidate or self.base

    @property
    def trial_text(self) -> str:
        assert self.trial.candidate
        return sentences.tried(self.voice, self.decision.working, self.trial.candidate)

    @cached_property
    def chart(self) -> ThresholdChart | None:
        if self.column.kind == "nominal" or not (is_cut(self.voice, self.base.attribute) or self.topic == "cut"):
            return None
        return threshold_chart(self.voice, self.decision.working, self.candidate)

    @property
    def chart_title(self) -> str:
        return f"{capital(MEASURES[self.voice.measure].fall)} at each threshold"

    @property
    def regrouping(self) -> Regrouping:
        return Regrouping.of(self.voice, self.decision.working, self.base, self.place)

    @property
    def column(self) -> Column:
        return self.bench.study.attributes[self.base.attribute]

    # The arithmetic

    @cached_property
    def scoring(self) -> Scoring | None:
        if not self.shows_candidates or not self.candidate.branching:
            return None
        return Scoring(self.voice, self.decision.working, self.candidate)

    @property
    def cut_arithmetic(self) -> list[Block]:
        return [] if self.is_open else cuts.arithmetic(self.voice, self.decision)

    @property
    def own_arithmetic(self) -> list[Block]:
        """Of an undecided node or a leaf, which needs no search."""
        node = self.bench.node
        if not self.tree.nodes[node]["n"] or self.voice.chaid:
            return []
        return [impurity_of(self.tree.stats_of(node), self.voice.measure)]

    @cached_property
    def topics(self) -> dict[str, Topic]:
        """Those called `groups` and `cut` have forms in place of blocks."""
        if self.is_open and not self.shows_candidates:
            return {}
        topics = cuts.topics(self.voice, self.decision) | (self.scoring.topics() if self.scoring else {})
        if self.shows_candidates and self.base.refusal != Reason.ONE_VALUE:
            if self.column.kind != "numeric":
                topics["groups"] = Topic("Regroup the values", list)
            if self.column.kind != "nominal" and not is_cut(self.voice, self.base.attribute):
                topics["cut"] = Topic("Try a threshold", list)
        return topics

    @property
    def topic(self) -> str:
        return asked if (asked := self.place.get("node_topic")) in self.topics else ""

    # Links

    @property
    def trial_fields(self) -> list[str]:
        return trial_fields(self.place)

    def without_trial(self, **changes: object) -> str:
        return self.bench.link(**dict.fromkeys(self.trial_fields) | changes)


def decision_view(bench: Bench) -> Pane:
    return Pane(bench)
