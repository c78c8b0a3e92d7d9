"""Running a study, and finding its result again.

The owner's latest result is stored with the run. A viewer writes nothing there: theirs is cached, and their URL says
what they asked for, so that another process can work it out too.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from app.errors import Refusal, TooLarge
from app.runs.query import ViewQuery
from app.runs.view import View
from app.storage.cache import Key
from app.web.caller import credentials
from engine import Fingerprints, Input, cached_property, fingerprints

Plan = TypeVar("Plan", bound=Input)
Found = TypeVar("Found")

MOST_BYTES = 1_000_000


class Result(BaseModel, Generic[Plan, Found]):
    format: Literal[1]  # raise it when the same fields come to mean something else
    plan: Plan
    model: Fingerprints  # of the one that it was run on
    found: Found


@dataclass(frozen=True)
class StudyForm(Generic[Plan]):
    key: str
    label: str
    plan: type[Plan]


@dataclass(frozen=True)
class Study(StudyForm[Plan], Generic[Plan, Found]):
    """One whose result is kept."""

    found: type[Found]
    run: Callable[[View, Plan], Found]
    basis: Callable[[Fingerprints], str] = lambda model: ""  # what of the model its figures depend on
    drawn: Callable[[View, Found], object] = lambda view, found: None  # for its template, at the size of its frames
    runs: Callable[[Plan], set[str]] = lambda plan: set()  # the ids of those that it takes trees from

    def is_private(self, view: View, plan: Plan) -> bool:
        """Whether it shows other runs, which only the person who asked may see."""
        return bool(self.runs(plan) - {view.run.row.id})

    @cached_property
    def result(self) -> type[Result[Plan, Found]]:
        return Result[self.plan, self.found]  # type: ignore[name-defined]

    @property
    def parameter(self) -> str:
        """In a viewer's query: the basis of their own result, a dot, and its plan."""
        return f"own_{self.key}"


@dataclass(frozen=True)
class Kept:
    """A result, beside the model on view."""

    study: Study[Any, Any]
    plan: Any
    found: Any
    same_tree: bool
    stale: bool  # running it again would give other figures
    is_own: bool  # rather than the owner's, seen by a viewer


def run_study(view: View, study: Study[Plan, Found], plan: Plan) -> ViewQuery:
    """Returns the query that shows the result."""
    content = _worked_out(view, study, plan)
    if view.is_owner:
        view.job.report("Keeping the result")  # the last moment at which it can be stopped
        view.app.store.results.set_study(view.run.row, study.key, content)
        return view.query
    asked = f"{study.basis(fingerprints(view.model))}.{plan.model_dump_json(exclude_unset=True)}"
    view.app.cache.put(_cache_key(view, study, asked, plan), content, transient=True)
    return view.query.but(**{study.parameter: asked})


def latest_result(view: View, studies: Sequence[Study[Any, Any]]) -> Kept | None:
    """Of whichever of these was run last. A viewer's own comes before the owner's."""
    for study in studies if not view.is_owner else ():
        if content := _viewers_own(view, study):
            return _read(view, study, content, is_own=True)
    by_key = {study.key: study for study in studies}
    stored = view.app.store.results.latest_study(view.run.row.id, by_key)
    kept = _read(view, by_key[stored[0]], stored[1], view.is_owner) if stored else None
    return None if kept and not view.is_owner and kept.study.is_private(view, kept.plan) else kept


def _worked_out(view: View, study: Study[Plan, Found], plan: Plan) -> bytes:
    result = study.result(format=1, plan=plan, model=fingerprints(view.model), found=study.run(view, plan))
    if len(content := result.model_dump_json(exclude_unset=True).encode()) > MOST_BYTES:
        raise TooLarge("This result is too large to keep. Ask for fewer trees.")
    return content


def _read(view: View, study: Study[Any, Any], content: bytes, is_own: bool) -> Kept | None:
    try:
        result = study.result.model_validate_json(content)
    except ValidationError:  # another version wrote it
        return None
    then, now = result.model, fingerprints(view.model)
    return Kept(study, result.plan, result.found, then == now, study.basis(then) != study.basis(now), is_own)


def _viewers_own(view: View, study: Study[Any, Any]) -> bytes | None:
    """One that this process lacks is worked out only if that gives the same figures."""
    if not (asked := view.query.get(study.parameter)):
        return None
    basis, _, text = asked.partition(".")
    try:
        plan = study.plan.model_validate_json(text)
    except ValidationError:
        return None
    key = _cache_key(view, study, asked, plan)
    content: bytes | None = view.app.cache.get(key)
    if content is None and basis == study.basis(fingerprints(view.model)):
        content = b""  # also kept if it is refused, or every click would try again
        with suppress(Refusal):
            content = _worked_out(view, study, plan)
        view.app.cache.put(key, content, transient=True)
    return content


def _cache_key(view: View, study: Study[Any, Any], asked: str, plan: Input) -> Key:
    whose = credentials(view.request).owner if study.is_private(view, plan) else None
    return view.run.row.dataset, ("study", view.run.row.id, study.key, asked, whose)
