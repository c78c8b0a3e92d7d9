"""Moving a key to another browser.

A key travels only in a reply's body or a form's, and never in an address, which logs, history and referrers keep.
Only a POST changes a browser's key, so another site cannot plant its own: see `SameOriginOnly`.
"""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from app.errors import Refusal
from app.runs.services import App, Services
from app.web import Caller, path_for
from app.web.caller import Credentials, new_key, owner_of
from app.web.rendering import page, redirect
from engine import counted

router = APIRouter(prefix="/mine/key")


@router.get("")
def key_dialog(request: Request, app: App, caller: Caller) -> Response:
    return page(request, "runs/key.html", key=caller.key, belongings=_belongings(app, caller))


@router.get("/enter")
def enter_key_dialog(request: Request, app: App, caller: Caller) -> Response:
    return page(request, "runs/enter_key.html", belongings=_belongings(app, caller))


@router.post("/enter")
def enter_key(
    request: Request,
    app: App,
    caller: Caller,
    key: Annotated[str, Form()] = "",
    own: Annotated[Literal["merge", "leave"] | None, Form()] = None,
) -> Response:
    """A key that owns nothing is refused: it is a slip, or one that somebody made up and others could guess."""
    key, owners = "".join(key.split()), app.store.owners
    if (owner := owner_of(key)) is None:
        raise Refusal("That is not a key, which has 43 letters, digits, - and _. Copy it again, whole.")
    if not any(owners.belongings(owner)):
        raise Refusal("Nothing on this server belongs to that key. Copy it again, and check the server's address.")
    if caller.owner and caller.owner != owner and any(owners.belongings(caller.owner)):
        if own is None:
            raise Refusal("This browser has data or runs of its own. Reload the page, and say what becomes of them.")
        if own == "merge":
            owners.hand_over(caller.owner, owner)
    return _with_key(request, caller, key)


@router.post("/replace")
def replace_key(request: Request, app: App, caller: Caller) -> Response:
    key = new_key()
    if caller.owner and (owner := owner_of(key)):
        app.store.owners.hand_over(caller.owner, owner)
    return _with_key(request, caller, key)


@router.post("/forget")
def forget_key(request: Request, caller: Caller, kept: Annotated[bool, Form()] = False) -> Response:
    if not kept:
        raise Refusal("Without the key, its data and runs are lost. Copy it first, and then tick the box.")
    return _with_key(request, caller, "")


def _belongings(app: Services, caller: Credentials) -> str:
    """Such as "1 data set and 3 runs", or nothing."""
    counts = zip(app.store.owners.belongings(caller.owner), ("data set", "run", "assignment", "paper"), strict=True)
    return " and ".join(counted(count, noun) for count, noun in counts if count)


def _with_key(request: Request, caller: Credentials, key: str) -> Response:
    caller.cookie = key
    return redirect(request, path_for(request, "mine"))
