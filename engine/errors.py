"""Refusals. The message names the cause and what to do, and can be shown to a user as it is."""


class Refusal(ValueError):
    """Input that cannot be used. Nothing was changed."""


class NotFound(Refusal):
    pass


class TooLarge(Refusal):
    pass
