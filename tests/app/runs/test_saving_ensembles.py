"""Every history that an ensemble can have is saved and opened again, and no other is opened."""

import json
import random

import numpy as np
import pytest
import zstandard

from app.runs.saving.archive import pack
from app.runs.schemas import Run
from engine import Action, Ensemble, Job, Member, Override, Pruner, Refusal, TooLarge, event_of, model_of, verify_events
from engine.ensembles.member import write_step
from engine.tree import events, verifying
from tests.app.runs.test_saving import parts_of, servers, started  # noqa: F401
from tests.engine.models import planted_at_random

CASES = [
    {"ensemble": "bagging", "algorithm": "c45"},
    {"ensemble": "forest", "convention": "sklearn", "class_weight": "balanced"},
    {"ensemble": "forest", "algorithm": "chaid", "alpha_split": 0.9, "classes": 0},
    {"ensemble": "adaboost", "max_depth": 2, "missing": "fractional"},
    {"ensemble": "gradient_boosting", "subsample": 0.7, "max_leaves": 4},
    {"ensemble": "gradient_boosting", "classes": 2, "l2": 1},
    {"ensemble": "gradient_boosting", "classes": 0, "criterion": "absolute_error"},
]
each_case = pytest.mark.parametrize("settings", CASES, ids=str)


def overruled(model):
    return model.edited(lambda tree: tree.split_at(0, Override(attribute="smooth", threshold=0.1)))


EDITS = [
    lambda model: model.stepped(2),
    lambda model: model.completed(2),
    lambda model: model.stepped(2),
    overruled,
    lambda model: model.completed(1),
    lambda model: model.edited(lambda tree: tree.pruned_at(0)),
    lambda model: model.edited(lambda tree: tree.restored_at(0)).completed(3),
    lambda model: model.at(model.members[3].first_step + 1),
    lambda model: model.stepped(),
    lambda model: model.at(model.members[-2].last_step),
    lambda model: model.kept(),
    lambda model: model.at(model.step - 1),
    lambda model: model.kept(),
    overruled,
    lambda model: model.at(0),
]


def history_of(model, edits=EDITS):
    stored = [event_of(model)]
    for edit in edits:
        before, model = model, edit(model)
        stored.append(event_of(model, before.last_common_step(model) + 1))
    return stored


@each_case
def test_an_ensemble_and_its_history_come_back(servers, settings):  # noqa: F811
    here, there = servers
    run_id = started(here, rows=80, trees=6, **{"max_depth": 3} | settings)
    past = [here.runs.change("ann", run_id, None, edit).after.model for edit in EDITS]
    for _ in range(4):
        here.runs.undo("ann", run_id, None)
    copy = there.library.open_saved("bob", here.library.save("ann", run_id)[1], Job())
    assert Run.of(copy).metrics == Run.of(here.runs.open("ann", run_id)).metrics
    while copy.can_redo:
        copy = there.runs.redo("bob", copy.row.id, None)
    for model in reversed(past):
        assert event_of(copy.model) == event_of(model)
        copy = there.runs.undo("bob", copy.row.id, None)
    fork = here.runs.fork("ann", run_id)  # whose one event has the step KEEP, without the rounds that were dropped
    assert there.library.open_saved("bob", here.library.save("ann", fork.row.id)[1], Job()).model.newest.is_kept


@each_case
def test_replaying_accepts_what_growing_again_does(settings, monkeypatch):
    model = planted_at_random(2, trees=6, **{"max_depth": 3} | settings)
    with monkeypatch.context() as patch:
        patch.setattr(verifying, "Replay", None)
        verify_events(history_of(model, [*EDITS[:3], *EDITS[8:13]]), model.task, Job())
    monkeypatch.setattr(verifying, "_is_grown", lambda *_: False)
    verify_events(history_of(model), model.task, Job())


def with_trees(model, trees):
    members = []
    for tree in trees:
        members.append(Member.after(members[-1] if members else None, tree, {}))
    return Ensemble(model.task, members)


def kept_as(model, rounds, score):
    tree = model.newest.tree.copy()
    write_step(tree, Action.KEEP, [rounds, score])
    return with_trees(model, [*(member.tree for member in model.members[:-1]), tree])


def test_what_would_mislead_is_refused():
    done = planted_at_random(1, ensemble="adaboost", trees=6, max_depth=2, validation=0.4).completed()
    trees, best = [member.tree for member in done.members], done.at(done.step_after(done.best_round))
    louder, early = trees[1].copy(), trees[0].at(0)
    louder.steps["figures"][-1, 0] *= 1.01
    write_step(early, Action.JOIN, [1, 0.1])
    pruned = done.member(0).at(trees[0].step - 1).pruned((Pruner(method="cost_complexity", cp=1),)).tree
    worse = next(rounds for rounds in range(2, 7) if done.curve("validation")[rounds] < best.score("validation"))
    assert worse > done.best_round
    for model, cause in [
        (with_trees(done, [trees[0], trees[2]]), "counts are not its rows'"),
        (with_trees(done, [trees[0], louder]), "joins wrongly"),
        (with_trees(done, [early]), "joins before it is grown"),
        (with_trees(done, [pruned]), "is pruned"),
        (with_trees(done, [trees[0].at(1), trees[1]]), "out of turn"),
        (with_trees(done, [*trees, trees[0]]), "out of turn"),
        (with_trees(done, [*(member.tree for member in done.kept().members), trees[0]]), "out of turn"),
        (kept_as(done.at(done.step_after(worse)), 6, 0.0), "not the best"),
        (kept_as(best, 7, 0.0), "not the best"),
        (kept_as(best, 6, 1.0), "not the best"),
        (kept_as(done.kept(), 6, 0.0), "joins wrongly"),
    ]:
        with pytest.raises(Refusal, match=cause):
            verify_events([event_of(model)], done.task, Job())
    with pytest.raises(Refusal, match="not there"):
        verify_events([event_of(done, done.members[1].first_step)], done.task, Job())
    with pytest.raises(Refusal, match="does not fit the run"):
        verify_events([event_of(done) + event_of(best)], done.task, Job())


def test_a_stated_size_is_refused_before_unpacking(monkeypatch):
    model = planted_at_random(1, ensemble="bagging", trees=20).completed()
    event, largest = event_of(model), max(member.tree.nbytes for member in model.members)
    assert len(event) < model.newest.total_bytes / 4
    monkeypatch.setattr(zstandard, "decompress", None)
    for most in (100, largest):
        with pytest.raises(TooLarge, match="unpacks to more than"):
            verify_events([event], model.task, Job(), most)


def damaged(chance, stored):
    """Another value in one field of a header, a step, a node, a count or a route."""
    number = chance.randrange(len(stored))
    event = bytearray(stored[number])
    found = list(events.segments(event))
    if chance.random() < 0.25:
        at, name = chance.randrange(len(found)), chance.choice(["member", "start"])
        header = found[at].header
        changed = header.model_copy(update={name: max(getattr(header, name) + chance.choice([-1, 1, 2]), 0)})
        found[at] = found[at]._replace(header=changed)
    else:
        log = chance.choice(found).log()
        fields = [part[name] for part in (log.steps, log.records, log.routes) for name in part.dtype.names]
        if fields := [field for field in (*fields, log.stats) if field.size]:
            field = chance.choice(fields)
            where = tuple(map(chance.randrange, field.shape))
            odd = [np.nan, np.inf, 1e300] if field.dtype.kind == "f" else []
            field[where] = chance.choice([field[where].item() + 1, field[where].item() - 1, 0, -1, 7, 8, 100, *odd])
    texts = [header.model_dump_json().encode() for header, _ in found]
    event = b"".join(events.PREFIX.pack(2, len(text)) + text + one.body for text, one in zip(texts, found, strict=True))
    return [*stored[:number], event, *stored[number + 1 :]]


@pytest.mark.parametrize("settings", CASES[3:5], ids=str)
def test_damage_gives_a_working_ensemble_or_a_refusal(settings, monkeypatch):
    monkeypatch.setattr(events, "MEMBER_WORTH_PACKING", 10**9)
    start, chance, refused = planted_at_random(1, rows=30, trees=5, **settings), random.Random(1), 0
    stored = history_of(start, EDITS[:11])
    for _ in range(60):
        try:
            verify_events(changed := damaged(chance, stored), start.task, Job())
        except Refusal:
            refused += 1
            continue
        model = model_of(changed[: chance.randint(1, len(changed))], start.task)
        assert np.isfinite(model.completed(1).curve("train")).all()
        assert json.loads(model.decision(chance.randint(0, model.step)).model_dump_json())
    assert refused > 30


def test_another_seed_does_not_open(servers):  # noqa: F811
    run_id = started(servers[0], ensemble="forest", trees=2, validation=0)
    servers[0].runs.change("ann", run_id, None, lambda model: model.stepped())
    parts = parts_of(servers[0].library.save("ann", run_id)[1])
    changed = pack(parts | {"run.json": parts["run.json"].replace(b'"seed":0', b'"seed":1')})
    with pytest.raises(Refusal, match="counts are not its rows'"):
        servers[1].library.open_saved("eve", changed, Job())
