from app.explanations.cuts import WORDINGS
from engine.pruning.methods import METHODS


def test_every_pruning_method_has_its_wording():
    assert WORDINGS.keys() == METHODS.keys()
