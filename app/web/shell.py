"""Puts the shared layers around the routes."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware

from app.config import Config
from app.web import docs, problems
from app.web.caller import Identify
from app.web.guards import BodyLimit, SameOriginOnly
from app.web.headers import SecurityHeaders
from app.web.links import PathPrefix
from app.web.middleware import AccessLog
from app.web.static import mount_static
from app.web.streams import EndStreams, OpenStreams
from app.web.throttle import Throttle

NOT_COMPRESSED = (*DEFAULT_EXCLUDED_CONTENT_TYPES, "application/jsonl", "application/x-ndjson")
GZIP_LEVEL = 1  # higher levels take several times as long, for a few percent


def install_shell(app: FastAPI, config: Config) -> None:
    app.state.streams = OpenStreams()
    app.exception_handler(RequestValidationError)(problems.invalid_request)
    app.exception_handler(HTTPException)(problems.http_error)
    app.user_middleware += [  # outermost first
        Middleware(PathPrefix, config.root_path),
        *([Middleware(AccessLog)] if config.access_log else []),
        Middleware(SecurityHeaders),
        Middleware(GZipMiddleware, 1400, GZIP_LEVEL, exclude_content_types=NOT_COMPRESSED),
        Middleware(Identify),
        Middleware(problems.Problems, config.debug),
        Middleware(SameOriginOnly),
        Middleware(BodyLimit, config.max_upload_bytes, config.max_request_bytes),
        Middleware(Throttle, config.concurrency_per_key, config.concurrency_per_address, config.upload_bytes_per_hour),
        Middleware(EndStreams, app.state.streams),
    ]
    app.include_router(docs.router)
    mount_static(app)
