"""What a request looks at. `model_on_view` is the one way from a run to the Model that a page or a reply is about."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Query, Request

from app.runs.query import ViewQuery
from app.runs.service import Run
from app.runs.services import App, Services
from app.web import Caller, path_for
from app.web.caller import credentials
from app.web.jobs import current_job
from app.web.sizes import Size, frame_size
from engine import (
    METHODS,
    PRUNERS,
    Ensemble,
    Job,
    Model,
    Pruner,
    Reason,
    Refusal,
    Task,
    TreeModel,
    Using,
    cached_property,
    nearest_kept,
)


def model_on_view(run: Run, step: int | None = None, path_tree: int | None = None, using: Using | None = None) -> Model:
    """The run's latest model or that of an earlier step, or else a tree on that one's cost-complexity path."""
    model = run.model if step is None else run.model.at(step)
    if path_tree is not None:
        model = model.single("The cost-complexity path").path().shown(path_tree)
    return model.using(using)


@dataclass(frozen=True)
class ViewRequest:
    """A request about a run, before the run is opened."""

    request: Request
    app: Services
    owner: str | None  # the caller, who may not be the run's owner
    run_id: str
    query: ViewQuery
    revision: int | None

    def open(self, job: Job | None = None) -> "View":
        return self.view(self.app.runs.open(self.owner, self.run_id), self.query, job)

    def view(self, run: Run, query: ViewQuery, job: Job | None = None) -> "View":
        is_owner = run.row.owner == self.owner
        return View(self.request, self.app, run, _settled(query, run.model), is_owner, job or current_job())


def _settled(query: ViewQuery, model: Model) -> ViewQuery:
    """Without what would be shown anyway. A form's `to_round` and `to_tree`, from 1, become the step and the member."""
    needless = {"to_round", "to_tree"}
    if isinstance(model, Ensemble):
        needless |= {"method", "path_tree"}  # it is not pruned
        if (rounds := query.number("to_round")) is not None:
            query = query.but(step=model.step_after(rounds) if rounds < model.rounds else None, node=None)
        if tree := query.number("to_tree"):
            query = query.but(member=tree - 1)
    step = model.step if query.step is None else min(query.step, model.step)
    newest = model.member_at(step).number if isinstance(model, Ensemble) else 0
    needless |= {*["step"] * (step == model.step), *["member"] * ((query.member or 0) >= newest)}
    if needless.isdisjoint(query.values):
        return query
    return ViewQuery({name: text for name, text in query.values.items() if name not in needless})


@dataclass(frozen=True)
class View:
    request: Request
    app: Services
    run: Run
    query: ViewQuery
    is_owner: bool
    job: Job = field(default_factory=current_job)  # slow views report to it
    is_update: bool = False  # of a page that has the header and the menus already

    @cached_property
    def model(self) -> Model:
        return model_on_view(self.run, self.query.step, self.path_tree)

    @property
    def ensemble(self) -> Ensemble | None:
        return self.model if isinstance(self.model, Ensemble) else None

    @property
    def member(self) -> int:
        """The number of the tree on view: the one asked for, or else the newest."""
        newest, asked = self.ensemble.newest.number if self.ensemble else 0, self.query.member
        return newest if asked is None else min(asked, newest)

    @cached_property
    def tree(self) -> TreeModel:
        """What the frame shows, and nodes are in: the model itself, or one member on a task of its own."""
        return self.model.member(self.member)

    @property
    def path_tree(self) -> int | None:
        """The tree of the cost-complexity path that is being looked at, if any."""
        return self.query.number("path_tree")

    @property
    def task(self) -> Task:
        return self.run.model.task

    @property
    def step(self) -> int:
        return self.model.step

    @property
    def run_step(self) -> int:
        """The run's own step that is on view. A tree of the path goes on from there with cuts that the run lacks."""
        return self.run.model.step if self.query.step is None else self.query.step

    @property
    def revisiting(self) -> bool:
        return self.query.step is not None

    @property
    def can_change(self) -> bool:
        """Whether to offer controls that change the run."""
        return self.is_owner and not self.revisiting and self.path_tree is None

    @property
    def can_edit(self) -> bool:
        """Whether to offer changes by hand to the tree on view. Of an ensemble's, only the newest takes any."""
        return self.can_change and (not self.ensemble or self.member == self.ensemble.newest.number)

    @property
    def is_presenting(self) -> bool:
        return self.is_owner and bool(self.query.get("present"))

    def size(self, frame: str, usual: Size) -> Size:
        """The room for a picture. Until the browser has measured it, that is what it usually has at 1280x720."""
        return frame_size(self.request, frame, usual)

    @property
    def follows(self) -> bool:
        """Whether the selection is just that of the viewed step, rather than the viewer's own choice."""
        return self.query.node is None or self.query.node >= len(self.tree.live)

    @cached_property
    def node(self) -> int:
        """The selected node, always one in the tree: for one that was cut away, the nearest above it."""
        model = self.tree
        if self.follows and self.pruner:
            is_news = model.step_at(model.step).reason in (Reason.BY_HAND, *METHODS[self.pruner.method].reasons)
            if not is_news and (first := self._pruners_first_node()) is not None:
                return first
        node = model.node(max(model.step_at(model.step).node, 0) if self.follows else self.query.node or 0)
        while not model.live[node.id] and (above := node.above):
            node = above
        return node.id

    def _pruners_first_node(self) -> int | None:
        """Where the chosen method will cut next or, if nowhere, came nearest to it."""
        if pruner := self.reviewing:
            with suppress(Refusal):
                if (after := self.tree.pruned((pruner,), 1, self.job)) is not self.tree:
                    return after.step_at(after.step).node
        return self.nearest_kept

    @cached_property
    def nearest_kept(self) -> int | None:
        """Once the chosen method has nothing left to cut, the node that it came nearest to cutting."""
        with suppress(Refusal):  # the banner says why
            return nearest_kept(self.tree, self.reviewing, self.job) if self.reviewing else None
        return None

    @cached_property
    def pruner(self) -> Pruner | None:
        """The one being stepped."""
        return pruner_of(self.query, self.run.model)

    @property
    def reviewing(self) -> Pruner | None:
        """The same, where its verdicts are shown: to the owner, and on phones, whose query is the projector's."""
        is_latest = not self.revisiting and self.path_tree is None
        return self.pruner if is_latest and (self.is_owner or self.run.row.is_presented) else None

    @property
    def method(self) -> str:
        """The pruning method that is chosen or, if none is, the one in the settings."""
        return self.pruner.method if self.pruner else str(self.task.settings.pruning)

    @cached_property
    def path(self) -> str:
        return path_for(self.request, "workbench", run_id=self.run.row.id)

    def link(self, **changes: object) -> str:
        """This workbench with a changed query."""
        return self.query.but(**changes).on(self.path)

    def link_to(self, name: str, **changes: object) -> str:
        """A link that lacks only this parameter's number, for a picture with many."""
        query = self.query.but(**changes, **{name: None})
        return f"{query.on(self.path)}{'&' if query.values else '?'}{name}="

    def url(self, route: str, **parameters: object) -> str:
        """A route under this run, with the query."""
        return self.query.on(path_for(self.request, route, run_id=self.run.row.id, **parameters))

    def action(self, route: str, **parameters: object) -> str:
        """A route that changes this run, with the query and the revision."""
        return f"{self.url(route, **parameters)}{'&' if self.query.values else '?'}revision={self.run.row.revision}"


def pruner_of(query: ViewQuery, model: Model) -> Pruner | None:
    """In Present, where one key does everything, it waits for the tree to be grown."""
    return None if query.get("present") and model.is_growing else PRUNERS.get(query.method)


async def _view_request(request: Request, run_id: str, revision: int | None = None) -> ViewRequest:
    """Without dependencies of its own, each of which would add to the cost of every step."""
    app, owner = request.app.state.services, credentials(request).owner
    return ViewRequest(request, app, owner, run_id, ViewQuery.of(request.query_params), revision)


RequestedView = Annotated[ViewRequest, Depends(_view_request)]


def _open(requested: RequestedView) -> View:
    return requested.open()


OpenView = Annotated[View, Depends(_open)]


# The same for the API, which refuses what a page passes over.

AtStep = Annotated[int | None, Query(description="The model as it was after this step. By default, the latest.")]
PathTree = Annotated[
    int | None, Query(ge=0, description="A tree of GET /prune/path instead, from 0. Past the last, it is the root.")
]
UsingWhich = Annotated[Using | None, Query(description="By default the rules if they are pruned, or else the tree.")]


def _open_run(app: App, caller: Caller, run_id: str) -> Run:
    return app.runs.open(caller.owner, run_id)


OpenRun = Annotated[Run, Depends(_open_run)]


def _viewed_model(run: OpenRun, step: AtStep = None, path_tree: PathTree = None, using: UsingWhich = None) -> Model:
    return model_on_view(run, step, path_tree, using)


ViewedModel = Annotated[Model, Depends(_viewed_model)]
