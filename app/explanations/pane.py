"""The Decision view: the decision at the selected node. Only what the template asks for is worked out."""

from typing import NamedTuple

from app.drawing.thresholds import ThresholdChart, threshold_chart
from app.errors import Refusal
from app.explanations import cuts, finer_steps, outputs, sentences
from app.explanations.arithmetic.digits import MOST_PLACES, PLACES
from app.explanations.arithmetic.impurity import impurity_of
from app.explanations.between.pane import Between
from app.explanations.blocks import Block, Topic
from app.explanations.candidates import CandidateTable, Row
from app.explanations.formatter import Formatter, capital, joined
from app.explanations.nodes import path_text
from app.explanations.prose import Prose
from app.explanations.rates import rate_sentence
from app.explanations.reviews import Review, can_review, review_on_view
from app.explanations.scoring import Scoring
from app.explanations.sentences import Verdict
from app.explanations.thresholds import Thresholds, ThresholdTable
from app.explanations.trials import Regrouping, override_in, trial_fields
from app.runs.query import ViewQuery
from app.runs.view import View
from app.web import path_for
from app.web.sizes import Size
from engine import Action, CandidateSplit, Column, Node, Override, Reason, Step, cached_property

STAGE, THRESHOLDS_PAGE = "node_stage", "node_thresholds"
TALL_WINDOW = 650  # by the height of the tree's frame, which stands beside the view
MOST_CUTS = 6  # that name a trial
FEW_CLASSES = 3  # more need a taller chart


class Trial(NamedTuple):
    candidate: CandidateSplit | None = None
    refusal: str = ""


class TopicLink(NamedTuple):
    key: str
    title: str
    href: str
    is_open: bool


def places_in(query: ViewQuery) -> int:
    return min(query.number("places") or PLACES, MOST_PLACES)


class Pane:
    """The query's parameters are listed in docs/page.md."""

    def __init__(self, view: View) -> None:
        self.view, self.query, self.node = view, view.query, view.tree.node(view.node)
        self.places = places_in(view.query)
        self.fmt = Formatter(view.tree.task, self.places).for_spread(view.tree.node(0).stats)
        self.prose = Prose(self.fmt.places)
        self.is_open, self.asked = self.node.is_open, view.query.number("node_attribute")
        if self.asked is not None and self.asked >= len(view.tree.task.attributes):
            self.asked = None

    @cached_property
    def between(self) -> Between | None:
        """In an ensemble, the tree's own steps: one of them may be shown in place of a node."""
        ensemble, wants_node = self.view.ensemble, self._asks_for_candidates or bool(self.query.number(STAGE))
        return Between(self.view, ensemble, self.places, wants_node) if ensemble else None

    @cached_property
    def step(self) -> Step:
        """At an undecided node, what growth would do."""
        model = self.view.tree
        if self.view.follows and (latest := model.step_at(model.step)).action in (Action.DROP, Action.SMOOTH):
            return latest
        return model.step_of(self.node.id)

    @cached_property
    def review(self) -> Review | None:
        """What pruning makes of the node: while a method is chosen, or on request, since it can take as long."""
        if self.is_open or self._asks_for_candidates or self.query.get("conceal"):
            return None
        is_asked = self.view.reviewing or self.query.get("node_review")
        return review_on_view(self.view, self.fmt) if is_asked else None

    @property
    def hides_review(self) -> bool:
        return not self.is_open and not self.review and can_review(self.view)

    # What is said

    @property
    def where(self) -> str:
        earlier = self.view.ensemble.members[self.view.member].first_step if self.view.ensemble else 0
        if self.is_open or self.review:
            step = self.review.method if self.review else "Undecided"
        else:
            step = f"Step {earlier + (self.step.number or 0):,}"
        held_out = rate_sentence(self.view.tree, self.node.id)
        return " · ".join(filter(None, (step, self.path_to(self.node), self.fmt.rows(self.node.n), held_out)))

    @staticmethod
    def path_to(node: Node) -> str:
        return "Root" if node.parent is None else path_text(node, 2)

    @cached_property
    def verdict(self) -> Verdict:
        if self.review:
            return self.review.verdict
        if self.stage:
            return Verdict(self.stage.title, "")
        if self.concealed or (self.is_open and not self.shows_candidates):
            question = "Which attribute would you split on?" if self.concealed else "Not decided yet"
            return Verdict(question, sentences.undecided(self.fmt, self.node))
        said = sentences.verdict(self.fmt, self.step)
        return said._replace(headline=f"Next: {said.headline}") if self.is_open else said

    @property
    def leads_with_remark(self) -> bool:
        """It follows any candidates, unless it is about a leaf's value, whose arithmetic comes before them."""
        return not self.listed[0] or bool(self.fmt.task.residuals_of and self.step.action == Action.LEAF)

    @cached_property
    def concealed(self) -> bool:
        """A lecturer asks the room first."""
        asking = self.query.get("conceal") or (self.query.get("present") and self.is_open)
        hiding = asking and not self.query.get("node_reveal") and not self.stage
        return bool(hiding) and finer_steps.was_searched(self.step)

    @cached_property
    def stages(self) -> list[finer_steps.Stage]:
        return finer_steps.stages(self.fmt, self.step) if self.is_open else []

    @property
    def stage_number(self) -> int:
        return min(number, len(self.stages)) if (number := self.query.number(STAGE)) else 0

    @cached_property
    def stage(self) -> finer_steps.Stage | None:
        return self.stages[self.stage_number - 1] if self.stage_number else None

    # The candidates

    @property
    def _asks_for_candidates(self) -> bool:
        return bool(self.query.get("node_show") or self.query.get("node_reveal")) or self.asked is not None

    @cached_property
    def shows_candidates(self) -> bool:
        if self._asks_for_candidates:
            return self.has_candidates
        return not self.is_open and not self.review and finer_steps.was_searched(self.step)

    @property
    def offer(self) -> str:
        """The link to the candidates, where they are not shown."""
        if self.review:
            return "Why it was split" if self.node.is_split else "Why it is a leaf"
        return "Show the candidates" if not self.shows_candidates and self.has_candidates else ""

    @property
    def has_candidates(self) -> bool:
        return self.node.n > 0 and (self.is_open or self.step.reason != Reason.PURE)

    @cached_property
    def table(self) -> CandidateTable:
        comparing = self.query.get("swap") or self.query.get("node_topic") == "others"
        return CandidateTable(self.fmt, self.step, self.query.number("node_page") or 1, bool(comparing))

    @cached_property
    def listed(self) -> tuple[list[Row], str]:
        """The table's rows, and the note under them. Asked for first, the candidates are all made at once."""
        if self.stage:
            return self.table.scored(self.stage.scored) if self.stage.scored else ([], "")
        if self.concealed:
            return self.table.concealed(), ""
        return self.table.scored(self.table.on_page) if self.shows_candidates else ([], "")

    @cached_property
    def base(self) -> CandidateSplit:
        """The candidate being looked at, before any changes of the viewer's."""
        if self.asked is not None:
            return self.table.candidates([self.asked])[0]
        return self.step.splitter.applied or self.table.candidates(self.table.order[:1])[0]

    @cached_property
    def column(self) -> Column:
        return self.view.tree.task.attributes[self.base.attribute]

    # A split of the viewer's own

    @cached_property
    def override(self) -> Override | None:
        """The one that the query describes, or else the candidate that was picked in place of the tree's."""
        if own := self.trial_fields and override_in(self.query, self.fmt, self.step.splitter, self.base):
            return own
        return None if self.asked in (None, self.table.chosen) else Override(attribute=self.column.name)

    @cached_property
    def trial(self) -> Trial:
        if not self.override:
            return Trial()
        if self.base.branching and not self.override.cuts and self.override.groups is None:
            return Trial(self.base)
        try:
            return Trial(self.step.trial(self.override))
        except Refusal as refusal:
            return Trial(refusal=str(refusal))

    @cached_property
    def candidate(self) -> CandidateSplit:
        return self.trial.candidate or self.base

    @property
    def trial_text(self) -> str:
        return sentences.tried(self.fmt, self.step.splitter, self.candidate)

    @property
    def trial_name(self) -> str:
        split, name = self.candidate.branching, self.column.name
        if self.override and self.override.cuts[1:]:  # as they were told apart
            return f"{name} at {joined(map(str, self.override.cuts), MOST_CUTS)}"
        return f"{name} {self.fmt.test(split)}" if split and split.threshold is not None else name

    @property
    def regrouping(self) -> Regrouping:
        return Regrouping.of(self.fmt, self.step.splitter, self.base, self.query)

    @cached_property
    def thresholds(self) -> Thresholds | None:
        if self.column.kind == "nominal":
            return None
        return Thresholds(self.fmt, self.step.splitter, self.base.attribute) or None

    @property
    def threshold_table(self) -> ThresholdTable:
        assert self.thresholds
        return self.thresholds.table(self.candidate, self.query.number(THRESHOLDS_PAGE))

    @property
    def leads_with_chart(self) -> bool:
        """Under a full page of candidates it would be off a laptop's screen, so there it waits to be asked for."""
        is_large = self.query.get("swap") or self.view.size("tree", Size(0, 0)).height >= TALL_WINDOW
        has_room = self.table.page.pages == 1 or bool(is_large)
        return (has_room or self.asked is not None) and self.fmt.is_cut(self.base.attribute)

    @property
    def has_chart(self) -> bool:
        return (self.leads_with_chart or self.topic in ("cut", "thresholds")) and bool(self.thresholds)

    @property
    def has_tall_chart(self) -> bool:
        return len(self.view.tree.task.classes) > FEW_CLASSES

    def chart_size(self, measured: bool) -> Size:
        """Where nothing measures it, it is as narrow as a phone has it, since its text may grow but not shrink."""
        height = 208 if self.has_tall_chart else 148
        return self.view.size("thresholds", Size(359, height)) if measured else Size(310, height)

    def chart(self, size: Size) -> ThresholdChart:
        assert self.thresholds
        return threshold_chart(self.thresholds, self.candidate, size)

    @property
    def chart_title(self) -> str:
        return f"{capital(self.fmt.criterion.fall)} by threshold"

    # The arithmetic

    @cached_property
    def scoring(self) -> Scoring | None:
        if not self.shows_candidates or not self.candidate.branching:
            return None
        return Scoring(self.fmt, self.step, self.candidate)

    @property
    def cut_arithmetic(self) -> list[Block]:
        if self.is_open or self.review:
            return self.review.blocks if self.review else []
        return cuts.arithmetic(self.fmt, self.step) or outputs.arithmetic(self.fmt, self.step, self.view.ensemble)

    @property
    def own_arithmetic(self) -> list[Block]:
        """Of an undecided node or a leaf, which needs no search."""
        return [impurity_of(self.node.stats, self.fmt.criterion)] if self.node.n and not self.fmt.chaid else []

    @cached_property
    def topics(self) -> dict[str, Topic]:
        """Those that have no blocks have a template of their own."""
        if self.review:
            return self.review.topics
        if self.is_open and not self.shows_candidates:
            return {}
        topics = cuts.topics(self.fmt, self.step) | (self.scoring.topics() if self.scoring else {})
        if self.shows_candidates and self.base.attribute in self.step.splitter.varying:
            if self.column.kind != "numeric":
                topics["groups"] = Topic("Regroup the values", list)
            if self.column.kind != "nominal":
                if not self.leads_with_chart:
                    topics["cut"] = Topic("Try a threshold", list)
                topics["thresholds"] = Topic("All thresholds", list)
        return topics

    @cached_property
    def topic(self) -> str:
        return asked if (asked := self.query.get("node_topic")) in self.topics else ""

    # Links. Each costs as much as a row of a table, so those that differ in one value share their beginning.

    @cached_property
    def trial_fields(self) -> list[str]:
        return trial_fields(self.query)

    def link_to(self, name: str, **changes: object) -> str:
        """Without the viewer's own split, and lacking only this parameter's value."""
        dropped = dict.fromkeys(field for field in (*self.trial_fields, THRESHOLDS_PAGE) if field != name)
        return self.view.link_to(name, **dropped | changes)

    @property
    def reset_link(self) -> str:
        """From a split of the viewer's own to the attribute's candidate, and from that to the tree's."""
        return self.view.link(**dict.fromkeys([*(self.trial_fields or ["node_attribute"]), THRESHOLDS_PAGE]))

    @property
    def topic_links(self) -> list[TopicLink]:
        """The open one closes. Regrouping and cutting start afresh."""
        start, links = self.view.link_to("node_topic"), []
        for key, topic in self.topics.items():
            href = self.link_to("node_topic") if self.trial_fields and key in ("groups", "cut") else start
            links.append(TopicLink(key, topic.title, href if key == self.topic else href + key, key == self.topic))
        return links

    @property
    def stops_url(self) -> str:
        path = path_for(self.view.request, "threshold_stops", run_id=self.view.run.row.id)
        return self.query.but(node=self.node.id, node_attribute=self.base.attribute).on(path)

    @property
    def wants_latex(self) -> bool:
        return "_latex" in self.view.request.query_params
