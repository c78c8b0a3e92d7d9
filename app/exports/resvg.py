"""SVG on standard input to PNG on standard output. Arguments: the zoom, and a folder of fonts.

resvg holds Python's lock for as long as it draws, which may be seconds, so it gets a process of its own.
"""

import os
import sys
from contextlib import suppress

from resvg_py import svg_to_bytes

if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    if sys.platform == "linux":  # a click then takes its core at once, which being nice does not bring about
        with suppress(OSError):  # some sandboxes have only the usual policy
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    svg, zoom, fonts = sys.stdin.buffer.read().decode(), float(sys.argv[1]), sys.argv[2]
    # The machine's own fonts are needed only for scripts that Inter lacks.
    latin = all(ord(letter) < 0x530 or letter in "≤≥…−→–—‘’“”€" for letter in svg)
    sys.stdout.buffer.write(
        svg_to_bytes(svg, zoom=zoom, font_dirs=[fonts], sans_serif_family="Inter", skip_system_fonts=latin)
    )
