"""What every part of the workbench is drawn from."""

from dataclasses import dataclass, field
from typing import Annotated, get_args

from fastapi import Depends, Request

from app.runs.query import ViewQuery
from app.runs.service import Run
from app.runs.services import App, Services
from app.web import Caller, path_for
from app.web.jobs import QueuedJob
from engine.data.task import Task
from engine.jobs import Job
from engine.memo import cached_property
from engine.model import Model
from engine.pruning.path import Candidates
from engine.pruning.plan import Method, Pruner


@dataclass(frozen=True)
class Visit:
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
        if query.step is not None and query.step >= run.model.step:
            query = ViewQuery.of({**query.values, "step": ""})
        return View(self.request, self.app, run, query, run.row.owner == self.owner, job or QueuedJob())


@dataclass(frozen=True)
class View:
    request: Request
    app: Services
    run: Run
    query: ViewQuery
    is_owner: bool
    job: Job = field(default_factory=QueuedJob)  # slow views report to it

    @cached_property
    def model(self) -> Model:
        """The tree being viewed: the run's latest, that of the step being revisited, or one on its path."""
        model = self.run.model if self.query.step is None else self.run.model.at(self.query.step)
        return model if self.path_tree is None else Candidates.of(model).shown(self.path_tree)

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
    def revisiting(self) -> bool:
        return self.query.step is not None

    @property
    def can_change(self) -> bool:
        """Whether to offer controls that change the tree."""
        return self.is_owner and not self.revisiting and self.path_tree is None

    @property
    def follows(self) -> bool:
        """Whether the selection is just that of the viewed step, rather than the viewer's own choice."""
        return self.query.node is None or self.query.node >= len(self.model.live)

    @cached_property
    def node(self) -> int:
        """The selected node, always one in the tree: for one that was cut away, the nearest above it."""
        tree = self.model.tree
        node = max(int(tree.steps[-1]["node"]), 0) if self.follows else self.query.node or 0
        while not self.model.live[node]:
            node = int(tree.nodes[node]["parent"])
        return node

    @cached_property
    def pruner(self) -> Pruner | None:
        """The one being stepped."""
        return pruner_of(self.query)

    @property
    def method(self) -> str:
        """The pruning method that is chosen or, if none is, the one in the settings."""
        return self.query.method or str(self.task.settings.pruning)

    @cached_property
    def path(self) -> str:
        return path_for(self.request, "workbench", run_id=self.run.row.id)

    def link(self, **changes: object) -> str:
        """This workbench at a changed place."""
        return self.query.but(**changes).on(self.path)

    def link_to(self, name: str, **changes: object) -> str:
        """A link that lacks only this parameter's number, for a picture with many."""
        query = self.query.but(**changes, **{name: None})
        return f"{query.on(self.path)}{'&' if query.values else '?'}{name}="

    def url(self, route: str, **parameters: object) -> str:
        """A route under this run, with the place."""
        return self.query.on(path_for(self.request, route, run_id=self.run.row.id, **parameters))

    def action(self, route: str, **parameters: object) -> str:
        """A route that changes this run, with the place and the revision."""
        return f"{self.url(route, **parameters)}{'&' if self.query.values else '?'}revision={self.run.row.revision}"


def pruner_of(query: ViewQuery) -> Pruner | None:
    return Pruner.model_validate({"method": query.method}) if query.method in get_args(Method) else None


async def _visit(request: Request, app: App, caller: Caller, run_id: str, revision: int | None = None) -> Visit:
    return Visit(request, app, caller.owner, run_id, ViewQuery.of(request.query_params), revision)


Visiting = Annotated[Visit, Depends(_visit)]


def _open(visit: Visiting) -> View:
    return visit.open()


OpenView = Annotated[View, Depends(_open)]
