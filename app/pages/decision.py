"""The right-hand pane: the decision at the selected node."""

from app.pages.bench import Bench


def decision_view(bench: Bench) -> object:
    return bench.model.decision_at(bench.node)
