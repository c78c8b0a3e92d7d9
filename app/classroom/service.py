"""Sharing a run, joining it by code, and asking the room for the next split."""

import hashlib
import secrets
import time
from dataclasses import dataclass, replace

from app.errors import Conflict, NotFound, NothingThere, Refusal
from app.explanations.optimal import is_unsearched
from app.runs import join_codes, leading
from app.runs.service import TRIES, Run, at_revision
from app.runs.services import Services
from app.runs.view import View
from app.storage import Question, RunRow
from app.storage.retrying import retry_on_conflict
from engine import Ensemble, Model, Override, TreeModel, listed, quoted


@dataclass(frozen=True)
class Option:
    number: int
    attribute: str
    votes: int


@dataclass(frozen=True)
class Poll:
    """A question as someone may see it. Viewers get the tally only with the answer, lest they follow the crowd."""

    question: Question
    options: list[Option]  # in column order
    counted: bool

    @property
    def total(self) -> int:
        return sum(option.votes for option in self.options)

    @property
    def leaders(self) -> list[Option]:
        most = max(option.votes for option in self.options)
        return [option for option in self.options if option.votes == most > 0]


class Classroom:
    def __init__(self, app: Services) -> None:
        self._store, self._runs = app.store, app.runs

    # Sharing

    def share(self, owner: str | None, run_id: str, revision: int | None = None) -> Run:
        """Sharing again keeps the code."""
        row = at_revision(self._runs.row(owner, run_id, to_change=True), revision)
        if not row.shared:
            self._store.runs.share(row.id, join_codes.new())
        return self._runs.open(owner, run_id)

    def withdraw(self, owner: str | None, run_id: str, revision: int | None = None) -> Run:
        """With every run of its class."""
        for code in at_revision(self._runs.row(owner, run_id, to_change=True), revision).codes:
            self._store.classes.withdraw(code)
        return self._runs.open(owner, run_id)

    def place(self, typed: str) -> RunRow:
        """The run that the class with this code is at."""
        row = self._store.classes.place(join_codes.parsed(typed))
        if row is None:
            raise NotFound(f"No shared run has that code. Check its {join_codes.LENGTH} letters and digits.")
        return row

    def bring(self, view: View, typed: str | None) -> View:
        """One of its owner's classes to the run on view, which shares it. By default, the one that has been there."""
        code = join_codes.parsed(typed or leading.led_class(view.run.row) or "")
        place = self._store.classes.place(code)
        if place is None or place.owner != view.run.row.owner:
            raise NotFound("You have no such class. It may have ended: share this run to start another.")
        return leading.brought(view, code, place)

    # Asking the room

    def ask(self, owner: str | None, run_id: str, node: int | None, revision: int | None = None) -> Run:
        """About an undecided node, by default the next. It replaces any question, and ends when the run changes.

        So in an ensemble the node is always the newest tree's.
        """
        run = self._owned(owner, run_id, revision)
        if not run.row.shared:
            raise Conflict("Nobody can vote on a private run. Share it first.")
        tree = run.model.member()
        node = tree.next_to_split if node is None else node
        if node is None:
            is_more = isinstance(run.model, Ensemble) and len(run.model.members) < run.model.size
            way_on = (
                "Step on to the next tree" if is_more and run.model.is_growing else "Go back a step, or start again"
            )
            raise Conflict(f"No undecided node is left to split. {way_on}.")
        tree.check_node(node)
        if not tree.node(node).is_open:
            raise Refusal(f"Node {node} is already decided. Ask about an undecided node.")
        if tree.task.settings.is_optimal and is_unsearched(tree.step_of(node)):
            raise Refusal("The search for the best tree comes first. Take a step and go back, then ask the room.")
        if not (options := _options(tree, node)):
            raise Refusal("No attribute divides this node's rows, so there is nothing to vote on. Pick another node.")
        if len(options) == 1 and tree.splitter_at(node).drawn is not None:
            raise Refusal(
                f"Only {quoted(tree.task.attributes[options[0]].name)} was drawn for this node, so there is nothing to "
                "vote on. Draw more attributes at a node, or use bagging."
            )
        question = Question(secrets.token_hex(6), node, options, until=time.time() + leading.LECTURE_SECONDS)
        return Run(self._store.runs.ask(run.row, question), run.model)

    def reveal(self, owner: str | None, run_id: str, revision: int | None = None) -> Run:
        """Close the vote, and open the scores to viewers."""
        run = self._owned(owner, run_id, revision)
        return Run(self._store.runs.ask(run.row, replace(_question(run.row), revealed=True)), run.model)

    def dismiss(self, owner: str | None, run_id: str, revision: int | None = None) -> Run:
        run = self._owned(owner, run_id, revision)
        return Run(self._store.runs.ask(run.row, None), run.model)

    def apply(self, owner: str | None, run_id: str, attribute: str | None, revision: int | None = None) -> Run:
        """Split on the attribute with the most votes. `attribute` settles a tie."""
        run = self._owned(owner, run_id, revision)
        poll = self.poll(owner, run)
        leaders = [option.attribute for option in poll.leaders]
        if not leaders:
            raise Conflict("Nobody has voted yet. Wait for a vote, or reveal the scores.")
        if attribute not in leaders and (attribute is not None or len(leaders) > 1):
            raise Conflict(f"The most votes are now for {listed(leaders)}. Name the attribute to apply, among those.")
        node, chosen = poll.question.node, leaders[0] if attribute is None else attribute
        return self._runs.change(owner, run_id, run.row.revision, lambda model: _split(model, node, chosen)).after

    def vote(self, voter: str, run_id: str, attribute: str | int, question_id: str | None = None) -> Run:
        """For an attribute, by name or number. Each key has one vote, and may change it until the reveal."""

        def attempt() -> Run:
            run = self._runs.watch(voter, run_id)
            question, task = run.row.question, run.model.task
            if question is None or question.revealed or question_id not in (None, question.id):
                raise NothingThere("That vote has closed. Wait for the next question.")
            choice = task.attribute(attribute) if isinstance(attribute, str) else attribute
            if choice not in question.options:
                names = [task.attributes[option].name for option in question.options]
                raise Refusal(f"{quoted(str(attribute))} is not on the ballot. Choose among {listed(names, 12)}.")
            self._store.votes.cast(run.row, _token(question, voter), choice)
            return run

        return retry_on_conflict(attempt, TRIES)

    def choice_of(self, voter: str | None, row: RunRow) -> int | None:
        return self._store.votes.choice(row.id, _token(row.question, voter)) if row.question and voter else None

    def poll(self, caller: str | None, run: Run) -> Poll:
        question, attributes = _question(run.row), run.model.task.attributes
        counted = question.revealed or caller == run.row.owner
        tally = self._store.votes.tally(run.row.id) if counted else {}
        options = [Option(number, attributes[number].name, tally.get(number, 0)) for number in question.options]
        return Poll(question, options, counted)

    def _owned(self, owner: str | None, run_id: str, revision: int | None) -> Run:
        self._runs.row(owner, run_id, to_change=True)
        run = self._runs.open(owner, run_id)
        at_revision(run.row, revision)
        return run


def _options(tree: TreeModel, node: int) -> list[int]:
    """The attributes that vary at the node and, in a forest, were drawn for it."""
    if not tree.node(node).n:
        return []
    splitter = tree.splitter_at(node)
    return [attribute for attribute in splitter.varying if splitter.drawn is None or splitter.drawn[attribute]]


def _split(model: Model, node: int, attribute: str) -> Model:
    """A room that agrees with the algorithm has overruled nothing."""
    grown = model.stepped(1, node=node)
    agrees = grown.member().node(node).attribute == attribute
    return grown if agrees else model.edited(lambda tree: tree.split_at(node, Override(attribute=attribute)))


def _question(row: RunRow) -> Question:
    if row.question is None:
        raise NotFound("The room is not being asked anything just now.")
    return row.question


def _token(question: Question, voter: str) -> str:
    """Differs from question to question, so that the table of votes holds no owner."""
    return hashlib.sha256(f"{question.id} {voter}".encode()).hexdigest()[:32]
