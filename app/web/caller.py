"""Who is asking. There are no accounts: whoever holds a key owns what was made with it, and only its hash is stored."""

import hashlib
import re
import secrets
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Send

from app.web.middleware import HttpMiddleware, on_start

COOKIE = "treestep_key"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow
KEY = re.compile(r"[A-Za-z0-9_-]{43}")  # 32 random bytes


class Credentials:
    """The caller's key. Text that is not shaped like one of ours, and so might be guessed, counts as no key."""

    def __init__(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        self.is_bearer = scheme.lower() == "bearer"
        key = token.strip() if self.is_bearer else request.cookies.get(COOKIE, "")
        self.owner = owner_of(key)
        self.key = key if self.owner else None
        self.new_key: str | None = None
        self.cookie: str | None = None  # the key that the reply is to set; "" removes it

    def ensure(self) -> str:
        """The owner of what is about to be made. A caller without a key gets one, and a browser's cookie is renewed."""
        if self.owner is None:
            self.key = self.new_key = new_key()
            self.owner = _hash(self.key)
        if not self.is_bearer:
            self.cookie = self.key
        return self.owner


def new_key() -> str:
    return secrets.token_urlsafe(32)


def owner_of(key: str) -> str | None:
    return _hash(key) if KEY.fullmatch(key) else None


def _hash(key: str) -> str:
    # A key is 256 random bits, so it needs neither salt nor a slow hash.
    return hashlib.sha256(key.encode()).hexdigest()


def credentials(request: Request) -> Credentials:
    found: Credentials = request.state.caller
    return found


async def _caller(request: Request) -> Credentials:  # async, or FastAPI would call it in a thread
    return credentials(request)


Caller = Annotated[Credentials, Depends(_caller)]


class Identify(HttpMiddleware):
    """Reads the credentials, and sets the cookie on whichever reply follows `ensure`."""

    async def handle(self, request: Request, receive: Receive, send: Send) -> None:
        caller = request.state.caller = Credentials(request)
        path = request.scope.get("root_path") or "/"

        def set_cookie(start: Message) -> None:
            if caller.cookie is not None:
                seconds = COOKIE_SECONDS if caller.cookie else 0
                cookie = f"{COOKIE}={caller.cookie}; Max-Age={seconds}; Path={path}; HttpOnly; SameSite=Lax"
                secure = "; Secure" if request.scope["scheme"] == "https" else ""
                MutableHeaders(scope=start).append("set-cookie", cookie + secure)

        await self.app(request.scope, receive, on_start(send, set_cookie))
