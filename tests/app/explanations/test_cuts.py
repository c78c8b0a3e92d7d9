from app.explanations.cuts import WORDINGS
from engine import METHODS, PRUNERS


def test_every_pruning_method_has_its_wording():
    assert WORDINGS.keys() == PRUNERS.keys() >= METHODS.keys()
