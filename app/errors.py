"""Refusals. The message names the cause and the mend, and is shown to the user as it is."""


class Refusal(Exception):
    """Input that cannot be used. Nothing was changed."""

    status = 422


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """The request does not fit the present state, such as a stale revision."""

    status = 409


class TooLarge(Refusal):
    status = 413


class Unavailable(Refusal):
    """The server cannot do it now; the same request may work later."""

    status = 503
