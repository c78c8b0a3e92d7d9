"""The pruning methods, and Auto's trials, as the page names them."""

from typing import NamedTuple

from app.services.pruning import Method
from app.wording.figures import short
from engine.pruning.tuning import Setting, Trial


class Offer(NamedTuple):
    label: str
    help: str


METHODS: dict[Method, Offer] = {
    "reduced_error": Offer(
        "Reduced error", "Make the cut that helps most on the validation rows, until any would do harm."
    ),
    "pessimistic": Offer(
        "Pessimistic", "C4.5: cut where a cautious estimate of the errors favours a leaf. Needs no held-out rows."
    ),
    "cost_complexity": Offer(
        "Cost complexity", "CART: cut the weakest link again and again, as far as cross-validation advises."
    ),
    "rules": Offer(
        "Rule post-pruning", "Turn each path into a rule, and drop the conditions that it does better without."
    ),
    "tidy": Offer("Tidy", "Merge each split whose leaves all give the same answer."),
    "auto": Offer("Find a good tree", "Cross-validate many strengths of pruning and limits on size, and use the best."),
    "collapse": Offer("Collapse", "C4.5: remove each subtree that makes no fewer training errors than a leaf would."),
}
SETTINGS: dict[Setting, str] = {
    "confidence": "Pessimistic, confidence",
    "cp": "Cost complexity, cp",
    "max_depth": "Depth at most",
    "min_split": "Rows to split, at least",
}


def trial_text(trial: Trial) -> str:
    return f"{SETTINGS[trial.setting]} {short(trial.value)}"
