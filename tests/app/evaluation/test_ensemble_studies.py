"""An ensemble's procedure, repeated in folds and on an edited table."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from engine import CurvePlan, FoldPlan, Job, Override, TooLarge, cross_validation, event_of, learning_curve, repeated
from engine.data.folds import folds
from tests.app.evaluation.test_study_pages import words
from tests.clients import finished, ok
from tests.engine.evaluation.samples import arrays, smooth
from tests.engine.models import grown, planted, planted_at_random

METHODS = "bagging", "forest", "adaboost", "gradient_boosting"


def overruled(model):
    return model.edited(lambda tree: tree.split_at(0, Override(attribute="tied", threshold=2.5)))


def test_folds_score_as_scikit_learns_boosting_does():
    model = planted(smooth(True, rows=200), ensemble="gradient_boosting", convention="sklearn", trees=5, max_depth=1)
    x, y = arrays(model, "train")
    fold = folds(y, True, 3, 0)
    for number, found in enumerate(cross_validation(model, FoldPlan(folds=3), Job()).folds):
        theirs = GradientBoostingRegressor(n_estimators=5, max_depth=1).fit(x[fold != number], y[fold != number])
        assert found.score == pytest.approx(np.sqrt(np.mean((theirs.predict(x) - y)[fold == number] ** 2)))


@pytest.mark.parametrize("method", METHODS)
def test_on_its_own_rows_the_procedure_gives_the_same_ensemble(method):
    start = planted_at_random(1, ensemble=method, trees=5, max_depth=2, validation=0.3)
    edited = overruled(start.completed(1).grown(1))
    for model in (start, start.grown(2), start.completed(2), start.completed(2).grown(3), start.completed().kept()):
        assert event_of(repeated(model, model.task, Job())) == event_of(model)
    cut = start.completed(2).edited(lambda tree: tree.pruned_at(0)).completed()
    for model in (cut, edited, edited.completed(), overruled(edited.completed(2)).completed()):
        again = repeated(model, model.task, Job())
        assert [member.leaves for member in again.members] == [member.leaves for member in model.members]
        assert again.curve("train") == pytest.approx(model.curve("train"))


def test_folds_say_what_they_repeat_and_what_they_do_not():
    def notes(model, **plan):
        return " ".join(cross_validation(model, FoldPlan(folds=2, **plan), Job()).notes)

    start = planted_at_random(1, ensemble="forest", trees=4, validation=0.3)
    assert not notes(start) + notes(start.completed())
    assert "not complete" in notes(start.completed(1))
    assert "repeats the 1 split made by hand" in notes(overruled(start).completed())
    kept = start.completed(3).kept()
    assert "ends at its best" in notes(kept)
    assert notes(kept, whole_procedure=True).endswith("to choose its best round by.")
    assert "draws its own samples" in notes(grown("play-tennis", ensemble="bagging", samples=[[14, 1]]))


@pytest.mark.parametrize("method", METHODS)
def test_the_learning_curve_starts_from_a_single_row(method):
    found = learning_curve(planted("play-tennis", ensemble=method, trees=2), CurvePlan(folds=2), Job())
    assert found.points[0].rows == 1
    assert all(0 <= point.held_out <= 1 for point in found.points)


def test_too_many_trees_are_refused_before_the_work():
    job = Job()
    job.stopped = True
    with pytest.raises(TooLarge, match="150,000 trees in all"):
        cross_validation(planted("iris", ensemble="gradient_boosting", trees=5000), FoldPlan(), job)


def test_compare_refuses_an_ensemble_as_a_variant(client):
    url, _ = finished(client)
    reply = client.post(f"{url}/compare", json={"variants": [{}, {"ensemble": "forest"}]})
    assert "Tree 2: Compare is for single trees" in ok(reply, 422)["detail"]


def edited(client, rows, changed=None, remove=(), **settings):
    """The words of the new run's page and dialog, and the run."""
    table = "x,y\n" + "\n".join(",".join(row) for row in rows)
    url, _ = finished(client, csv=table, columns={"x": "numeric"}, **settings)
    cells = [cell for at, row in enumerate(rows) for cell in (changed or {}).get(at, row)]
    page = client.post(f"{url[4:]}/data", data={"cell": cells, "remove": list(remove)}, follow_redirects=True)
    assert page.status_code == 200, words(page.text)
    dialog = client.get(f"{page.url.path}/changes")
    return words(page.text + dialog.text), ok(client.get(f"/api{page.url.path}"))


TEN_POINTS = [(str(x), y) for x, y in enumerate("pppnnnpppn")]


def test_an_edit_shows_the_first_tree_that_it_changes(client):
    boosted = {"ensemble": "adaboost", "trees": 3}
    assert "Every tree is the same" in edited(client, TEN_POINTS, {0: ("-1", "p")}, **boosted)[0]
    assert "Tree 2 is the first to differ." in edited(client, TEN_POINTS, {9: ("11", "n")}, **boosted)[0]
    assert "Tree 1 is the first to differ, in its vote" in edited(client, TEN_POINTS, remove=[0], **boosted)[0]
    assert "from 3 trees to 1" in edited(client, TEN_POINTS, remove=[6, 7, 8], **boosted)[0]


def test_an_edit_keeps_a_books_samples_and_warns_of_new_draws(client):
    text, run = edited(client, TEN_POINTS, remove=[1], ensemble="bagging", samples=[[1, 2, 4], [10, 10, 3]])
    assert run["settings"]["samples"] == [[1, 3], [9, 9, 2]]
    assert "draws a new sample" not in text
    assert "draws a new sample" in edited(client, TEN_POINTS, remove=[1], ensemble="bagging")[0]
