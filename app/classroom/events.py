"""Server-sent events. A feed's message is encoded once, however many follow it."""

from collections.abc import AsyncIterator

from fastapi.sse import EventSourceResponse, format_sse_event

from app.runs.live import Feed, Live

HELLO, PING = b"retry: 2000\n\n", b": ping\n\n"


def event(name: str, json: str) -> bytes:
    return format_sse_event(event=name, data_str=json)


def event_stream(live: Live, feed: Feed) -> EventSourceResponse:
    async def messages() -> AsyncIterator[bytes]:
        yield HELLO
        async for message in live.follow(feed):
            yield message or PING
        yield event("withdrawn", "{}")

    return EventSourceResponse(messages(), headers={"x-accel-buffering": "no"})
