"""What every part of the workbench is drawn from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, get_args

from fastapi import Depends, Request

from app.pages.place import Place
from app.services import Services
from app.services.cuts import Candidates
from app.services.jobs import Job
from app.services.model import Model
from app.services.pruning import Method, Pruner
from app.services.runs import Run
from app.services.study import Study
from app.web import App, Caller, path_for


@dataclass(frozen=True)
class Visit:
    """A request about a run, before the run is opened."""

    request: Request
    app: Services
    owner: str | None  # the caller, who may not be the run's owner
    run_id: str
    place: Place
    revision: int | None

    def open(self, job: Job | None = None) -> "Bench":
        return self.bench(self.app.runs.open(self.owner, self.run_id), self.place, job)

    def bench(self, run: Run, place: Place, job: Job | None = None) -> "Bench":
        if place.step is not None and place.step >= run.model.tree.step:
            place = Place.of({**place.values, "step": ""})
        return Bench(self.request, self.app, run, place, run.row.owner == self.owner, job or Job())


@dataclass(frozen=True)
class Bench:
    request: Request
    app: Services
    run: Run
    place: Place
    is_owner: bool
    job: Job = field(default_factory=Job)  # slow views report to it

    @cached_property
    def model(self) -> Model:
        """The tree being viewed: the run's latest, that of the step being revisited, or one on its path."""
        model = self.run.model if self.place.step is None else self.run.model.at(self.place.step)
        return model if self.path_tree is None else Candidates.of(model).shown(self.path_tree)

    @property
    def path_tree(self) -> int | None:
        """The tree of the cost-complexity path that is being looked at, if any."""
        return self.place.number("path_tree")

    @property
    def study(self) -> Study:
        return self.run.model.study

    @property
    def step(self) -> int:
        return self.model.tree.step

    @property
    def revisiting(self) -> bool:
        return self.place.step is not None

    @property
    def can_change(self) -> bool:
        """Whether to offer controls that change the tree."""
        return self.is_owner and not self.revisiting and self.path_tree is None

    @property
    def follows(self) -> bool:
        """Whether the selection is just that of the viewed step, rather than the viewer's own choice."""
        return self.place.node is None or self.place.node >= len(self.model.live)

    @cached_property
    def node(self) -> int:
        """The selected node, always one in the tree: for one that was cut away, the nearest above it."""
        tree = self.model.tree
        node = max(int(tree.steps[-1]["node"]), 0) if self.follows else self.place.node or 0
        while not self.model.live[node]:
            node = int(tree.nodes[node]["parent"])
        return node

    @cached_property
    def pruner(self) -> Pruner | None:
        """The one being stepped."""
        return pruner_of(self.place)

    @property
    def method(self) -> str:
        """The pruning method that is chosen or, if none is, the one in the settings."""
        return self.place.method or str(self.study.settings.pruning)

    @cached_property
    def path(self) -> str:
        return path_for(self.request, "workbench", run_id=self.run.row.id)

    def link(self, **changes: object) -> str:
        """This workbench at a changed place."""
        return self.place.but(**changes).on(self.path)

    def link_to(self, name: str, **changes: object) -> str:
        """A link that lacks only this parameter's number, for a picture with many."""
        place = self.place.but(**changes, **{name: None})
        return f"{place.on(self.path)}{'&' if place.values else '?'}{name}="

    def url(self, route: str, **parameters: object) -> str:
        """A route under this run, with the place."""
        return self.place.on(path_for(self.request, route, run_id=self.run.row.id, **parameters))

    def action(self, route: str, **parameters: object) -> str:
        """A route that changes this run, with the place and the revision."""
        return f"{self.url(route, **parameters)}{'&' if self.place.values else '?'}revision={self.run.row.revision}"


def pruner_of(place: Place) -> Pruner | None:
    return Pruner.model_validate({"method": place.method}) if place.method in get_args(Method) else None


async def _visit(request: Request, app: App, caller: Caller, run_id: str, revision: int | None = None) -> Visit:
    return Visit(request, app, caller.owner, run_id, Place.of(request.query_params), revision)


Visiting = Annotated[Visit, Depends(_visit)]


def _open(visit: Visiting) -> Bench:
    return visit.open()


OpenBench = Annotated[Bench, Depends(_open)]
