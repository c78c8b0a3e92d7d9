"""SVG on standard input to PNG on standard output. Arguments: the zoom, and a folder of fonts.

resvg holds Python's lock for as long as it draws, so it gets a process of its own.
"""

import os
import sys
from contextlib import suppress

from resvg import render, usvg

if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    if sys.platform == "linux":  # a click then takes its core at once, which being nice does not bring about
        with suppress(OSError):  # some sandboxes have only the usual policy
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    svg, zoom, options = sys.stdin.buffer.read().decode(), float(sys.argv[1]), usvg.Options.default()
    options.load_fonts_dir(sys.argv[2])
    if any(ord(letter) >= 0x530 and letter not in "≤≥…−→–—‘’“”€" for letter in set(svg)):  # Inter may lack it
        options.load_system_fonts()
    tree = usvg.Tree.from_str(svg, options)
    width, height = (max(round(side * zoom), 1) for side in tree.int_size())
    sys.stdout.buffer.write(render(tree, (zoom, 0, 0, 0, zoom, 0), bg_size=(width, height)))
