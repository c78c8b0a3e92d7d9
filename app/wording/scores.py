"""How well a tree does, as the page says it: accuracy or error for classes, and RMSE for a numeric target."""

import numpy as np

from app.services.study import Part, Study
from app.wording.figures import percent, short
from engine.arrays import Floats

PART_NAMES: dict[Part, str] = {"train": "training", "validation": "validation", "test": "test"}


def score_name(study: Study) -> str:
    return "RMSE" if study.regression else "accuracy"


def error_name(study: Study) -> str:
    return "RMSE" if study.regression else "Weighted error" if study.settings.class_weight else "Error"


def errors_of(study: Study, mean_losses: Floats) -> Floats:
    """Error rates, or RMSEs."""
    return np.sqrt(mean_losses) if study.regression else mean_losses


def score_text(study: Study, score: float | None) -> str:
    """Of an error too."""
    return short(score) if study.regression else percent(score)


def percent_tick(share: float) -> str:
    return f"{short(100 * share)}%"
