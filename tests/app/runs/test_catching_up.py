"""Two processes take turns at a run, so each one's copy of it falls behind."""

import random
from contextlib import closing, suppress

import pytest

from app.config import Config
from app.runs import history
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from app.storage.runs import Runs as StoredRuns
from engine import Override, Refusal, event_of

BOOSTED = {"dataset": "iris", "ensemble": "gradient_boosting", "trees": 4, "max_depth": 2, "subsample": 0.7}
FOREST = {"dataset": "iris", "ensemble": "forest", "trees": 6, "max_depth": 2}


def overruled(model):
    return model.edited(lambda tree: tree.split_at(0, Override(attribute=tree.task.attributes[1].name)))


def assert_they_keep_up(database_url, settings, turns):
    config, draw = Config(database_url=database_url), random.Random(0)
    with closing(Store(config.database_url)) as store:
        one, other = (Services(store, config).runs for _ in range(2))
        first = one.create("me", RunSettings(**settings))
        run, root = first.row.id, first.model
        strays, past = [overruled(root).stepped(1), root.stepped(3)], {1: event_of(root)}
        edits = [
            *[lambda model: model.stepped(1)] * 4,
            *[lambda model: model.completed(2)] * 2,
            lambda model: model.at(model.step // 2),
            lambda model: model.at(model.step * 4 // 5),
            lambda model: model.kept() if model.kind == "ensemble" else model,
            overruled,
        ]
        for _ in range(turns):
            for action in draw.choices(["change", "reset", "undo", "redo"], [12, 1, 6, 3], k=draw.randint(1, 4)):
                with suppress(Refusal):  # there is nothing to undo, redo or keep
                    if action == "change":
                        now = one.change("me", run, None, draw.choice(edits)).after
                    elif action == "reset":
                        head, now = one.row("me", run).head, one.reset("me", run, draw.choice(strays), "stumps/1")
                        past |= {head + 1: past[1]} if now.row.head > head else {}
                    else:
                        now = getattr(one, action)("me", run, None)
                        assert event_of(now.model) == past[now.row.head]
                    past[now.row.head] = event_of(now.model)
            if draw.random() < 0.1:  # a restart
                other = Services(store, config).runs
            ours, theirs = (runs.open("me", run).model for runs in (one, other))
            assert event_of(ours) == event_of(theirs)
            assert ours.metric("validation") == theirs.metric("validation")
            one, other = other, one


def test_a_copy_that_fell_behind_catches_up_whatever_happened_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "SNAPSHOT_EVERY", 7)
    assert_they_keep_up(f"sqlite:///{tmp_path / 'runs.db'}", {"dataset": "penguins"}, 150)


@pytest.mark.parametrize("settings", [BOOSTED, FOREST], ids=["boosted", "forest"])
def test_so_does_an_ensembles(database_url, settings, monkeypatch):
    monkeypatch.setattr(history, "MOST_DROPPED", 12)
    monkeypatch.setattr(history, "MOST_BACK", 5)
    assert_they_keep_up(database_url, settings, 40)


def test_an_ensemble_that_is_resumed_after_every_change_is_that_of_one_finish(database_url):
    with closing(Store(database_url)) as store:
        run = Services(store, Config()).runs.create("me", RunSettings(**BOOSTED))
        whole = run.model.stepped()
        while not run.model.is_done():
            run = Services(store, Config()).runs.change("me", run.row.id, None, lambda model: model.stepped(11)).after
        assert event_of(run.model) == event_of(whole)


def test_a_late_step_undo_or_redo_reads_at_most_its_own_event(tmp_path, monkeypatch):
    def outcomes(*arguments, **named):
        read.extend(events := original(*arguments, **named))
        return events

    read, original = [], StoredRuns.outcomes
    monkeypatch.setattr(StoredRuns, "outcomes", outcomes)
    with closing(Store(f"sqlite:///{tmp_path / 'runs.db'}")) as store:
        one, other = (Services(store, Config()).runs for _ in range(2))
        run = one.create("me", RunSettings(**FOREST | {"trees": 40})).row.id
        for edit in (lambda model: model.completed(30), *[lambda model: model.completed(1)] * 3):
            one.change("me", run, None, edit)
        first = other.open("me", run).model.members[0]
        moves = (
            "undo",
            "undo",
            "redo",
            overruled,
            "undo",
            "redo",
            lambda model: model.stepped(1),
            "undo",
            "undo",
            "undo",
        )
        for move in moves:
            read.clear()
            getattr(other, move)("me", run, None) if isinstance(move, str) else other.change("me", run, None, move)
            assert len(read) <= 2
            assert sum(map(len, read)) < 3000
            one, other = other, one
        assert other.open("me", run).model.members[0] is first
