"""Events bring back a model with its commands, whichever format and fields they were written with."""

import json

import numpy as np
import pytest

from engine.errors import Refusal
from engine.growth.overrides import Override
from engine.jobs import Job
from engine.pruning.plan import Pruner
from engine.tree import events
from engine.tree.events import event_of, model_of, segments
from engine.tree.log import NODE, ROUTE, STEP
from engine.tree.verifying import verify_events
from tests.engine.models import planted_at_random


def history(model, *changes):
    """The model after each change, with the step that its event starts at."""
    found = [(model, 0)]
    for change in changes:
        before, model = model, change(model)
        found.append((model, before.last_common_step(model) + 1))
    return found


def in_format_1(model, start):
    log = model.tree.log(start)
    header = events.HEADER_1.pack(1, model.is_done(), start, log.stats.shape[1], *map(len, log))
    return header + b"".join(part.tobytes() for part in log)


def with_header(event, **changes):
    version, size = events.PREFIX.unpack_from(event)
    rest = event[events.PREFIX.size :]
    header = json.dumps(json.loads(rest[:size]) | changes).encode()
    return events.PREFIX.pack(version, len(header)) + header + rest[size:]


def test_stored_fields_are_only_ever_added():
    layout = [" ".join(f"{name}:{dtype[name].base.str[1:]}" for name in dtype.names) for dtype in (STEP, NODE, ROUTE)]
    released = [
        "figures:f8 node:i4 other:i4 action:i2 reason:i2 records_end:i4 stats_end:i4 routes_end:i4",
        (
            "n:f8 share:f8 prediction:f8 gain:f8 id:i4 step:i4 parent:i4 depth:i4 stats:i4 answer:i4 attribute:i4 "
            "first_child:i4 n_children:i4 first_route:i4 n_routes:i4 missing:i4 unseen:i4 state:i1 reason:i1 "
            "tests_missing:b1 heuristic:b1"
        ),
        "value:f8 agreement:f8 attribute:i4 branch:i4 length:i4 exact:i4",
    ]
    assert [now[: len(then)] for now, then in zip(layout, released, strict=True)] == released
    assert [dtype.itemsize for dtype in events._dtypes(events.FIELDS_1, 2)] == [56, 88, 16, 32]


@pytest.mark.parametrize("old", [0, 4, 99], ids=["format 2", "both", "format 1"])
@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_events_give_back_the_commands(algorithm, old):
    models = history(
        planted_at_random(1, rows=200, algorithm=algorithm, validation=0.3),
        lambda model: model.split_at(0, Override(attribute="smooth")),
        lambda model: model.stepped(3),
        lambda model: model.at(2),
        lambda model: model.stepped(),
        lambda model: model.pruned_at(0).restored_at(0),
        lambda model: model.path().kept(1),
        lambda model: model.pruned((Pruner(method="reduced_error"),)),
        lambda model: model.pruned((Pruner(method="rules"),)),
    )
    stored = [(in_format_1 if number < old else event_of)(*each) for number, each in enumerate(models)]
    verify_events(stored, models[0][0].task, Job())
    for count, (model, _) in enumerate(models, 1):
        opened = model_of(stored[:count], model.task)
        assert (opened.commands, event_of(opened)) == (model.commands, event_of(model))


def test_the_cuts_of_auto_in_format_1_are_known_as_its_own():
    full = planted_at_random(1, rows=200).stepped()
    pruned = full.pruned((Pruner(method="auto"),))
    assert model_of([in_format_1(full, 0), in_format_1(pruned, full.step + 1)], full.task).commands == pruned.commands


def test_a_tree_kept_in_format_1_is_still_known_after_another_is_kept():
    models = history(
        planted_at_random(1, rows=200).stepped(),
        lambda model: model.path().kept(1),
        lambda model: model.path().kept(2),
    )
    stored = [write(*each) for write, each in zip((in_format_1, in_format_1, event_of), models, strict=True)]
    assert model_of(stored, models[0][0].task).commands == models[-1][0].commands


def test_a_field_that_was_added_later_reads_as_0(monkeypatch):
    model = planted_at_random(1).stepped()
    event, wider = event_of(model), np.dtype([*NODE.descr, ("later", "<f8")])
    monkeypatch.setattr(events, "RECORDS", (STEP, wider, ROUTE))
    monkeypatch.setattr(events, "FIELDS", (events.FIELDS[0], events.FIELDS[1] + " later", events.FIELDS[2]))
    records = next(segments(event)).log().records
    assert records[list(NODE.names)].tolist() == model.tree.records.tolist()
    assert not records["later"].any()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"member": 1}, "does not fit the run"),
        ({"later": 1}, "newer Treestep"),
        ({"fields": [events.FIELDS[0] + " later", *events.FIELDS[1:]]}, "newer Treestep"),
        ({"fields": ["node", *events.FIELDS[1:]]}, "fields do not add up"),
        ({"commands": {1: {"action": "keep"}}}, "command does not fit"),
        ({"commands": {9999: {"action": "grow"}}}, "command does not fit"),
        ({"start": -1}, "header cannot be read"),
        ({"lengths": [9999, 1, 1, 0]}, "cut short"),
        ({"lengths": [1, 1, 1, 0]}, "has no format"),
    ],
    ids=str,
)
def test_an_event_that_cannot_be_read_is_refused_with_the_cause(changes, cause):
    model = planted_at_random(1).stepped()
    with pytest.raises(Refusal, match=cause):
        verify_events([with_header(event_of(model), **changes)], model.task, Job())


def test_a_large_event_is_small_and_read_whole():
    model = planted_at_random(1, rows=3000).stepped()
    event = event_of(model)
    assert len(event) < sum(part.nbytes for part in model.tree.log()) / 4
    assert model_of([event], model.task).tree.agrees_with(model.tree)
