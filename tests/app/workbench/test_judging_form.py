"""The settings form's group for judging."""

import pytest

from app.datasets.examples import EXAMPLES
from app.runs.settings import RunSettings
from app.workbench.settings import MOST_COSTED
from app.workbench.settings_form import typed_from
from tests.app.workbench.test_settings import changed, form_of
from tests.clients import run_page

JUDGING = "metric", "positive", "cutoff", "costs"
TWO_TARGETS = "x,count,a,b\n" + "".join(
    f"{i},{1 + 9 * (i % 10 == 0)},{'Yes' if i % 10 == 0 else 'No'},{'Yes' if i % 3 else 'No'}\n" for i in range(40)
)
CHOSEN = {"metric": "f1", "positive": "No", "cutoff": 0.3, "costs": {"Yes": {"No": 5.0, "Yes": -0.25}}}


def judging(settings):
    return {name: settings[name] for name in JUDGING}


def two_targets(client, **settings):
    return run_page(client, csv=TWO_TARGETS.encode(), target="a", columns={"x": "numeric"}, **settings)


@pytest.mark.parametrize("change", [{}, {"algorithm": "id3"}, {"ensemble": "forest"}, {"target-kind-2": "ordinal"}])
def test_they_survive_other_changes(client, change):
    assert judging(changed(client, two_targets(client, **CHOSEN), revise=True, **change)) == CHOSEN


def test_defaults_are_shown_and_follow_the_table(client):
    run = two_targets(client)
    dialog = client.get(f"{run}/settings")
    assert judging(form_of(dialog)) == dict.fromkeys(JUDGING, "")
    assert all(f'value="" selected>{name}<' in dialog.text for name in ("AUC", "Yes", "All equal"))
    usual = {"metric": "accuracy", "positive": "No", "cutoff": None, "costs": None}
    assert judging(changed(client, run, target="3")) == usual
    weighted = changed(client, run, revise=True, **{"kind-1": "weight"})
    assert (weighted["columns"]["count"], judging(weighted)) == ("weight", usual)


@pytest.mark.parametrize("revise", [False, True])
def test_another_target_leaves_no_label_behind(client, revise):
    run = two_targets(client, **CHOSEN | {"metric": None})
    after = changed(client, run, revise, target="3")
    assert judging(after) == {"metric": "accuracy", "positive": "No", "cutoff": None, "costs": None}
    assert judging(changed(client, run, revise, target="0")) == dict.fromkeys(JUDGING) | {"metric": "rmse"}


def test_costs_are_typed_cell_by_cell_and_become_the_metric(client):
    run = run_page(client, "iris")
    labels = EXAMPLES["iris"].table().column(EXAMPLES["iris"].table().names[4]).labels
    settings = changed(client, run, True, costs="given", positive="1", **{"cost-4-0-2": " 7 ", "cost-4-1-1": "−1"})
    costs = {labels[0]: {labels[2]: 7}, labels[1]: {labels[1]: -1}}
    assert judging(settings) == {"metric": "cost", "positive": labels[1], "cutoff": None, "costs": costs}
    form = form_of(client.get(f"{run}/settings")) | {"costs": "given", "cost-4-0-2": "dear"}
    reply = client.post(f"{run}/settings", data=form)
    assert (reply.status_code, "Costs" in reply.text, 'value="dear"' in reply.text) == (422, True, True)


def test_of_many_classes_the_matrix_shows_a_few_and_keeps_the_rest(client):
    table = "x,y\n" + "".join(f"{i},c{i % 20}\n" for i in range(40))
    costs = {f"c{i}": {"c0": i + 1.0} for i in range(1, 20)}
    run = run_page(client, csv=table.encode(), target="y", columns={"x": "numeric"}, costs=costs)
    assert sum(name.startswith("cost-") for name in form_of(client.get(f"{run}/settings"))) == MOST_COSTED**2
    assert changed(client, run)["costs"] == costs


def test_a_run_without_a_metric_has_the_defaults():
    classes = {"a": 95, "b": 5}
    settings = RunSettings(dataset="x").in_force(False, 100, classes=classes)
    old = settings.model_copy(update={"metric": None, "positive": None})
    assert typed_from(old, False, 100, classes) == typed_from(settings, False, 100, classes)


def test_my_runs_names_only_what_is_not_usual(client):
    two_targets(client)
    page = client.get("/mine").text
    assert ("AUC" in page, "Judged by" in page, "Class of interest" in page) == (True, False, False)
    two_targets(client, costs=CHOSEN["costs"], positive="No")
    page = client.get("/mine").text
    assert all(text in page for text in ("Class of interest: No", "Yes as No 5", "cost per row"))
    assert "Judged by" not in page


@pytest.mark.parametrize(("typed", "cutoff"), [({}, None), ({"cutoff": "0.4"}, 0.4)])
def test_new_costs_replace_an_old_cutoff(client, typed, cutoff):
    settings = changed(client, two_targets(client, cutoff=0.3), True, costs="given", **{"cost-2-0-1": "7"}, **typed)
    assert (settings["cutoff"], settings["metric"]) == (cutoff, "cost")
