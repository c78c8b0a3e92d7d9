"""What the lecturer's presses do. Each gives the view to show next.

The clicker takes three presses over a node: point at it with its scores hidden, reveal them, take the step. In an
ensemble, a tree's start and its join take one press each or, with `present=trees`, the whole tree takes one.
"""

from contextlib import suppress

from app.classroom.service import Classroom
from app.errors import NothingThere
from app.explanations.finer_steps import was_searched
from app.runs.replies import keep_votes, query_after
from app.runs.service import Run
from app.runs.view import View, ViewRequest
from app.web.jobs import giving_way
from engine import Ensemble, Job, Model


class Lecture:
    def __init__(self, requested: ViewRequest, job: Job) -> None:
        requested.app.runs.row(requested.owner, requested.run_id, to_change=True)
        self._requested, self._view, self._room = requested, requested.open(job), Classroom(requested.app)
        self._by_tree = bool(self._view.ensemble) and requested.query.get("present") == "trees"

    def forward(self) -> View:
        view, run = self._view, self._view.run
        model, question = run.model, run.row.question
        if self._is_replaying:
            return self._slid(1)
        if not view.can_edit:
            return self._at(run, question.node if question else None, reveal=bool(question and question.revealed))
        if question and not question.revealed:
            return self.reveal()
        if self._by_tree:
            return self._changed_to(model.completed(1, view.job))
        node = question.node if question else self._pointed_at()
        if not question and not view.query.get("node_reveal") and _has_scores(model, node):
            return self._at(run, node, reveal=True)
        if node is None and _has_scores(model, upcoming := view.tree.next_node):
            return self._at(run, upcoming)
        after = view.tree.pruned((view.pruner,), 1, view.job) if view.pruner else model.stepped(1, view.job, node)
        return self._changed_to(after)

    def back(self) -> View:
        view, run, node = self._view, self._view.run, self._pointed_at()
        keep_votes(run)
        if self._is_replaying:
            return self._slid(-1)
        if self._by_tree and view.can_edit:
            return self._at(self._tree_undone(run))
        if node is not None or not view.can_edit:
            return self._at(run, node if view.query.get("node_reveal") else None)
        with suppress(NothingThere):
            tree, step = view.tree, view.step
            run = view.app.runs.undo(run.row.owner, run.row.id, run.row.revision)
            if run.model.step == step - 1 and _has_scores(run.model, undone := tree.step_at(tree.step).node):
                return self._at(run, undone, reveal=True)
        return self._at(run)

    def ask(self) -> View:
        """About the selected node if it is undecided, and otherwise the next."""
        requested = self._requested
        run = self._room.ask(requested.owner, requested.run_id, self._pointed_at(), requested.revision)
        return self._at(run, run.row.question.node if run.row.question else None)

    def reveal(self) -> View:
        run = self._room.reveal(self._requested.owner, self._requested.run_id, self._requested.revision)
        return self._at(run, run.row.question.node if run.row.question else None, reveal=True)

    def apply(self, attribute: int | None) -> View:
        names = {number: column.name for number, column in enumerate(self._view.task.attributes)}
        chosen = None if attribute is None else names.get(attribute, "")
        return self._at(
            self._room.apply(self._requested.owner, self._requested.run_id, chosen, self._requested.revision)
        )

    def dismiss(self) -> View:
        return self._at(self._room.dismiss(self._requested.owner, self._requested.run_id))

    @property
    def _is_replaying(self) -> bool:
        """From an earlier step, the clicker moves the slider. A leap to the latest would show the room all the rest."""
        view = self._view
        is_elsewhere = view.query.member is not None or view.path_tree is not None
        return view.revisiting and not (is_elsewhere or self._by_tree or view.run.row.question)

    def _slid(self, by: int) -> View:
        query = self._view.query.but(step=max(self._view.run_step + by, 0), node=None)
        return self._requested.view(self._view.run, query)

    def _changed_to(self, model: Model) -> View:
        row = self._view.run.row
        return self._at(self._view.app.runs.change(row.owner, row.id, row.revision, lambda _: model).after)

    def _tree_undone(self, run: Run) -> Run:
        """As far as the last time that a tree had just joined, however many steps were taken since."""
        model, runs = run.model, self._view.app.runs
        assert isinstance(model, Ensemble)
        for _ in giving_way(range(run.row.head - 1)):
            run = runs.undo(run.row.owner, run.row.id, run.row.revision)
            if isinstance(run.model, Ensemble) and run.model.newest.has_joined:
                break
        if run.model.step < (goal := model.newest.first_step - 1):  # one change, such as Finish, made many trees
            return runs.change(run.row.owner, run.row.id, run.row.revision, lambda _: model.at(goal)).after
        return run

    def _at(self, run: Run, node: int | None = None, reveal: bool = False) -> View:
        query = query_after(self._requested.query, self._view.run.model, run.model)
        return self._requested.view(run, query.but(node=node, node_reveal=1 if reveal else None))

    def _pointed_at(self) -> int | None:
        """The undecided node that the lecturer has selected, if any."""
        view = self._view
        is_stale = self._requested.revision not in (None, view.run.row.revision)
        if view.ensemble and (view.follows or is_stale):  # a tree's start is on view, or another tree's node was
            return None
        return view.node if view.can_edit and view.tree.node(view.node).is_open else None


def _has_scores(model: Model, node: int | None) -> bool:
    """Whether it is undecided, and attributes compete for it. A pure node has no answer to hide."""
    tree = model.member()
    if node is None or not 0 <= node < len(tree.live) or not tree.live[node]:
        return False
    return tree.node(node).is_open and was_searched(tree.step_of(node))
