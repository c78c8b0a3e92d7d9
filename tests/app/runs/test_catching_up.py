"""Two processes take turns at a run, so each one's copy of it falls behind."""

import random
from contextlib import closing, suppress

from app.config import Config
from app.errors import NothingThere
from app.runs import service
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from engine import event_of


def test_a_copy_that_fell_behind_catches_up_whatever_happened_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "SNAPSHOT_EVERY", 7)
    config, draw = Config(database_url=f"sqlite:///{tmp_path / 'runs.db'}"), random.Random(0)
    with closing(Store(config.database_url)) as store:
        one, other = (Services(store, config).runs for _ in range(2))
        first = one.create("me", RunSettings(dataset="penguins"))
        run, root = first.row.id, first.model
        strays = [root.stepped(1).pruned_at(0), root.stepped(3)]
        actions = [
            *[lambda: one.change("me", run, None, lambda model: model.stepped(1)).after] * 3,
            lambda: one.change("me", run, None, lambda model: model.at(model.step // 2)).after,
            lambda: one.reset("me", run, draw.choice(strays)),
            lambda: one.undo("me", run, None),
            lambda: one.redo("me", run, None),
        ]
        for _ in range(150):
            for action in draw.choices(actions, k=draw.randint(1, 4)):
                with suppress(NothingThere):
                    action()
            assert event_of(other.open("me", run).model) == event_of(one.open("me", run).model)
            one, other = other, one
