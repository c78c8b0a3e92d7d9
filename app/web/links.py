"""Paths that stay right when the app is served under a prefix."""

from functools import cache

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Send

from app.web.middleware import HttpMiddleware


def path_for(request: Request, route: str, /, **parameters: object) -> str:
    """The path of a named route, or of a file: `path_for(request, "static", path="app.css")`."""
    path = _pattern(request.app, route, *parameters).format(*parameters.values())
    return f"{request.scope.get('root_path', '')}{path}"


@cache  # FastAPI tries every route in turn, which is slow beside a step
def _pattern(app: Starlette, route: str, *names: str) -> str:
    """The route's path, with {0}, {1} and so on for these parameters."""
    return str(app.url_path_for(route, **{name: f"{{{number}}}" for number, name in enumerate(names)}))


def is_under(path: str, prefix: str) -> bool:
    return f"{path}/".startswith(f"{prefix}/")


class PathPrefix(HttpMiddleware):
    """Serves the app under a prefix, whether or not the proxy strips it."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        super().__init__(app)
        self.prefix = prefix

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        scope = request.scope
        scope["root_path"] = self.prefix
        if not is_under(scope["path"], self.prefix):
            scope["path"] = self.prefix + scope["path"]
            scope["raw_path"] = self.prefix.encode() + scope["raw_path"]
        await self.app(scope, receive, send)
