"""My runs tells runs apart, without opening them."""

import re
import shutil
from contextlib import closing

import pytest

from app.config import Config
from app.runs import library
from app.runs.service import Runs
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store, schema
from app.workbench.run_list import run_lines
from engine import Pruner
from tests.browsing import assert_accessible, open_run
from tests.files import ROOT


@pytest.fixture
def app(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path / 'treestep.db'}")) as store:
        yield Services(store, Config())


def lines(app, owner="ann"):
    """Oldest first."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Runs, "open")
        return run_lines(app.library.summarised_runs(owner)[0])[::-1]


def assert_summarised(summary, model):
    assert (summary["step"], summary["leaves"], summary["done"]) == (model.step, model.leaves, model.is_done())
    assert summary["score"] == pytest.approx(model.metric(summary["part"]).score)


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_the_summary_follows_every_change_undo_and_redo(database_url, target):
    with closing(Store(database_url)) as store:
        app = Services(store, Config())
        run_id = app.runs.create("ann", RunSettings(dataset="penguins", target=target, max_depth=3)).row.id
        edits = [
            lambda model: model.stepped(2),
            lambda model: model.stepped(),
            lambda model: model.pruned_at(1),
            lambda model: model.pruned((Pruner(method="rules"),)),
            lambda model: model.at(1),
        ]

        def check(run):
            assert_summarised(store.results.summaries("ann")[run.row.id], run.model)

        for edit in edits:
            check(app.runs.change("ann", run_id, None, edit).after)
        for move in [app.runs.undo] * 3 + [app.runs.redo] * 2:
            check(move("ann", run_id, None))
        check(app.runs.fork("ann", run_id, step=3))


def test_a_line_names_what_is_not_usual(app):
    for settings in (
        {},
        {"algorithm": "chaid"},
        {"algorithm": "c45", "confidence": 0.1, "max_depth": 2},
        {"convention": "rpart", "min_split": 9, "seed": 4},
        {"pruning": "reduced_error", "class_weight": {"Adelie": 2}},
    ):
        app.runs.create("ann", RunSettings(dataset="penguins", **settings))
    assert [(line.algorithm, line.details) for line in lines(app)] == [
        ("CART · Gini", []),
        ("CHAID · Chi-square", []),
        ("C4.5 (Weka) · Gain ratio", ["Greatest depth: 2", "Confidence: 0.1"]),
        ("CART (rpart) · Gini", ["Rows to split: 9", "Seed: 4"]),
        ("CART · Gini", ["Class weights: “Adelie × 2”", "Pruning: Reduced error"]),
    ]


def test_runs_on_one_table_say_how_they_use_it_differently(app):
    app.runs.create("ann", RunSettings(dataset="iris"))
    app.runs.create("ann", RunSettings(dataset="penguins"))
    other = app.runs.create("ann", RunSettings(dataset="penguins", validation=0.5, columns={"island": "ignore"}))
    assert [line.details for line in lines(app)] == [
        [],
        [],
        ["Validation share: 50%", "Without “island”"],
    ]
    assert (lines(app)[2].size, lines(app)[2].state) == ("1 leaf", "unfinished, step 0")
    app.runs.change("ann", other.row.id, 0, lambda model: model.stepped().pruned((Pruner(method="reduced_error"),)))
    line = lines(app)[2]
    assert (line.details[-1], line.state) == ("Later pruning: Reduced error", "finished")
    assert (line.measure, line.scored) == ("accuracy", "172 validation rows · optimistic")


def test_released_runs_get_their_summaries_a_few_at_a_time(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/data/released/treestep.db", tmp_path)
    monkeypatch.setattr(library, "SUMMARY_SECONDS", -1)
    with closing(Store(f"sqlite:///{tmp_path / 'treestep.db'}")) as store:
        app = Services(store, Config())
        with store.database.read() as connection:
            owners = {row.owner for row in connection.execute(schema.runs.select())}
        for owner in owners:
            before = app.library.runs(owner)
            assert [app.library.summarised_runs(owner)[1] for _ in before] == [True] * (len(before) - 1) + [False]
            assert all(line.size and line.score for line in lines(app, owner))
            assert app.library.runs(owner) == before
            for row, summary in app.library.summarised_runs(owner)[0]:
                assert_summarised(summary, app.runs.open(owner, row.id).model)


def test_a_run_that_cannot_be_opened_is_still_listed(app):
    app.runs.create("ann", RunSettings(dataset="iris"))
    with app.store.database.write() as connection:
        connection.execute(schema.runs.update().values(summary={"of": "another version"}))
        connection.execute(schema.roles.delete())
    runs, unfinished = Services(app.store, Config()).library.summarised_runs("ann")
    assert ([(line.algorithm, line.score) for line in run_lines(runs)], unfinished) == ([("CART · Gini", "")], False)


@pytest.mark.parametrize("width", [1280, 390])
def test_the_list_is_one_click_from_the_workbench(new_page, width):
    page = new_page(viewport={"width": width, "height": 800})
    open_run(page, "play-tennis", finish=True, algorithm="id3")
    page.click("#my-runs")
    row = " ".join(page.locator("#run-list tbody tr").inner_text().split())
    assert re.search("ID3 · .* 5 leaves finished 90.0% accuracy 10 made-up validation rows", row)
    assert_accessible(page)
