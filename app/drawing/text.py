"""Making text fit. The server has no font to measure, so these are generous estimates of Inter's widths."""

import unicodedata
from functools import lru_cache

LONGEST = 200  # characters; no box holds more


@lru_cache(maxsize=4096)
def _em(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.25 if unicodedata.category(letter) == "So" else 1.02
    if letter in "mwMW%@…" or letter.lower() in "жмфшщыю":
        return 0.95
    if letter in " .,:;'!|·ijlI":
        return 0.29
    return 0.42 if letter in "frt()-" else 0.73 if letter.isupper() else 0.61


@lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    return sum(map(_em, text))


def width_of(text: str, size: float) -> float:
    return size * _ems(text[:LONGEST])


def fitted(text: str, size: float, room: float) -> str:
    """On one line. The middle gives way, since long names often differ only at the end."""
    text = _plain(text)
    if width_of(text, size) <= room:
        return text
    room -= width_of("…", size)
    end = _start(text[::-1], size, room * 0.35)[::-1]
    return f"{_start(text, size, room - width_of(end, size)).rstrip()}…{end.lstrip()}"


def wrapped(text: str, size: float, room: float, most: int = 2) -> list[str]:
    """On up to so many lines, of which the last is shortened if need be."""
    *lines, last = broken(text, size, room, most)
    return [*lines, fitted(last, size, room)]


def broken(text: str, size: float, room: float, most: int) -> list[str]:
    """On up to so many lines, of which the last holds all that is left."""
    text, lines = _plain(text), list[str]()
    while len(lines) < most - 1 and width_of(text, size) > room:
        line = _start(text, size, room)
        if (space := line.rfind(" ")) > len(line) // 3:
            line = line[:space]
        lines.append(line)
        text = text[len(line) :].lstrip()
    return [*lines, text]


def _plain(text: str) -> str:
    text = text if len(text) <= LONGEST else text[: LONGEST // 2] + text[-LONGEST // 2 :]
    return text if text.isprintable() else "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)


def _start(text: str, size: float, room: float) -> str:
    for at, letter in enumerate(text):
        if (room := room - size * _em(letter)) < 0:
            return text[:at]
    return text
