"""The short code by which a class finds a shared run."""

import re
import secrets

from starlette.requests import Request

from app.storage import RunRow

CLASS_COOKIE = "treestep_class"  # the code of the class that a browser is in

# A code resists guessing by its 44 bits alone: a limit on wrong tries would let one student lock out a whole class.
SYMBOLS, LENGTH, GROUP = "23456789ABCDEFGHJKMNPQRSTUVWXYZ", 9, 3  # none that look alike


def new() -> str:
    return "".join(secrets.choice(SYMBOLS) for _ in range(LENGTH))


def formatted(code: str) -> str:
    return "-".join(code[at : at + GROUP] for at in range(0, len(code), GROUP))


def parsed(typed: str) -> str:
    """In any case, and however it is spaced."""
    return re.sub("[^A-Z0-9]", "", typed.upper())


def class_for(row: RunRow, request: Request) -> str | None:
    """The class through which a viewer sees the run, which may be in two."""
    joined = request.cookies.get(CLASS_COOKIE)
    return joined if joined in row.codes else next(iter(row.codes), None)
