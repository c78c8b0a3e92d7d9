"""Where a column's name may break in a narrow table: between its words, however they are joined."""

import re
from functools import lru_cache

from markupsafe import Markup

JOINT = re.compile(r"(?<=[_./ -])(?=[^\W_])|(?<=[a-z]{2})(?=[A-Z][a-z])")
LONGEST_WORD = 14  # letters; a longer one may break anyway
SHORT = 10  # letters, which a heading keeps on one line
REMEMBERED = 1024


@lru_cache(REMEMBERED)
def breakable(name: str) -> Markup:
    words = JOINT.split(name)
    return Markup("<wbr>").join(
        word[at : at + LONGEST_WORD] for word in words for at in range(0, len(word), LONGEST_WORD)
    )


@lru_cache(REMEMBERED)
def two_lines(name: str) -> Markup:
    """For a heading, which may break once, near its middle."""
    joints = [found.start() for found in JOINT.finditer(name)]
    if len(name) <= SHORT or not joints:
        return Markup.escape(name)
    at = min(joints, key=lambda at: abs(2 * at - len(name)))
    return Markup('<span class="half-name">{}</span><span class="half-name">{}</span>').format(name[:at], name[at:])
