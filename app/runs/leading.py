"""How a class keeps up with the owner of a shared run: it goes where they go, and sees what their projector shows."""

from collections.abc import Sequence
from dataclasses import replace

from app.datasets.service import file_columns, is_bundled, is_id, used_columns
from app.runs.join_codes import class_for
from app.runs.view import View
from app.storage import RunRow
from app.storage.runs import Projector
from app.web.rendering import is_htmx

PRESENTING_SECONDS = 180  # presenting.js renews it, which a hidden tab may do only once a minute
LECTURE_SECONDS = 3 * 3600

# What the projector passes on of its query. Phones show the decision, whichever other view it has open.
PROJECTED = "step", "member", "path_tree", "method", "conceal", "places"
PROJECTED_OF_NODE = [
    f"node_{name}" for name in ("reveal", "stage", "between", "attribute", "page", "topic", "show", "review")
]


def led_class(row: RunRow) -> str | None:
    """The code that its owner has on the wall."""
    return row.class_code or row.code


def shown(view: View) -> View:
    """For every workbench that is sent. A press or a page in Present brings the class back; looking does not."""
    row, code = view.run.row, led_class(view.run.row)
    if not (view.is_owner and code):
        return view
    is_press, is_page = view.request.method == "POST", not is_htmx(view.request)
    if is_press or (is_page and view.is_presenting):
        view = followed(view, code)
    is_back = row.is_left and (is_press or is_page)
    return projected(view) if view.is_presenting or is_back else view


def went_on(from_run: str, view: View) -> None:
    """The caller has made or opened the run on view from another. A fork stays one of its class."""
    row, old = view.run.row, view.app.store.runs.get(from_run) if is_id(from_run) else None
    if old is None or old.id == row.id:
        return
    if old.owner == row.owner and (code := led_class(old)):
        followed(view, code, may_share=True)
    joined = old.fork_code if old.owner == row.owner else class_for(old, view.request)
    if joined and not row.fork_code:
        view.app.store.runs.set_fork_code(row.id, joined)


def followed(view: View, code: str, may_share: bool = False, was_presenting: bool = False) -> View:
    """Unasked, so only to a run that shows the class nothing new. Otherwise it is told that it is left behind."""
    row, classes = view.run.row, view.app.store.classes
    place = classes.place(code)
    if place is None or place.owner != row.owner or place.id == row.id:
        return view
    if place.is_presented and not (view.is_presenting or was_presenting):  # another window has the projector
        return view
    if code in row.codes or (may_share and _tells_nothing(row, classes.runs(code))):
        return brought(view, code, place)
    _leave(view, place)
    return view


def brought(view: View, code: str, place: RunRow) -> View:
    """The run is sealed before it is shared, so that no phone is ahead for a moment."""
    if view.is_presenting or not view.run.row.is_presented:
        view = projected(view)
    view.app.store.classes.move(code, view.run.row)
    if place.id != view.run.row.id:
        _leave(view, place)
    row = view.app.runs.row(place.owner, view.run.row.id)
    run = replace(view.run, row=row) if row.revision == view.run.row.revision else view.run
    return replace(view, run=run, is_update=False)


def projected(view: View) -> View:
    """A plain step stores nothing here: a change to the run puts its latest step on the wall by itself."""
    row, projector = view.run.row, _projector(view) if view.is_presenting else None
    if projector == row.projector:
        return view
    return replace(view, run=replace(view.run, row=view.app.store.classes.project(row, projector, PRESENTING_SECONDS)))


def is_covered(row: RunRow, by: Sequence[RunRow]) -> bool:
    """Whether all of its data that is not public can be seen in those runs."""
    return _private_columns(row) <= set().union(*map(_private_columns, by))


def _projector(view: View) -> Projector:
    query = {name: text for name in (*PROJECTED, *PROJECTED_OF_NODE) if (text := view.query.get(name)[:40])}
    if not view.follows:
        query["node"] = str(view.node)
    is_asking = view.tree.node(view.node).is_open or "conceal" in query
    return Projector(view.run.row.revision, query, hides_scores=is_asking and "node_reveal" not in query)


def _leave(view: View, place: RunRow) -> None:
    if not place.is_left:
        view.app.store.classes.project(place, Projector(place.revision, is_away=True), LECTURE_SECONDS)


def _tells_nothing(row: RunRow, shared: Sequence[RunRow]) -> bool:
    """A new run is named after its file, which the owner may have kept from the class."""
    return is_covered(row, shared) and (is_bundled(row.dataset) or row.name in {other.name for other in shared})


def _private_columns(row: RunRow) -> set[tuple[str, str]]:
    columns = {(row.dataset, name) for name in used_columns(row.settings)}
    columns |= {(file, name) for file in row.datasets[1:] for name in file_columns(row.settings)}
    return {(dataset, name) for dataset, name in columns if not is_bundled(dataset)}
