"""The settings form."""

import pytest

from app.errors import Refusal
from app.examples import EXAMPLES
from app.pages.settings_form import LABELS, Task, fields_of, settings_from, typed_from
from app.services.conventions import RECIPES, with_defaults
from app.services.settings import Settings
from app.wording.choices import CHOICES

CLASSES, NUMBERS = Task("x", False, 400), Task("x", True, 400)


def fields(task=CLASSES, **typed):
    return fields_of(typed, task, [])


def test_every_setting_is_offered_and_every_choice_has_help():
    assert set(Settings.model_fields) == {*LABELS, "dataset", "target", "columns", "orders"}
    for name, schema in Settings.model_json_schema()["properties"].items():
        choices = [choice for option in schema.get("anyOf", []) for choice in option.get("enum", [])]
        assert all(CHOICES[name][choice].help for choice in choices)


def test_only_what_applies_is_shown():
    assert {"alpha_merge", "bins"} <= fields(algorithm="chaid").keys()
    assert not {"class_weight", "convention", "confidence"} & fields(algorithm="chaid").keys()
    assert {"confidence", "raising"} <= fields(algorithm="c45").keys()
    assert not {"cp", "numeric", "exhaustive"} & fields(algorithm="c45").keys()
    assert "C4.5" not in dict(fields(NUMBERS)["algorithm"].options).values()


def test_defaults_follow_the_algorithm_and_convention():
    rpart = fields(algorithm="cart", convention="rpart", criterion="gain_ratio")
    assert [rpart[name].default for name in ("min_split", "min_leaf", "max_depth", "cp")] == ["20", "7", "30", "0.01"]
    assert (rpart["criterion"].value, rpart["criterion"].chosen.name) == ("", "Gini")
    assert fields(algorithm="c45", min_leaf="5")["min_split"].default == "10"


@pytest.mark.parametrize("task", [CLASSES, NUMBERS])
@pytest.mark.parametrize("more", [{}, {"max_depth": None, "min_leaf": 0.05}, {"ccp_alpha": 0.02}, {"min_split": 9}])
def test_applying_an_untouched_form_gives_the_same_settings(task, more):
    for (algorithm, convention), recipe in RECIPES.items():
        if recipe.for_numbers or not task.regression:
            asked = Settings(dataset="x", algorithm=algorithm, convention=convention, **more)
            before = with_defaults(asked, task.regression, 400)
            typed = {name: field.value for name, field in fields_of(typed_from(before, task), task, []).items()}
            assert dict(with_defaults(settings_from(typed, "x"), task.regression, 400)) == dict(before)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"max_depth": "deep"}, "Greatest depth should be a valid integer, not “deep”."),
        ({"validation": "30"}, "Validation share should be less than or equal to 0.95, not “30”."),
        ({"min_leaf": "-2"}, "Rows in a leaf should be a whole number of rows, or a share between 0 and 1, not “-2”."),
    ],
)
def test_a_bad_value_is_named_by_its_label(typed, message):
    with pytest.raises(Refusal) as refusal:
        settings_from(typed, "x")
    assert str(refusal.value) == message


def applied(client, dataset, **form):
    run = client.post("/api/runs", json={"dataset": dataset}).json()["id"]
    reply = client.post(f"/runs/{run}/settings", data=form)
    return client.get(f"/api{reply.headers['location']}").json()["settings"] if reply.is_redirect else reply


def test_kinds_orders_weights_and_hold_out_reach_the_new_run(client):
    at = EXAMPLES["play-tennis"].table().position
    form = {f"kind-{at('Temperature')}": "ordinal", f"order-{at('Temperature')}": "Cool, Mild,\r\nHot"}
    form |= {f"kind-{at('Humidity')}": "ignore", f"weight-{at('PlayTennis')}-0": "2.5"}
    settings = applied(client, "play-tennis", class_weight="given", validation_dataset="", **form)
    assert (settings["orders"], settings["columns"]["Humidity"]) == ({"Temperature": ["Cool", "Mild", "Hot"]}, "ignore")
    assert (settings["class_weight"], settings["validation_dataset"]) == ({"No": 2.5}, None)


def test_a_numeric_target_makes_a_regression(client):
    assert applied(client, "iris", target="0", algorithm="c45")["criterion"] == "variance"


def test_without_javascript_a_refusal_keeps_what_was_typed(client):
    reply = applied(client, "iris", algorithm="id3", max_depth="-3")
    assert reply.status_code == 422
    assert all(part in reply.text for part in ("Greatest depth should be", 'value="-3"', 'value="id3" selected'))
