"""Puts the shared layers around the routes."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from app.config import Config
from app.web import docs, problems
from app.web.caller import Identify
from app.web.compression import Compression
from app.web.guards import BodyLimit, SameOriginOnly
from app.web.headers import SecurityHeaders
from app.web.links import PathPrefix
from app.web.middleware import AccessLog
from app.web.static import mount_static
from app.web.streams import EndStreams, OpenStreams
from app.web.throttle import Throttle


def install_shell(app: FastAPI, config: Config) -> None:
    app.state.streams = OpenStreams()
    app.exception_handler(RequestValidationError)(problems.invalid_request)
    app.exception_handler(HTTPException)(problems.http_error)
    app.user_middleware += [  # outermost first
        Middleware(PathPrefix, config.root_path),
        *([Middleware(AccessLog)] if config.access_log else []),
        Middleware(SecurityHeaders),
        Middleware(Compression),
        Middleware(Identify),
        Middleware(problems.Problems, config.debug),
        Middleware(SameOriginOnly),
        Middleware(BodyLimit, config.max_upload_bytes, config.max_request_bytes),
        Middleware(Throttle, config.concurrency_per_key, config.concurrency_per_address, config.upload_bytes_per_hour),
        Middleware(EndStreams, app.state.streams),
    ]
    app.include_router(docs.router)
    mount_static(app)
