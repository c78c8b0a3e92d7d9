"""Rules as people read them."""

from app.explanations.rules import rule_text
from tests.app.models import grown, planted


def texts(model):
    return [rule_text(model.task, rule.clauses, rule.prediction) for rule in model.rules]


def test_play_tennis_in_words():
    assert sorted(texts(grown("play-tennis", algorithm="id3")))[::4] == [
        "If Outlook is Overcast, then PlayTennis is Yes.",
        "If Outlook is Sunny and Humidity is Normal, then PlayTennis is Yes.",
    ]
    assert texts(planted("play-tennis")) == ["Always: PlayTennis is Yes."]


def test_conditions_on_one_attribute_are_merged():
    assert "If Temperature > 54 and ≤ 85, then PlayTennis is Yes." in texts(grown("temperature", algorithm="id3"))
