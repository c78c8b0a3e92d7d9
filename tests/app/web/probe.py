"""The `treestep` command with routes that exercise the shell, and without the kernels."""

import asyncio
import sys
from collections.abc import AsyncIterable
from typing import Literal

from fastapi import APIRouter, Request, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, Field

import app.cli
import app.main
from app.errors import Conflict
from app.web import Caller, path_for
from app.web.headers import content_security_policy

router = APIRouter()
gate = asyncio.Event()
waiting = []


class Settings(BaseModel, extra="forbid"):
    algorithm: Literal["id3", "cart"]
    validation: float = Field(0, ge=0, lt=1)
    columns: dict[str, int] = {}


@router.get("/api/probe/owner")
async def owner(caller: Caller):
    return caller.owner


@router.post("/api/probe/owner")
async def create(caller: Caller):
    return {"owner": caller.ensure(), "owner_key": caller.new_key}


@router.post("/probe/redirect")
async def redirect(request: Request, caller: Caller):
    caller.ensure()
    return RedirectResponse(path_for(request, "owner"), 303)


@router.get("/probe/form")
async def form(action: str):
    return HTMLResponse(
        f'<link rel="icon" href="data:,"><form method="post" action="{action}"><button>Go</button></form>',
        headers={"Content-Security-Policy": "img-src data:"},
    )


@router.post("/api/probe/settings")
async def settings(body: Settings):
    return {}


@router.post("/api/probe/upload")
async def upload(file: UploadFile):
    return file.size


@router.get("/api/probe/refusal")
@router.get("/probe/refusal")
async def refusal():
    raise Conflict("No <script> \ud800 here.")


@router.get("/api/probe/fault/{text}")
async def fault(text: str):
    raise KeyError(text)


@router.get("/probe/embed")
async def embed():
    policy = content_security_policy("https://courses.example.edu")
    return HTMLResponse("x" * 5000, headers={"Content-Security-Policy": policy})


@router.get("/api/probe/lines")
async def lines() -> AsyncIterable[str]:
    yield "x" * 5000


@router.get("/api/probe/events", response_class=EventSourceResponse)
async def events() -> AsyncIterable[str]:
    yield "x" * 5000
    await asyncio.Event().wait()


@router.get("/api/probe/wait")
async def wait():
    waiting.append(1)
    await gate.wait()


@router.get("/api/probe/gate")
async def at_gate(release: bool = False):
    if release:
        gate.set()
    return len(waiting)


def create_app(create=app.main.create_app):
    application = create()
    application.include_router(router)
    return application


if __name__ == "__main__":
    app.cli.compile_kernels = app.main.warm_up = lambda **_: None
    app.main.create_app = create_app
    sys.exit(app.cli.main())
