"""The refusals that only a server has, beside the engine's."""

from engine import NotFound, Refusal, TooLarge

__all__ = [
    "CHANGED",
    "Conflict",
    "Forbidden",
    "NotFound",
    "NothingThere",
    "Refusal",
    "TooLarge",
    "TooMany",
    "Unavailable",
    "outdated",
    "status_of",
    "with_api_hint",
]

CHANGED = "This run has changed meanwhile, perhaps in another tab, so nothing was done."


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


def with_api_hint(refusal: Refusal, hint: str) -> Refusal:
    """Only the API adds the hint to the message: keys and revisions mean nothing to someone at the page."""
    refusal.add_note(hint)
    return refusal


def outdated(revision: int, expected: int | None) -> Refusal:
    return with_api_hint(Conflict(CHANGED), f"It is at revision {revision}, not {expected}. Reload it.")


def status_of(refusal: Refusal) -> int:
    return next((status for kind, status in STATUS.items() if isinstance(refusal, kind)), 422)
