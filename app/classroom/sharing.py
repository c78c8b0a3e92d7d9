"""Sharing a run, and joining one by its code."""

from dataclasses import dataclass
from typing import Annotated

import segno
from fastapi import APIRouter, Form, Request, Response

from app.classroom.service import Classroom
from app.errors import NotFound, Refusal, status_of
from app.runs import join_codes
from app.runs.leading import led_class
from app.runs.query import ViewQuery
from app.runs.services import App, Services
from app.runs.view import RequestedView, View, ViewRequest
from app.web import path_for
from app.web.addresses import ADDRESS_COOKIE, PublicUrl, public_url
from app.web.rendering import page, redirect

router = APIRouter()

QUIET_ZONE = 4  # modules of white around a QR code, as its standard asks
CLASS_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Invitation:
    """The ways into a shared run. None of them grants more than viewing."""

    view: View
    public: PublicUrl
    code: str

    @classmethod
    def of(cls, view: View) -> "Invitation":
        return cls(view, public_url(view.request, view.app.config), join_codes.formatted(led_class(view.run.row) or ""))

    def address(self, route: str) -> str:
        return self.public.base + str(self.view.request.app.url_path_for(route, run_id=self.view.run.row.id))

    @property
    def step_address(self) -> str:
        """Of the model on view, however the run goes on."""
        view, member = self.view, self.view.query.member
        return (
            ViewQuery().but(step=view.run_step, member=member, path_tree=view.path_tree).on(self.address("workbench"))
        )

    @property
    def join_address(self) -> str:
        return f"{self.public.base}/join"

    @property
    def code_address(self) -> str:
        return f"{self.join_address}?code={led_class(self.view.run.row)}"

    @property
    def link(self) -> str:
        """The run's own leads to its own class, which may not be the one on the wall."""
        return self.code_address if len(self.view.run.row.codes) > 1 else self.address("workbench")

    @property
    def qr(self) -> tuple[int, str]:
        """The side and the SVG path. It holds the join code, which makes coarser modules than the link would."""
        matrix = segno.make_qr(self.code_address, error="l").matrix
        dark = [(x, y) for y, row in enumerate(matrix, QUIET_ZONE) for x, on in enumerate(row, QUIET_ZONE) if on]
        return len(matrix) + 2 * QUIET_ZONE, "".join(f"M{x} {y}h1v1h-1z" for x, y in dark)


@router.get("/runs/{run_id}/share")
def share_dialog(requested: RequestedView) -> Response:
    requested.app.runs.row(requested.owner, requested.run_id, to_change=True)
    view = requested.open()
    return page(requested.request, "classroom/share.html", view=view, invitation=Invitation.of(view))


@router.post("/runs/{run_id}/share")
def start_sharing(requested: RequestedView) -> Response:
    Classroom(requested.app).share(requested.owner, requested.run_id)
    return _to_dialog(requested)


@router.post("/runs/{run_id}/withdraw")
def stop_sharing(requested: RequestedView) -> Response:
    Classroom(requested.app).withdraw(requested.owner, requested.run_id)
    return _to_dialog(requested)


@router.post("/runs/{run_id}/share/address")
def choose_address(requested: RequestedView, address: Annotated[str, Form()]) -> Response:
    requested.app.runs.row(requested.owner, requested.run_id, to_change=True)
    if address not in public_url(requested.request, requested.app.config).choices:
        raise Refusal("This computer no longer has that address. Close this, and open it again to see those it has.")
    response = _to_dialog(requested)
    response.set_cookie(ADDRESS_COOKIE, address, path=requested.app.config.root_path or "/", httponly=True)
    return response


@router.get("/join")
def join_page(request: Request, app: App, code: str = "") -> Response:
    if not code:
        return page(request, "classroom/join.html", code="", refusal=None)
    try:
        place = Classroom(app).place(code)
    except NotFound as refusal:
        return page(request, "classroom/join.html", status_of(refusal), code=code, refusal=refusal)
    return in_class(redirect(request, path_for(request, "live_page", run_id=place.id)), app, join_codes.parsed(code))


def in_class(response: Response, app: Services, code: str) -> Response:
    """The browser remembers the class for the day, so that every page can lead back to it."""
    response.set_cookie(join_codes.CLASS_COOKIE, code, CLASS_SECONDS, path=app.config.root_path or "/", httponly=True)
    return response


def _to_dialog(requested: ViewRequest) -> Response:
    """htmx follows the redirect, and gets the dialog's content."""
    url = requested.query.on(path_for(requested.request, "share_dialog", run_id=requested.run_id))
    return Response(status_code=303, headers={"location": url})
