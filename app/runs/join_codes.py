"""The short code by which a class finds a shared run."""

import re
import secrets

# A code resists guessing by its 44 bits alone: a limit on wrong tries would let one student lock out a whole class.
SYMBOLS, LENGTH, GROUP = "23456789ABCDEFGHJKMNPQRSTUVWXYZ", 9, 3  # none that look alike


def new() -> str:
    return "".join(secrets.choice(SYMBOLS) for _ in range(LENGTH))


def formatted(code: str) -> str:
    return "-".join(code[at : at + GROUP] for at in range(0, len(code), GROUP))


def parsed(typed: str) -> str:
    """In any case, and however it is spaced."""
    return re.sub("[^A-Z0-9]", "", typed.upper())
