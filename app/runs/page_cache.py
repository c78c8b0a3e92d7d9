"""A class's forks mostly pass through the same trees, so one rendering serves all who have the same view.

It is made for a stand-in run and an anonymous request, so it can hold nothing of any one user's but what its key holds.
The stand-in's id and revision are random, and are replaced with the caller's as the page is sent.
"""

import hashlib
import secrets
import weakref
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from app.runs.service import Run
from app.runs.view import View
from app.web.rendering import is_htmx
from engine import event_of

MOST_CELLS, MOST_TREE_BYTES = 50_000, 200_000  # a lesson's size; nothing this small takes long enough to be stopped
ANY_ID, ANY_REVISION = secrets.token_hex(12), 10**17 + secrets.randbelow(10**17)
ANY_TIME = datetime.fromtimestamp(0, UTC)


def anonymous(request: Request, htmx: bool = False) -> Request:
    """Without the caller's headers or query, for rendering what others will be sent too."""
    kept = {name: request.scope[name] for name in ("type", "method", "app", "root_path")}
    return Request(kept | {"path": "/", "headers": [(b"hx-request", b"true")] * htmx, "query_string": b""})


def cached_page(view: View, name: str, make: Callable[[View], Response]) -> Response:
    """What `make` gives for this view. `name` tells one `make` from another."""
    request, run, row, tree = view.request, view.run, view.run.row, view.run.model.tree
    is_small = len(view.task.table) * len(view.task.table.names) <= MOST_CELLS
    is_plain = (
        is_htmx(request) and not (row.shared or row.origin) and not any(key[:1] == "_" for key in request.query_params)
    )
    if not (is_plain and is_small and tree.nbytes <= MOST_TREE_BYTES):
        return make(view)
    head = 1 + run.can_undo
    anyones = replace(row, id=ANY_ID, owner="", revision=ANY_REVISION, head=head, length=head + run.can_redo)
    anyones = replace(anyones, lesson=None, state_version=0, size=0, created=ANY_TIME, updated=ANY_TIME)
    stand_in = replace(view, request=anonymous(request, htmx=True), run=Run(anyones, run.model))
    log = hashlib.sha256(event_of(run.model)).digest()
    key = name, weakref.ref(view.task), log, row.name, head, anyones.length, view.query.encoded
    body = view.app.cache.fetch((row.dataset, key), lambda: bytes(make(stand_in).body), transient=True)
    return HTMLResponse(
        body.replace(ANY_ID.encode(), row.id.encode()).replace(b"%d" % ANY_REVISION, b"%d" % row.revision)
    )
