"""The settings form."""

import html
import re
from random import Random

import pytest

import engine
from app.datasets.examples import EXAMPLES
from app.errors import Refusal
from app.explanations.choices import CHOICES, LABELS, choices_of
from app.runs.algorithms import ENSEMBLES
from app.runs.settings import RunSettings
from app.workbench.settings_form import (
    OF_COLUMNS_OR_FILES,
    SIZES,
    UNSET,
    check_offered,
    fields_of,
    settings_from,
    typed_from,
)
from engine.conventions import RECIPES
from tests.clients import create_run, run_page

CLASSES, NUMBERS = False, True


def fields(regression=CLASSES, **typed):
    return fields_of(typed, regression, {})


def test_every_setting_is_offered_and_every_choice_has_help():
    assert set(RunSettings.model_fields) == {*LABELS, "dataset", "target", "columns", "orders", "samples", "partition"}
    for name, schema in RunSettings.model_json_schema()["properties"].items():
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
    assert fields(algorithm="chaid")["min_leaf"].default == "5%, at most 50"
    assert [RunSettings.resolver({"algorithm": "chaid"}, CLASSES, rows).min_leaf for rows in (200, 9000)] == [10, 50]


@pytest.mark.parametrize("regression", [CLASSES, NUMBERS])
@pytest.mark.parametrize("more", [{}, {"max_depth": None, "min_leaf": 0.05}, {"ccp_alpha": 0.02}, {"min_split": 9}])
def test_applying_an_untouched_form_gives_the_same_settings(regression, more):
    for (algorithm, convention), recipe in RECIPES.items():
        is_refused = algorithm == "optimal" and more.keys() & {"max_depth", "min_split"}
        if (recipe.for_numbers or not regression) and not is_refused:
            asked = RunSettings(dataset="x", algorithm=algorithm, convention=convention, **more)
            before = asked.in_force(regression, 400)
            typed = {
                name: field.value
                for name, field in fields_of(typed_from(before, regression, 400), regression, {}).items()
            }
            assert dict(settings_from(typed, "x").in_force(regression, 400)) == dict(before)


TYPED = {"max_depth": ["2", "none"], "min_split": ["9", "0.1"], "min_leaf": ["4", "0.05"], "cp": ["0.1", "none"]}
TYPED |= {"ccp_alpha": ["0.02"], "bins": ["4"], "min_gain": ["0.1", "none"], "alpha_split": ["0.2"]}
TYPED |= {"max_leaves": ["5"], "l2": ["0"]}


def as_sent(form):
    """A browser sends a menu's first option if none is selected."""
    return {
        name: field.value if not field.options or field.value in dict(field.options) else field.options[0][0]
        for name, field in form.items()
    }


@pytest.mark.parametrize("seed", range(24))
def test_the_form_shows_what_the_run_will_use_after_any_changes(seed):
    random, regression = Random(seed), CLASSES
    form = fields()
    for _ in range(25):
        typed = as_sent(form)
        name = random.choice(
            [
                "target",
                "ensemble" if seed > 11 else "pruning",
                "algorithm",
                "convention",
                random.choice([*form]),
                *TYPED,
            ][: 8 + seed % 2 * 7]
        )
        if name == "target":
            regression = NUMBERS if regression is CLASSES else CLASSES
        elif name in form:
            typed[name] = random.choice(
                [*dict(form[name].options)] if form[name].options else ["", *TYPED.get(name, [])]
            )
        form = fields_of(typed, regression, {})
        check_offered(sent := as_sent(form), form)
        if sent.get("cp", "none") not in ("", "none") and sent["ccp_alpha"]:
            continue  # refused
        if (sent["algorithm"], sent["max_depth"]) == ("optimal", "none"):
            continue  # refused too
        rows = random.choice([30, 400, 5000])  # the held-out rows and the target may have changed too
        used = settings_from(sent | {"validation": "0.3"}, "x").in_force(regression, rows)
        for name in form.keys() - {"validation", "test", "class_weight", "costs", *OF_COLUMNS_OR_FILES}:
            field, value = form[name], getattr(used, name)
            if field.options:
                due = (
                    "Not used"
                    if value is None and name != "ensemble"
                    else choices_of(name, used.ensemble)[str(value).lower()].name
                )
                assert dict(field.options)[sent[name]] == due, (name, sent)
            elif (shown := field.value or field.default) not in SIZES.get(name, ()):
                assert (None if shown == UNSET.get(name, "none") else float(shown)) == value, (name, sent)


def test_an_algorithm_that_cannot_take_the_target_gives_way_to_the_default():
    form = fields(NUMBERS, algorithm="c45")
    assert [form[name].chosen.name for name in ("algorithm", "criterion")] == ["CART", "Variance"]
    assert as_sent(form)["algorithm"] == "cart"
    with pytest.raises(Refusal, match=r"Algorithm: C4\.5 does not go with the other settings"):
        check_offered({"algorithm": "c45"}, form)


def test_a_validation_data_set_that_is_no_longer_offered_is_dropped():
    assert fields(validation_dataset="gone")["validation_dataset"].value == ""


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"max_depth": "deep"}, 'Greatest depth should be a valid integer, not "deep".'),
        ({"validation": "30"}, 'Validation share should be less than or equal to 0.95, not "30".'),
        ({"min_leaf": "-2"}, 'Rows in a leaf should be a whole number of rows, or a share between 0 and 1, not "-2".'),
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
    assert applied(client, "iris", target="0", algorithm="cart")["criterion"] == "variance"


def test_a_form_sent_before_it_caught_up_is_not_run_as_something_else(client):
    reply = applied(client, "iris", target="0", algorithm="c45")
    assert (reply.status_code, "C4.5 does not go with the other settings" in reply.text) == (422, True)


def test_without_javascript_a_refusal_keeps_what_was_typed(client):
    reply = applied(client, "iris", algorithm="id3", max_depth="-3")
    assert reply.status_code == 422
    assert all(part in reply.text for part in ("Greatest depth should be", 'value="-3"', 'value="id3" selected'))


@pytest.mark.parametrize(("name", "value"), [("max_depth", "deep"), ("min_leaf", "0"), ("algorithm", "c50")])
def test_the_library_the_api_and_the_form_refuse_in_the_same_words(client, name, value):
    with pytest.raises(Refusal) as by_library:
        engine.start({"x": [1, 2], "y": ["a", "b"]}, **{name: value})
    with pytest.raises(Refusal) as by_form:
        settings_from({name: value}, "iris")
    by_api = client.post("/api/runs", json={"dataset": "iris", name: value}).json()["detail"]
    assert str(by_library.value) == by_api == str(by_form.value).replace(LABELS[name], name)


def test_an_ensemble_shows_its_own_settings_in_its_own_words():
    of_ensembles = {"trees", "learning_rate", "subsample", "attributes_per_node", "l2", "initial_prediction"}
    assert not of_ensembles & fields().keys()
    assert of_ensembles & fields(ensemble="adaboost").keys() == {"trees", "learning_rate"}
    assert "AdaBoost" not in dict(fields(NUMBERS)["ensemble"].options).values()
    boosted = fields(NUMBERS, ensemble="gradient_boosting")
    assert of_ensembles <= boosted.keys()
    assert "pruning" not in boosted
    assert [boosted["trees"].label, boosted["criterion"].label] == ["Rounds", "Loss"]
    assert [name for _, name in boosted["criterion"].options] == ["Squared error", "Absolute error"]
    assert "l2" not in fields(NUMBERS, ensemble="gradient_boosting", criterion="absolute_error")


def form_of(reply):
    """What a browser would send of the dialog."""
    sent = dict(re.findall(r'<input[^>]* name="([^"]*)" value="([^"]*)"', reply.text))
    for name, options in re.findall(r'<select[^>]* name="([^"]*)"(.*?)</select>', reply.text, re.DOTALL):
        sent[name] = (re.findall(r'value="([^"]*)" selected', options) or re.findall(r'value="([^"]*)"', options))[0]
    return {name: html.unescape(value) for name, value in sent.items()}


def changed(client, run, revise=False, **changes):
    """The settings of the run that the dialog starts, after these changes to it."""
    form = form_of(client.get(f"{run}/settings")) | changes
    if revise:
        form = form_of(client.post(f"{run}/settings/form", data=form))
    reply = client.post(f"{run}/settings", data=form)
    assert reply.is_redirect, reply.text
    return client.get(f"/api{reply.headers['location']}").json()["settings"]


@pytest.mark.parametrize("convention", ["textbook", "sklearn"])
@pytest.mark.parametrize("first", [None, *ENSEMBLES])
def test_switching_methods_gives_the_new_ones_defaults(client, first, convention):
    data = {"dataset": "iris", "convention": convention, "seed": 4}
    run = run_page(client, **data, ensemble=first, max_depth=5, **{"trees": 7} if first else {})
    assert changed(client, run) == client.get(f"/api{run}").json()["settings"]
    for at, second in enumerate(other for other in (None, *ENSEMBLES) if other != first):
        usual = create_run(client, **data, ensemble=second)["settings"]
        assert changed(client, run, revise=at % 2, ensemble=second or "") == usual


def test_what_is_typed_along_with_a_switch_is_kept(client):
    settings = changed(client, run_page(client, "iris", algorithm="c45"), ensemble="adaboost", max_depth="2")
    assert (settings["algorithm"], settings["max_depth"]) == ("stump", 2)


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ({}, True),
        ({"max_depth": "1", "seed": "3"}, True),
        ({"trees": "1"}, True),
        ({"ensemble": "forest"}, True),
        ({"trees": "3"}, False),
        ({"subsample": "0.5"}, False),
        ({"validation": "0.3"}, False),
        ({"target": "0"}, False),
        ({"ensemble": "adaboost"}, False),
        ({"ensemble": ""}, False),
    ],
)
def test_a_books_samples_stay_while_they_fit(client, changes, kept):
    samples = [[1, 1, 2, 14], [3, 4, 4, 6]]
    run = run_page(client, "golf", ensemble="bagging", samples=samples)
    assert changed(client, run, **changes)["samples"] == (samples if kept else None)


def test_ensembles_start_from_the_home_page_and_the_preview_and_are_named(client):
    assert 'name="ensemble" value="forest"' in client.get("/").text
    page = client.post("/examples/iris", data={"ensemble": "forest"}, follow_redirects=True)
    assert "Random forest, 100 trees · CART · Gini" in page.text
    page = client.post("/data/iris/runs", data={"algorithm": "gradient_boosting"}, follow_redirects=True)
    assert "Gradient boosting, 100 rounds · CART · Log loss" in page.text
    assert 'value="adaboost"' not in client.get("/data/penguin-mass").text
    mine = client.get("/mine").text
    assert 'Random forest, 100 trees · CART · Gini <span class="help"></span>' in mine
    assert "0 rounds" in mine
