"""Requests that are turned away before a route sees them: cross-site changes and bodies that are too large."""

from pydantic import ByteSize
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Send

from app.errors import Forbidden, TooLarge, with_api_hint
from app.web.caller import credentials
from app.web.middleware import HttpMiddleware

SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
FORM_BYTES = 1 << 16  # room for the rest of the form around an uploaded file


class SameOriginOnly(HttpMiddleware):
    """Refuses a change that another site asked a browser to make, by headers that no page can forge."""

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        # Another site can send a Bearer header only after a CORS preflight, which is never granted.
        if request.method not in SAFE_METHODS and not credentials(request).is_bearer and _is_cross_origin(request):
            refusal = Forbidden("This request came from another site, so nothing was changed. Use Treestep's own page.")
            raise with_api_hint(refusal, "Or send your key as Authorization: Bearer KEY.")
        await self.app(request.scope, receive, send)


def _is_cross_origin(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP browsers send only Origin. A request with neither header is not from a browser.
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def is_upload(request: Request) -> bool:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower() == "multipart/form-data"


class BodyLimit(HttpMiddleware):
    """Uploads are spooled to disk and may be large. Any other body is parsed in memory, so its limit is lower."""

    def __init__(self, app: ASGIApp, max_upload_bytes: int, max_request_bytes: int) -> None:
        super().__init__(app)
        upload, other = (
            ByteSize(size).human_readable(decimal=True, separator=" ") for size in (max_upload_bytes, max_request_bytes)
        )
        self.upload = max_upload_bytes + FORM_BYTES, f"The file is over the limit of {upload}. Send a part of it."
        self.other = max_request_bytes, f"The request is over the limit of {other}. Send less, or upload it as a file."

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        room, detail = self.upload if is_upload(request) else self.other
        if int(request.headers.get("content-length", 0)) > room:
            raise TooLarge(detail)

        async def receive_within_limit() -> Message:
            nonlocal room
            message = await receive()
            room -= len(message.get("body", b""))
            if room < 0:
                raise HTTPException(413, detail)  # FastAPI's body parser turns any other exception into a 400
            return message

        await self.app(request.scope, receive_within_limit, send)
