"""The security headers of every reply. A route that sets one of them keeps its own."""

import re

from starlette.requests import Request
from starlette.types import Message, Receive, Send

from app.config import Config
from app.web.middleware import HttpMiddleware, on_start

# For what is the same to everyone and an embed fetches. In a sandboxed frame, even its own server is another origin.
ANY_ORIGIN = {"access-control-allow-origin": "*"}
ORIGIN = re.compile(r"https?://[A-Za-z0-9.-]+(:[0-9]+)?(?=/)")


def content_security_policy(frame_ancestors: str = "'none'", own: str = "'self'") -> str:
    """Our own files only, and no inline script or style. A page that may be embedded names who may embed it.

    Anyone is said by naming no one: to a browser, `*` leaves out a local file and a sandboxed page.
    """
    policy = f"default-src {own}; img-src {own} data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'"
    return policy if "*" in frame_ancestors.split() else f"{policy}; frame-ancestors {frame_ancestors}"


def embed_headers(request: Request, config: Config) -> dict[str, str]:
    """They name the server, since in a sandboxed frame Safari takes 'self' to mean no one."""
    addresses = f"{request.scope['scheme']}://{request.headers.get('host')}/", f"{config.public_url}/"
    own = ["'self'", *(found[0] for address in addresses if (found := ORIGIN.match(address)))]
    return {"content-security-policy": content_security_policy(config.frame_ancestors, " ".join(own))}


DEFAULTS = {
    b"content-security-policy": content_security_policy().encode(),
    b"x-content-type-options": b"nosniff",
    # Links hold run ids. Not "no-referrer", under which browsers blank the Origin that the cross-site check reads.
    b"referrer-policy": b"same-origin",
    b"permissions-policy": b"camera=(), microphone=(), geolocation=()",
    b"cache-control": b"no-store",
}
HTTPS_DEFAULTS = DEFAULTS | {b"cross-origin-opener-policy": b"same-origin"}  # browsers complain of it over HTTP


class SecurityHeaders(HttpMiddleware):
    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        defaults = HTTPS_DEFAULTS if request.scope["scheme"] == "https" else DEFAULTS

        def add_headers(start: Message) -> None:
            own = dict(start["headers"])
            start["headers"] = [*start["headers"], *(item for item in defaults.items() if item[0] not in own)]

        await self.app(request.scope, receive, on_start(send, add_headers))
