"""Auto's trials, as the page names them."""

from app.web.figures import short
from engine.pruning.tuning import Setting, Trial

SETTINGS: dict[Setting, str] = {
    "confidence": "Pessimistic, confidence",
    "cp": "Cost complexity, cp",
    "max_depth": "Depth at most",
    "min_split": "Rows to split, at least",
}


def trial_text(trial: Trial) -> str:
    return f"{SETTINGS[trial.setting]} {short(trial.value)}"
