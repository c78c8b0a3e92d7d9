"""Runs as the database keeps them."""

import numpy as np
import pytest

from app.config import Config
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from engine.growth.overrides import Override
from engine.tree.codes import State
from engine.tree.events import event_of
from tests.engine.models import random_table

OWNER = "owner"


@pytest.fixture
def store(tmp_path):
    store = Store(f"sqlite:///{tmp_path / 'runs.db'}")
    yield store
    store.close()


@pytest.mark.parametrize(
    ("seed", "settings"),
    list(
        enumerate(
            [
                {"algorithm": "id3"},
                {"algorithm": "c45"},
                {"order": "best_first"},
                {"convention": "rpart", "min_split": 4},
            ]
            * 2
        )
    ),
    ids=str,
)
def test_any_mix_of_steps_undos_and_reloads_ends_in_the_tree_of_one_finish(store, seed, settings, monkeypatch):
    monkeypatch.setattr("app.runs.history.SNAPSHOT_EVERY", 5)
    random, app = np.random.default_rng(seed), Services(store, Config())
    dataset = app.datasets.add(OWNER, random_table(seed, rows=120)[0].encode(), "t.csv")
    run = app.runs.create(OWNER, RunSettings(dataset=dataset.id, **settings))
    finished, history = run.model.stepped(), {1: 0}
    for _ in range(60):
        move, count, run_id = random.integers(8), int(random.integers(1, 9)), run.row.id
        if move == 0:
            app = Services(store, Config())  # as after a restart
            run = app.runs.open(OWNER, run_id)
        elif move == 1 and run.can_undo:
            run = app.runs.undo(OWNER, run_id, None)
        elif move == 2 and run.can_redo:
            run = app.runs.redo(OWNER, run_id, None)
        else:
            step = max(run.model.tree.step - count, 0)
            edit = (lambda model, s=step: model.at(s)) if move == 3 else (lambda model, n=count: model.stepped(n))
            run = app.runs.change(OWNER, run_id, run.row.revision, edit).after
            history[run.row.head] = run.model.tree.step
        step = history[run.row.head]
        assert (run.model.tree.step, run.model.is_done()) == (step, step == finished.tree.step)
        assert run.model.tree.agrees_with(finished.tree)
        assert run.model.losses("validation").tolist() == finished.losses("validation")[: step + 1].tolist()
    assert run.model.stepped().tree.nodes.tobytes() == finished.tree.nodes.tobytes()


def test_two_processes_see_each_others_changes(store):
    first, second = Services(store, Config()).runs, Services(store, Config()).runs
    run_id = first.create(OWNER, RunSettings(dataset="iris")).row.id
    second.change(OWNER, run_id, 0, lambda model: model.stepped(3))
    assert first.open(OWNER, run_id).model.metric("train").accuracy > 0.9
    second.undo(OWNER, run_id, 1)
    second.change(OWNER, run_id, 2, lambda model: model.stepped(1).pruned_at(0))
    seen = first.open(OWNER, run_id).model
    assert (seen.counts[State.PRUNED], seen.metric("train").accuracy) == (1, 1 / 3)


@pytest.mark.parametrize("back", [0, 2])
def test_a_change_need_not_continue_the_log(store, back):
    runs = Services(store, Config()).runs
    run_id = runs.create(OWNER, RunSettings(dataset="iris")).row.id
    before = runs.change(OWNER, run_id, None, lambda model: model.stepped(3)).after.model
    by_hand = Override(attribute=before.task.attributes[1].name)
    change = runs.change(OWNER, run_id, None, lambda model: model.at(back).split_at(0, by_hand).stepped())
    assert change.steps == range(back + 1, change.after.model.step + 1)
    assert event_of(Services(store, Config()).runs.open(OWNER, run_id).model) == event_of(change.after.model)
    assert event_of(runs.undo(OWNER, run_id, None).model) == event_of(before)
    assert event_of(runs.redo(OWNER, run_id, None).model) == event_of(change.after.model)
