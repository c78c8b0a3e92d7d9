"""Replies that are made as they are sent, because their size is a product, such as nodes times classes."""

import time
from collections.abc import AsyncIterator, Iterator, Mapping
from itertools import chain
from types import GeneratorType
from typing import Any, Literal

from anyio import CapacityLimiter, to_thread
from pydantic_core import to_json
from starlette.responses import Response, StreamingResponse

from app.web.jobs import giving_way
from app.web.queues import TURNS

Pieces = Iterator[str] | Iterator[bytes]

CHUNK_CHARACTERS, CHUNK_SECONDS = 250_000, 0.2

_writers = CapacityLimiter(TURNS)  # held while a chunk is made, never while a slow reader takes it


def chunked(pieces: Pieces, media_type: str, headers: Mapping[str, str] | None = None) -> Response:
    """A short reply is sent whole. A longer one stops when its reader hangs up, and can no longer be refused."""
    first, more = _chunk(pieces)

    async def chunks(more: bool) -> AsyncIterator[bytes]:
        yield first
        while more:
            chunk, more = await to_thread.run_sync(_chunk, pieces, limiter=_writers)
            yield chunk

    return (
        StreamingResponse(chunks(more), 200, headers, media_type) if more else Response(first, 200, headers, media_type)
    )


def chunked_json(**fields: object) -> Response:
    return chunked(json_pieces(fields), "application/json")


def json_pieces(fields: Mapping[str, object], inf_nan: Literal["null", "strings"] = "null") -> Iterator[str]:
    """A JSON object. A field that is an iterator becomes an array, whose items may be such pieces in their turn."""

    def written(value: object) -> str:
        return to_json(value, inf_nan_mode=inf_nan).decode()

    yield "{"
    for position, (name, value) in enumerate(fields.items()):
        yield f"{',' * bool(position)}{written(name)}:"
        if isinstance(value, Iterator):
            yield "["
            for number, item in enumerate(value):
                if isinstance(item, GeneratorType):
                    yield from chain(["," * bool(number)], item)
                else:
                    yield "," * bool(number) + written(item)
            yield "]"
        else:
            yield written(value)
    yield "}"


def _chunk(pieces: Pieces) -> tuple[bytes, bool]:
    """And whether more may follow."""
    taken, size, deadline = [], 0, time.monotonic() + CHUNK_SECONDS
    for piece in giving_way(pieces):
        taken.append(piece)
        size += len(piece)
        if size > CHUNK_CHARACTERS or time.monotonic() > deadline:
            return _joined(taken), True
    return _joined(taken), False


def _joined(pieces: list[Any]) -> bytes:
    whole = pieces[0][:0].join(pieces) if pieces else b""
    return whole.encode() if isinstance(whole, str) else whole
