"""Compressed replies: by Zstandard for the clients that take it, since it is five times as fast, and otherwise gzip."""

import re

import zstandard
from anyio import to_thread
from starlette.datastructures import Headers
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware, IdentityResponder
from starlette.types import ASGIApp, Receive, Scope, Send

NOT_COMPRESSED = (*DEFAULT_EXCLUDED_CONTENT_TYPES, "application/jsonl", "application/x-ndjson")
TAKES_ZSTD = re.compile(r"\bzstd(?!\s*;\s*q=0[.0]*\s*(,|$))")  # a weight of 0 refuses it
LEAST_BYTES = 1400  # one packet
THREAD_BYTES = 500_000  # more would hold up the event loop
LEVEL = 1  # higher levels take several times as long, for a few percent


class Compression(GZipMiddleware):
    def __init__(self, app: ASGIApp) -> None:
        super().__init__(app, LEAST_BYTES, LEVEL, exclude_content_types=NOT_COMPRESSED)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        takes_zstd = scope["type"] == "http" and TAKES_ZSTD.search(Headers(scope=scope).get("accept-encoding", ""))
        await (_ZstdResponder(self.app) if takes_zstd else super().__call__)(scope, receive, send)


class _ZstdResponder(IdentityResponder):
    content_encoding = "zstd"

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(app, LEAST_BYTES, exclude_content_types=NOT_COMPRESSED)
        self._frame = zstandard.ZstdCompressor(LEVEL).compressobj()

    async def apply_compression(self, body: bytes, *, more_body: bool) -> bytes:
        def compressed() -> bytes:
            ending = zstandard.COMPRESSOBJ_FLUSH_BLOCK if more_body else zstandard.COMPRESSOBJ_FLUSH_FINISH
            return self._frame.compress(body) + self._frame.flush(ending)

        return await to_thread.run_sync(compressed) if len(body) > THREAD_BYTES else compressed()
