"""The player as one HTML file, which holds the pages' own styles and fonts and so needs no server."""

import re
from base64 import b64encode
from functools import cache
from pathlib import Path

from app.explanations.player import STYLES, Limits, RenderedSteps
from app.explanations.scores import made_up_notes, model_name
from app.explanations.solution import MOST_ROWS
from app.web.static import FOLDER
from app.web.templating import rendered
from engine import Ensemble, Job, Model

LIMITS = Limits(steps=300, characters=12_000_000, cells=100_000_000)
FONT = re.compile(r"""(?P<start>@font-face {[^}]*url\()"?(?P<file>[^")]+)"?(?P<end>[^}]*})""")
KEPT_FONTS = re.compile(r"-(latin|greek)-(?!ext)")  # other scripts are left to the reader's own fonts


def write(model: Model, name: str, job: Job) -> str:
    """Of too many steps, it takes the first and the last, which have the root and the pruning."""
    steps = RenderedSteps(model, LIMITS, job)
    with job.turn(model.task.cells):
        steps.add(range(model.step + 1), share=1 / 2)
        steps.add(range(model.step, -1, -1))
        ending = "" if model.is_done(job) else f"The {model_name(model)} was not finished when this file was made."
    context = {
        "name": name,
        "target": model.task.target.name,
        "steps": steps.in_order(),
        "opening": 0,
        "address": None,
        "ending": ending,
        "notes": [*made_up_notes(model.task), _rows_held(model)],
        "styles": _styles(),
        "script": (FOLDER / "player.js").read_text("utf-8"),
    }
    return rendered("exports/player.html", context)


def _rows_held(model: Model) -> str:
    if isinstance(model, Ensemble):
        return f"This file holds training rows: it lists up to {MOST_ROWS} at each step between trees."
    return "This file lists no rows, but the working of a small node shows the values of those in it."


@cache
def _styles() -> str:
    return "".join(_with_fonts(FOLDER / name) for name in STYLES)


def _with_fonts(sheet: Path) -> str:
    def inlined(font: re.Match[str]) -> str:
        if not KEPT_FONTS.search(font["file"]):
            return ""
        data = b64encode((sheet.parent / font["file"]).read_bytes()).decode()
        return f"{font['start']}data:font/woff2;base64,{data}{font['end']}"

    return FONT.sub(inlined, sheet.read_text("utf-8"))
