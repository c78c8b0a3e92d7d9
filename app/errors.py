"""The refusals that only a server has, beside the engine's."""

from engine import NotFound, Refusal, TooLarge

__all__ = [
    "Conflict",
    "Forbidden",
    "NotFound",
    "NothingThere",
    "Refusal",
    "TooLarge",
    "TooMany",
    "Unavailable",
    "status_of",
]


class Forbidden(Refusal):
    pass


class Conflict(Refusal):
    """The request does not fit the present state, such as a stale revision."""


class NothingThere(Refusal):
    """Unlike a Conflict, trying again would not help."""


class TooMany(Refusal):
    pass


class Unavailable(Refusal):
    """The server cannot do it now; the same request may work later."""


STATUS = {
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    NothingThere: 409,
    TooLarge: 413,
    TooMany: 429,
    Unavailable: 503,
}


def status_of(refusal: Refusal) -> int:
    return next((status for kind, status in STATUS.items() if isinstance(refusal, kind)), 422)
